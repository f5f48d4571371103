package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

// match reports how the path of d matches g.
func (g *fileGlob) match(s *subject, d *deed, how reading) (found answer) {
	form := 0
	if how == toCatch {
		form = 1
	}
	m := fileMatch{g: g, d: d, how: how, pattern: g.parts[form]}
	parts := d.place[form]
	// To empty a directory is as bad as to remove it.
	for g.itself && len(parts) > 0 && (parts[len(parts)-1] == shell.Glob || parts[len(parts)-1] == effect.Deep) {
		parts = parts[:len(parts)-1]
	}
	from := g.anchor
	if from == anywhere && how == toAllow {
		from = atProject
	}
	if from == anywhere {
		return m.rest(m.pattern, parts, progress{})
	}
	if how == toAllow && d.Tree && !slices.Contains(m.pattern[max(len(m.pattern)-1, 0):], "**") {
		return no
	}
	for _, dir := range s.anchor(from) {
		dir := dir[form][:max(0, len(dir[form])-g.up)]
		if g.base[form] != nil {
			dir = slices.Concat(dir, g.base[form])
		}
		if len(parts) > 0 && !shell.Known(d.Target[:1]) && (len(dir) == 0 || dir[0] != shell.Unknown) {
			found = max(found, min(maybe, m.rest(m.pattern, parts, progress{guessed: true})))
		} else {
			found = max(found, m.start(dir, parts))
		}
	}
	return found
}

// A fileMatch is one try of a glob on a path, both as lists of elements. The
// path may have holes, so the answer has degrees.
type fileMatch struct {
	g       *fileGlob
	d       *deed
	how     reading
	pattern []string
}

// A progress says what a match rests on so far.
type progress struct {
	named   bool // text of the pattern has met text of the path
	guessed bool // a variable was taken to be what the pattern needs
	deep    bool // the path is one that find selects, which may start with a dot
}

// start matches the directory where the pattern starts, and then the rest.
func (m *fileMatch) start(dir, parts []string) answer {
	for len(dir) > 0 && len(parts) > 0 && dir[0] == parts[0] {
		dir, parts = dir[1:], parts[1:]
	}
	switch {
	case len(dir) == 0:
		return m.rest(m.pattern, parts, progress{})
	case len(parts) == 0:
		return m.above(progress{})
	case shell.Known(parts[0]) || !overlap(dir[0], parts[0]):
		return no
	case isWide(parts[0]):
		return min(maybe, max(m.start(dir[1:], parts[1:]),
			m.rest(m.pattern, parts, progress{guessed: parts[0] != effect.Deep})))
	}
	return min(maybe, m.start(dir[1:], parts[1:]))
}

// above answers for a path that is a directory above what the pattern names.
// To read or change a tree counts only from a directory that the pattern spells
// out, or no rule could live with a search of the project.
func (m *fileMatch) above(p progress) answer {
	if m.how == toCatch && m.d.Tree && (p.named || m.g.anchor != anywhere && (m.d.Removes() || m.g.itself)) {
		return m.settle(p)
	}
	return no
}

// settle answers for a match that is complete. One that rests on variables
// alone is worth a doubt only where the most is at stake.
func (m *fileMatch) settle(p progress) answer {
	return when(!p.guessed || p.named || m.d.Kind == effect.Delete && m.d.Tree)
}

func (m *fileMatch) rest(pattern, parts []string, p progress) answer {
	switch {
	case len(pattern) == 0 && len(parts) > 0 && (m.g.itself || m.how == toAllow):
		if m.how == toCatch && strings.Trim(strings.Join(parts, ""), shell.Variables) == "" {
			return min(maybe, m.settle(progress{named: p.named, guessed: true}))
		}
		return no
	case len(pattern) == 0 || len(pattern) == 1 && pattern[0] == "**":
		return m.settle(p)
	case pattern[0] == "**":
		found := no
		for i := 0; i <= len(parts) && found != yes; i++ {
			found = max(found, m.rest(pattern[1:], parts[i:], p))
			p.deep = p.deep || i < len(parts) && parts[i] == effect.Deep
		}
		return found
	case len(parts) == 0:
		return m.above(p)
	case !shell.Known(parts[0]):
		return m.hole(pattern, parts, p)
	case !matchElement(pattern[0], parts[0]):
		return no
	}
	p.named = p.named || pattern[0] != "*"
	return m.rest(pattern[1:], parts[1:], p)
}

func matchElement(pattern, name string) bool {
	return pattern == name || hasMeta(pattern) && doublestar.MatchUnvalidated(pattern, name)
}

// hole goes on where the next element of the path has a hole.
func (m *fileMatch) hole(pattern, parts []string, p progress) (found answer) {
	want, word := pattern[0], parts[0]
	if word != effect.Deep && matchElement(want, word) {
		found = m.rest(pattern[1:], parts[1:], progress{p.named || want != "*", p.guessed, p.deep})
	}
	if found == yes || m.how != toCatch {
		return found
	}
	// A hole on the way to a file is taken for a name that can be anywhere only if
	// it is a glob that spells the start of it.
	if m.g.anchor == anywhere && len(pattern) == 1 && len(parts) > 1 {
		if word[0] == want[0] && !isWide(word) && overlap(shell.Pattern(want), word) {
			return max(found, weak)
		}
		return found
	}
	variable := strings.ContainsAny(word, shell.Variables)
	next := progress{p.named, p.guessed || variable, p.deep || word == effect.Deep}
	if word == effect.Deep || strings.Trim(word, shell.Variables) == "" {
		found = max(found, min(maybe, m.rest(pattern, parts[1:], next)), min(weak, m.rest(pattern[1:], parts, next)))
	}
	wanted := shell.Pattern(want)
	if word == effect.Deep || !p.deep && hides(word, want) || !overlap(wanted, word) {
		return found
	}
	// The word aims at the pattern if the two start alike, or both end in an extension.
	starts := shell.Known(wanted[:1]) && shell.Known(word[:1])
	ends := shell.Known(wanted[len(wanted)-1:]) && shell.Known(word[len(word)-1:])
	degree := weak
	if p.named && !p.deep && len(parts) == 1 || starts || ends && !shell.Known(wanted[:1]) {
		degree = maybe
	}
	next.named = p.named || starts || ends
	return max(found, min(degree, m.rest(pattern[1:], parts[1:], next)))
}

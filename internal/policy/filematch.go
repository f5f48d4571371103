package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

// match reports how the path of d matches g.
func (g *fileGlob) match(s *subject, d *placedEffect, how purpose) answer {
	if how == toCatch && g.needs.meets(&d.lacks) {
		return no
	}
	onDrive := len(d.place.exact) > 0 && shell.IsDrive(d.place.exact[0]) && d.Target[0] != '/' || onWindows
	if onDrive && how == toExcept {
		how = toExceptOnDrive
	}
	m := fileMatch{glob: g, effect: d.Effect, how: how}
	pattern, parts := g.parts.in(how), d.place.in(how)
	// To empty a directory is as bad as to remove it.
	for g.itself && len(parts) > 0 && (parts[len(parts)-1] == shell.Glob || parts[len(parts)-1] == effect.Deep) {
		parts = parts[:len(parts)-1]
	}
	from := g.anchor
	if from == anywhere && how == toAllow {
		from = atProject
	}
	switch {
	case from == anywhere:
		return m.rest(pattern, parts, progress{})
	case how == toAllow && d.Tree && (len(pattern) == 0 || pattern[len(pattern)-1] != "**"):
		return no
	case onDrive:
		return m.fromDrive(s.anchor(from), d.place, parts)
	}
	return m.from(s.anchor(from), parts)
}

// A fileMatch is one try of a glob on a path, both as lists of elements. The
// path may have wildcards, so the answer has degrees.
type fileMatch struct {
	glob   *fileGlob
	effect *effect.Effect // what is done to the path
	how    purpose
}

// A progress says what a match rests on so far.
type progress struct {
	named   bool // text of the pattern has met text of the path
	guessed bool // a variable was taken to be what the pattern needs
	deep    bool // the path is one that find selects, which may start with a dot
}

// from matches a path with the glob anchored at each of dirs.
func (m *fileMatch) from(dirs []splitPath, parts []string) (found answer) {
	for i := range dirs {
		dir := dirs[i].in(m.how)
		dir = dir[:max(0, len(dir)-m.glob.up)]
		if base := m.glob.base.in(m.how); base != nil {
			dir = slices.Concat(dir, base)
		}
		startsUnknown := len(parts) > 0 && !shell.Known(m.effect.Target[:1])
		if startsUnknown && (len(dir) == 0 || dir[0] != shell.Unknown) {
			found = max(found, min(maybe, m.rest(m.glob.parts.in(m.how), parts, progress{guessed: true})))
		} else {
			found = max(found, m.start(dir, parts))
		}
	}
	return found
}

// start matches the directory where the pattern starts, and then the rest.
func (m *fileMatch) start(dir, parts []string) answer {
	for len(dir) > 0 && len(parts) > 0 && dir[0] == parts[0] {
		dir, parts = dir[1:], parts[1:]
	}
	switch {
	case len(dir) == 0:
		return m.rest(m.glob.parts.in(m.how), parts, progress{})
	case len(parts) == 0:
		return m.above(progress{})
	case shell.Known(parts[0]) || !overlap(dir[0], parts[0]):
		return no
	case isWide(parts[0]):
		asOne := m.start(dir[1:], parts[1:])
		asAll := m.rest(m.glob.parts.in(m.how), parts, progress{guessed: parts[0] != effect.Deep})
		return min(maybe, max(asOne, asAll))
	}
	return min(maybe, m.start(dir[1:], parts[1:]))
}

// above answers for a path that is a directory above what the pattern names.
// To read or change a tree counts only from a directory that the pattern spells
// out, or no rule could live with a search of the project.
func (m *fileMatch) above(p progress) answer {
	takesAlong := m.glob.anchor != anywhere && (m.effect.Removes() || m.glob.itself)
	if m.how == toCatch && m.effect.Tree && (p.named || takesAlong) {
		return m.settle(p)
	}
	return no
}

// settle answers for a match that is complete. One that rests on variables
// alone is worth a doubt only where the most is at stake.
func (m *fileMatch) settle(p progress) answer {
	return when(!p.guessed || p.named || m.effect.Kind == effect.Delete && m.effect.Tree)
}

func (m *fileMatch) rest(pattern, parts []string, p progress) answer {
	switch {
	case len(pattern) == 0 && len(parts) > 0 && (m.glob.itself || m.how == toAllow):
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
		return m.wildcard(pattern, parts, p)
	case !m.matchElement(pattern[0], parts[0]):
		return no
	}
	p.named = p.named || pattern[0] != "*"
	return m.rest(pattern[1:], parts[1:], p)
}

func (m *fileMatch) matchElement(pattern, name string) bool {
	if pattern == name && (m.how != toAllow || !m.glob.strict || !hasMeta(pattern)) {
		return true
	}
	return hasMeta(pattern) && doublestar.MatchUnvalidated(pattern, name)
}

// wildcard goes on where the next element of the path has a glob or a variable.
// It tries each thing that the element may stand for, and the best answer wins.
func (m *fileMatch) wildcard(pattern, parts []string, p progress) answer {
	covered := m.asCovered(pattern, parts, p)
	if covered == yes || m.how != toCatch {
		return covered
	}
	if m.glob.anchor == anywhere && len(pattern) == 1 && len(parts) > 1 {
		return max(covered, asNamedDirectory(pattern[0], parts[0]))
	}
	return max(covered, m.asAnyDepth(pattern, parts, p), m.asOneName(pattern, parts, p))
}

// asCovered matches an element that fits the pattern whatever it stands for, as
// $name.pem fits *.pem.
func (m *fileMatch) asCovered(pattern, parts []string, p progress) answer {
	if parts[0] == effect.Deep || !m.matchElement(pattern[0], parts[0]) {
		return no
	}
	p.named = p.named || pattern[0] != "*"
	return m.rest(pattern[1:], parts[1:], p)
}

// asNamedDirectory tries a name that can be anywhere on a directory of the path.
// Only a glob that spells the start of the name counts, as .ss*/id does for .ssh,
// or every */a.go would be in doubt.
func asNamedDirectory(name, element string) answer {
	if element[0] == name[0] && !isWide(element) && overlap(shell.Pattern(name), element) {
		return weak
	}
	return no
}

// asAnyDepth matches an element that may stand for no directory or for several:
// a bare variable, or the directories that find goes through.
func (m *fileMatch) asAnyDepth(pattern, parts []string, p progress) answer {
	element := parts[0]
	if element != effect.Deep && strings.Trim(element, shell.Variables) != "" {
		return no
	}
	p = p.past(element)
	asNone := min(maybe, m.rest(pattern, parts[1:], p))
	asSeveral := min(weak, m.rest(pattern[1:], parts, p))
	return max(asNone, asSeveral)
}

// asOneName matches an element that may stand for the name that the pattern wants.
// That is likely if it aims at the name, as .en? does at .env and a.p?m at *.pem,
// or if it is the last step into a directory that the pattern names.
func (m *fileMatch) asOneName(pattern, parts []string, p progress) answer {
	element, wanted := parts[0], shell.Pattern(pattern[0])
	if element == effect.Deep || !p.deep && hides(element, pattern[0]) || !overlap(wanted, element) {
		return no
	}
	sameStart := startsKnown(wanted) && startsKnown(element)
	sameEnd := endsKnown(wanted) && endsKnown(element)
	aims := sameStart || sameEnd && !startsKnown(wanted)
	inNamedDirectory := p.named && !p.deep && len(parts) == 1
	likelihood := weak
	if aims || inNamedDirectory {
		likelihood = maybe
	}
	p = p.past(element)
	p.named = p.named || sameStart || sameEnd
	return min(likelihood, m.rest(pattern[1:], parts[1:], p))
}

// past returns p after a guess at what element stands for.
func (p progress) past(element string) progress {
	p.guessed = p.guessed || strings.ContainsAny(element, shell.Variables)
	p.deep = p.deep || element == effect.Deep
	return p
}

func startsKnown(word string) bool { return shell.Known(word[:1]) }

func endsKnown(word string) bool { return shell.Known(word[len(word)-1:]) }

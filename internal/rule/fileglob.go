package rule

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/effect"
	"github.com/hooks/hooks/internal/shell"
	"github.com/hooks/hooks/internal/text"
)

// An anchor is the directory where a pattern starts.
type anchor uint8

const (
	anywhere anchor = iota
	atRoot
	atHome
	atTemp
	atProject
	anchorCount
)

// A reading is the purpose for which a pattern is read.
type reading uint8

const (
	toCatch  reading = iota // widely: in any case, and a directory above may count
	toExcept                // as written
	toAllow                 // as written, and a directory does not cover its contents
)

// A fileGlob is the pattern of an effect on a path, with no braces left.
type fileGlob struct {
	anchor anchor
	base   [2][]string // names that lead from the anchor to where it starts
	up     int         // how many directories above the anchor it starts
	parts  [2][]string // its elements, as they are and folded
	itself bool        // =dir: the directory, and not a file in it
}

func parseFileGlobs(pattern string, followLinks bool) ([]fileGlob, error) {
	pattern, itself := strings.CutPrefix(pattern, "=")
	all, err := alternatives(pattern)
	all = withDrives(all)
	globs := make([]fileGlob, 0, len(all))
	for _, one := range all {
		if !doublestar.ValidatePattern(one) {
			return nil, errors.New(`the pattern is not a valid glob: close its brackets, or put \ before them`)
		}
		g := parseFileGlob(one, itself)
		if globs = append(globs, g); followLinks {
			if linked, ok := g.linked(); ok {
				globs = append(globs, linked)
			}
		}
	}
	return globs, err
}

func parseFileGlob(pattern string, itself bool) fileGlob {
	g := fileGlob{anchor: atProject, itself: itself}
	switch first, rest, _ := strings.Cut(pattern, "/"); {
	case first == "~":
		g.anchor, pattern = atHome, rest
	case first == "$TMPDIR":
		g.anchor, pattern = atTemp, rest
	case first == "" || filepath.VolumeName(pattern) != "":
		g.anchor = atRoot
	case first == "**":
		g.anchor = anywhere
	case rest == "" && first != "." && first != "..":
		g.anchor, pattern = anywhere, "**/"+pattern
	}
	if strings.HasSuffix(pattern, "/") && !itself {
		pattern += "**"
	}
	parts := elements(path.Clean(pattern))
	for len(parts) > 0 && parts[0] == ".." {
		parts, g.up = parts[1:], g.up+1
	}
	g.parts = bothCases(parts)
	return g
}

// linked returns the same glob from where the links in its first directories
// lead, if there are any.
func (g fileGlob) linked() (_ fileGlob, ok bool) {
	n := 0
	for n < len(g.parts[0]) && !hasMeta(g.parts[0][n]) {
		n++
	}
	if n == 0 || g.up > 0 || g.anchor != atRoot && g.anchor != atHome {
		return g, false
	}
	dir := "/" + path.Join(g.parts[0][:n]...)
	if g.anchor == atHome {
		home := effect.Home()
		if home != "" { // its own links are the anchor's to follow
			home, _ = resolve(filepath.FromSlash(home))
		}
		dir = filepath.ToSlash(home) + dir
	} else if filepath.VolumeName(dir[1:]) != "" {
		dir = dir[1:]
	}
	resolved, _ := resolve(filepath.FromSlash(dir))
	resolved = filepath.ToSlash(resolved)
	return fileGlob{anchor: atRoot, itself: g.itself, parts: bothCases(slices.Concat(elements(escapeMeta(resolved)), g.parts[0][n:]))}, resolved != dir
}

func hasMeta(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r == '*' || r == '?' || r == '[' || r == '\\' })
}

func escapeMeta(s string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(s)
}

// elements cuts a clean path at its slashes.
func elements(clean string) []string {
	if clean = strings.TrimPrefix(clean, "/"); clean == "" || clean == "." {
		return nil
	}
	return strings.Split(clean, "/")
}

func bothCases(parts []string) [2][]string {
	both := [2][]string{parts, parts}
	if slices.ContainsFunc(parts, func(part string) bool { return !isFolded(part) }) {
		both[1] = make([]string, len(parts))
		for i, part := range parts {
			both[1][i] = text.Fold(part)
		}
	}
	return both
}

func isFolded(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' || r > '~' })
}

// anchor returns the elements of an anchor's directory, as it is spelled and
// with links followed.
func (s *subject) anchor(a anchor) [][2][]string {
	if s.deeds.anchors[a] != nil {
		return s.deeds.anchors[a]
	}
	dir := "/"
	switch a {
	case atHome:
		if dir = effect.Home(); dir == "" {
			dir = shell.Unknown // as ~ is in the call's own paths
		}
	case atTemp:
		dir = filepath.ToSlash(os.TempDir())
	case atProject:
		dir = filepath.ToSlash(s.projectDir())
	}
	if a != atRoot {
		dir = s.onDrive(dir, false)
	}
	dir = path.Clean(dir)
	for _, spelled := range slices.Compact([]string{dir, s.links.follow(dir)}) {
		s.deeds.anchors[a] = append(s.deeds.anchors[a], bothCases(elements(spelled)))
	}
	return s.deeds.anchors[a]
}

// maxHoles bounds the elements of a path that are matched as holes, each of
// which multiplies the ways to match it.
const maxHoles = 4

// appendPlaces appends a deed for each place that the path of e may lead to.
func (s *subject) appendPlaces(deeds []deed, e *effect.Effect, target string) []deed {
	target = s.onDrive(target, e.Source != "")
	clean := shell.Clean(target)
	places := []string{clean, s.links.follow(clean)}
	// To remove a link does nothing to what it points at.
	if dir, name := path.Split(clean); e.Removes() && !strings.HasSuffix(target, "/") && name != "" && dir != "" {
		places[1] = path.Join(s.links.follow(path.Clean(dir)), name)
	}
	if strings.Contains(target, "/..") && shell.Known(target) {
		resolved, _ := resolve(filepath.FromSlash(target))
		places = append(places, filepath.ToSlash(resolved))
	}
	for _, place := range slices.Compact(places) {
		parts := elements(place)
		var holes []int
		for i, part := range parts {
			if isWide(part) {
				holes = append(holes, i)
			}
		}
		if len(holes) > maxHoles {
			parts = slices.Replace(parts, holes[0], holes[len(holes)-1]+1, shell.Unknown)
		}
		deeds = append(deeds, deed{Effect: e, kind: kindBit(e.Kind), place: bothCases(parts)})
	}
	return deeds
}

// isWide reports whether an element of a path may stand for several.
func isWide(part string) bool {
	return part == effect.Deep || strings.ContainsAny(part, shell.Variables)
}

// maxEntries bounds the files that the globs of one call are tried on.
const maxEntries = 50_000

// onDisk returns a deed for each file that the globs in d's path name now.
func (s *subject) onDisk(d *deed) []deed {
	if d.looked || !d.Kind.OnPath() {
		return d.listed
	}
	d.looked = true
	target := strings.ReplaceAll(shell.Clean(s.onDrive(d.Target, d.Source != "")), effect.Deep+"/", "")
	if shell.Known(target) || !shell.Known(strings.SplitAfter(target, "/")[0]) || isRemote(target) {
		return nil
	}
	found := []string{""}
	for part := range strings.SplitAfterSeq(target, "/") {
		name := strings.TrimSuffix(part, "/")
		if isWide(name) || name == effect.Some {
			return nil
		}
		var next []string
		for _, dir := range found {
			for _, match := range s.expand(dir, name) {
				next = append(next, dir+match+part[len(name):])
			}
		}
		found = next
	}
	for _, file := range found {
		d.listed = append(d.listed, deed{Effect: d.Effect, kind: d.kind, place: bothCases(elements(file))})
	}
	return d.listed
}

// expand returns the names in dir that a shell would find for one element of a path.
func (s *subject) expand(dir, glob string) (names []string) {
	if shell.Known(glob) {
		return []string{glob}
	}
	if s.deeds.entries > maxEntries {
		return nil
	}
	entries, _ := os.ReadDir(dir) // a shell that cannot list it finds no file either
	if s.deeds.entries += len(entries) + 1; s.deeds.entries > maxEntries {
		s.deeds.Doubt = cmp.Or(s.deeds.Doubt, "its globs range over too many files")
		return nil
	}
	for _, entry := range entries {
		if n := entry.Name(); !hides(glob, n) && overlap(glob, n) {
			names = append(names, n)
		}
	}
	return names
}

// hides reports whether a shell's glob passes over a name for its leading dot.
func hides(glob, name string) bool {
	return strings.HasPrefix(name, ".") && (strings.HasPrefix(glob, shell.Glob) || strings.HasPrefix(glob, shell.GlobOne))
}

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
		return min(maybe, max(m.start(dir[1:], parts[1:]), m.rest(m.pattern, parts, progress{guessed: parts[0] != effect.Deep})))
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

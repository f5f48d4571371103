package policy

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/policy/effect"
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
		globs = append(globs, g)
		if followLinks {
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
	return fileGlob{
		anchor: atRoot,
		itself: g.itself,
		parts:  bothCases(slices.Concat(elements(escapeMeta(resolved)), g.parts[0][n:])),
	}, resolved != dir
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

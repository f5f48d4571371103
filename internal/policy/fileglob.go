package policy

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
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

// A purpose is what a pattern is read for.
type purpose uint8

const (
	toCatch         purpose = iota // widely: in any case, and a directory above may count
	toExcept                       // as written
	toExceptOnDrive                // in any case, as Windows takes a path
	toAllow                        // as written, and a directory does not cover its contents
)

// A fileGlob is a pattern for paths, cut into elements.
type fileGlob struct {
	anchor   anchor
	base     splitPath // names that lead from the anchor to where it starts
	up       int       // how many directories above the anchor it starts
	parts    splitPath
	needs    pairSet // of the folded parts; it may be left empty
	anyDrive bool    // it starts at the root, and so on Windows at that of every drive
	itself   bool    // =dir: the directory, and not a file in it
	strict   bool    // to allow, [id] is only a glob, and not also that very name
}

// parseFileGlobs reads the pattern of an effect, which has a glob for each alternative in its braces.
func parseFileGlobs(pattern string, followLinks bool) ([]fileGlob, error) {
	pattern, itself := strings.CutPrefix(pattern, "=")
	all, err := alternatives(pattern)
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
	for i := range globs {
		globs[i].needs = pairsNeeded(globs[i].parts.folded)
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
	case first == "":
		g.anchor, g.anyDrive = atRoot, !strings.HasPrefix(pattern, "//")
	case shell.IsDrive(first):
		g.anchor, pattern = atRoot, strings.ToUpper(first)+pattern[len(first):]
	case filepath.VolumeName(pattern) != "":
		g.anchor = atRoot
	case first == "**":
		g.anchor = anywhere
	case rest == "" && first != "." && first != "..":
		g.anchor, pattern = anywhere, "**/"+pattern
	}
	if strings.HasSuffix(pattern, "/") && !itself {
		pattern += "**"
	}
	g.setParts(pattern)
	return g
}

// setParts reads pattern as a path from the anchor.
func (g *fileGlob) setParts(pattern string) {
	parts := elements(path.Clean(pattern))
	for len(parts) > 0 && parts[0] == ".." {
		parts = parts[1:]
		g.up++
	}
	g.parts = bothCases(parts)
}

// linked returns the same glob from where the links in its first directories
// lead, if there are any.
func (g fileGlob) linked() (_ fileGlob, ok bool) {
	n := 0
	for n < len(g.parts.exact) && !hasMeta(g.parts.exact[n]) {
		n++
	}
	if n == 0 || g.up > 0 || g.anchor != atRoot && g.anchor != atHome {
		return g, false
	}
	dir := "/" + path.Join(g.parts.exact[:n]...)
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
		parts:  bothCases(slices.Concat(elements(escapeMeta(resolved)), g.parts.exact[n:])),
	}, resolved != dir
}

func hasMeta(s string) bool {
	for i := range len(s) {
		switch s[i] {
		case '*', '?', '[', '{', '\\':
			return true
		}
	}
	return false
}

func escapeMeta(s string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(s)
}

package policy

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/text"
)

// A pathPattern is the pattern of a tool, read as one for paths. It matches as
// that of an effect does, and differs in where it starts.
type pathPattern struct {
	globs    []fileGlob  // none if the pattern is no valid glob
	root     []splitPath // where they start, if not at the call's directory
	floating bool        // it matches at any depth
	any      bool        // it is a lone star
	anyDrive bool        // on Windows, it starts at the root and names no drive
}

func parsePathPattern(pattern, root string) (pathPattern, error) {
	p := pathPattern{any: pattern == "*"}
	var start string
	belowHome, atHome := text.CutHome(pattern)
	switch volume := filepath.VolumeName(pattern); {
	case atHome:
		home, err := text.ExpandHome("~")
		if err != nil {
			return p, fmt.Errorf("~ has no meaning here (%w): write the path out", err)
		}
		start, pattern = home, "./"+belowHome
	case strings.HasPrefix(pattern, "/"):
		start = root
		if root == "" || strings.HasPrefix(pattern, "//") {
			start, p.anyDrive = "/", onWindows
		}
		pattern = "." + pattern
	case volume != "":
		start, pattern = volume+"/", "./"+filepath.ToSlash(pattern[len(volume):])
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && strings.Trim(pattern, "./") != "":
		pattern = "**/" + pattern
	}
	if last := path.Base(pattern); strings.HasSuffix(pattern, "/") || last == "." || last == ".." {
		pattern += "/**"
	}
	pattern = path.Clean(pattern)
	if !doublestar.ValidatePattern(pattern) {
		return p, nil // it may still be a good pattern for commands
	}
	if start == "" {
		p.floating = strings.HasPrefix(pattern, "**/")
		p.globs = globsOf(pattern)
		return p, nil
	}
	base, glob := doublestar.SplitPattern(pattern)
	dir, err := filepath.Abs(filepath.Join(start, base))
	p.root, _ = locate(dir)
	p.globs = globsOf(glob)
	return p, err
}

// globsOf returns the globs for a relative pattern. Braces are expanded only if
// they reach across elements, since those inside one have no limit.
func globsOf(pattern string) []fileGlob {
	// In **/** the last is a name, which the directory itself does not have.
	if _, glob := doublestar.SplitPattern(pattern); glob == "**/**" || glob == "**/**/**" {
		pattern = strings.TrimSuffix(pattern, "**") + "*/**"
	}
	all := []string{pattern}
	if slices.ContainsFunc(elements(pattern), func(part string) bool { return !doublestar.ValidatePattern(part) }) {
		all, _ = alternatives(pattern) // with too many there is no glob, and each call is in doubt
	}
	globs := make([]fileGlob, len(all))
	for i, one := range all {
		globs[i] = fileGlob{anchor: atProject, strict: true}
		globs[i].setParts(one)
	}
	return globs
}

// catches reports whether t or a directory above it matches, in any case, and
// with or without following links. A relative pattern is tried from the
// project too, so that no change of directory loses it.
func (p *pathPattern) catches(t *target) answer {
	if len(p.globs) == 0 {
		return maybe
	}
	for _, place := range t.places {
		file := place.folded
		if p.anyDrive && len(file) > 0 && hasDrive(file[0]) {
			file = slices.Concat(p.root[0].folded[:1], file[1:])
		}
		if p.matches(t.dir, file, toCatch) || p.matches(t.project, file, toCatch) {
			return yes
		}
	}
	return no
}

// allows reports whether t matches, both as written and with links followed.
func (p *pathPattern) allows(t *target) bool {
	return p.any || !slices.ContainsFunc(t.places, func(place splitPath) bool {
		return !p.matches(t.dir, place.exact, toAllow)
	})
}

// plainFile is what a tool's path is taken for: one file, with no tree below it.
var plainFile = &effect.Effect{Kind: effect.Read, Target: "/"}

// matches tries the pattern on file. A relative one starts at dirs.
func (p *pathPattern) matches(dirs []splitPath, file []string, how purpose) bool {
	holdsFile := func(dir splitPath) bool {
		return len(dir.folded) <= len(file) && slices.Equal(dir.folded, file[:len(dir.folded)])
	}
	switch {
	case p.root != nil:
		dirs = p.root
	case p.floating && how == toCatch && !slices.ContainsFunc(dirs, holdsFile):
		dirs = []splitPath{{}} // the root
	}
	for i := range p.globs {
		m := fileMatch{glob: &p.globs[i], effect: plainFile, how: how}
		if m.from(dirs, file) == yes {
			return true
		}
	}
	return false
}

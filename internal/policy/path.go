package policy

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/text"
)

// A spelling is a clean path with forward slashes, as it is and folded.
type spelling struct{ exact, folded string }

func spell(path string) spelling {
	path = filepath.ToSlash(path)
	return spelling{path, text.Fold(path)}
}

// A place is a path and what it comes to once symbolic links are followed.
type place [2]spelling

func locate(path string) (p place, ok bool) {
	resolved, ok := resolve(path)
	return place{spell(filepath.Clean(path)), spell(resolved)}, ok
}

// A target is a path that a call names.
type target struct {
	place
	dir, project *place // the call's
	unlikely     bool   // a second reading, which can catch a call but need not be allowed
}

func (w *written) addTargets(project string) {
	dir, _ := locate(w.Dir)
	root := dir
	if project != w.Dir {
		root, _ = locate(project)
	}
	add := func(path string, unlikely bool) {
		p, ok := locate(join(w.Dir, path))
		if !ok {
			w.doubt = "a path in it cannot be resolved"
		}
		w.paths = append(w.paths, target{p, &dir, &root, unlikely})
	}
	for _, p := range w.Paths {
		if p.Unlikely {
			continue
		}
		// Tools differ in whether they expand ~, and in whether link/.. is
		// taken before or after the link is followed.
		expanded := expandHome(p.Name)
		add(expanded, false)
		if expanded != p.Name {
			add(p.Name, true)
		}
		if onWindows {
			written := filepath.ToSlash(join(w.Dir, expanded))
			if opened := windowsPath(written, w.Dir, false); opened != written {
				add(opened, true)
			}
		}
		if strings.Contains(p.Name, "..") {
			add(filepath.Clean(expanded), false)
		}
	}
}

// A pathPattern is a pattern read as a glob for paths.
type pathPattern struct {
	glob     spelling // empty if the pattern is no valid glob
	base     spelling // the directories before the glob, from the call's directory
	root     *place   // or the absolute directory before the glob
	floating bool     // it matches at any depth
	any      bool     // it is a lone star
	anyDrive bool     // on Windows, it starts at the root and names no drive
}

func parsePathPattern(pattern, root string) (pathPattern, error) {
	p := pathPattern{any: pattern == "*"}
	var anchor string
	switch volume := filepath.VolumeName(pattern); {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return p, fmt.Errorf("~ has no meaning here (%w): write the path out", err)
		}
		anchor, pattern = home, "./"+pattern[1:]
	case strings.HasPrefix(pattern, "/"):
		anchor = root
		if root == "" || strings.HasPrefix(pattern, "//") {
			anchor, p.anyDrive = "/", onWindows
		}
		pattern = "." + pattern
	case volume != "":
		anchor, pattern = volume+"/", "./"+filepath.ToSlash(pattern[len(volume):])
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && strings.Trim(pattern, "./") != "":
		pattern = "**/" + pattern
	}
	if last := path.Base(pattern); strings.HasSuffix(pattern, "/") || last == "." || last == ".." {
		pattern += "/**"
	}
	if pattern = path.Clean(pattern); !doublestar.ValidatePattern(pattern) {
		return p, nil // it may still be a good pattern for commands
	}
	base, glob := doublestar.SplitPattern(pattern)
	p.glob = spelling{glob, text.Fold(glob)}
	if anchor == "" {
		p.base, p.floating = spell(base), base == "." && strings.HasPrefix(glob, "**/")
		return p, nil
	}
	dir, err := filepath.Abs(filepath.Join(anchor, base))
	if err != nil {
		return p, err
	}
	located, _ := locate(dir)
	p.root = &located
	return p, nil
}

// catches reports whether t or a directory above it matches, in any case, and
// with or without following links. A relative pattern is tried from the
// project too, so that no change of directory loses it.
func (p *pathPattern) catches(t *target) answer {
	if p.glob.exact == "" {
		return maybe
	}
	for _, file := range t.place {
		if p.anyDrive && hasDrive(file.folded) {
			file.folded = filepath.VolumeName(p.root[0].folded) + file.folded[len("C:"):]
		}
		for _, from := range [...]*place{t.dir, t.project} {
			rest, ok := p.below(from, file, func(s spelling) string { return s.folded })
			if !ok && p.floating {
				rest, ok = strings.TrimPrefix(file.folded, "/"), true
			}
			if ok && (matchPath(p.glob.folded, rest) || matchPath(p.glob.folded+"/*/**", rest)) {
				return yes
			}
		}
	}
	return no
}

// allows reports whether t matches, both as written and with links followed.
func (p *pathPattern) allows(t *target) bool {
	if p.any {
		return true
	}
	for _, file := range t.place {
		rest, ok := p.below(t.dir, file, func(s spelling) string { return s.exact })
		if !ok || p.glob.exact == "" || !matchPath(p.glob.exact, rest) {
			return false
		}
	}
	return true
}

// below returns the part of file that lies below the directory where the glob
// starts. All paths are compared in the given form.
func (p *pathPattern) below(from *place, file spelling, form func(spelling) string) (rest string, ok bool) {
	if p.root != nil {
		from = p.root
	}
	for _, dir := range from {
		if rest, ok := within(path.Join(form(dir), form(p.base)), form(file)); ok {
			return rest, true
		}
	}
	return "", false
}

// within returns the rest of file if it is directory or lies below it.
func within(dir, file string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	return strings.TrimPrefix(rest, "/"), ok && (rest == "" || rest[0] == '/')
}

// matchPath matches the part of a path below the glob's directory. The directory
// itself is matched by ** alone.
func matchPath(glob, rest string) bool {
	return glob == "**" || rest != "" && doublestar.MatchUnvalidated(glob, rest)
}

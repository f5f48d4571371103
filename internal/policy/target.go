package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/text"
)

// A target is a path that a tool is given.
type target struct {
	path         string      // clean, with forward slashes
	places       []splitPath // see [locate]
	dir, project []splitPath // the call's
	unlikely     bool        // a second reading, which can catch a call but need not be allowed
}

// locate returns an absolute path as it is written and, if that differs, with
// its links followed.
func locate(path string) (places []splitPath, ok bool) {
	resolved, ok := resolve(path)
	for _, place := range slices.Compact([]string{filepath.Clean(path), resolved}) {
		places = append(places, split(place))
	}
	return places, ok
}

func (w *written) addTargets(projectDir string) {
	dir, _ := locate(w.Dir)
	project := dir
	if projectDir != w.Dir {
		project, _ = locate(projectDir)
	}
	add := func(path string, unlikely bool) {
		path = join(w.Dir, path)
		places, ok := locate(path)
		if !ok {
			w.doubt = "a path in it cannot be resolved"
		}
		if slices.ContainsFunc(places, func(p splitPath) bool { return len(p.exact) > effect.MaxDepth }) {
			w.doubt = "a path in it is too long"
			return
		}
		w.paths = append(w.paths, target{filepath.ToSlash(filepath.Clean(path)), places, dir, project, unlikely})
	}
	for _, p := range w.Paths {
		if p.Unlikely {
			continue
		}
		// Tools differ in whether they expand ~, and in whether link/.. is
		// taken before or after the link is followed.
		expanded, _ := text.ExpandHome(p.Name)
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

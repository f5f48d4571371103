package policy

import (
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/state/copies"
)

// projectOf returns the directory whose files are copied for a call. A tool with roots works in
// those as well as in the project. If the targets lie in several, it is the nearest above them all.
func projectOf(targets []copies.Target, project string, roots []string) string {
	if len(roots) == 0 || len(targets) == 0 {
		return project
	}
	dirs := slices.Concat([]string{project}, roots)
	for i, dir := range dirs {
		dirs[i] = withoutLinks(dir)
	}
	common := ""
	for _, t := range targets {
		parent, name := filepath.Split(t.Path)
		place := filepath.Join(withoutLinks(parent), name)
		if t.Follow {
			place = withoutLinks(place)
		}
		switch i := slices.IndexFunc(dirs, func(dir string) bool { return holds(dir, place) }); {
		case i < 0:
		case common == "":
			common = dirs[i]
		default:
			common = above(common, dirs[i])
		}
	}
	if common == "" || common == dirs[0] {
		return project
	}
	return common
}

// above returns the nearest directory that holds two others, or the first if they are on different drives.
func above(first, second string) string {
	for dir := first; ; dir = filepath.Dir(dir) {
		if holds(dir, second) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return first
		}
	}
}

func holds(dir, file string) bool {
	_, ok := copies.Below(dir, file)
	return ok
}

// withoutLinks returns a path that cannot be resolved as it is.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

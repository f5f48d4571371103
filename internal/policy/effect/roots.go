package effect

import (
	"path/filepath"
	"strings"
)

// addFromRoots adds each relative path as it is seen from each of the roots.
func (in *Input) addFromRoots(roots []string) {
	if len(roots) == 0 || !isRelative(in.WorkDir) {
		return
	}
	for _, p := range in.Paths {
		if !isRelative(p.Name) || p.Unlikely || len(in.Paths) > maxPaths {
			continue
		}
		below := p.Name
		if in.WorkDir != "" {
			below = in.WorkDir + "/" + p.Name
		}
		p.Glob = p.Glob && strings.ContainsAny(p.Name, "*?[") // the name of a root is no pattern
		for _, root := range roots {
			if root != in.Dir {
				// It is not cleaned, since link/.. is not the directory that holds the link.
				p.Name = strings.TrimSuffix(filepath.ToSlash(root), "/") + "/" + below
				in.Paths = append(in.Paths, p)
			}
		}
	}
}

func isRelative(path string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return path == "" || first != "" && first != "~" && !filepath.IsAbs(path)
}

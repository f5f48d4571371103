package policy

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

const (
	separator = string(filepath.Separator)

	// maxSteps bounds the missing directories and dangling links of one path.
	maxSteps = 64
)

// join returns path as seen from dir. It does not clean the result, since
// link/.. is not the directory that holds the link.
func join(dir, path string) string {
	switch {
	case filepath.IsAbs(path) || filepath.VolumeName(path) != "":
		return path
	case path != "" && os.IsPathSeparator(path[0]):
		return filepath.VolumeName(dir) + path
	}
	return strings.TrimSuffix(dir, separator) + separator + path
}

// isRemote reports whether path is on a Windows share. To look at such a file
// is to contact a host that the model chose.
func isRemote(path string) bool { return len(filepath.VolumeName(path)) > len("C:") }

// resolve follows the symbolic links in an absolute path. The file need not
// exist: writing through a dangling link creates it.
func resolve(path string) (resolved string, ok bool) {
	missing := ""
	for range maxSteps {
		if isRemote(path) {
			return filepath.Join(path, missing), true
		}
		if found, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(found, missing), true
		}
		dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), separator))
		if name == "" {
			return filepath.Join(path, missing), true
		}
		if link, err := os.Readlink(dir + name); err == nil {
			path = join(dir, link)
		} else {
			path, missing = dir, filepath.Join(name, missing)
		}
	}
	return filepath.Join(path, missing), false
}

// links remembers where paths lead, so that each directory costs one system
// call however many paths lie below it.
type links map[string]linkTarget

type linkTarget struct {
	path    string
	missing bool
}

// follow is [resolve] for a clean path with forward slashes. From its first
// wildcard on, a path stays as it is.
func (l *links) follow(clean string) string { return l.lookUp(clean).path }

func (l *links) lookUp(clean string) linkTarget {
	dir, name := path.Split(clean)
	if dir == "" || name == "" || isRemote(clean) {
		return linkTarget{clean, !shell.Known(clean)}
	}
	if found, ok := (*l)[clean]; ok {
		return found
	}
	found := l.lookUp(path.Clean(dir))
	found.path = strings.TrimSuffix(found.path, "/") + "/" + name
	found.missing = found.missing || !shell.Known(name)
	if found.missing {
		return found
	}
	isShortName := onWindows && strings.Contains(name, "~") // such as PROGRA~1
	if info, err := os.Lstat(found.path); err != nil {
		found.missing = true
	} else if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 || isShortName {
		resolved, _ := resolve(filepath.FromSlash(found.path))
		found.path = filepath.ToSlash(resolved)
	}
	if *l == nil {
		*l = links{}
	}
	(*l)[clean] = found
	return found
}

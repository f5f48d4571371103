package rule

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)

	// maxSteps bounds the missing folders and dangling links of one path.
	maxSteps = 64
)

// join returns path as seen from dir. It does not clean the result, since
// link/.. is not the folder that holds the link.
func join(dir, path string) string {
	switch {
	case filepath.IsAbs(path) || filepath.VolumeName(path) != "":
		return path
	case path != "" && os.IsPathSeparator(path[0]):
		return filepath.VolumeName(dir) + path
	}
	return strings.TrimSuffix(dir, separator) + separator + path
}

// expandHome replaces a leading ~ with the home folder.
func expandHome(path string) string {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return home + path[1:]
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

package text

import (
	"os"
	"path/filepath"
	"strings"
)

// CutHome reports whether path is ~ or starts with ~/, and returns what follows the ~.
func CutHome(path string) (rest string, ok bool) {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path[1:], true
	}
	return path, false
}

// ExpandHome replaces the ~ that [CutHome] finds with the home directory. If
// there is none, it returns path with the error. The result is not cleaned,
// since link/.. is not the directory that holds the link.
func ExpandHome(path string) (string, error) {
	rest, ok := CutHome(path)
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return home + rest, nil
}

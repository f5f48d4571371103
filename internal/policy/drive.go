package policy

import (
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/hooks/hooks/internal/policy/shell"
)

const onWindows = runtime.GOOS == "windows"

func hasDrive(path string) bool { return len(filepath.VolumeName(path)) == len("C:") }

// onDrive is [windowsPath] for a path of the call. Elsewhere it returns located.
func (s *subject) onDrive(located string, inShell bool) string {
	if !onWindows || located == "" {
		return located
	}
	return windowsPath(located, s.input().Dir, inShell)
}

// windowsPath returns the one spelling by which patterns know a located path with
// forward slashes. A path may lack its drive, which is then that of dir, or have it
// in lower case, behind \\?\ or, in Git Bash, as /c; and a name may end in dots,
// spaces or the name of a stream.
func windowsPath(located, dir string, inShell bool) string {
	for _, prefix := range []string{"//?/", "//./"} {
		if rest, ok := strings.CutPrefix(located, prefix); ok && hasDrive(rest) {
			located = rest
		}
	}
	parts := strings.Split(located, "/")
	switch {
	case parts[0] != "":
	case strings.HasPrefix(located, "//"):
		return located
	case inShell && len(parts[1]) == 1 && unicode.IsLetter(rune(parts[1][0])):
		parts = parts[1:]
		parts[0] += ":"
	default:
		parts[0] = filepath.ToSlash(filepath.VolumeName(dir))
	}
	if hasDrive(parts[0]) {
		parts[0] = strings.ToUpper(parts[0][:1]) + parts[0][1:]
	}
	for i := 1; i < len(parts); i++ {
		name, _, _ := strings.Cut(parts[i], ":")
		if name = strings.TrimRight(name, ". "); name != "" && shell.Known(parts[i]) {
			parts[i] = name
		}
	}
	return strings.Join(parts, "/")
}

// fromDrive is [fileMatch.from] for the parts of a place that may be on a drive. On a
// system that has no drives, C:/Users/name is somebody's home, as it is under WSL.
func (m *fileMatch) fromDrive(dirs []splitPath, place splitPath, parts []string) answer {
	found := m.from(dirs, parts)
	switch {
	case len(parts) == 0 || !shell.IsDrive(parts[0]):
	case m.glob.anyDrive:
		found = max(found, m.from(dirs, parts[1:]))
	case m.glob.anchor == atHome && !onWindows && m.how != toAllow && len(parts) > 2 && place.folded[1] == "users":
		found = max(found, m.from([]splitPath{{place.exact[:3], place.folded[:3]}}, parts))
	}
	return found
}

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

// withDrives makes, on Windows, a pattern that starts at the root hold on every
// drive, and spells the drive of any other as [windowsPath] does.
func withDrives(patterns []string) []string {
	if !onWindows {
		return patterns
	}
	var all []string
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "//") {
			all = append(all, "?:"+pattern)
		} else if hasDrive(pattern) {
			pattern = strings.ToUpper(pattern[:1]) + pattern[1:]
		}
		all = append(all, pattern)
	}
	return all
}

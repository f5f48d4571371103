package shell

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// IsDrive reports whether the first element of a path is a drive, such as C:.
func IsDrive(element string) bool { return len(element) == len("C:") && startsWithDrive(element) }

// OnDrive reports whether a path with forward slashes starts at a drive, on any system.
func OnDrive(path string) bool {
	return startsWithDrive(path) && (len(path) == len("C:") || path[2] == '/')
}

func startsWithDrive(s string) bool {
	return len(s) >= len("C:") && s[1] == ':' && 'a' <= s[0]|0x20 && s[0]|0x20 <= 'z'
}

// isWindowsPath reports whether word, which bash or a tool is given in dir, is written
// as only Windows writes a path. Elsewhere C: can be the name of a directory.
func isWindowsPath(dir, word string) bool {
	if !startsWithDrive(word) || len(word) == len("C:") || word[2] != '/' && word[2] != '\\' {
		return strings.HasPrefix(word, `\\`) && runtime.GOOS != "windows" && strings.Count(word, `\`) > 2
	}
	if runtime.GOOS == "windows" {
		return false // the system's own rules hold
	}
	_, err := os.Lstat(dir + "/" + word[:2])
	return err != nil && !strings.Contains(word, "/..")
}

// windowsWord returns the path that Windows opens for word, with forward slashes.
func windowsWord(dir, word string) string {
	word = strings.ReplaceAll(word, `\`, "/")
	if provider, rest, ok := strings.Cut(word, "::"); ok && strings.HasSuffix(strings.ToLower(provider), "filesystem") {
		word = rest
	}
	if strings.HasPrefix(word, "//") {
		word = localName(word)
	}
	switch {
	case OnDrive(word):
	case startsWithDrive(word): // from the working directory of that drive
		word = "./" + word[len("C:"):]
	case strings.HasPrefix(word, "/") && !strings.HasPrefix(word, "//") && OnDrive(dir):
		word = dir[:len("C:")] + word
	case strings.EqualFold(word, "nul"):
		return "/dev/null"
	}
	parts := strings.Split(word, "/")
	for i, part := range parts {
		if i == 0 && IsDrive(part) {
			parts[0] = strings.ToUpper(part)
			continue
		}
		// A name may end in dots, spaces or the name of a stream.
		name, _, _ := strings.Cut(part, ":")
		if name = strings.TrimRight(name, ". "); name != "" && Known(part) {
			parts[i] = name
		}
	}
	return strings.Join(parts, "/")
}

// localName returns what a path that starts with two slashes is called on this machine.
func localName(word string) string {
	host, rest, _ := strings.Cut(word[len("//"):], "/")
	switch share, below, _ := strings.Cut(rest, "/"); {
	case among(host, "? . "+GlobOne) && strings.EqualFold(share, "unc"):
		return "//" + below
	case among(host, "? . "+GlobOne) && OnDrive(rest) && rest != share:
		return rest
	case among(host, "? . "+GlobOne):
		return "/dev/" + rest
	case among(strings.ToLower(host), "localhost 127.0.0.1") && len(share) == len("c$") && share[1] == '$':
		return share[:1] + ":/" + below
	}
	return word
}

// windowsVariable returns what Windows puts in a variable of the environment.
func (l *Listing) windowsVariable(name string) string {
	switch name {
	case "USERPROFILE":
		return l.home()
	case "HOMEDRIVE":
		return filepath.VolumeName(l.Home)
	case "HOMEPATH":
		return strings.TrimPrefix(l.home(), filepath.VolumeName(l.Home))
	case "APPDATA":
		return l.home() + "/AppData/Roaming"
	case "LOCALAPPDATA":
		return l.home() + "/AppData/Local"
	case "ONEDRIVE":
		return l.home() + "/OneDrive"
	case "TEMP", "TMP":
		return filepath.ToSlash(os.TempDir())
	case "SYSTEMDRIVE":
		return "C:"
	case "SYSTEMROOT", "WINDIR":
		return "C:/Windows"
	case "COMSPEC":
		return "C:/Windows/System32/cmd.exe"
	case "PROGRAMFILES", "PROGRAMW6432":
		return "C:/Program Files"
	case "PROGRAMFILES(X86)":
		return "C:/Program Files (x86)"
	case "PROGRAMDATA", "ALLUSERSPROFILE":
		return "C:/ProgramData"
	case "PUBLIC":
		return "C:/Users/Public"
	case "USERNAME", "COMPUTERNAME", "RANDOM", "ERRORLEVEL":
		return GlobOne + Glob // a name, which leaves no directory
	}
	return Unknown
}

// Globbed returns word with wildcards for its stars and question marks, which programs on
// Windows expand themselves.
func Globbed(word string) string {
	if !strings.ContainsAny(word, "*?") {
		return word
	}
	if strings.HasSuffix(word, "*.*") { // which is every name, with a dot or without
		word = strings.TrimSuffix(word, ".*")
	}
	return strings.ReplaceAll(strings.ReplaceAll(word, "*", Glob), "?", GlobOne)
}

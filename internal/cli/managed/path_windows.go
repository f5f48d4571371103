package managed

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// systemFile asks the system, since a user can set %ProgramData%.
func systemFile() string {
	dir, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	if err != nil {
		dir = `C:\ProgramData`
	}
	return filepath.Join(dir, "hooks", "hooks.json")
}

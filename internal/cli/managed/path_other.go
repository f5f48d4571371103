//go:build !windows

package managed

import "runtime"

func systemFile() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/hooks/hooks.json"
	}
	return "/etc/hooks/hooks.json"
}

//go:build unix

package trust

import (
	"os"
	"syscall"
)

// isMine reports whether the user owns the file, and not only what it may link to.
func isMine(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// isPublic reports whether every user can write to the directory.
func isPublic(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o002 != 0
}

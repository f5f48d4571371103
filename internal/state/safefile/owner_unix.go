//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives path to the owner of like, so that a change by root does not
// lock a user out of their file. Nobody else may give a file away.
func keepOwner(path string, like fs.FileInfo) {
	if st, ok := like.Sys().(*syscall.Stat_t); ok && st.Uid != 0 && os.Geteuid() == 0 {
		if info, err := os.Lstat(path); err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1 {
			_ = os.Lchown(path, int(st.Uid), int(st.Gid))
		}
	}
}

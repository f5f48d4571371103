//go:build unix

package git

import "golang.org/x/sys/unix"

func hasStamp(file string, s stamp) bool {
	var stat unix.Stat_t
	err := unix.Lstat(file, &stat)
	return err == nil && s == stamp{changed: stat.Ctim.Nano(), modified: stat.Mtim.Nano(), size: uint32(stat.Size)}
}

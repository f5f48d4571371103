//go:build !unix

package git

import "os"

// hasStamp goes without the time of the last change, which git does not have here either.
func hasStamp(file string, s stamp) bool {
	info, err := os.Lstat(file)
	return err == nil && s.modified == info.ModTime().UnixNano() && s.size == uint32(info.Size())
}

//go:build !linux

package safefile

import "os"

// isOnLocalDisk does not find out here, so a [Shortcut] keeps nothing. On Windows, a file
// that is kept open could not be rotated anyway.
func isOnLocalDisk(string) bool { return false }

func tryLock(*os.File) bool { return false }

func unlock(*os.File) {}

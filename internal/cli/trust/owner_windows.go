package trust

import "path/filepath"

// isMine is true of every file, since access lists are not read.
func isMine(string) bool { return true }

// isPublic reports whether dir is the root of a drive, which is no one user's.
func isPublic(dir string) bool { return dir == filepath.Dir(dir) }

package safefile

import "io/fs"

// keepOwner has nothing to do: a new file takes its directory's access list.
func keepOwner(string, fs.FileInfo) {}

package safefile

import (
	"bytes"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/hooks/hooks/internal/filetime"
)

// maxRemembered is the size of the largest file that a [Rereader] keeps.
const maxRemembered = 256 << 10

// A Rereader keeps the file that it read last, as long as that is unchanged. It does so only
// on a disk of this machine: elsewhere it takes opening a file to see another machine's change.
// The zero value is ready, and safe for concurrent use.
type Rereader struct{ last atomic.Pointer[reading] }

type reading struct {
	path string
	info fs.FileInfo
	data []byte
}

// Read is like the function [Read].
func (r *Rereader) Read(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() > min(limit, maxRemembered) {
		return Read(path, limit)
	}
	if last := r.last.Load(); last != nil && last.path == path && filetime.Unchanged(last.info, info) {
		return bytes.Clone(last.data), nil
	}
	settled := filetime.HasSettled(info.ModTime())
	data, err := Read(path, limit)
	if err == nil && settled && isOnLocalDisk(path) {
		r.last.Store(&reading{path: path, info: info, data: bytes.Clone(data)})
	}
	return data, err
}

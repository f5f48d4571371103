package safefile

import (
	"bytes"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

const (
	// settling is how long a file or directory may go on changing within one tick of its clock.
	settling = 2 * time.Second
	// fineSettling is the same where times are finer than coarseTick.
	fineSettling = 100 * time.Millisecond
	coarseTick   = 10 * time.Millisecond
)

// HasSettled reports whether any further change would give a file another time than this.
func HasSettled(changed time.Time) bool {
	age := time.Since(changed)
	isFine := changed.Nanosecond()%int(coarseTick) != 0
	return age.Abs() > settling || isFine && age > fineSettling
}

// Unchanged reports whether a file is as it was, provided that it had settled by then.
func Unchanged(was, is fs.FileInfo) bool {
	return os.SameFile(was, is) && was.ModTime().Equal(is.ModTime()) && was.Size() == is.Size() &&
		was.Mode() == is.Mode()
}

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
	if last := r.last.Load(); last != nil && last.path == path && Unchanged(last.info, info) {
		return bytes.Clone(last.data), nil
	}
	settled := HasSettled(info.ModTime())
	data, err := Read(path, limit)
	if err == nil && settled && isOnLocalDisk(path) {
		r.last.Store(&reading{path: path, info: info, data: bytes.Clone(data)})
	}
	return data, err
}

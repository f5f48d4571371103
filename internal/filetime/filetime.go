// Package filetime tells from a file's time whether what was read of it still holds.
package filetime

import (
	"io/fs"
	"os"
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

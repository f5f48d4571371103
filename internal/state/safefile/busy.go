package safefile

import (
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"syscall"
	"time"
)

// Rename is [os.Rename], but on Windows it waits for those who have either file open.
func Rename(from, to string) error { return patiently(func() error { return os.Rename(from, to) }) }

// Remove is [os.Remove], but on Windows it waits for those who have the file open.
func Remove(path string) error { return patiently(func() error { return os.Remove(path) }) }

// patiently repeats op for a while if the file is busy. Windows refuses to replace
// or remove a file that is being read, and to open one that is being replaced.
func patiently(op func() error) error {
	const (
		accessDenied     = syscall.Errno(5)
		sharingViolation = syscall.Errno(32)
		patience         = 2 * time.Second
	)
	if runtime.GOOS != "windows" {
		return op()
	}
	for start := time.Now(); ; time.Sleep(rand.N(4 * time.Millisecond)) {
		err := op()
		busy := errors.Is(err, accessDenied) || errors.Is(err, sharingViolation)
		if !busy || time.Since(start) > patience {
			return err
		}
	}
}

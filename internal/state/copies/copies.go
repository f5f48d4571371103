// Package copies keeps the files that a call is about to delete or overwrite, and
// brings them back.
//
// A store is a directory whose files only its user can read:
//
//	contents/SHA256          a file's content, once however many calls kept it
//	calls/TIME-ID.json       a [Record]
//	usage.json               the size of the contents, and when they were last swept
//
// One lock guards all writes. Each file appears whole or not at all, and a record
// only after its contents, so a kill leaves at most contents for the next sweep.
package copies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/hooks/hooks/internal/state/safefile"
)

// Limits bound the copies.
type Limits struct {
	Bytes      int64         `json:"bytes"`       // of one call
	Files      int           `json:"files"`       // of one call
	Age        time.Duration `json:"age_ns"`      // at which a copy goes
	TotalBytes int64         `json:"total_bytes"` // of a copy and all that are newer, past which it goes
}

// Defaults are the limits where none are set.
var Defaults = Limits{Bytes: 256 << 20, Files: 20_000, Age: 14 * 24 * time.Hour, TotalBytes: 2 << 30}

// StateDir returns this program's directory in the user's state directory.
func StateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "hooks"), nil
	}
	return PlainStateDir()
}

// PlainStateDir is [StateDir] for a process that has no XDG_STATE_HOME.
func PlainStateDir() (string, error) {
	home, err := os.UserHomeDir()
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(os.Getenv("LocalAppData"), filepath.Join(home, "AppData", "Local")), "hooks"), err
	}
	return filepath.Join(home, ".local", "state", "hooks"), err
}

// A Store is a directory of copies. Any number of goroutines and processes may share it.
type Store struct {
	Dir string // if it is empty, all that needs it fails
	Now func() time.Time
}

var errNoDir = errors.New("there is no home directory for the copies: set XDG_STATE_HOME")

const (
	contentsDir = "contents"
	callsDir    = "calls"
	usageFile   = "usage.json"

	// incomingFile is being written. It has one name, so that a kill leaves only one behind.
	incomingFile = "incoming"

	lockPatience = 20 * time.Second
)

func (s Store) path(elem ...string) string { return filepath.Join(s.Dir, filepath.Join(elem...)) }

// reachable returns why there can be no store, as far as that shows without a write.
func (s Store) reachable() error {
	if s.Dir == "" {
		return errNoDir
	}
	if _, err := os.Stat(s.path(callsDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// lock makes the store if need be, and takes its lock.
func (s Store) lock(ctx context.Context) (unlock func(), err error) {
	if err := s.reachable(); err != nil {
		return nil, err
	}
	for _, dir := range []string{contentsDir, callsDir} {
		if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
			return nil, err
		}
		if err := os.Chmod(s.path(dir), 0o700); err != nil {
			return nil, fmt.Errorf("the copies cannot be made private: %w", err)
		}
	}
	return safefile.Lock(ctx, s.path(usageFile), lockPatience)
}

// write puts a file of the store in place in one step. The caller holds the lock.
func (s Store) write(name string, data []byte) error {
	if err := os.WriteFile(s.path(incomingFile), data, 0o600); err != nil {
		return err
	}
	return safefile.Rename(s.path(incomingFile), s.path(name))
}

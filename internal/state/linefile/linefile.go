// Package linefile keeps a bounded series of lines, in a file that processes
// share or in memory.
package linefile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hooks/hooks/internal/state/safefile"
)

// A File is safe for concurrent use. The zero value lives in memory.
type File struct {
	Path string
	// Patience bounds the wait for another process's lock; 5 seconds if 0.
	Patience time.Duration

	mu               sync.Mutex
	current, rotated []byte // with no Path
}

// Append adds a line. If that would take the file past maxBytes, its lines
// first become the rotated generation, in the file Path + ".1", and the
// generation before them is dropped.
func (j *File) Append(ctx context.Context, line string, maxBytes int64) error {
	line += "\n"
	return j.locked(ctx, func() error {
		if j.Path == "" {
			if len(j.current) > 0 && int64(len(j.current)+len(line)) > maxBytes {
				j.current, j.rotated = nil, j.current
			}
			j.current = append(j.current, line...)
			return nil
		}
		info, err := os.Stat(j.Path)
		hasLines := err == nil && info.Mode().IsRegular() && info.Size() > 0
		if hasLines && info.Size()+int64(len(line)) > maxBytes {
			if err := safefile.Rename(safefile.Resolve(j.Path), j.Path+".1"); err != nil {
				return err
			}
		}
		f, err := os.OpenFile(j.Path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		if torn(f) {
			line = "\n" + line
		}
		_, err = f.WriteString(line)
		return errors.Join(err, f.Close())
	})
}

// torn reports whether f ends in the middle of a line, as a full disk leaves it.
func torn(f *os.File) bool {
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = f.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// Put adds a line, drops those that it replaces, and keeps the newest keep,
// all in one step.
func (j *File) Put(ctx context.Context, line string, keep int, replaces func(old string) bool) error {
	return j.locked(ctx, func() error {
		lines, err := j.read("", j.current)
		if err != nil {
			return err
		}
		lines = append(slices.DeleteFunc(lines, replaces), line)
		data := []byte(strings.Join(lines[max(0, len(lines)-keep):], "\n") + "\n")
		if j.Path == "" {
			j.current = data
			return nil
		}
		return safefile.Write(j.Path, data)
	})
}

// Lines returns every whole line, oldest first.
func (j *File) Lines() ([]string, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	older, err1 := j.read(".1", j.rotated)
	newer, err2 := j.read("", j.current)
	return append(older, newer...), errors.Join(err1, err2)
}

func (j *File) read(suffix string, data []byte) ([]string, error) {
	if j.Path != "" {
		var err error
		if data, err = safefile.Read(j.Path+suffix, math.MaxInt64); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

func (j *File) locked(ctx context.Context, f func() error) error {
	if j.Path != "" {
		unlock, err := safefile.Lock(ctx, j.Path, cmp.Or(j.Patience, 5*time.Second))
		if err != nil {
			return err
		}
		defer unlock()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return f()
}

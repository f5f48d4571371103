// Package audittrail keeps JSON lines that are chained by hash, across processes
// and across the rotation of their file.
//
// The "prev" of a line is the SHA-256 of the whole line before it. Where killed
// writers have left torn lines between the two, it covers those too.
package audittrail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/state/safefile"
)

// Name is that of the newest file. The others have a number before ".jsonl", and
// the greater is the newer.
const Name = stem + "jsonl"

const (
	stem         = "hooks_calls."
	lockPatience = 10 * time.Second
)

// Limits bound a trail. A zero is the default.
type Limits struct {
	RotateBytes int `json:"rotate_bytes"` // 16 MiB
	Keep        int `json:"keep"`         // rotated files; 8
}

// Check fails on limits that a trail cannot have.
func (l Limits) Check() error {
	if l.RotateBytes < 0 || l.RotateBytes > 256<<20 || l.Keep < 0 || l.Keep > 10_000 {
		return errors.New(`"rotate_bytes" must be from 1 to 268435456, and "keep" from 1 to 10000`)
	}
	return nil
}

// A Trail is the one in a directory. It is safe for concurrent use.
type Trail struct {
	Dir string

	shortcut safefile.Shortcut
	next     atomic.Pointer[place] // after the last line that it wrote, which spares it reading that
}

func (t *Trail) path(n int) string {
	if n == 0 {
		return filepath.Join(t.Dir, Name)
	}
	return filepath.Join(t.Dir, stem+strconv.Itoa(n)+".jsonl")
}

// rotated returns the numbers of the rotated files, oldest first.
func (t *Trail) rotated() (numbers []int, err error) {
	entries, err := os.ReadDir(t.Dir)
	for _, entry := range entries {
		n, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(entry.Name(), stem), ".jsonl"))
		if n > 0 && entry.Name() == filepath.Base(t.path(n)) {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// Append adds a line: the JSON object, which is on one line and not empty, with
// a "prev" at its end. Once it has returned, only a power cut can lose the line.
func (t *Trail) Append(ctx context.Context, object string, l Limits) error {
	f, file := t.shortcut.TryLock()
	if f == nil {
		return t.openAndAppend(ctx, object, l)
	}
	defer t.shortcut.Unlock()
	size, err := t.extend(f, file, object)
	if err == nil {
		t.rotateIfFull(size, l)
	}
	return err
}

func (t *Trail) openAndAppend(ctx context.Context, object string, l Limits) error {
	unlock, err := safefile.LockLog(ctx, t.path(0), lockPatience)
	if err != nil {
		return err
	}
	defer unlock()

	f, err := os.OpenFile(t.path(0), os.O_RDWR|os.O_APPEND|os.O_CREATE|safefile.NoWait, 0o600)
	if err != nil {
		return err
	}
	if t.next.Load() != nil { // many a process writes just one line
		t.shortcut.Keep(t.path(0))
	}
	var size int64
	file, err := f.Stat()
	if err == nil {
		size, err = t.extend(f, file, object)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		t.rotateIfFull(size, l)
	}
	return err
}

// Close closes the files that it keeps open. It can still be used, and then keeps none.
func (t *Trail) Close() { t.shortcut.Close() }

// extend writes the line to the newest file, and returns that file's size.
func (t *Trail) extend(f *os.File, file fs.FileInfo, object string) (size int64, err error) {
	next := t.next.Swap(nil)
	if next == nil || next.offset != file.Size() || !os.SameFile(next.file, file) {
		if next, err = t.findNext(f); err != nil {
			return 0, err
		}
	}
	line := []byte(next.mend + strings.TrimSuffix(object, "}") + `,"prev":"` + next.prev + "\"}\n")
	if _, err := f.Write(line); err != nil {
		return 0, err
	}
	size = next.offset + int64(len(line))
	t.next.Store(&place{file: file, offset: size, prev: digest(line[len(next.mend):])})
	return size, nil
}

// A place is where the next line goes.
type place struct {
	file   fs.FileInfo
	offset int64
	mend   string // ends a torn line
	prev   string
}

func (t *Trail) findNext(f *os.File) (*place, error) {
	end, size, whole, err := tail(f)
	if err != nil {
		return nil, err
	}
	next := &place{offset: size}
	if len(end) > 0 && end[len(end)-1] != '\n' {
		next.mend, end = "\n", append(end, '\n')
	}
	if !whole {
		before, err := t.rotatedTail()
		if err != nil {
			return nil, err
		}
		end = append(before, end...)
	}
	next.prev = digest(end)
	return next, nil
}

func (t *Trail) rotatedTail() ([]byte, error) {
	numbers, err := t.rotated()
	if len(numbers) == 0 {
		return nil, err
	}
	f, err := os.Open(t.path(numbers[len(numbers)-1]))
	if err != nil {
		return nil, err
	}
	end, _, _, err := tail(f)
	return end, errors.Join(err, f.Close())
}

// tail returns the end of a file from its last whole line, or all of it if it has none.
func tail(f *os.File) (end []byte, size int64, whole bool, err error) {
	if size, err = f.Seek(0, io.SeekEnd); err != nil {
		return nil, 0, false, err
	}
	for n := min(4096, size); ; n = min(4*n, size) {
		end = make([]byte, n)
		if _, err := f.ReadAt(end, size-n); err != nil {
			return nil, 0, false, err
		}
		for start, line := range backward(end) {
			if _, ok := prevOf(line); ok && (start > 0 || n == size) {
				return end[start:], size, true, nil
			}
		}
		if n == size {
			return end, size, false, nil
		}
	}
}

// rotateIfFull is tried again after the next line if it fails: no line is lost by that.
func (t *Trail) rotateIfFull(size int64, l Limits) {
	if size < int64(cmp.Or(l.RotateBytes, 16<<20)) {
		return
	}
	keep := cmp.Or(l.Keep, 8)
	numbers, err := t.rotated()
	next := slices.Max(append([]int{0}, numbers...)) + 1
	if err != nil || os.Rename(t.path(0), t.path(next)) != nil {
		return
	}
	for _, n := range numbers[:max(0, len(numbers)+1-keep)] {
		if err := os.Remove(t.path(n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return // a gap would look like tampering
		}
	}
}

// prevOf returns the "prev" of a line, and whether the line is whole.
func prevOf(line []byte) (prev string, whole bool) {
	const key, end = `,"prev":"`, `"}`
	line = bytes.TrimSuffix(line, []byte("\n"))
	at := len(line) - len(end) - 2*sha256.Size
	if at < 0 || !bytes.HasSuffix(line[:at], []byte(key)) || !json.Valid(line) {
		return "", false
	}
	return string(line[at : len(line)-len(end)]), true
}

func digest(b []byte) string {
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}

package trail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/safefile"
)

// A part is an open file of the trail, as long as it was at one moment.
type part struct {
	*os.File
	size int64
}

// open returns the files, oldest first, so that no rotation disturbs the reader.
func (t *Trail) open() (parts []part, err error) {
	if numbers, _ := t.rotated(); numbers == nil { // reading makes no lock file where there is no trail
		if _, err := os.Stat(t.path(0)); t.Dir == "" || errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	}
	// An auditor may have no right to the lock, and then goes without.
	if unlock, err := safefile.Lock(t.path(0), lockPatience); err == nil {
		defer unlock()
	}
	numbers, err := t.rotated()
	for _, n := range append(numbers, 0) {
		f, bad := os.Open(t.path(n))
		if bad == nil {
			p := part{File: f}
			p.size, bad = f.Seek(0, io.SeekEnd)
			parts = append(parts, p)
		}
		if !errors.Is(bad, fs.ErrNotExist) {
			err = errors.Join(err, bad)
		}
	}
	return parts, err
}

func closeAll(parts []part) {
	for _, p := range parts {
		_ = p.Close() // it was only read
	}
}

func (p part) read() ([]byte, error) {
	data := make([]byte, p.size)
	_, err := p.ReadAt(data, 0)
	return data, err
}

// backward yields the lines of data from the last, each with its offset.
func backward(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for end := len(data); end > 0; {
			start := bytes.LastIndexByte(data[:end-1], '\n') + 1
			if !yield(start, data[start:end]) {
				return
			}
			end = start
		}
	}
}

// Lines yields the lines, torn ones too, newest first. An error ends it. It leaves
// out those that lack one of the JSON strings in with, which is quicker than to
// decode them. An empty one is in every line.
func (t *Trail) Lines(with ...string) iter.Seq2[[]byte, error] {
	var needles [][]byte
	for _, s := range with {
		if s != "" {
			needles = append(needles, rawjson.AppendString(nil, s))
		}
	}
	return func(yield func([]byte, error) bool) {
		parts, err := t.open()
		defer closeAll(parts)
		for _, p := range slices.Backward(parts) {
			var data []byte
			if err == nil {
				data, err = p.read()
			}
			if err != nil {
				break
			}
			for _, line := range backward(data) {
				lacks := slices.ContainsFunc(needles, func(needle []byte) bool { return !bytes.Contains(line, needle) })
				if !lacks && !yield(line, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// A Report is what [Trail.Verify] found in a chain that holds.
type Report struct {
	Lines int      // whole ones
	Head  string   // the "prev" that the next line will have
	Notes []string // torn lines, and a start that is missing
}

// Verify fails at the first line that does not follow from the one before it.
func (t *Trail) Verify() (r Report, err error) {
	parts, err := t.open()
	defer closeAll(parts)
	if err != nil {
		return r, err
	}
	var since []byte // from the last whole line on
	for _, p := range parts {
		data, err := p.read()
		if err != nil {
			return r, err
		}
		n := 0
		for line := range bytes.Lines(data) {
			n++
			switch prev, whole := prevOf(line); {
			case !whole:
				r.Notes = append(r.Notes, fmt.Sprintf("%s: line %d is torn, as a killed writer would leave it", p.Name(), n))
				since = append(since, line...)
				continue
			case prev == digest(since):
			case r.Lines == 0 && since == nil && p.Name() != t.path(1):
				r.Notes = append(r.Notes, p.Name()+": the lines before its first are gone, as rotation would leave it")
			default:
				return r, fmt.Errorf("%s: line %d does not follow from the line before it: a line was changed, added or removed there", p.Name(), n)
			}
			r.Lines++
			since = append(since[:0], line...)
		}
	}
	r.Head = digest(since)
	return r, nil
}

package audittrail

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/safefile"
)

// A part is an open file of the trail, as long as it was at one moment.
type part struct {
	*os.File
	size int64
}

// Exists reports whether the trail has a file, or may have one.
func (t *Trail) Exists() bool {
	if t.Dir == "" {
		return false
	}
	if _, err := os.Stat(t.path(0)); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	numbers, _ := t.rotated()
	return numbers != nil
}

// open returns the files, oldest first, so that no rotation disturbs the reader.
func (t *Trail) open() (parts []part, err error) {
	if !t.Exists() { // reading makes no lock file where there is no trail
		return nil, nil
	}
	// An auditor may have no right to the lock, and then goes without.
	if unlock, err := safefile.Lock(context.Background(), t.path(0), lockPatience); err == nil {
		defer unlock()
	}
	numbers, err := t.rotated()
	for _, n := range append(numbers, 0) {
		f, bad := os.Open(t.path(n))
		if bad == nil {
			p := part{File: f}
			p.size, bad = sizeOf(f)
			parts = append(parts, p)
		}
		if !errors.Is(bad, fs.ErrNotExist) {
			err = errors.Join(err, bad)
		}
	}
	return parts, err
}

func sizeOf(f *os.File) (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	if info.IsDir() {
		return 0, fmt.Errorf("%s is a directory, and not a file of the audit trail: move it away", f.Name())
	}
	return info.Size(), nil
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

// block is how much of a file is read at a time, so that the newest lines of a
// long trail come at once.
const block = 256 << 10

// linesBackward yields the lines of p from the last, and reports whether it got
// to the first.
func (p part) linesBackward(yield func(string, error) bool) bool {
	var buf []byte
	for end, size := p.size, int64(block); end > 0; {
		start := max(0, end-size)
		buf = slices.Grow(buf[:0], int(end-start))[:end-start]
		if _, err := p.ReadAt(buf, start); err != nil {
			yield("", err)
			return false
		}
		first := 0 // where the first line starts that is all in the block
		if start > 0 {
			if first = bytes.IndexByte(buf[:len(buf)-1], '\n') + 1; first == 0 {
				size *= 2
				continue
			}
		}
		for _, line := range slices.Backward(slices.Collect(strings.Lines(string(buf[first:])))) {
			if !yield(line, nil) {
				return false
			}
		}
		end = start + int64(first)
	}
	return true
}

// Lines yields the lines, torn ones too, newest first. An error ends it. It leaves
// out those that lack one of the JSON strings in with, which is quicker than to
// decode them. An empty one is in every line.
func (t *Trail) Lines(with ...string) iter.Seq2[string, error] {
	var needles []string
	for _, s := range with {
		if s != "" {
			needles = append(needles, rawjson.Quote(s))
		}
	}
	return func(yield func(string, error) bool) {
		parts, err := t.open()
		defer closeAll(parts)
		if err != nil {
			yield("", err)
			return
		}
		sieve := func(line string, err error) bool {
			lacks := err == nil && slices.ContainsFunc(needles, func(needle string) bool {
				return !strings.Contains(line, needle)
			})
			return lacks || yield(line, err)
		}
		for _, p := range slices.Backward(parts) {
			if !p.linesBackward(sieve) {
				return
			}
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
			case !whole && !isTorn(line):
				return r, fmt.Errorf("%s: line %d does not follow the format: "+
					"it was changed, if only by a program that converts line ends or encodings", p.Name(), n)
			case !whole:
				r.Notes = append(r.Notes,
					fmt.Sprintf("%s: line %d is torn, as a killed writer would leave it", p.Name(), n))
				since = append(since, line...)
				continue
			case prev == digest(since):
			case r.Lines == 0 && since == nil && p.Name() != t.path(1):
				r.Notes = append(r.Notes, p.Name()+": the lines before its first are gone, as rotation would leave it")
			default:
				return r, fmt.Errorf("%s: line %d does not follow from the line before it: "+
					"a line was changed, added or removed there", p.Name(), n)
			}
			r.Lines++
			since = append(since[:0], line...)
		}
	}
	r.Head = digest(since)
	return r, nil
}

// isTorn reports whether a line is the start of an object, as a kill leaves it,
// with the zeros that a power cut may add.
func isTorn(line []byte) bool {
	line = bytes.TrimRight(line, "\x00\n")
	err := json.NewDecoder(bytes.NewReader(line)).Decode(new(json.RawMessage))
	return len(line) == 0 || line[0] == '{' && errors.Is(err, io.ErrUnexpectedEOF)
}

// Start returns the time of the oldest call if rotation has removed any before it,
// and else the zero time.
func (t *Trail) Start() (time.Time, error) {
	numbers, _ := t.rotated() // a directory that cannot be read is for open to report
	parts, err := t.open()
	defer closeAll(parts)
	if err != nil || len(numbers) == 0 || numbers[0] == 1 {
		return time.Time{}, err
	}
	for _, p := range parts {
		lines := bufio.NewReader(io.NewSectionReader(p, 0, p.size))
		for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
			if call := skim(line); !call.Time.IsZero() && call.End == "" {
				return call.Time, nil
			}
		}
	}
	return time.Now(), nil // all that is left are the ends of calls
}

package mcpproxy

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// MaxLine is the size of the longest message, with its line ending.
const MaxLine = 32 << 20

var errTooLong = errors.New("it is longer than 32 MiB")

// readLines hands each line of r to handle, with its ending, until r ends or
// fails. In place of a line past [MaxLine] it gives its [rawjson.Outline] and an error.
func readLines(r io.Reader, handle func(line string, err error)) {
	lines := bufio.NewReaderSize(r, 64<<10)
	for {
		line, err := readLine(lines, MaxLine)
		if line == "" && err == nil {
			return
		}
		handle(line, err)
	}
}

// readLine returns "" and nil at the end of the input.
func readLine(r *bufio.Reader, limit int) (string, error) {
	var line strings.Builder
	part, err := r.ReadSlice('\n')
	for ; line.Len()+len(part) <= limit; part, err = r.ReadSlice('\n') {
		line.Grow(len(part)) // doubles, where Write alone would grow by a quarter
		line.Write(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line.String(), nil
		}
	}
	var o rawjson.Outline
	o.Add(line.String())
	for o.Add(string(part)); errors.Is(err, bufio.ErrBufferFull); o.Add(string(part)) {
		part, err = r.ReadSlice('\n')
	}
	return o.String(), errTooLong
}

package mcpproxy

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// MaxLine is the size of the longest message, with its line ending.
const MaxLine = 32 << 20

var errTooLong = errors.New("it is longer than 32 MiB")

// readLines hands each line of r to handle, with its ending, until r ends or
// fails. In place of a line past [MaxLine] it gives its [outline] and an error.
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
	var o outline
	o.add(line.String())
	for o.add(string(part)); errors.Is(err, bufio.ErrBufferFull); o.add(string(part)) {
		part, err = r.ReadSlice('\n')
	}
	return string(o.text), errTooLong
}

// An outline is the top level of a JSON text, with every nested value and every
// long string left empty. It finds the id of a message that cannot be kept or
// parsed, wherever that stands, so that whoever waits for it can be told.
type outline struct {
	text            []byte
	depth           int
	quoted, escaped bool
	opened          int // where in text the string under way starts
}

const (
	maxOutline       = 16 << 10
	maxOutlineString = 1 << 10
)

func outlineOf(text string) string {
	var o outline
	o.add(text)
	return string(o.text)
}

// add takes the next part of the text.
func (o *outline) add(part string) {
	for i := 0; i < len(part) && len(o.text) < maxOutline; i++ {
		c, keep := part[i], o.depth <= 1
		long := o.quoted && len(o.text)-o.opened > maxOutlineString
		switch {
		case o.escaped:
			o.escaped, keep = false, keep && !long
		case o.quoted && c == '"':
			o.quoted = false
			if long {
				o.text = o.text[:o.opened+1]
			}
		case o.quoted:
			o.escaped, keep = c == '\\', keep && !long
		case c == '"':
			o.quoted, o.opened = true, len(o.text)
		case c == '{' || c == '[':
			o.depth++
		case c == '}' || c == ']':
			o.depth--
			keep = o.depth <= 1
		case c <= ' ':
			keep = false
		}
		if keep {
			o.text = append(o.text, c)
		}
	}
}

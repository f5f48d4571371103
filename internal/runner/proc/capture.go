package proc

import (
	"os"
	"sync"

	"github.com/hooks/hooks/internal/text"
)

// tailSize is how much is kept of the end of output that is past its limit.
const tailSize = 32 << 10

// A capture keeps the start and the end of a stream, and drops the middle.
type capture struct {
	head int // how much of the start to keep

	mu         sync.Mutex
	start, end []byte
	dropped    bool
}

// readFrom captures a pipe until it ends or is closed.
func (c *capture) readFrom(pipe *os.File) {
	// Most hooks print a line or nothing.
	buf := make([]byte, 512)
	for {
		n, err := c.readSome(pipe, buf)
		if err != nil {
			return
		}
		if n == len(buf) && n < 2*tailSize {
			buf = make([]byte, 2*tailSize)
		}
	}
}

// readPlain is readSome for a pipe that can only be read by blocking.
func (c *capture) readPlain(pipe *os.File, buf []byte) (int, error) {
	n, err := pipe.Read(buf)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(buf[:n])
	return n, err
}

// add needs c.mu held.
func (c *capture) add(b []byte) {
	n := min(len(b), c.head-len(c.start))
	if need := len(c.start) + n; need > cap(c.start) {
		// Doubling leaves less garbage behind than append's gentler growth.
		c.start = append(make([]byte, 0, min(2*need, c.head)), c.start...)
	}
	c.start = append(c.start, b[:n]...)
	if c.end = append(c.end, b[n:]...); len(c.end) > tailSize {
		c.end = append(c.end[:0], c.end[len(c.end)-tailSize:]...)
		c.dropped = true
	}
}

// take returns what has come since the last take, and whether it was more
// than the start could hold.
func (c *capture) take() (s string, overflowed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	mark := ""
	if c.dropped {
		mark = text.Mark
	}
	s, overflowed = string(c.start)+mark+string(c.end), len(c.end) > 0
	c.start = nil
	c.end = nil
	c.dropped = false
	return s, overflowed
}

// peek returns the start of what has come, and leaves it there.
func (c *capture) peek() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.start)
}

func (c *capture) empty() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.start) == 0
}

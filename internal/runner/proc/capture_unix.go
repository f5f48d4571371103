//go:build unix

package proc

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// maxPipe is the most that a pipe holds.
const maxPipe = 1 << 20

// readSome waits for output and captures it. Every byte is at all times either
// in the pipe or in the capture, which is what catchUp relies on.
func (c *capture) readSome(pipe *os.File, buf []byte) (n int, err error) {
	conn, ok := nonblocking(pipe)
	if !ok {
		return c.readPlain(pipe, buf)
	}
	if closed := conn.Read(func(fd uintptr) bool {
		n, err = c.readNow(fd, buf)
		return !errors.Is(err, syscall.EAGAIN)
	}); closed != nil {
		return 0, closed
	}
	return n, err
}

// catchUp captures what the pipe holds now, without waiting for more or for
// the goroutine in readFrom.
func (c *capture) catchUp(pipe *os.File) {
	conn, ok := nonblocking(pipe)
	if !ok {
		return
	}
	// It fails only on a pipe that is closed, and so has no more to give.
	_ = conn.Control(func(fd uintptr) {
		buf := make([]byte, 2*tailSize)
		for total := 0; total < maxPipe; {
			n, err := c.readNow(fd, buf)
			if err != nil {
				return
			}
			total += n
		}
	})
}

func (c *capture) readNow(fd uintptr, buf []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		n, err := syscall.Read(int(fd), buf)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			c.add(buf[:n])
			return n, nil
		}
	}
}

// nonblocking fails for a pipe that the runtime's poller did not take, which
// shows in that it has no deadlines.
func nonblocking(pipe *os.File) (syscall.RawConn, bool) {
	conn, err := pipe.SyscallConn()
	return conn, err == nil && pipe.SetReadDeadline(time.Time{}) == nil
}

package proc

import "os"

func (c *capture) readSome(pipe *os.File, buf []byte) (int, error) { return c.readPlain(pipe, buf) }

// catchUp can do nothing: a look into the pipe would wait behind the read that
// is blocked on it.
func (*capture) catchUp(*os.File) {}

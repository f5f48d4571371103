package proc

import (
	"io"
	"os"
)

// Detach starts a process in a session of its own, with its output in log,
// and returns its id. Nobody owns it: it outlives the host.
func Detach(spec Spec, input []byte, log *os.File) (pid int, err error) {
	// A pipe would need the host to stay until the input was read.
	stdin, err := scratchFile()
	if err != nil {
		return 0, err
	}
	defer stdin.Close()
	if _, err := stdin.Write(input); err != nil {
		return 0, err
	}
	if _, err := stdin.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	child, err := spec.start([]*os.File{stdin, log, log}, detachAttr())
	if err != nil {
		return 0, err
	}
	pid = child.Pid
	disown(child)
	return pid, nil
}

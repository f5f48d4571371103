package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// lifelineFD is where a child gets its lifeline: above the descriptors that a
// shell script can name, and so close.
const lifelineFD = 10

// A lifeline has the kernel kill a process group when the host dies, however
// it dies. It is a pipe that nobody writes to. The group holds the reading end,
// which is set to raise SIGKILL when it becomes readable: at end of file. Unlike
// Pdeathsig it reaches grandchildren, and does not depend on a thread's life.
//
// Where the system refuses any of this, the group only sees its stdin end.
// The zero value does nothing.
type lifeline struct{ theirs, ours *os.File }

// newLifeline returns it with the files for the child.
func newLifeline(stdio []*os.File) (lifeline, []*os.File) {
	var fds [2]int
	if unix.Pipe2(fds[:], unix.O_CLOEXEC) != nil {
		return lifeline{}, stdio
	}
	l := lifeline{os.NewFile(uintptr(fds[0]), "lifeline"), os.NewFile(uintptr(fds[1]), "lifeline")}
	files := make([]*os.File, lifelineFD+1)
	copy(files, stdio)
	files[lifelineFD] = l.theirs
	return l, files
}

func (l lifeline) tie(g group) {
	l.set(unix.F_SETOWN, -g.id)
	l.set(unix.F_SETSIG, int(unix.SIGKILL))
	l.set(unix.F_SETFL, unix.O_ASYNC)
}

// cut lets what is left of the group live on.
func (l lifeline) cut(group) {
	l.set(unix.F_SETFL, 0)
	closeAll(l.theirs, l.ours)
}

func (l lifeline) set(command, arg int) {
	if l.theirs != nil {
		_, _ = unix.FcntlInt(l.theirs.Fd(), command, arg)
	}
}

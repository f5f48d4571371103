package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity returns a text that stands for one process. A later one with the same id has another.
func Identity(pid int) (string, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", fmt.Errorf("looking up process %d: %w", pid, err)
	}
	return fmt.Sprint(pid, info.Proc.P_starttime.Nano()), nil
}

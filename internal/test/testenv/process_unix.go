//go:build unix

package testenv

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// Running takes a zombie for ended, since not every container reaps orphans. It needs ps.
func Running(pid int) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !strings.Contains(string(state), "Z")
}

// Reaped reports whether nothing is left of a process.
func Reaped(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// Detached reports whether a process runs, in a process group of its own.
func Detached(pid int) bool {
	group, err := syscall.Getpgid(pid)
	return err == nil && group == pid
}

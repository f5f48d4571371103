//go:build unix

package proc

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A group is a process and its descendants.
type group struct{ id int }

func groupAttr() *syscall.SysProcAttr  { return &syscall.SysProcAttr{Setpgid: true} }
func detachAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func newGroup(leader *os.Process) (group, error) { return group{leader.Pid}, nil }

func (g group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

// terminate asks the group to end.
func (g group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

func (group) release() {}

// deserted is never needed where a capture can catch up by itself.
func (group) deserted() bool { return false }

// disown reaps child whenever it exits. It polls from a timer, which, unlike
// a goroutine in Wait, holds nothing that would outlive its owner's Close.
func disown(child *os.Process) {
	pid := child.Pid
	_ = child.Release()
	var poll func(pause time.Duration)
	poll = func(pause time.Duration) {
		reaped, err := syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
		if reaped == 0 && err == nil || errors.Is(err, syscall.EINTR) {
			time.AfterFunc(pause, func() { poll(min(2*pause, time.Second)) })
		}
	}
	poll(10 * time.Millisecond)
}

// scratchFile returns a file that is gone once its last user closes it.
func scratchFile() (*os.File, error) {
	f, err := os.CreateTemp("", "hook-stdin-")
	if err == nil {
		_ = os.Remove(f.Name())
	}
	return f, err
}

func envKey(name string) string { return name }

func checkArgv(string, []string) error { return nil }

func runnable(info fs.FileInfo) bool { return info.Mode()&0o111 != 0 }

// othersCanWrite reports whether users other than its owner may change a
// file, or anyone may replace the files in a directory.
func othersCanWrite(info fs.FileInfo) bool {
	if info.IsDir() {
		return info.Mode()&0o002 != 0 && info.Mode()&fs.ModeSticky == 0
	}
	// Many systems give each user a group of their own, and a umask of 002.
	st, ok := info.Sys().(*syscall.Stat_t)
	private := ok && st.Uid != 0 && st.Gid == st.Uid
	return info.Mode()&0o002 != 0 || info.Mode()&0o020 != 0 && !private
}

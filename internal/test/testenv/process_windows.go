package testenv

import "golang.org/x/sys/windows"

// Running reports whether a process has yet to end.
func Running(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	event, _ := windows.WaitForSingleObject(process, 0)
	return event != windows.WAIT_OBJECT_0
}

// Reaped reports whether a process has ended: there are no zombies.
func Reaped(pid int) bool { return !Running(pid) }

// Detached is [Running], since Windows does not tell a process's group.
func Detached(pid int) bool { return Running(pid) }

package proc

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// Identity returns a text that stands for one process. A later one with the same id has another.
func Identity(pid int) (string, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return "", fmt.Errorf("looking up process %d: %w", pid, err)
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var created, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(process, &created, &exited, &kernel, &user); err != nil {
		return "", fmt.Errorf("looking up process %d: %w", pid, err)
	}
	return fmt.Sprint(pid, created.Nanoseconds()), nil
}

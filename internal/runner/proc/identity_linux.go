package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Identity returns a text that stands for one process. A later one with the same id has another.
func Identity(pid int) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return "", err
	}
	// The program's name, in parentheses, may hold any character.
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const startTime = 19
	if len(afterName) <= startTime {
		return "", fmt.Errorf("the system does not say when process %d started", pid)
	}
	return fmt.Sprint(pid, " ", afterName[startTime], " ", string(boot)), nil
}

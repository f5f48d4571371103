package proc

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// holders names the processes that keep the output of p open. Only a system
// with Linux's /proc can tell which they are.
func (p *process) holders() string {
	var names []string
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	pipes := map[string]bool{}
	for _, f := range p.awaited() {
		if conn, err := f.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { // a pipe that has ended is closed
				pipe, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(fd)))
				pipes[pipe] = err == nil
			})
		}
	}
	seen := map[string]bool{strconv.Itoa(os.Getpid()): true}
	for _, link := range links {
		dir := filepath.Dir(filepath.Dir(link))
		pid := filepath.Base(dir)
		if target, _ := os.Readlink(link); pipes[target] && !seen[pid] {
			seen[pid] = true
			name, _ := os.ReadFile(filepath.Join(dir, "comm"))
			names = append(names, fmt.Sprintf("%s (pid %s)", strings.TrimSpace(string(name)), pid))
		}
	}
	return cmp.Or(strings.Join(names, ", "), fmt.Sprintf("a child of process %d", p.pid))
}

//go:build integration && linux

package agenttest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// binVariable names the directory of the hooks command and of node. It is set
// only for the copy of the test binary that runs inside the namespace.
const binVariable = "HOOKS_AGENTTEST_BIN"

// skipReason says why no agent can run on this machine, if none can.
var skipReason = "the package's TestMain does not call agenttest.Main"

// Main installs the agents, builds the hooks command, and runs the tests again
// in a new network namespace. Where that is not allowed, [New] skips them.
func Main(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "agenttest:", err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if os.Getenv(binVariable) != "" {
		if err := raiseLoopback(); err != nil {
			skipReason = "the loopback device of a network namespace cannot be brought up here: " + err.Error()
		} else {
			skipReason = ""
		}
		return m.Run(), nil
	}
	if err := isolated("true").Run(); err != nil {
		skipReason = "network namespaces are not allowed here: " + err.Error()
		return m.Run(), nil
	}

	bin, err := os.MkdirTemp("", "agenttest")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(bin)
	if err := provision(bin); err != nil {
		return 0, err
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	tests := isolated(self, os.Args[1:]...)
	tests.Env = append(os.Environ(), binVariable+"="+bin)
	tests.Stdout = os.Stdout
	tests.Stderr = os.Stderr
	err = tests.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return 1, nil
	}
	return 0, err
}

// isolated returns a command that reaches no network, and dies with this process.
func isolated(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return cmd
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	device, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	device.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, device)
}

func binary(name string) string { return filepath.Join(os.Getenv(binVariable), name) }

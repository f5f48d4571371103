// Package testenv tells tests what the machine has.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// Windows reports whether the tests run on Windows.
const Windows = runtime.GOOS == "windows"

// PlayedVariable names the directory of the programs that package testsh plays.
const PlayedVariable = "HOOKS_TEST_PLAYED"

// Need skips the test if a program is missing. CI installs them all, so there
// it fails instead. On Windows only those count that the test binary plays, since
// the ports of the others differ in paths, process ids and line ends.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		switch {
		case Windows && (err != nil || filepath.Dir(path) != os.Getenv(PlayedVariable)):
			t.Skipf("it needs the %s of a Unix system", program)
		case err == nil:
		case os.Getenv("HOOKS_TEST_ALL") != "":
			t.Fatalf("%s is not on PATH, and HOOKS_TEST_ALL forbids skipping", program)
		default:
			t.Skipf("%s is not on PATH", program)
		}
	}
}

// Unix skips, on Windows, a test that is about a feature of Unix.
func Unix(t testing.TB, feature string) {
	t.Helper()
	if Windows {
		t.Skip("it is about Unix: " + feature)
	}
}

// Symlink makes a symbolic link. It skips the test where Windows does not let the
// user make one, and under Wine, which only says that it has.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if err == nil {
		_, err = os.Lstat(link)
	}
	if err != nil && Windows {
		t.Skip("there are no symbolic links here:", err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// Slow stretches a timeout in which a hook must get started, for Windows, where
// that takes many times as long.
func Slow(timeout time.Duration) time.Duration {
	if Windows {
		return 8 * timeout
	}
	return timeout
}

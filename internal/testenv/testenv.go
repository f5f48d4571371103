// Package testenv tells tests what the machine has.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test if a program is missing. CI installs them all, so there
// it fails instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		if os.Getenv("HOOKS_TEST_ALL") != "" {
			t.Fatalf("%s is not on PATH, and HOOKS_TEST_ALL forbids skipping", program)
		}
		t.Skipf("%s is not on PATH", program)
	}
}

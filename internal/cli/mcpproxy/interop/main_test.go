//go:build integration

package interop

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// program is the hooks command. It is built once, since linking it takes longer than most tests.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hooks-interop")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	out, err := exec.Command("go", "-C", "../../../..", "build", "-o", dir, "./cmd/hooks").CombinedOutput()
	if err != nil {
		log.Panicf("building the command: %v: %s", err, out)
	}
	program = filepath.Join(dir, "hooks")
	m.Run()
}

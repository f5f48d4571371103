package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testenv/testsh"
)

// children holds the programs that the test binary can turn into, by name. A
// test file adds its own in an init function. One that returns an error prints
// it and exits with status 1.
var children = map[string]func(args []string) error{}

// childVariable names the entry of children to run in place of the tests.
const childVariable = "HOOKS_TEST_CHILD"

func TestMain(m *testing.M) {
	tests := testenv.OwnState(testsh.Wrap(m))
	name := os.Getenv(childVariable)
	if name == "" {
		// These tests mostly wait for processes, so more can run than there are cores.
		parallel := "8"
		if testenv.Windows {
			parallel = "3" // there, starting a process is work
		}
		if err := errors.Join(flag.Set("test.parallel", parallel), os.Setenv("DEMO_API_KEY", "demo")); err != nil {
			panic(err)
		}
		goleak.VerifyTestMain(tests)
		return
	}
	err := fmt.Errorf("no child is named %q", name)
	if run := children[name]; run != nil {
		err = run(os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// childEnv returns the variables that turn the test binary into a child, as a
// hook's Env takes them.
func childEnv(name string) map[string]string {
	return map[string]string{childVariable: name, "GORACE": "atexit_sleep_ms=0"}
}

// childCommand returns a child, not yet started. It is killed when the test ends.
func childCommand(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = os.Environ()
	for key, value := range childEnv(name) {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	return cmd
}

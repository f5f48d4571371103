package proc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testenv/testsh"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testsh.Wrap(m)) }

func script(t *testing.T, text string) (*Supervisor, Spec) {
	testenv.Need(t, "sh")
	s := &Supervisor{}
	spec := Spec{Argv: []string{"sh", "-c", text}, Dir: t.TempDir(), Inherit: Basic, Scripts: func() []string { return nil }}
	t.Cleanup(s.Close)
	return s, spec
}

// On a starved host a process is reaped long before its readers get to run.
// Here they never do or, on Windows, where only they can read, do so late.
func TestOutputIsNotLostToSlowReaders(t *testing.T) {
	_, spec := script(t, "echo deny; echo why >&2")
	p := &process{spec: spec, exited: make(chan struct{}), drained: make(chan struct{}), out: capture{head: MaxStdout}, errs: capture{head: MaxStderr}}
	child, err := p.spawn()
	require.NoError(t, err)
	defer closeAll(p.stdout, p.stderr)
	p.state, p.waitErr = child.Wait()
	p.lifeline.cut(p.group)
	close(p.exited)
	if testenv.Windows {
		time.AfterFunc(2*linger, func() {
			p.out.readFrom(p.stdout)
			p.errs.readFrom(p.stderr)
			close(p.drained)
		})
	}
	assert.Equal(t, Result{Stdout: "deny\n", Stderr: "why\n", PID: p.pid}, p.finish(t.Context(), nil))
}

func TestOutputLimits(t *testing.T) {
	for size, want := range map[int]error{MaxStdout: nil, MaxStdout + 1: ErrFlood} {
		s, spec := script(t, "head -c "+strconv.Itoa(size)+" /dev/zero; { echo first; head -c 1000000 /dev/zero; echo last; } >&2")
		res := s.Run(t.Context(), spec, nil)
		assert.Equal(t, want, res.Err)
		assert.InDelta(t, MaxStderr, len(res.Stderr), 100)
		assert.True(t, strings.HasPrefix(res.Stderr, "first\n") && strings.HasSuffix(res.Stderr, "last\n"))
	}
}

func TestIdleSpareIsKilled(t *testing.T) {
	s, spec := script(t, "echo $$ >>pids; read -r line || : >starved")
	p := &Prestarter{Owner: s, Idle: testenv.Slow(300 * time.Millisecond), Unfit: func() { t.Error("idling is no failure") }}
	defer p.Retire()
	require.NoError(t, p.Run(t.Context(), spec, []byte("\n")).Err)
	require.Eventually(t, func() bool {
		data, _ := os.ReadFile(filepath.Join(spec.Dir, "pids"))
		_, second, _ := strings.Cut(string(data), "\n")
		pid, err := strconv.Atoi(strings.TrimSpace(second))
		return err == nil && testenv.Reaped(pid)
	}, 20*time.Second, 5*time.Millisecond)
	assert.NoFileExists(t, filepath.Join(spec.Dir, "starved"))
	assert.NoError(t, p.Run(t.Context(), spec, []byte("\n")).Err)
}

func TestNothingStartsAfterClose(t *testing.T) {
	s, spec := script(t, ": >ran")
	s.Close()
	assert.ErrorIs(t, s.Run(t.Context(), spec, nil).Err, ErrStopped)
	assert.ErrorIs(t, NewPool(s, 1).Call(t.Context(), spec, nil, nil).Err, ErrStopped)
	assert.ErrorIs(t, (&Prestarter{Owner: s}).Run(t.Context(), spec, nil).Err, ErrStopped)
	assert.NoFileExists(t, filepath.Join(spec.Dir, "ran"))
}

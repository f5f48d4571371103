//go:build integration && linux

package agenttest

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
)

// patience bounds one run of a program, so that a hang is a failure.
const patience = 2 * time.Minute

// A Sandbox is one agent with a home, a git repository and a model of its own.
// Paths given to its methods start at Project, or with ~/ at Home. A method
// that cannot do its job fails the test.
type Sandbox struct {
	Agent         agents.Agent
	Home, Project string
	Bin           string // first on PATH; it holds a link to the hooks command

	// A test may change these between runs.
	Dir    string   // where programs start; at first Project
	Env    []string // all of their environment
	Flags  []string // of the agent, before its prompt
	Prompt string

	t      *testing.T
	driver *driver
	model  model
	url    string
}

// A Run is what came of one run of the agent.
type Run struct {
	Sent   string   // every text that the model was sent, but for the tools' descriptions
	Turns  int      // the requests that offered tools
	Tools  []string // that were offered, sorted
	Output string   // the agent's stdout and stderr
	Exit   int
}

// New returns a sandbox whose project has a space in its path and no hooks.
func New(t *testing.T, agent agents.Agent) *Sandbox {
	t.Helper()
	if skipReason != "" {
		t.Skip(skipReason)
	}
	// Agents put sockets under these directories, so the paths must be short.
	root, err := os.MkdirTemp("", "agent")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	require.NoError(t, err)

	s := &Sandbox{Agent: agent, Prompt: "go", t: t, driver: driverOf(agent)}
	var tmp string
	for name, dir := range map[string]*string{"home": &s.Home, "my project": &s.Project, "bin": &s.Bin, "tmp": &tmp} {
		*dir = filepath.Join(root, name)
		require.NoError(t, os.Mkdir(*dir, 0o700))
	}
	require.NoError(t, os.Link(binary("hooks"), filepath.Join(s.Bin, "hooks")))
	require.NoError(t, os.Symlink(binary("node"), filepath.Join(s.Bin, "node")))
	server := httptest.NewServer(&s.model)
	t.Cleanup(server.Close)
	s.url, s.Dir = server.URL, s.Project
	s.Env = []string{
		"HOME=" + s.Home, "TMPDIR=" + tmp, "PATH=" + s.Bin + ":/usr/bin:/bin",
		"NODE_COMPILE_CACHE=" + filepath.Join(cacheDir(), "compiled"),
	}
	s.Git("init", "--quiet")
	s.driver.setUp(s)
	return s
}

// Each runs a parallel subtest in a new sandbox for each of the agents, or for
// all but those that run on request if none is named.
func Each(t *testing.T, test func(t *testing.T, s *Sandbox), only ...agents.Agent) {
	t.Parallel()
	for _, agent := range Agents() {
		if len(only) == 0 && !driverOf(agent).onRequest || slices.Contains(only, agent) {
			t.Run(string(agent), func(t *testing.T) {
				t.Parallel()
				test(t, New(t, agent))
			})
		}
	}
}

// Guard writes hooks.json, runs "hooks install" with any further flags, and
// trusts the result.
func (s *Sandbox) Guard(policy string, flags ...string) {
	s.t.Helper()
	s.Write("hooks.json", policy)
	s.Hooks(append([]string{"install", "--agent", string(s.Agent)}, flags...)...)
	s.Trust()
}

// Trust gives the agent's own consent to the project and its present handlers.
func (s *Sandbox) Trust() {
	s.t.Helper()
	if s.driver.trust != nil {
		s.driver.trust(s)
	}
}

// Run runs the agent to its end, while the model makes the calls one by one.
func (s *Sandbox) Run(script ...Call) Run {
	s.t.Helper()
	s.model.play(script)
	output, exit := s.finish(s.Command(append(slices.Clone(s.Flags), s.Prompt)...))
	run := s.model.play(nil)
	run.Output, run.Exit = output, exit
	s.t.Logf("%s exited %d after %d turns: %s", s.Agent, exit, run.Turns, output)
	return run
}

// Shell returns a call of the agent's tool for commands.
func (s *Sandbox) Shell(command string) Call { return s.driver.shell(command) }

// ReadFile returns the call by which the agent reads a file.
func (s *Sandbox) ReadFile(path string) Call { return s.driver.read(s.Path(path)) }

// WriteFile returns the call by which the agent creates a file of one line.
func (s *Sandbox) WriteFile(path, line string) Call { return s.driver.write(s.Path(path), line) }

// Hooks runs the hooks command, which must succeed, and returns its output.
func (s *Sandbox) Hooks(args ...string) string {
	s.t.Helper()
	return s.succeed(s.command(filepath.Join(s.Bin, "hooks"), args...))
}

// TryHooks runs the hooks command, which may fail.
func (s *Sandbox) TryHooks(args ...string) (output string, exit int) {
	s.t.Helper()
	return s.finish(s.command(filepath.Join(s.Bin, "hooks"), args...))
}

// Git runs git, which must succeed.
func (s *Sandbox) Git(args ...string) {
	s.t.Helper()
	s.succeed(s.command("git", append([]string{"-c", "user.name=Kim", "-c", "user.email=kim@example.com"}, args...)...))
}

// Command returns the agent's program with other arguments than Flags.
func (s *Sandbox) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	programs, _ := filepath.Glob(filepath.Join(s.driver.dir(), s.driver.program))
	require.NotEmpty(s.t, programs, "the installation in %s is incomplete: delete it", s.driver.dir())
	return s.command(programs[0], args...)
}

func (s *Sandbox) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.Dir
	cmd.Env = s.Env
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (s *Sandbox) finish(cmd *exec.Cmd) (output string, exit int) {
	s.t.Helper()
	out, err := cmd.CombinedOutput()
	if cmd.Process != nil {
		_ = cmd.Cancel() // whatever it left running
	}
	if _, exited := errors.AsType[*exec.ExitError](err); !exited && !errors.Is(err, exec.ErrWaitDelay) {
		require.NoError(s.t, err, "%s\n%s", cmd, out)
	}
	require.True(s.t, cmd.ProcessState.Exited(), "%s hung, or was killed\n%s", cmd, out)
	return string(out), cmd.ProcessState.ExitCode()
}

func (s *Sandbox) succeed(cmd *exec.Cmd) string {
	s.t.Helper()
	output, exit := s.finish(cmd)
	require.Zero(s.t, exit, "%s\n%s", cmd, output)
	return output
}

// Path returns the absolute form of a path.
func (s *Sandbox) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.Home, rest)
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Project, path)
}

// Write writes a file that its owner may also run, and the directories above it.
func (s *Sandbox) Write(path, content string) {
	s.t.Helper()
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.Path(path)), 0o700))
	require.NoError(s.t, os.WriteFile(s.Path(path), []byte(content), 0o700))
}

// Read returns a file's content.
func (s *Sandbox) Read(path string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.Path(path))
	require.NoError(s.t, err)
	return string(data)
}

// Exists reports whether a file does.
func (s *Sandbox) Exists(path string) bool {
	_, err := os.Stat(s.Path(path))
	return err == nil
}

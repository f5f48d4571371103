package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/runner/proc"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/runner/vars"
)

// spareIdle is how long a prestarted process waits for a call.
const spareIdle = 2 * time.Minute

// A command is a hook that is a subprocess.
type command struct {
	*Hook
	line *commandLine

	workers *proc.Pool       // in the mode worker
	spares  *proc.Prestarter // in the mode prestart
	calls   atomic.Uint64
}

func newCommand(h *Hook) (transport, error) {
	line, err := newCommandLine(h)
	if err != nil {
		return nil, fmt.Errorf(`"command": %w`, err)
	}
	x := &command{Hook: h, line: line}
	switch h.Mode {
	case hookfile.Worker:
		x.workers = proc.NewPool(&h.host.procs, cmp.Or(h.Workers, 1))
	case hookfile.Prestart:
		x.spares = &proc.Prestarter{Owner: &h.host.procs, Idle: spareIdle, Unfit: func() {
			h.host.Warn("the hook "+h.ID+
				` exits or prints before it has input, so it runs cold from now on: leave "mode" out`, nil)
		}}
	}
	return x, nil
}

func (x *command) retire() {
	if x.workers != nil {
		x.workers.Retire()
	}
	if x.spares != nil {
		x.spares.Retire()
	}
}

// nextID returns the id that a worker must answer with, or "" in another mode.
func (x *command) nextID() string {
	if x.workers == nil {
		return ""
	}
	return strconv.FormatUint(x.calls.Add(1), 10)
}

func (x *command) send(ctx context.Context, req *request) reply.Raw {
	spec, err := x.line.spec(req)
	if err != nil {
		return reply.Raw{Err: err}
	}
	req.secrets = x.line.secretsOf(spec)
	if x.DenyBlocks && !x.Event.Stops {
		spec.Pending, spec.AnswersOnStderr = x.pending, x.rules.StderrJSON
	}
	// These are of use only to the host. Any other may be in the middle of its work.
	spec.DiesWithHost = spec.Pending != nil || x.workers != nil

	var res proc.Result
	switch {
	case x.Detach:
		return reply.Raw{Err: x.detach(req, spec)}
	case x.workers != nil:
		res = x.workers.Call(ctx, spec, req.input, func(answer string) error {
			return reply.CheckAnswer(answer, req.ID, x.rules, x.DenyBlocks)
		})
	case x.spares != nil:
		res = x.spares.Run(ctx, spec, req.input)
	default:
		res = x.host.procs.Run(ctx, spec, req.input)
	}
	if res.PID != 0 {
		req.process = &Process{PID: res.PID, ExitCode: res.Exit}
	}

	switch cause := context.Cause(ctx); {
	case errors.Is(res.Err, proc.ErrStopped):
		res.Err = context.Cause(x.host.Life)
	case res.HeldBy != "" && !errors.Is(cause, x.timeout):
		res.Err = cause // the caller gave up before the hook's time was over
	case res.HeldBy != "":
		req.warning = fmt.Sprintf("the hook %s exited, but %s held its output until the timeout: "+
			"redirect that child's output, or print a decision", x.ID, res.HeldBy)
		x.host.Warn(req.warning, nil)
	case res.Exit == 2 && x.Event.Stops:
		// Interpreters exit 2 when their script is missing. To take that for a
		// deny is harmless, except where it would keep the agent working.
		if err := x.line.diagnose(spec); err != nil {
			return reply.Raw{Err: err}
		}
	case res.Err == nil && (res.Exit == 126 || res.Exit == 127):
		// With these a shell, or env on a #! line, says that it could not run something.
		res.Err = x.line.diagnose(spec)
	}
	return reply.Raw{Stdout: res.Stdout, Stderr: res.Stderr, Exit: res.Exit, Err: res.Err}
}

// pending reports whether a hook that has exited has yet to answer. An exit
// code that blocks is answer enough.
func (x *command) pending(exit int, stdout, stderr string) bool {
	v := reply.Read(reply.Raw{Stdout: stdout, Stderr: stderr, Exit: exit}, x.rules)
	return !v.Explicit && (exit == 0 || !x.FailureBlocks)
}

// detach starts the command with its output in a new file under the workspace.
func (x *command) detach(req *request, spec proc.Spec) error {
	if err := context.Cause(x.host.Life); err != nil {
		return err
	}
	dir := filepath.Join(vars.Values(req.Variables).Workspace(req.WorkDir), "hooks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("its log cannot be created: %w", err)
	}
	log, err := os.CreateTemp(dir,
		fmt.Sprintf("%s-%.40s-*.log", time.Now().UTC().Format("20060102T150405Z"), hookfile.Slug(x.ID)))
	if err != nil {
		return fmt.Errorf("its log cannot be created: %w", err)
	}
	pid, err := proc.Detach(spec, req.input, log)
	_ = log.Close()
	if err != nil {
		_ = os.Remove(log.Name())
		return err
	}
	req.process = &Process{PID: pid, ExitCode: -1, LogPath: log.Name()}
	return nil
}

func (x *command) check() (risks []error, err error) {
	spec := x.line.base()
	spec.Env = append(x.Protocol.Environ(&dialect.Call{Cwd: x.dir, Project: x.dir}), spec.Env...)
	if x.line.expander != nil {
		// What has a placeholder is known only when an event comes.
		if shell.HasPlaceholder(x.Dir) {
			return nil, nil
		}
		if all := x.line.commands(spec); len(all) > 0 {
			switch i := slices.IndexFunc(all[0], shell.HasPlaceholder); {
			case i == 0 || i > 0 && x.Shell && i < 3: // it may be the program or its script
				return nil, nil
			case i > 0 && !x.Shell:
				spec.Argv = spec.Argv[:i]
			}
		}
	}
	for _, path := range slices.Compact(x.line.scripts(spec)) {
		if err := proc.CheckWriters(path); err != nil {
			risks = append(risks, err)
		}
	}
	return risks, x.line.diagnose(spec)
}

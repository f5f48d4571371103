package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/proc"
	"github.com/hooks/hooks/internal/verdict"
)

// spareIdle is how long a prestarted process waits for a call.
const spareIdle = 2 * time.Minute

// A command is a hook that is a subprocess.
type command struct {
	external
	line *commandLine

	workers *proc.Pool       // for ModeWorker
	spares  *proc.Prestarter // for ModePrestart
	calls   atomic.Uint64
}

func (r *Registry) newCommand(e *entry) (executor, error) {
	line, err := r.newCommandLine(e)
	if err != nil {
		return nil, fmt.Errorf(`"command": %w`, err)
	}
	x := &command{external: r.newExternal(e), line: line}
	switch e.Mode {
	case ModeWorker:
		x.workers = proc.NewPool(&r.procs, cmp.Or(e.Workers, 1))
	case ModePrestart:
		x.spares = &proc.Prestarter{Owner: &r.procs, Idle: spareIdle, Unfit: func() {
			r.warn("the hook "+e.ID+` exits or prints before it has input, so it runs cold from now on: leave "mode" out`, nil)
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

func (x *command) execute(ctx context.Context, c *Context) error {
	id := ""
	if x.workers != nil {
		id = strconv.FormatUint(x.calls.Add(1), 10)
	}
	return x.exchange(ctx, c, id, x.send)
}

func (x *command) send(ctx context.Context, req *request) verdict.Raw {
	spec, err := x.line.spec(ctx, req)
	if err != nil {
		return verdict.Raw{Err: err}
	}
	req.secrets = x.line.secretsOf(spec)

	if x.e.denyBlocks && !x.e.async && !kinds[x.e.kind].stops {
		spec.Pending, spec.AnswersOnStderr = x.pending, x.rules.StderrJSON
	}
	// These are of use only to the host. Any other may be in the middle of its work.
	spec.DiesWithHost = spec.Pending != nil || x.workers != nil

	var res proc.Result
	switch {
	case x.e.Detach:
		return verdict.Raw{Err: x.detach(req, spec)}
	case x.workers != nil:
		res = x.workers.Call(ctx, spec, req.input, func(answer string) error {
			return verdict.CheckAnswer(answer, req.call.ID, x.rules, x.e.denyBlocks)
		})
	case x.spares != nil:
		res = x.spares.Run(ctx, spec, req.input)
	default:
		res = x.r.procs.Run(ctx, spec, req.input)
	}
	if errors.Is(res.Err, proc.ErrStopped) {
		res.Err = ErrClosed
	}
	if cause := context.Cause(ctx); res.HeldBy != "" && !errors.Is(cause, x.expired) {
		res.Err = cause // the caller gave up before the hook's time was over
	} else if res.HeldBy != "" {
		warning := fmt.Sprintf("the hook %s exited, but %s held its output until the timeout: redirect that child's output, or print a decision", x.e.ID, res.HeldBy)
		req.c.Note(warning)
		x.r.warn(warning, nil)
	}
	if res.PID != 0 {
		req.c.say().process = &Process{PID: res.PID, ExitCode: res.Exit}
	}

	// Interpreters exit 2 when their script is missing. To take that for a
	// deny is harmless, except where it would keep the agent working.
	if res.Exit == 2 && kinds[x.e.kind].stops {
		if err := x.line.diagnose(spec); err != nil {
			return verdict.Raw{Err: err}
		}
	}
	// With these a shell, or env on a #! line, says that it could not run something.
	if res.Err == nil && (res.Exit == 126 || res.Exit == 127) {
		res.Err = x.line.diagnose(spec)
	}
	return verdict.Raw{Stdout: res.Stdout, Stderr: res.Stderr, Exit: res.Exit, Err: res.Err}
}

// pending reports whether a hook that has exited has yet to answer. An exit
// code that blocks is answer enough.
func (x *command) pending(exit int, stdout, stderr string) bool {
	v := verdict.Read(verdict.Raw{Stdout: stdout, Stderr: stderr, Exit: exit}, x.rules)
	return !v.Explicit && (exit == 0 || !x.e.failureBlocks)
}

// detach starts the command with its output in a new file under the workspace.
func (x *command) detach(req *request, spec proc.Spec) error {
	if x.r.life.Err() != nil {
		return ErrClosed
	}
	dir := filepath.Join(req.c.workspace(), "hooks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("its log cannot be created: %w", err)
	}
	log, err := os.CreateTemp(dir, fmt.Sprintf("%s-%.40s-*.log", time.Now().UTC().Format("20060102T150405Z"), slug(x.e.ID)))
	if err != nil {
		return fmt.Errorf("its log cannot be created: %w", err)
	}
	pid, err := proc.Detach(spec, req.input, log)
	if _ = log.Close(); err != nil {
		_ = os.Remove(log.Name())
		return err
	}
	req.c.say().process = &Process{PID: pid, ExitCode: -1, LogPath: log.Name()}
	return nil
}

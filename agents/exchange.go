package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// An exchange is a request as far as it has got. The goroutine that works on
// it may be left behind at the deadline, hence the lock.
type exchange struct {
	mu sync.Mutex
	progress
}

type progress struct {
	stdin    string
	caller   *profile // with event, once they have been identified
	event    *dialect.Event
	registry *hooks.Registry
	call     *call
	answer   answer
	answered bool
	held     bool   // the answer is that of [profile.holds]
	refusal  string // why the call is denied for the agent's own sake, whatever the answer
	err      error
}

func (x *exchange) update(f func(*progress)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	f(&x.progress)
}

// work takes a request from its payload to an answer, and leaves in x how far it got.
func (rs Responder) work(ctx context.Context, req Request, x *exchange, deadlineOf func(event string) time.Time,
) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	stdin, readErr := req.readPayload()
	x.update(func(got *progress) { got.stdin = stdin })
	p, err := req.Agent.profile()
	if err := cmp.Or(req.Err, err); err != nil {
		return err
	}
	if readErr != nil {
		rs.findPolicy(ctx, req, x, stdin)
		return readErr
	}
	p, e, err := p.identify(req.Event, stdin)
	if err != nil {
		return err
	}
	x.update(func(got *progress) {
		got.caller = p
		got.event = e
	})
	// A call that waits for an approval must know when to stop.
	ctx, cancel := context.WithDeadlineCause(ctx, deadlineOf(e.Name), errDeadline)
	defer cancel()
	if p.holds != nil {
		if a, answered := p.holds(rs.state(), e, stdin); answered {
			x.update(func(got *progress) { got.held = true })
			x.finish(a, "")
			return nil
		}
	}
	c, err := p.readCall(e, stdin, req.Dir)
	if err != nil {
		rs.findPolicy(ctx, req, x, stdin)
		return err
	}
	c.tool.Project = req.project(p)
	if p.mcpServer != nil {
		c.tool.Source = p.mcpServer(p, c)
	}

	t := turn{Responder: rs, p: p, event: e, call: c, env: req.Env, guard: guard{Registry: rs.Registry}}
	if rs.Registry == nil {
		var openErr error
		t.guard, openErr = rs.open(ctx, c.tool.Scope, req.Env)
		if openErr != nil && c.kind != hooks.KindPostTool {
			return openErr
		}
		if openErr != nil { // the tool has run, and its secrets must be masked all the same
			t.guard = guard{}
			t.guard.Registry, err = hooks.New(hooks.WithBuiltins(hooks.RedactConfig{}), hooks.WithSecretEnv(req.Env))
			if err != nil {
				return errors.Join(openErr, err)
			}
		}
		defer func() { err = cmp.Or(openErr, err, t.guard.Shutdown(ctx)) }()
	}
	if pid := p.exitingShell(e, stdin); pid != "" {
		x.finish(answer{Verdict: hooks.VerdictPass}, "")
		return maskShellOutput(ctx, t.guard.Registry, c.tool.Scope, pid)
	}
	x.update(func(got *progress) {
		got.registry = t.guard.Registry
		got.call = c
	})
	return t.answer(ctx, x)
}

// exitingShell returns the process id of the shell whose trap has sent the payload, or "".
func (p *profile) exitingShell(e *dialect.Event, stdin string) string {
	if !p.trapsExit || e.On != "failure" {
		return ""
	}
	return rawjson.Field(stdin, shellKey)
}

func (x *exchange) finish(a answer, refusal string) {
	x.update(func(got *progress) {
		got.answer = a
		got.answered = true
		got.refusal = refusal
	})
}

// readPayload returns as much as it could read, even with an error.
func (req Request) readPayload() (string, error) {
	if req.Stdin == nil {
		return "", nil
	}
	var stdin strings.Builder
	_, err := io.Copy(&stdin, io.LimitReader(req.Stdin, maxPayload+1))
	if stdin.Len() > maxPayload {
		err = errors.New("the payload is larger than 64 MiB")
	}
	return stdin.String(), err
}

// project returns the agent's project. A handler starts there, even for a call that leads out of it.
func (req Request) project(p *profile) string {
	if dir := getenv(req.Env, p.projectVariable); dir != "" {
		return dir
	}
	return p.findProject(req.Dir, "respond")
}

// A turn is a call that has been read, with the hooks that are to answer it.
type turn struct {
	Responder
	p     *profile
	event *dialect.Event
	call  *call
	env   []string
	guard guard
}

// answer asks the hooks, unless a duplicate of the call has, and gives x the answer.
func (t turn) answer(ctx context.Context, x *exchange) error {
	p, e := t.p, t.event
	c := t.call
	if p.prompting != nil && c.kind == hooks.KindPreTool && e != p.skillGate {
		ctx = hooks.ContextWithPrompting(ctx, func() hooks.Prompting { return p.prompting(t.env, e) })
	}
	if p.exposure != nil && c.kind == hooks.KindPreTool {
		ctx = hooks.ContextWithExposure(ctx, p.exposure(t))
	}
	var trapErr error
	if p.trapsExit && c.kind == hooks.KindSessionStart {
		trapErr = t.setExitTrap()
	}
	duplicate, clean := true, false
	question := t.question(p, e, c, t.guard.Registry)
	a, err := t.state().once(ctx, question, func(ctx context.Context) (decision, error) {
		d, err := t.decide(ctx)
		duplicate, clean = false, d.clean
		return d, err
	})
	switch {
	case err != nil && clean:
		x.finish(answer{Verdict: hooks.VerdictPass}, "") // a hook was late, but masking found nothing
		return err
	case err != nil:
		return err
	case duplicate && p.repeats(e):
		x.finish(answer{Verdict: hooks.VerdictPass}, "") // the model has had the feedback
	case p.batch != nil && e.On == "failure" && a.hides():
		err = t.state().noteHidden(c, a)
		x.finish(a, "")
	default:
		x.finish(a, cmp.Or(t.refusal(a), t.cannotHideFailure(question, a)))
	}
	return cmp.Or(err, trapErr)
}

// decide runs the hooks.
func (t turn) decide(ctx context.Context) (decision, error) {
	limitStops := t.state().countStops(t.p, t.call)
	a, out, err := t.call.dispatch(ctx, t.guard.Registry)
	if a.Verdict == hooks.VerdictAllow && t.guard.restsOnDistrust(ctx, out) {
		a.Verdict = hooks.VerdictPass
	}
	if a.kept && t.Path != "" {
		file, _ := filepath.Abs(t.Path)
		a.Reason += " (the file to give hooks -f is " + file + ")"
	}
	if t.p.afterTool != nil && t.call.kind == hooks.KindPostTool {
		a.Feedback = append(a.Feedback, t.p.afterTool(t, a)...)
	}
	a.Feedback = append(a.Feedback, t.carryNotice(a, out)...)
	d := newDecision(a, out)
	// The deadline undoes neither a deny nor what was hidden of a result.
	hides := t.call.kind == hooks.KindPostTool && a.hides()
	d.clean = t.call.kind == hooks.KindPostTool && err == nil && !hides
	if err == nil && !d.whole && a.Verdict != hooks.VerdictDeny && !hides {
		err = context.Cause(ctx)
	}
	d.Answer = limitStops(a)
	return d, err
}

// refusal returns why the call is denied for the agent's own sake, or "".
func (t turn) refusal(a answer) string {
	p := t.p
	asks := a.Verdict == hooks.VerdictAsk
	switch {
	case asks && p.attended != nil && !p.attended(t.env):
		return askAsDeny(p.title, a)
	case t.call.kind != hooks.KindPreTool:
		return ""
	case a.kept && !a.handedOver && p.prompting != nil:
		return a.Reason // on a yes in the agent's own prompt, it would run uncounted
	case p.refusal != nil && (asks || !a.blocked()):
		return p.refusal(p, t.call, a, t.Path)
	}
	return ""
}

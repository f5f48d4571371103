package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/linefile"
	"github.com/hooks/hooks/internal/text"
)

const (
	defaultDeadline = 25 * time.Second
	cleanupWait     = 300 * time.Millisecond
	maxPayload      = 64 << 20

	errorLog    = "hooks_faults.log"
	maxErrorLog = 1 << 20
)

var errDeadline = errors.New("the hooks did not answer by the deadline")

// A Request is one call that an agent makes of its hook.
type Request struct {
	Agent Agent
	Event string // the agent's name for it; may be empty if the payload says
	Stdin io.Reader
	Env   []string // as [os.Environ] gives it
	Dir   string   // for a payload that names no directory

	// Err, if set, is an error that the caller has already met, such as a
	// wrong flag. It is answered like any other.
	Err error
}

// fromProject returns the file that a portable handler means by a relative path.
func (req Request) fromProject(path string) (string, error) {
	p, err := req.Agent.profile()
	if err != nil {
		return "", err
	}
	start := cmp.Or(getenv(req.Env, p.projectVariable), req.Dir)
	if project := p.findProject(start, "--portable"); project != "" {
		return filepath.Join(project, path), nil
	}
	return "", fmt.Errorf("no project at or above %s has a portable handler in %s: start %s in the project",
		start, filepath.ToSlash(p.projectFile("")), p.title)
}

// A Responder answers an agent's hook calls so that the agent obeys.
type Responder struct {
	// Path names hooks.json, which must exist. It is opened for each call,
	// unless Registry is set. Errors, and the answers that let duplicate calls
	// run the hooks once, are kept beside it. The system's managed file, such as
	// /etc/hooks/hooks.json, is a layer above it.
	Path string
	// Portable makes a relative Path start at the root of the project in which
	// the agent was started: see [InstallOptions].
	Portable bool
	// Discover makes Path the user's policy, with the nearest hooks.json of the
	// call's project as a layer below it. The project's deny and ask rules hold at
	// once. Its commands, URLs and allow rules wait for "hooks trust".
	Discover bool
	// Registry is one that the caller has opened, with runners of its own.
	Registry *hooks.Registry

	// Deadline bounds a call. It must end before the agent's timeout does,
	// since an agent takes silence for an allow. If it is 0 it is 25 seconds,
	// or less for an event that the agent gives less.
	Deadline time.Duration
	// FailOpen answers every error with no opinion, also on a gate or after a tool. It
	// has no effect where there is a managed file.
	FailOpen bool
	// Recorder saves each call. If it is nil, HOOKS_RECORD in the request's
	// environment may name a directory for that.
	Recorder *Recorder

	scratch string // takes the state and the logs, if the call is a probe
}

// Respond always answers. On a gate an error is a deny with its cause, and after a tool it
// withholds a result that was to be masked. On other events it is the agent's way to say nothing.
func (rs Responder) Respond(ctx context.Context, req Request) Reply {
	if rs.Registry != nil {
		rs.Path = cmp.Or(rs.Path, rs.Registry.Path())
	}
	if rs.Portable && !filepath.IsAbs(rs.Path) {
		path, err := req.fromProject(rs.Path)
		rs.Path, req.Err = path, cmp.Or(req.Err, err)
	} else if rs.Registry == nil && filepath.IsAbs(rs.Path) {
		rs.Path = req.inWorktree(rs.Path)
	}
	rs, req = rs.rehearse(req)
	if rs.scratch != "" {
		ctx = hooks.ContextWithRehearsal(ctx)
	}
	var x exchange
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	began := time.Now()
	limit := rs.deadline(req.Agent, req.Event)
	timer := time.AfterFunc(limit, func() { cancel(errDeadline) })
	defer timer.Stop()

	done := make(chan struct{})
	go func() {
		defer close(done)
		err := rs.work(ctx, req, &x, func(event string) time.Time {
			deadline := began.Add(rs.deadline(req.Agent, event))
			timer.Reset(time.Until(deadline))
			return deadline
		})
		x.update(func(p *progress) { p.err = err })
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select { // for the hooks to be killed and their records saved
		case <-done:
		case <-time.After(cleanupWait):
		}
	}

	var got progress
	x.update(func(p *progress) { got = *p })
	if !got.answered {
		got.err = cmp.Or(req.Err, got.err, context.Cause(ctx), errors.New("a hook ended the goroutine"))
	}
	return rs.reply(req, got)
}

func (rs Responder) deadline(agent Agent, event string) time.Duration {
	limit := defaultDeadline
	if p, err := agent.profile(); err == nil {
		if e := p.event(event); e != nil && e.Timeout > 0 && e.Timeout <= limit {
			limit = e.Timeout * 6 / 10
		}
	}
	return cmp.Or(max(rs.Deadline, 0), limit)
}

// identify returns the agent that is calling a handler of p, and the event that
// the command line and the payload agree on.
func (p *profile) identify(named, stdin string) (*profile, *dialect.Event, error) {
	caller, said := p.caller(stdin), eventName(stdin)
	meant, sent := p.event(named), caller.event(said)
	if said == "" && meant != nil {
		sent = meant
		if caller != p {
			sent = caller.dialect().EventFor(meant.Kind, meant.On)
		}
	}
	agree := meant != nil && sent != nil && meant.Kind == sent.Kind
	switch name := cmp.Or(named, said); {
	case name == "":
		return nil, nil, errors.New("the payload cannot be read, or names no event")
	case named != "" && said != "" && !agree && !strings.EqualFold(named, said):
		return nil, nil, fmt.Errorf("the command is for %.40q, and the payload is of %.40q: "+
			"correct the agent's settings", named, said)
	case sent == nil:
		return nil, nil, fmt.Errorf("no kind of hook stands for the event %.40q of %s%s",
			name, caller.title, text.Suggest(name, caller.eventNames()))
	}
	return caller, sent, nil
}

func (rs Responder) reply(req Request, got progress) Reply {
	mask := redact.New().String
	if got.registry != nil {
		mask = got.registry.Redact
	}
	p, e := got.caller, got.event
	if p == nil {
		p, e = guess(req, got.stdin)
	}
	if got.err != nil {
		cause := text.Head(mask(got.err.Error()), 2000)
		rs.logError(req, e, cause)
		if !got.answered {
			got.answer = rs.errorAnswer(e, cause, cmp.Or(got.registry, rs.Registry))
		}
		if !got.answered && e == p.batch { // what was hidden stays so
			got.answer, _ = p.holds(rs.state(), e, got.stdin)
		}
	}
	if e == p.batch || got.held { // which is no call of the hooks
		return p.answer(e, nil, got.answer)
	}
	rs.recorder(req).saveCall(p, e, req, got, mask)
	if got.refusal != "" {
		got.answer = answer{Verdict: hooks.VerdictDeny, Reason: got.refusal}
	}
	if !got.answered && hooks.Kind(e.Kind) == hooks.KindPostTool && got.answer.blocked() {
		return rs.withhold(req, p, e, got)
	}
	return p.answer(e, got.call, got.answer)
}

// guess returns whom to answer, however wrong the request. An event that
// is undecidable counts as a gate.
func guess(req Request, stdin string) (*profile, *dialect.Event) {
	candidates, said := profiles(), eventName(stdin)
	if p, err := req.Agent.profile(); err == nil {
		if caller, e, err := p.identify(req.Event, stdin); err == nil {
			return caller, e
		}
		candidates = slices.Insert(candidates, 0, p.caller(stdin))
	} else {
		// Where agents share an event, Letta's replies are right for all.
		candidates = slices.Insert(candidates, 0, lettaProfile())
	}
	for _, gate := range []bool{true, false} {
		for _, p := range candidates {
			for _, name := range []string{said, req.Event} {
				if e := p.event(name); e != nil && gate == (hooks.Kind(e.Kind) == hooks.KindPreTool) {
					return p, e
				}
			}
		}
	}
	if said != "" {
		return candidates[0], &dialect.Event{Name: "unknown", Kind: string(hooks.KindNotification)}
	}
	return candidates[0], &dialect.Event{Name: "unknown", Kind: string(hooks.KindPreTool)}
}

func (rs Responder) logError(req Request, e *dialect.Event, cause string) {
	if rs.Path == "" || rs.scratch != "" || !isDir(filepath.Dir(rs.Path)) {
		return
	}
	// The deadline may have passed already, and the reply is still to be given.
	log := linefile.File{Path: filepath.Join(filepath.Dir(rs.Path), errorLog), Patience: 100 * time.Millisecond}
	line := fmt.Sprintf("%s %.20s %s: %s", time.Now().Format(time.RFC3339), req.Agent, e.Name, cause)
	_ = log.Append(context.Background(), text.Printable(line), maxErrorLog) // there is nowhere else to report it
}

func (rs Responder) recorder(req Request) *Recorder {
	if dir := getenv(req.Env, "HOOKS_RECORD"); rs.Recorder == nil && dir != "" {
		return &Recorder{Dir: resolve(req.Dir, dir)}
	}
	return rs.Recorder
}

func getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

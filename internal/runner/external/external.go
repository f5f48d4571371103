// Package external runs the hooks that speak in text: commands, HTTP endpoints
// and prompts. Each sends the event out as JSON by its own transport, and all
// have their reply judged by [verdict.Read].
package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/runner/proc"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/runner/vars"
	"github.com/hooks/hooks/internal/text"
)

// DefaultTimeout holds where neither the hook, the host nor the dialect has one.
const DefaultTimeout = 20 * time.Second

// maxStderr is how many characters of stderr an error quotes.
const maxStderr = 2_000

// A Host is what the hooks of one registry share. It owns their processes and
// connections until [Host.Close].
type Host struct {
	Life     context.Context // ends before Close; its cause fails the calls under way
	Timeout  time.Duration   // of a hook that has none; may be 0
	Client   *http.Client    // may be nil
	Evaluate func(ctx context.Context, model, prompt string) (string, error)
	Redact   func(string) string
	Warn     func(message string, err error)

	procs proc.Supervisor
	web   webClient
}

// Close ends every process but the detached ones, and every idle connection.
func (host *Host) Close() {
	host.procs.Close()
	host.web.close()
}

// A Config describes a hook with a command, a URL or a prompt. Its entry has
// passed [hookfile.Entry.Validate].
type Config struct {
	hookfile.Entry
	Base     string // the absolute directory where its relative paths start
	Event    *kind.Kind
	Protocol *dialect.Protocol

	// What follows from its reply, which decides how strictly that is read.
	DenyBlocks, FailureBlocks bool
}

// A Hook is ready to be called. It is safe for concurrent use.
type Hook struct {
	Config
	Warnings []error // what in its entry does not do what was meant

	host      *Host
	dir       string // absolute, unless the entry's has placeholders
	rules     reply.Rules
	timeout   hostcode.Timeout
	transport transport
}

// A transport is one way to get a reply.
type transport interface {
	send(ctx context.Context, req *request) reply.Raw
	check() (risks []error, err error)
	retire()
}

// New returns the hook, or what is wrong with its entry. It starts nothing.
func (host *Host) New(config Config) (h *Hook, err error) {
	h = &Hook{
		Config: config,
		host:   host,
		dir:    vars.Resolve(config.Base, config.Dir),
		rules:  config.Protocol.ReplyRules(config.URL != ""),
	}
	h.rules.ErrorFails = h.Event.Class == kind.Gate || h.FailureBlocks || h.Event == kind.PermissionRequest
	h.timeout = hostcode.Timeout(cmp.Or(time.Duration(h.Timeout), host.Timeout,
		h.Protocol.DefaultTimeout(h.Prompt != ""), DefaultTimeout))
	switch {
	case h.Command != "":
		h.transport, err = newCommand(h)
	case h.URL != "":
		h.transport, err = newEndpoint(h)
	default:
		h.transport = prompt{h}
	}
	return h, err
}

// Check returns what should be fixed, and why the hook cannot run at all. It
// runs nothing.
func (h *Hook) Check() (risks []error, err error) { return h.transport.check() }

// Retire ends the processes that the hook keeps between calls. It can still be
// called afterwards.
func (h *Hook) Retire() { h.transport.retire() }

// A Request is an event for a hook.
type Request struct {
	dialect.Call // without its ID, Cwd and Project

	WorkDir   string // the agent's directory, absolute
	DirKnown  bool   // the event named it
	Variables map[string]string
	Depth     int    // how many hooks have started each other to get here
	Chain     string // the value of [ChainVariable], if there is one
}

// A Reply is what came of a request, with the hook's own secrets hidden. Its
// Args and Result are in the real tool's terms.
type Reply struct {
	reply.Answer
	Process *Process
	Warning string // for people, about a verdict that counts all the same

	// BadRewrite says why Args cannot be applied to the real tool.
	BadRewrite error
}

// A Process is the one that a command ran in.
type Process struct {
	PID      int
	ExitCode int
	LogPath  string
}

// A request is a Request on its way, and what the transport learns there.
type request struct {
	*Request
	input []byte
	secrets
	process *Process
	warning string
}

// Call puts the event to the hook. If it delivers no verdict, the reply's Err
// says why.
func (h *Hook) Call(ctx context.Context, event *Request) Reply {
	req := &request{Request: event}
	if err := cmp.Or(context.Cause(ctx), h.encode(req)); err != nil {
		return Reply{Answer: reply.Answer{Err: err}}
	}
	ctx, cancel := h.timeout.Start(ctx)
	defer cancel()
	raw := h.transport.send(ctx, req)

	got := Reply{Answer: reply.Read(raw, h.rules), Process: req.process, Warning: req.warning}
	got.Reason, got.Output = req.scrub(got.Reason), req.scrub(text.JoinLines(got.Output, raw.Stderr))
	for i, feedback := range got.Feedback {
		got.Feedback[i] = req.scrub(feedback)
	}
	if failure, ok := errors.AsType[*reply.Failure](got.Err); ok {
		got.Err = failure.Cause
		if failure.Stderr != "" {
			stderr := h.host.Redact(hide(req.scrub(failure.Stderr), req.inFailure))
			got.Err = fmt.Errorf("%w; its stderr ends: %s", failure.Cause, text.Tail(stderr, maxStderr))
		}
	}
	if got.Args != "" {
		got.Args, got.BadRewrite = h.Protocol.RestoreArgs(&req.Call, got.Args)
	}
	if got.Result != "" {
		got.Result = h.Protocol.RestoreResult(&req.Call, got.Result)
	}
	return got
}

func (h *Hook) encode(req *request) (err error) {
	req.Cwd, req.Project = h.dir, h.dir
	if req.DirKnown || !h.Protocol.Imported() {
		req.Cwd = cmp.Or(req.WorkDir, h.dir)
	}
	if c, ok := h.transport.(*command); ok {
		req.ID = c.nextID()
	}
	req.input, err = h.Protocol.Input(&req.Call)
	return err
}

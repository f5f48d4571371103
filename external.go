package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// An external is what commands, endpoints and prompts share: the event goes
// out as JSON, and text comes back.
type external struct {
	r     *Registry
	e     *entry
	dir   string // the hook's folder, unless its "dir" has placeholders
	rules verdict.Rules
	deadline
}

// A request is one event on its way to an external hook.
type request struct {
	c     *Context
	call  dialect.Call
	event *dialect.Event
	input []byte
	secrets
}

// secrets is text that an answer may echo and that must go no further.
type secrets struct {
	always    []string
	inFailure []string // only in the stderr of a hook that gave no verdict
}

func (r *Registry) newExternal(e *entry) external {
	x := external{r: r, e: e, dir: resolve(r.dir, e.Dir), rules: e.dialect.Rules}
	if kinds[e.kind].class != ClassGate {
		x.rules.DenyFrom = 0
	}
	x.rules.ErrorFails = e.gates || e.failureBlocks || e.kind == permissionRequest
	limit := defaultTimeout
	if e.event != nil {
		x.rules.Context = e.event.Context
		limit = cmp.Or(e.event.Timeout, e.dialect.Timeout)
		if e.Prompt != "" {
			limit = cmp.Or(e.dialect.PromptTimeout, limit)
		}
	}
	x.deadline = newDeadline(cmp.Or(e.Timeout, r.timeout, limit))
	return x
}

// exchange puts the event to the hook through send, and answers for it. The
// id is for a worker.
func (x *external) exchange(ctx context.Context, c *Context, id string, send func(context.Context, *request) verdict.Raw) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	req, err := x.encode(c, id)
	if err != nil {
		return err
	}
	ctx, cancel := x.start(ctx)
	defer cancel()
	raw := send(ctx, req)

	v := verdict.Read(raw, x.rules)
	if output := req.scrub(joinLines(v.Output, raw.Stderr)); output != "" {
		c.say().output = output
	}
	if failure, ok := errors.AsType[*verdict.Failure](v.Err); ok && failure.Stderr != "" {
		stderr := c.snap.redactor.String(hide(req.scrub(failure.Stderr), req.inFailure))
		return fmt.Errorf("%w; its stderr ends: %s", failure.Cause, text.Tail(stderr, maxStderr))
	} else if ok {
		return failure.Cause
	}
	return x.adopt(req, &v)
}

func joinLines(a, b string) string {
	if a == "" || b == "" || strings.HasSuffix(a, "\n") {
		return a + b
	}
	return a + "\n" + b
}

func (req *request) scrub(s string) string { return hide(s, req.always) }

func hide(s string, texts []string) string {
	for _, secret := range texts {
		s = strings.ReplaceAll(s, secret, hidden)
	}
	return s
}

// adopt says through the Context what a runner with this verdict would.
func (x *external) adopt(req *request, v *verdict.Verdict) error {
	c := req.c
	switch reason := req.scrub(v.Reason); {
	case v.Halt:
		c.Halt(reason)
	case v.Decision == verdict.Deny:
		c.Block(reason)
	case v.Decision == verdict.Ask:
		c.Ask(reason)
	case v.Decision == verdict.Allow:
		c.decide(VerdictAllow, reason)
	}
	for _, feedback := range v.Feedback {
		c.Tell(req.scrub(feedback))
	}
	if v.Args != "" {
		args, err := x.e.dialect.RestoreArgs(&req.call, v.Args)
		if err != nil {
			return c.misuse(err, true)
		}
		if err := c.SetArgs(args); err != nil {
			return err
		}
	}
	if v.Result != "" {
		if err := c.SetResult(json.RawMessage(x.e.dialect.RestoreResult(&req.call, v.Result))); err != nil {
			return err
		}
	}
	for key, raw := range rawjson.Members(v.Set) {
		value, err := rawjson.Update(c.Payload[key], raw)
		if err != nil {
			return err
		}
		c.Set(key, value)
	}
	return nil
}

func (x *external) encode(c *Context, id string) (*request, error) {
	e := x.e
	req := &request{c: c, event: e.event, call: dialect.Call{
		ID: id, Kind: string(e.Kind), Event: c.Event, HookID: e.ID,
		SessionID: c.SessionID, AgentID: c.AgentID, UserEmail: c.UserEmail, WorkspaceID: c.WorkspaceID,
		Cwd: x.dir, Project: x.dir, Notes: c.notes, Recheck: c.recheck, StopHeld: c.stopHeld, Matcher: e.foreign,
	}}
	call := &req.call
	if c.Dir != "" || e.event == nil {
		call.Cwd = cmp.Or(c.workDir(), x.dir)
	}

	var err error
	show := func(what string, v any) string {
		raw, fault := rawjson.Marshal(v)
		if len(raw) > maxShown {
			fault = errTooLarge
		}
		if fault != nil && err == nil {
			err = fmt.Errorf("the %s cannot be shown to it: %w", what, fault)
		}
		return raw
	}
	if len(c.Payload) > 0 {
		call.Payload = show("payload", c.Payload)
	}
	if len(c.Metadata) > 0 {
		call.Metadata = show("metadata", c.Metadata)
	}
	if len(c.Vars) > 0 {
		call.Vars = show("variables", c.Vars)
	}
	if t := &c.tool; t.present {
		call.Tool = &dialect.ToolUse{ID: t.id, Name: t.name, Source: t.source, Args: t.args, Known: c.snap.tools.Lookup(t.name)}
		if e.kind == postTool {
			call.Tool.Done, call.Tool.Result, call.Tool.Duration = true, show("result", t.result), t.duration
			end := WhenSuccess
			if t.err != nil {
				call.Tool.Failed, call.Tool.Error, end = true, fmt.Sprint(t.err), WhenFailure
			}
			if e.event != nil && e.event.On != "" {
				req.event = e.dialect.EventFor(call.Kind, string(end))
			}
		}
	}
	if err == nil {
		req.input, err = e.dialect.Encode(call, req.event)
	}
	return req, err
}

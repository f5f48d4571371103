package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/runner/external"
	"github.com/hooks/hooks/internal/text"
)

// An externalHook is the executor of a hook that speaks in text: a command, an HTTP
// endpoint or a prompt. Package external carries the event there and has
// verdict.Read judge what comes back. This file turns a Context into its request,
// and says its reply through the Context, so that the loop sees a runner.
type externalHook struct {
	*external.Hook
	e         *entry
	inherited inheritance
}

func (r *Registry) newExternalHook(e *entry) (executor, error) {
	if e.Prompt != "" && r.evaluator == nil {
		return nil, unmet("it is a prompt, and there is no model to put it to: the host must pass WithPromptEvaluator")
	}
	h, err := r.external.New(external.Config{
		Entry:         e.stored(),
		Base:          e.dir,
		Event:         e.kind,
		Protocol:      e.protocol,
		DenyBlocks:    e.denyBlocks,
		FailureBlocks: e.failureBlocks,
	})
	if err != nil {
		return nil, err
	}
	e.warnings = append(e.warnings, h.Warnings...)
	return &externalHook{h, e, r.inherited}, nil
}

func (x *externalHook) execute(ctx context.Context, c *Context) error {
	req, err := x.request(ctx, c)
	if err != nil {
		return err
	}
	req.Depth, req.Chain = x.inherited.forCommand(ctx)
	reply := x.Call(ctx, req)

	if reply.Process != nil {
		c.say().process = (*Process)(reply.Process)
	}
	if reply.Output != "" {
		c.say().output = reply.Output
	}
	if reply.Warning != "" {
		c.Note(reply.Warning)
	}
	if reply.Err != nil {
		return reply.Err
	}
	return adopt(c, &reply)
}

// request returns all that the hook may be told of c.
func (x *externalHook) request(ctx context.Context, c *Context) (req *external.Request, err error) {
	req = &external.Request{
		Call: dialect.Call{
			Kind: x.Event.Name, Event: c.Event, HookID: x.ID,
			SessionID: c.SessionID, AgentID: c.AgentID, UserEmail: c.UserEmail, WorkspaceID: c.WorkspaceID,
			Notes: c.notes, Recheck: c.recheck, StopHeld: c.stopHeld,
		},
		WorkDir: c.workDir(), DirKnown: c.Dir != "", Variables: c.Vars,
	}
	show := func(what string, v any) string {
		raw, failed := rawjson.Marshal(v)
		if len(raw) > rawjson.MaxSize {
			failed = rawjson.ErrTooLarge
		}
		if failed != nil && err == nil {
			err = fmt.Errorf("the %s cannot be shown to it: %w", what, failed)
		}
		return raw
	}
	if x.Effects && c.tool.present {
		req.Payload = show("payload", x.withEffects(ctx, c))
	} else if len(c.Payload) > 0 {
		req.Payload = show("payload", c.Payload)
	}
	if len(c.Metadata) > 0 {
		req.Metadata = show("metadata", c.Metadata)
	}
	if len(c.Vars) > 0 {
		req.Vars = show("variables", c.Vars)
	}
	if t := &c.tool; t.present {
		req.Tool = &dialect.ToolUse{
			ID:     t.id,
			Name:   t.name,
			Source: t.source,
			Args:   t.args,
			Known:  x.e.view(c.snap).tools.Lookup(t.source, t.name),
		}
		if x.Event == kind.PostTool {
			req.Tool.Done = true
			req.Tool.Result = show("result", c.Result())
			req.Tool.Duration = t.duration
			if t.err != nil {
				req.Tool.Failed, req.Tool.Error = true, fmt.Sprint(t.err)
			}
		}
	}
	return req, err
}

// withEffects returns the payload for a hook with [Hook.Effects]. What an earlier
// hook has set cannot pass for them. Like the arguments, they are not masked.
func (x *externalHook) withEffects(ctx context.Context, c *Context) map[string]any {
	call := c.ruleCall(ctx, x.e.view(c.snap).tools)
	reading := policy.Effects(call)
	payload := map[string]any{
		"canonical_tool": call.Known.Canonical(call.Tool),
		"effects":        effectsOf(reading, strings.Clone),
		"effects_doubt":  cmp.Or(reading.Doubt, reading.Unsure),
	}
	for key, value := range c.Payload {
		if !slices.Contains([]string{"canonical_tool", "effects", "effects_doubt"}, text.Fold(key)) {
			payload[key] = value
		}
	}
	return payload
}

// adopt says through c what a runner with this verdict would.
func adopt(c *Context, reply *external.Reply) error {
	switch {
	case reply.Halt:
		c.Halt(reply.Reason)
	case reply.Verdict != VerdictPass:
		c.decide(reply.Verdict, reply.Reason)
	}
	for _, feedback := range reply.Feedback {
		c.Tell(feedback)
	}
	if reply.BadRewrite != nil {
		return c.misuse(reply.BadRewrite, true)
	}
	if reply.Args != "" {
		if err := c.SetArgs(reply.Args); err != nil {
			return err
		}
	}
	if reply.Result != "" {
		if err := c.SetResult(json.RawMessage(reply.Result)); err != nil {
			return err
		}
	}
	for key, raw := range rawjson.Members(reply.Set) {
		value, err := rawjson.Update(c.Payload[key], raw)
		if err != nil {
			return err
		}
		c.Set(key, value)
	}
	return nil
}

package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/managed"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// This file answers a call about which the hooks could not be asked.

// errorAnswer takes nil for a registry that has not been opened.
func (rs Responder) errorAnswer(e *dialect.Event, cause string, r *hooks.Registry) answer {
	var what string
	switch kind := hooks.Kind(e.Kind); {
	case rs.failsOpen():
		return answer{Verdict: hooks.VerdictPass}
	case kind.Class() == hooks.ClassGate:
		what = "denied"
	case kind == hooks.KindPostTool && mayMask(r):
		what = "the tool has run, and its result is withheld"
	default:
		return answer{Verdict: hooks.VerdictPass}
	}
	return answer{Verdict: hooks.VerdictNone, Reason: what + ", because the hooks could not be asked: " + cause}
}

func (rs Responder) failsOpen() bool {
	return rs.FailOpen && (rs.Registry != nil || !managed.Present())
}

// findPolicy gives x the registry for a result that cannot be read, as only one that masks withholds it.
func (rs Responder) findPolicy(ctx context.Context, req Request, x *exchange, stdin string) {
	p, e := guess(req, stdin)
	if rs.Registry != nil || hooks.Kind(e.Kind) != hooks.KindPostTool {
		return
	}
	dir := salvage(stdin, "cwd")
	g, err := rs.open(ctx, hooks.Scope{Project: req.project(p), Dir: cmp.Or(dir, req.Dir)}, req.Env)
	if err != nil {
		return
	}
	x.update(func(got *progress) { got.registry = g.Registry })
	_ = g.Shutdown(ctx) // no hook has run
}

func mayMask(r *hooks.Registry) bool {
	return r == nil || slices.ContainsFunc(r.List(hooks.KindPostTool), func(h hooks.Info) bool {
		return masksSecrets(h) && !h.Disabled
	})
}

// withhold returns the reply that keeps a result from the model after an error.
func (rs Responder) withhold(req Request, p *profile, e *dialect.Event, got progress) Reply {
	c := got.call
	if c == nil {
		c = salvageCall(got.stdin)
	}
	if p.batch != nil && e.On == "failure" {
		if err := rs.state().noteHidden(c, got.answer); err != nil {
			rs.logError(req, e, err.Error())
		}
	}
	return p.answer(e, c, got.answer)
}

// salvageCall returns the name and the ids of the call in a payload that cannot be read. It has no result.
func salvageCall(stdin string) *call {
	return &call{tool: hooks.ToolCall{
		ID:    cmp.Or(salvage(stdin, "tool_use_id"), salvage(stdin, "tool_call_id")),
		Name:  salvage(stdin, "tool_name"),
		Scope: hooks.Scope{SessionID: salvage(stdin, "session_id")},
	}}
}

// salvage returns a short text at the top of a payload, even of one that cannot be read.
func salvage(stdin, key string) string {
	raw := rawjson.Field(stdin, key)
	if raw == "" {
		raw = rawjson.Field(rawjson.OutlineOf(stdin), key)
	}
	return rawjson.Text(raw)
}

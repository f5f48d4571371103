package agents

import (
	"cmp"
	"context"
	"errors"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/secret/redact"
)

// Open opens the hooks that [Responder.Respond] would now ask about a call in that scope,
// with every layer, and the user's trust. Env is as in [Request]. The caller closes them.
// While it fails, Respond denies every call.
//
// It goes by Path as it is, so it is not for a responder with Portable or Registry.
func (rs Responder) Open(ctx context.Context, scope hooks.Scope, env []string) (*hooks.Registry, error) {
	g, err := rs.openByPath(ctx, scope, env)
	return g.Registry, err
}

func (rs Responder) openByPath(ctx context.Context, scope hooks.Scope, env []string) (guard, error) {
	if rs.Portable || rs.Registry != nil {
		return guard{}, errors.New("a responder with Portable or Registry has no one path to open")
	}
	scope.Dir = cmp.Or(scope.Dir, ".")
	return rs.open(ctx, scope, env)
}

// Explain is [hooks.Registry.ExplainCall] with the verdict that [Responder.Respond] would
// give: by the hooks of [Responder.Open], and a deny where those cannot be opened.
func (rs Responder) Explain(ctx context.Context, call hooks.ToolCall, env []string) (hooks.Explanation, error) {
	g, err := rs.openByPath(ctx, call.Scope, env)
	if err != nil {
		cause := redact.New().String(err.Error())
		a := rs.errorAnswer(&dialect.Event{Kind: string(hooks.KindPreTool)}, cause, nil)
		x := hooks.Explanation{Effects: []hooks.Effect{}, Verdict: a.Verdict, Reason: a.Reason}
		if a.blocked() {
			x.Verdict = hooks.VerdictDeny
		}
		return x, nil
	}
	x, err := g.explain(ctx, call)
	return x, cmp.Or(err, g.Shutdown(ctx))
}

// explain adds what the responder itself does to the verdict of the hooks.
func (p guard) explain(ctx context.Context, call hooks.ToolCall) (hooks.Explanation, error) {
	x, err := p.ExplainCall(call)
	if err != nil || x.Verdict == hooks.VerdictDeny {
		return x, err
	}
	overruled := hooks.Explanation{Effects: x.Effects, Doubt: x.Doubt, Shadows: x.Shadows}
	if _, absent := p.Get(trustGuardID); absent == nil {
		reason, err := trustObjection(call)
		if reason != "" || err != nil {
			overruled.Verdict = hooks.VerdictDeny
			overruled.HookID = trustGuardID
			overruled.Reason = p.Redact(reason)
			return overruled, err
		}
	}
	if unbound, ok := p.unboundGate(call); ok {
		overruled.Verdict = hooks.VerdictDeny
		overruled.HookID = unbound.HookID
		overruled.Reason = "the hook is not bound here, and blocks wherever it is not: " + p.Redact(unbound.Message)
		return overruled, nil
	}
	// Of gates that agree, the highest is named. If that is the project's, no other has approved.
	decided := hooks.Outcome{
		Approved: x.Verdict == hooks.VerdictAllow,
		Results:  []hooks.Result{{HookID: x.HookID, Verdict: x.Verdict}},
	}
	if p.restsOnDistrust(ctx, decided) {
		overruled.Verdict = hooks.VerdictPass
		overruled.Reason = "the project would allow it, but its allow rules approve nothing before `hooks trust`"
		return overruled, nil
	}
	return x, nil
}

// unboundGate returns the problem of a gate that sees the call, and needs a runner or a model.
// The registry leaves open that a host may bring those. A responder brings none.
func (p guard) unboundGate(call hooks.ToolCall) (hooks.Problem, bool) {
	for _, problem := range p.Check() {
		if !problem.NeedsHost || !problem.Blocks {
			continue
		}
		whyNot, err := p.Explain(problem.HookID, hooks.NewToolContext(hooks.KindPreTool, call))
		if whyNot == "" && err == nil {
			return problem, true
		}
	}
	return hooks.Problem{}, false
}

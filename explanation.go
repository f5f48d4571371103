package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/state/limit"
)

// An Explanation is what a call would do, and what the built-ins make of it.
// Secrets in it are masked.
type Explanation struct {
	Effects []Effect `json:"effects"`
	// Doubt says why Effects may not be all. It is empty if they are, as far as
	// the text of a call can tell.
	Doubt string `json:"doubt,omitempty"`

	Verdict Verdict `json:"verdict"`
	// HookID is the gate that decided, and Layer the higher layer that it is in.
	HookID string `json:"hook_id,omitempty"`
	Layer  string `json:"layer,omitempty"`
	// Rule is the id of the rule that decided, or else its text, if one did.
	Rule string `json:"rule,omitempty"`
	// Reason is what the model would be told. It ends in Advice, the rule's
	// own reason, which names the safer way.
	Reason string `json:"reason,omitempty"`
	Advice string `json:"advice,omitempty"`

	// Needs holds the asks, of any gate, whose rule says who must approve.
	Needs []Ask `json:"needs,omitempty"`

	// Exception is the "except" line for that gate's config under which its packs would
	// let just this call be. It includes the file's present one. The model is not told it.
	Exception string `json:"exception,omitempty"`

	// Shadows holds what shadow rules would have decided.
	Shadows []AuditStep `json:"shadows,omitempty"`
}

// An Effect is one thing that a call would do.
type Effect struct {
	// Kind is as in a rule, without the @: "read", "write", "delete", "fetch",
	// "exec", "run", "query", "destroy", "set", "print", "send" or "change". There may be more in future.
	Kind string `json:"kind"`
	// Target is an absolute path, a host, a command line and so on. A path that
	// ends in a slash includes all below it, and … is text that is only known
	// at run time.
	Target string `json:"target"`
	// Command is the shell text that has the effect, if the tool itself does not.
	Command string `json:"command,omitempty"`
	// Place is the file and line of that text, as in "Makefile:12", if a script on disk has the effect.
	Place string `json:"place,omitempty"`
	// Guessed is set where the tool or program is unknown.
	Guessed bool `json:"guessed,omitempty"`
}

// maskedEffectsOf also masks the secrets of the scripts that the call runs.
func maskedEffectsOf(reading *effect.Reading, mask func(string) string) []Effect {
	return effectsOf(reading, func(text string) string { return mask(reading.Mask(text)) })
}

func effectsOf(reading *effect.Reading, mask func(string) string) []Effect {
	effects := []Effect{}
	for _, e := range reading.Effects {
		if !e.Shows() {
			continue
		}
		shown := Effect{Kind: string(e.Kind), Target: mask(e.Shown()), Command: mask(e.Command()), Guessed: e.Guessed}
		if e.Place != nil {
			shown.Place = mask(e.Place.String())
		}
		effects = append(effects, shown)
	}
	return effects
}

// ExplainCall returns the effects of a call, and the strongest verdict on it of the
// built-ins of all layers: the permission gates, and the guards of sensitive data and
// of masked secrets. It runs no other hook, and records and counts nothing, so those
// may still stop the call. If one of them is broken, and so is certain to, the verdict
// is a deny. The rules see the call's session as it is now. It fails where a built-in
// would give no verdict.
func (r *Registry) ExplainCall(call ToolCall) (Explanation, error) {
	x, err := r.explainBuiltins(call)
	if err != nil || x.Verdict == VerdictDeny {
		return x, err
	}
	err = r.explainBroken(call, &x)
	return x, err
}

// explainBroken makes x a deny if a gate that applies to the call cannot run. One that
// only waits for a runner or a model does not count, since another process may have that.
func (r *Registry) explainBroken(call ToolCall, x *Explanation) error {
	c := NewToolContext(KindPreTool, call)
	d, _, err := r.newTrial(context.Background(), BuiltinPermissions, c)
	if err != nil {
		return err
	}
	c.snap = d.snap
	for _, e := range d.snap.lookup(kind.PreTool, c) {
		if !e.failureBlocks {
			continue
		}
		_, problem := e.check()
		if problem == nil || isUnmet(problem) || d.whyNot(e) != "" {
			continue
		}
		*x = Explanation{
			Effects: x.Effects,
			Doubt:   x.Doubt,
			Shadows: x.Shadows,
			Verdict: VerdictDeny,
			HookID:  e.ID,
			Layer:   e.layer,
			Reason:  noVerdictReason + d.snap.redactor.String(problem.Error()),
		}
		break
	}
	return nil
}

func (r *Registry) explainBuiltins(call ToolCall) (Explanation, error) {
	x, err := r.explainRules(call, r.newCounter(), nil)
	if err != nil || x.Verdict == VerdictDeny {
		return x, err
	}
	masked, err := r.explainGuards(call, &x)
	if masked == nil || err != nil || x.Verdict == VerdictDeny {
		return x, err
	}
	// As after any rewrite, what was said of the old arguments no longer holds.
	call.Args = masked
	if x, err = r.explainRules(call, r.newCounter(), nil); err == nil {
		_, err = r.explainGuards(call, &x)
	}
	return x, err
}

// explainGuards adds to x the verdicts of the built-ins that have no rules. It returns
// the arguments if one of them has masked them.
func (r *Registry) explainGuards(call ToolCall, x *Explanation) (masked json.RawMessage, err error) {
	c := NewToolContext(KindPreTool, call)
	d, _, err := r.newTrial(context.Background(), BuiltinPermissions, c)
	if err != nil {
		return nil, err
	}
	c.snap = d.snap
	given := c.tool.args
	mask := d.snap.ownView().lazyMask(c.Scope, given)
	for _, e := range d.snap.lookup(kind.PreTool, c) {
		isGuard := e.builtin == BuiltinSensitiveData || e.builtin == BuiltinRedact
		if !isGuard || e.version.runner != nil || d.whyNot(e) != "" {
			continue
		}
		c.answer = nil
		if err := invoke(d.ctx, e.exec, c); err != nil {
			return nil, fmt.Errorf("%s: %w", e.ID, err)
		}
		if a := c.say(); a.verdict > x.Verdict {
			x.Verdict = a.verdict
			x.HookID, x.Layer = e.ID, e.layer
			x.Rule, x.Advice = "", ""
			x.Exception = ""
			x.Needs = nil
			x.Reason = mask(a.reason)
		}
	}
	if c.tool.args == given {
		return nil, nil
	}
	return json.RawMessage(c.tool.args), nil
}

// explainRules is [Registry.ExplainCall] for the permission gates alone. A nil state
// is that of the call's session in the registry's store.
func (r *Registry) explainRules(call ToolCall, counter *limit.Counter, state *session.Reading) (Explanation, error) {
	c := NewToolContext(KindPreTool, call)
	d, own, err := r.newTrial(context.Background(), BuiltinPermissions, c)
	switch {
	case err != nil:
		return Explanation{}, err
	case d.snap.broken != nil:
		return Explanation{}, d.snap.broken
	case d.snap.audit != nil && r.sink == nil:
		return Explanation{}, errNoAuditSink
	case d.argsErr != nil:
		return Explanation{}, fmt.Errorf("the tool's arguments cannot be judged: %w", d.argsErr)
	}
	c.counter, c.session = counter, state
	mask := d.snap.ownView().masker(c.Scope, c.tool.args).String
	reading := policy.Effects(c.ruleCall(d.ctx, own.view(d.snap).tools))
	x := Explanation{Effects: maskedEffectsOf(reading, mask), Doubt: mask(reading.Doubt), Verdict: VerdictPass}
	gates := d.snap.gates()
	if !slices.ContainsFunc(gates, func(e *entry) bool { return e.builtin == BuiltinPermissions }) {
		x.Reason = "the permission gate does not run: " + d.whyNot(own)
	}
	for _, e := range gates {
		if e.policy == nil {
			return Explanation{}, fmt.Errorf("%s: %w",
				e.ID, cmp.Or(e.problem, errors.New("the host has bound a runner of its own to it")))
		}
		v := e.judge(d.ctx, c, d.snap)
		if v.Err != nil {
			return Explanation{}, fmt.Errorf("%s: %w", e.ID, v.Err)
		}
		if v.Verdict > x.Verdict {
			x.Verdict = v.Verdict
			x.HookID = e.ID
			x.Layer = e.layer
			x.Rule = mask(v.Rule)
			x.Reason = mask(v.Reason)
			x.Advice = mask(v.Advice)
			x.Exception = e.exceptionLine(c.ruleCall(d.ctx, e.view(d.snap).tools), mask)
		}
		for _, g := range v.Grounds {
			if g.Approval != nil {
				x.Needs = append(x.Needs, Ask{
					HookID: e.ID, Rule: mask(g.Rule), Reason: mask(g.Reason), Approval: requirementOf(g.Approval),
				})
			}
		}
		for _, s := range v.Shadows {
			x.Shadows = append(x.Shadows, AuditStep{
				HookID:  e.ID,
				Verdict: s.Verdict,
				Rule:    mask(s.Rule),
				Detail:  mask(s.Reason),
				Shadow:  true,
			})
		}
	}
	if x.Verdict == VerdictDeny {
		x.Needs = nil
	}
	return x, nil
}

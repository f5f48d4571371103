package hooks

import (
	"context"
	"errors"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy/loss"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// This file has the two hooks of [BuiltinRedact] that stand around a tool. One masks
// its result. The other keeps a call from costing the user a secret, and asks where
// a secret cannot be masked: see [Exposure].

// maskingHooks returns those two hooks for a layer, if it masks results. It is given
// the layer's built-ins that redact and that judge by rules.
func (r *Registry) maskingHooks(redactor, gate declaration) []declaration {
	if !r.masksResults(redactor, gate) {
		return nil
	}
	before, after := redactor.extra(KindPreTool), redactor.extra(KindPostTool)
	before.Description = "Keeps the mask from being written over a secret, and asks where one cannot be masked."
	after.Description = "Masks secrets in what tools return."
	return []declaration{before, after}
}

func (r *Registry) masksResults(redactor, gate declaration) bool {
	if set := redactor.config.Get("results"); !set.IsNull() {
		return set.JSON() != "false" // with any other value, the hooks block and say what is wrong
	}
	if set := hostConfig[RedactConfig](r, redactor.ID).Results; set != nil {
		return *set
	}
	if redactor.config != nil || r.configs[redactor.ID] != nil || r.allBuiltins && redactor.layer == "" {
		return true
	}
	packs := slices.Clone(hostConfig[PermissionConfig](r, gate.ID).Packs)
	for raw := range rawjson.Elements(gate.config.Get("packs").JSON()) {
		packs = append(packs, rawjson.Text(raw))
	}
	return slices.Contains(packs, "default") || slices.Contains(packs, "secrets")
}

// masksResults reports whether e is the hook that masks results, and is on.
func (e *entry) masksResults() bool {
	return e.builtin == BuiltinRedact && e.Kind == KindPostTool && !e.Disabled
}

// forModel returns what masks the text that the model of a scope is given, by a tool with these roots.
func (v *view) forModel(s Scope, roots ...string) *redact.Redactor {
	return v.known.forModel.With(v.redactor, v.known.of(s, roots...)).ForModel()
}

// RedactResults returns a post_tool hook that masks secrets in a tool's result
// before the model sees it, as [BuiltinRedact] does. It is for a host that wants
// that alone, or with Required set on it.
//
//	_, err := reg.Handle(hooks.RedactResults())
//
// The result is withheld if it is larger than 16 MiB or cannot be masked, or if the
// tool's error holds a secret. It sees a result as JSON does, so not into unexported
// fields.
func RedactResults() (Hook, Runner) {
	h := Hook{
		Name: "Redact results", Description: "Masks secrets in what tools return.",
		Kind: KindPostTool, Order: 1, OnFailure: FailureBlock,
	}
	return h, func(ctx context.Context, c *Context) error {
		if c.snap == nil { // it is called outside a dispatch
			return maskResult(ctx, c, redact.New().ForModel())
		}
		return maskResult(ctx, c, c.snap.ownView().forModel(c.Scope, rootsOf(ctx)...))
	}
}

func maskResult(ctx context.Context, c *Context, redactor *redact.Redactor) error {
	var masked any
	var changed bool
	var err error
	if failure := c.ToolError(); failure != nil {
		masked, changed, err = redactor.Bounded(ctx, failure.Error())
	}
	if changed {
		c.Block("the tool failed: " + masked.(string))
		return nil
	}
	if err == nil {
		masked, changed, err = redactor.Bounded(ctx, c.Result())
	}
	if errors.Is(err, rawjson.ErrTooLarge) { // the model is not told the cause of an error
		c.Block("what the tool returned is larger than 16 MiB, which is too much to check for secrets: " +
			"ask for a part of it")
	}
	if err != nil || !changed {
		return err
	}
	c.Note("masked secrets in the result")
	return c.SetResult(masked)
}

// MaskOutput returns a tool's output as the model of that scope may see it. It is for
// output that does not pass the hooks after a tool. It runs no hook and records
// nothing, and changes nothing where results are not masked. A JSON object stays one.
func (r *Registry) MaskOutput(s Scope, output string) string {
	snap := r.load()
	c := NewResultContext(ToolCall{Name: "shell", Scope: s}, output, nil)
	for _, e := range snap.lookup(kind.PostTool, c) {
		switch {
		case !e.masksResults():
		case rawjson.IsObject(output) && rawjson.Valid(output) == nil:
			output = e.view(snap).forModel(s).JSON(output)
		default:
			output = e.view(snap).forModel(s).String(output)
		}
	}
	return output
}

// concernsMasking reports whether the hook before a tool has anything to look for.
func concernsMasking(ctx context.Context, c *Context, v *view) bool {
	return !exposureOf(ctx).isZero() || loss.Possible(lossCall(ctx, c, v))
}

// guardSecrets is the hook before a tool.
func guardSecrets(ctx context.Context, c *Context, v *view) error {
	if err := keepSecrets(ctx, c, v); err != nil || c.say().verdict == VerdictDeny {
		return err
	}
	return askIfExposed(ctx, c, v)
}

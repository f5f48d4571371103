package hooks

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/rule"
)

// A PermissionConfig configures [BuiltinPermissions]. Each rule is a tool, or
// a tool and a pattern: "shell(git push *)", "read(.env)". Deny beats Ask, and
// Ask beats Allow. Whatever they allow, a call that names the registry's own
// file is asked about.
type PermissionConfig struct {
	Deny, Ask, Allow []string

	// Default is for a call that no rule settles. If it is [VerdictNone] the
	// call is asked about where there is an Allow list, and else passed.
	Default Verdict
}

func (PermissionConfig) builtinID() string { return BuiltinPermissions }

func (host PermissionConfig) runner(r *Registry, e *entry, file PermissionConfig) (Runner, error) {
	unset := VerdictPass
	if host.Allow != nil || file.Allow != nil {
		unset = VerdictAsk
	}
	fallback := cmp.Or(file.Default, host.Default, unset)
	if fallback > VerdictDeny {
		return nil, errors.New(`"default" must be allow, ask, deny or pass`)
	}
	policy, err := rule.NewPolicy(slices.Concat(host.Deny, file.Deny), slices.Concat(host.Ask, file.Ask),
		slices.Concat(host.Allow, file.Allow), rule.Decision(fallback-VerdictPass))
	if e.warnings = append(e.warnings, policy.Warnings()...); err != nil {
		return nil, err
	}

	// A registry opened on a copy stands in for the file in its folder.
	var own []string
	if r.path != "" {
		own = slices.Compact([]string{r.path, filepath.Join(r.dir, filepath.Base(r.path))})
	}
	return func(_ context.Context, c *Context) error {
		call := c.ruleCall(c.snap.tools)
		decision, reason := policy.Judge(call)
		if decision != rule.Pass {
			c.decide(VerdictPass+Verdict(decision), reason)
		}
		if decision < rule.Ask && slices.ContainsFunc(own, func(file string) bool { return rule.Names(call, file) }) {
			c.Ask("the call names " + filepath.Base(r.path) + ", which holds the hooks themselves")
		}
		return nil
	}, nil
}

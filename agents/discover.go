package agents

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/managed"
	"github.com/hooks/hooks/internal/cli/trust"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/verdict"
)

// A guard is the registry that answers one call.
type guard struct {
	*hooks.Registry
	project *trust.Project // nil unless one was discovered
}

// open opens the hooks for a call, under those that the machine's administrator has set.
func (rs Responder) open(ctx context.Context, scope hooks.Scope, env []string) (guard, error) {
	opts := []hooks.Option{
		hooks.WithRequiredFile(), hooks.WithRunLogBacklog(), hooks.WithSecretEnv(env), managed.Layer(),
	}
	if rs.scratch != "" {
		opts = append(opts, hooks.WithCopyDir(filepath.Join(rs.scratch, "copies")))
	}
	if !rs.Discover {
		r, err := trust.Files{User: rs.Path, Home: rs.scratch}.OpenAlone(opts...)
		return guard{Registry: r}, err
	}
	// The directory in which the agent was started comes first, so that it cannot leave the rules by a cd.
	below := trust.Discover(rs.Path, scope.Project, scope.Dir)
	r, project, err := trust.Files{User: rs.Path, Home: rs.scratch}.OpenBelow(ctx, below, opts...)
	if err == nil {
		_, err = r.Handle(trustGuard())
	}
	return guard{r, project}, err
}

// trustGuardID is the id of the hook that keeps an agent from trusting a project.
const trustGuardID = "host:trust-guard"

func trustGuard() (hooks.Hook, hooks.Runner) {
	h := hooks.Hook{ID: trustGuardID, Name: "Trust guard", Kind: hooks.KindPreTool, Order: 1, Required: true}
	return h, func(_ context.Context, c *hooks.Context) error {
		reason, err := trustObjection(c.Tool())
		if reason != "" {
			c.Block(reason)
		}
		return err
	}
}

// trustObjection returns why the trust guard denies a call, or "".
func trustObjection(call hooks.ToolCall) (string, error) {
	dir, err := filepath.Abs(call.Dir)
	v := policy.StateGuard().Judge(policy.Call{Tool: call.Name, Args: string(call.Args), Dir: dir})
	if v.Verdict != verdict.Deny { // what is only in doubt is for the user's own rules
		return "", err
	}
	return v.Reason, err
}

// restsOnDistrust reports whether only the allow rules of a project that is not
// trusted with them have approved.
func (p guard) restsOnDistrust(ctx context.Context, out hooks.Outcome) bool {
	if p.project == nil || !out.Approved {
		return false
	}
	vouches := func(res hooks.Result) bool {
		id, layer, _ := strings.Cut(res.HookID, "@")
		byProject := id == hooks.BuiltinPermissions && (layer == "" || p.project.Extends(ctx, layer))
		// An ask that ended in approval was answered by a person, or by a hook that is trusted.
		return !res.Shadow && (res.Verdict == hooks.VerdictAsk || res.Verdict == hooks.VerdictAllow && !byProject)
	}
	return !slices.ContainsFunc(lastWords(out.Results), vouches) && !p.project.MayApprove(ctx)
}

// lastWords returns the results that no recheck has replaced.
func lastWords(results []hooks.Result) (last []hooks.Result) {
	for i, res := range results {
		if !slices.ContainsFunc(results[i+1:], func(later hooks.Result) bool {
			return later.Recheck && later.HookID == res.HookID
		}) {
			last = append(last, res)
		}
	}
	return last
}

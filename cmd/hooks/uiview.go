package main

import (
	"context"
	"os"
	"slices"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/trust"
)

// An agentView gives the page what "hooks respond" gives an agent that was started here.
type agentView struct {
	responder agents.Responder
	project   string // whose hooks.json was discovered, or ""
}

// agentView returns the view of the files that the app has chosen.
func (a *app) agentView(discover bool) agentView {
	view := agentView{responder: agents.Responder{Path: a.path, Discover: discover}}
	if a.below != "" {
		view.project = a.setUpRoot()
	}
	return view
}

func (v agentView) Open(ctx context.Context) (*hooks.Registry, error) {
	return v.responder.Open(ctx, hooks.Scope{}, os.Environ())
}

func (v agentView) Explain(ctx context.Context, call hooks.ToolCall) (hooks.Explanation, error) {
	if call.Dir != "" && call.Project == "" { // an agent cannot leave its project's rules by a cd
		call.Project = v.project
	}
	return v.responder.Explain(ctx, call, os.Environ())
}

func (v agentView) Notes(ctx context.Context, r *hooks.Registry) []string {
	allows := func(rule hooks.Rule) bool { return rule.Action == hooks.VerdictAllow }
	approves := slices.ContainsFunc(r.Rules(hooks.BuiltinPermissions), allows) ||
		r.DefaultVerdict(hooks.BuiltinPermissions) == hooks.VerdictAllow
	isProjects := v.responder.Discover && r.Path() == trust.Discover(v.responder.Path, ".")
	if !approves || !isProjects {
		return nil
	}
	if project, err := trust.Open(ctx, r.Path()); err == nil && project.MayApprove(ctx) {
		return nil
	}
	return []string{`the project's allow rules approve nothing before "hooks trust"`}
}

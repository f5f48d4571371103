package agents

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/managed"
	"github.com/hooks/hooks/internal/rule"
	"github.com/hooks/hooks/internal/store"
	"github.com/hooks/hooks/internal/trust"
)

// A policy is the registry that answers one call.
type policy struct {
	*hooks.Registry
	project *trust.Project // nil unless one was discovered
}

// open opens the hooks for a call, under those that the machine's administrator has set.
func (rs Responder) open(ctx context.Context, p *profile, c *call) (policy, error) {
	opts, aliases := []hooks.Option{hooks.WithRequiredFile(), managed.Layer()}, map[string]dialect.Alias{}
	for name, like := range p.aliases {
		opts, aliases[name] = append(opts, hooks.WithToolAlias(name, like, nil)), dialect.Alias{Like: like}
	}
	if !rs.Discover {
		r, err := hooks.Open(rs.Path, opts...)
		return policy{Registry: r}, err
	}
	tools, err := dialect.NewTools(aliases)
	if err != nil {
		return policy{}, err
	}
	opened, err := rs.openProject(ctx, rs.discover(c), opts)
	if err == nil {
		_, err = opened.Handle(trustGuard(tools))
	}
	return opened, err
}

// discover returns the project's hooks.json, or "". The directory in which the
// agent was started comes first, so that it cannot leave the rules by a cd.
func (rs Responder) discover(c *call) string {
	for _, dir := range []string{c.tool.Project, c.tool.Dir} {
		if file := trust.Find(dir); file != "" && !sameFile(file, rs.Path) && !sameFile(file, managed.File) {
			return file
		}
	}
	return ""
}

// openProject opens a project's hooks.json under the user's, or the user's alone.
func (rs Responder) openProject(ctx context.Context, file string, opts []hooks.Option) (policy, error) {
	if file != "" {
		project, err := trust.Open(ctx, file)
		if err != nil {
			return policy{}, err
		}
		// Grants and logs stay with the user: a clone could bring its own, or links to anywhere.
		r, err := hooks.OpenStore(store.NewFiles(file).KeptIn(filepath.Dir(rs.Path)), append(slices.Clip(opts),
			hooks.WithLayer(userLayer, hooks.FileStore(rs.Path)), hooks.WithAdmission(project.Admit))...)
		switch _, missing := os.Stat(rs.Path); {
		case err == nil:
			return policy{r, project}, nil
		case errors.Is(missing, fs.ErrNotExist):
			return policy{}, err
		case !project.Ignored():
			return policy{}, fmt.Errorf("%w (if the project's file is at fault, `hooks trust --ignore` in %s goes on without it)", err, project.Root)
		}
	}
	r, err := hooks.Open(rs.Path, opts...)
	return policy{Registry: r}, err
}

const userLayer = "user"

// trustGuard returns the hook that keeps an agent from trusting a project.
func trustGuard(tools dialect.Tools) (hooks.Hook, hooks.Runner) {
	h := hooks.Hook{Name: "Trust guard", Kind: hooks.KindPreTool, Order: 1, Required: true}
	return h, func(_ context.Context, c *hooks.Context) error {
		call := c.Tool()
		tool := tools.Lookup(call.Name)
		dir, err := filepath.Abs(call.Dir)
		v := rule.StateGuard().Judge(rule.Call{
			Tool: call.Name, Aliases: tool.Aliases, Args: string(call.Args), Dir: dir, CommandKeys: tool.CommandKeys, PathKeys: tool.PathKeys,
		})
		if v.Decision == rule.Deny { // what is only in doubt is for the user's own rules
			c.Block(v.Reason)
		}
		return err
	}
}

// restsOnDistrust reports whether only the allow rules of a project that is not
// trusted with them have approved.
func (p policy) restsOnDistrust(ctx context.Context, out hooks.Outcome) bool {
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
		if !slices.ContainsFunc(results[i+1:], func(later hooks.Result) bool { return later.Recheck && later.HookID == res.HookID }) {
			last = append(last, res)
		}
	}
	return last
}

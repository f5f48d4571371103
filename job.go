package hooks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/runner/vars"
)

// A Job is work for the host to do next. The library gives its file no
// meaning beyond that it must exist.
type Job struct {
	Path      string `json:"path"`
	Workspace string `json:"workspace,omitempty"` // that of the event if empty
	Fresh     bool   `json:"fresh,omitempty"`     // the host is to drop the job's earlier state
}

// A NextJob is a job that a hook has asked for, with its placeholders filled in and its
// paths absolute. It is either run by the function given to [WithJobRunner] or
// handed back in [Outcome.Job], never both.
type NextJob struct {
	Job
	HookID string `json:"hook_id"`
	Chain  Chain  `json:"chain"` // with this job counted
}

// A jobHook is the executor of a hook that asks for a job.
type jobHook struct {
	r    *Registry
	e    *entry
	vars vars.Expander
}

func (x *jobHook) execute(ctx context.Context, c *Context) error {
	r, e := x.r, x.e
	chain, err := r.inherited.chain(ctx, c)
	if err != nil {
		return err
	}
	switch {
	case chain.Depth >= r.chainLimit:
		c.say().skipped = fmt.Sprintf("the chain %s has reached its limit of %d jobs after the first",
			chain.ID, r.chainLimit)
		r.warn(c.answer.skipped, nil)
		return nil
	case c.job != nil:
		c.say().skipped = "one job is handed back, and that of an earlier hook came first"
		return nil
	}

	values, dir := vars.Of(c.Vars, c.workDir()), e.dir
	place := func(path string) string { return vars.Resolve(dir, x.vars.Expand(path, values)) }
	dir = place(e.Dir)
	next := NextJob{HookID: e.ID, Job: Job{Path: place(e.Job.Path), Workspace: c.workspace(), Fresh: e.Job.Fresh}}
	if e.Job.Workspace != "" {
		next.Workspace = place(e.Job.Workspace)
	}
	if _, err := os.Stat(next.Path); err != nil {
		return fmt.Errorf(`the job cannot be found: correct its "path": %w`, err)
	}
	next.Chain = chain.extend(c, next.Path)

	if r.cooldown > 0 {
		pause, stop := hostcode.Until(ctx, r.life)
		defer stop()
		select {
		case <-time.After(r.cooldown):
		case <-pause.Done():
		}
	}
	if err := cmp.Or(context.Cause(ctx), context.Cause(r.life)); err != nil {
		return fmt.Errorf("the job was not started: %w", err)
	}
	c.Note(fmt.Sprintf("job %d of the chain %s: %s", next.Chain.Depth, chain.ID, next.Path))
	if r.jobRunner == nil {
		c.job = &next
		return nil
	}
	if e.Timeout > 0 {
		var cancel func()
		ctx, cancel = hostcode.Timeout(e.Timeout).Start(ctx)
		defer cancel()
	}
	return r.jobRunner(next.Chain.Context(ctx), next)
}

func (x *jobHook) Check() (risks []error, err error) {
	path := vars.Resolve(vars.Resolve(x.e.dir, x.e.Dir), x.e.Job.Path)
	if _, err := os.Stat(path); err != nil && !shell.HasPlaceholder(x.e.Dir+" "+x.e.Job.Path) {
		return nil, fmt.Errorf(`the job %s does not exist: correct its "path"`, path)
	}
	return nil, nil
}

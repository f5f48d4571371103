package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/external"
	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/shell"
	"github.com/hooks/hooks/internal/vars"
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
		c.say().skipped = fmt.Sprintf("the chain %s has reached its limit of %d jobs after the first", chain.ID, r.chainLimit)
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

// A Chain is a series of jobs that hooks have asked for, one after another.
// It travels in a context, and between processes in the environment, which is
// what lets the limit on its depth hold.
type Chain struct {
	ID        string    `json:"id"`
	Depth     int       `json:"depth"`     // how many jobs came after the first
	Parent    string    `json:"parent"`    // the job before this one: its job_id variable, else its path
	Workspace string    `json:"workspace"` // of the first job
	Started   time.Time `json:"started"`
	Jobs      []string  `json:"jobs"` // the paths of those after the first

	// Totals sums the numbers that each finished job gave under "totals" in
	// its payload, such as a cost.
	Totals map[string]float64 `json:"totals,omitempty"`
}

type chainKey struct{}

// Context returns a context that carries the chain.
func (ch Chain) Context(parent context.Context) context.Context {
	return context.WithValue(parent, chainKey{}, ch)
}

// Environ returns the variables to add to the environment of a process that
// runs a job of the chain. A registry opened there picks them up.
func (ch Chain) Environ() []string {
	return []string{external.ChainVariable + "=" + ch.encode(), external.DepthVariable + "=0"}
}

// Chain returns the chain that ctx, or else this process, is part of.
func (r *Registry) Chain(ctx context.Context) (Chain, bool) {
	ch, err := r.inherited.existing(ctx)
	return ch, err == nil && ch.ID != ""
}

func (ch Chain) encode() string {
	raw, err := rawjson.Marshal(ch)
	if err != nil { // a total is not finite, and the depth must still arrive
		ch.Totals = nil
		raw, _ = rawjson.Marshal(ch)
	}
	return raw
}

// extend returns the chain of the job at path, which follows the event c.
func (ch Chain) extend(c *Context, path string) Chain {
	ch.Parent = c.Vars["job_id"]
	if len(ch.Jobs) > 0 {
		ch.Parent = cmp.Or(ch.Parent, ch.Jobs[len(ch.Jobs)-1])
	}
	ch.Depth, ch.Jobs, ch.Totals = ch.Depth+1, append(slices.Clone(ch.Jobs), path), maps.Clone(ch.Totals)
	totals, _ := rawjson.Marshal(c.Payload["totals"]) // what is not numbers adds nothing
	for name, raw := range rawjson.Members(totals) {
		if n, err := strconv.ParseFloat(raw, 64); err == nil && !math.IsInf(ch.Totals[name]+n, 0) {
			if ch.Totals == nil {
				ch.Totals = map[string]float64{}
			}
			ch.Totals[name] += n
		}
	}
	return ch
}

// An inheritance is what the hook or job that started this process left in
// its environment.
type inheritance struct {
	depth   int
	encoded string // a Chain
}

func inherit(getenv func(string) string) inheritance {
	depth, _ := strconv.Atoi(getenv(external.DepthVariable))
	return inheritance{max(depth, 0), getenv(external.ChainVariable)}
}

// existing returns the zero Chain outside any.
func (in inheritance) existing(ctx context.Context) (Chain, error) {
	ch, ok := ctx.Value(chainKey{}).(Chain)
	if ok || in.encoded == "" {
		return ch, nil
	}
	if json.Unmarshal([]byte(in.encoded), &ch) != nil || ch.ID == "" || ch.Depth < 0 {
		return ch, fmt.Errorf("%s does not hold a chain, so its depth is unknown: unset it", external.ChainVariable)
	}
	return ch, nil
}

// chain returns the chain of the event c, and starts one if need be.
func (in inheritance) chain(ctx context.Context, c *Context) (Chain, error) {
	ch, err := in.existing(ctx)
	if err == nil && ch.ID == "" {
		ch.ID, ch.Workspace, ch.Started = strings.ToLower(rand.Text()[:12]), c.workspace(), time.Now()
	}
	return ch, err
}

// forCommand returns how deep in hooks a command would start, and its chain.
func (in inheritance) forCommand(ctx context.Context) (depth int, chain string) {
	if ch, ok := ctx.Value(chainKey{}).(Chain); ok {
		return 0, ch.encode()
	}
	return in.depth, in.encoded
}

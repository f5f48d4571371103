package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/external"
)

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
	ch.Depth++
	ch.Jobs = append(slices.Clone(ch.Jobs), path)
	ch.Totals = maps.Clone(ch.Totals)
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

// Chain returns the chain that ctx, or else this process, is part of.
func (r *Registry) Chain(ctx context.Context) (Chain, bool) {
	ch, err := r.inherited.existing(ctx)
	return ch, err == nil && ch.ID != ""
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
		ch.ID = strings.ToLower(rand.Text()[:12])
		ch.Workspace = c.workspace()
		ch.Started = time.Now()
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

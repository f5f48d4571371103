package mcpproxy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/secret/redact"
)

// spreaderID is the id of the hook that [spread] runs as.
const spreaderID = "host:spread-masks"

// endingKey holds a call's *ending in the context of its hooks.
type endingKey struct{}

// isMasking reports whether a hook only masks secrets, in both copies of a result.
func isMasking(hookID string) bool {
	return hookID == spreaderID || strings.HasPrefix(hookID, hooks.BuiltinRedact+"/")
}

// prepareMasking returns the context for the hooks of a call that ends in end. Once
// the registry masks results, it adds [spread] right after that.
func (p *proxy) prepareMasking(ctx context.Context, end *ending) context.Context {
	if !p.spreads.Load() {
		post := p.Registry.List(hooks.KindPostTool)
		i := slices.IndexFunc(post, func(h hooks.Info) bool { return isMasking(h.ID) && !h.Disabled })
		if i >= 0 {
			p.addSpreader.Do(func() { p.handleSpread(post[i].Order + 1) })
		}
	}
	return context.WithValue(ctx, endingKey{}, end)
}

func (p *proxy) handleSpread(order int) {
	h := hooks.Hook{Name: "Spread masks", Kind: hooks.KindPostTool, Order: order, Required: true}
	if _, err := p.Registry.Handle(h, spread); err != nil {
		p.Warn(fmt.Errorf("a secret that is masked in one copy of a result may stay in the other: %w", err))
	}
	p.spreads.Store(true)
}

// spread hides in one copy of a result what has been masked in the other, so that
// what a later hook does to one stands out from the masking.
func spread(ctx context.Context, c *hooks.Context) error {
	end := ctx.Value(endingKey{}).(*ending)
	result := string(c.Result().(json.RawMessage))
	if result == end.shown {
		return nil
	}
	masked, onlyMasks := redact.Spread(end.shown, result)
	if onlyMasks {
		end.agreeing = masked
	}
	return c.SetResult(json.RawMessage(masked))
}

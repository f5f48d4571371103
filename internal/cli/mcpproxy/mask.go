package mcpproxy

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/secret/redact"
)

// maskingID is the id that [hooks.RedactResults] gets.
const maskingID = "host:redact-results"

// masking adds [hooks.RedactResults] once hooks.json has switched on the built-in
// that masks secrets, since a proxy has no host to do that in code.
type masking struct{ once sync.Once }

// endingKey holds a call's *ending in the context of its hooks.
type endingKey struct{}

func (p *proxy) masks() bool {
	info, err := p.Registry.Get(hooks.BuiltinRedact)
	return err == nil && !info.Disabled && (info.Executable || info.Problem != nil)
}

// prepareMasking returns the context for the hooks of a call that ends in end.
func (p *proxy) prepareMasking(ctx context.Context, end *ending) context.Context {
	if p.masks() {
		p.masking.once.Do(func() {
			h, mask := hooks.RedactResults()
			if _, err := p.Registry.Handle(h, p.masker(mask)); err != nil {
				p.Warn(fmt.Errorf("secrets in results are not masked: %w", err))
			}
		})
	}
	return context.WithValue(ctx, endingKey{}, end)
}

// masker extends mask, so that what it hides in one copy of a result is hidden in the other,
// and what a later hook does to one stands out from what was done here.
func (p *proxy) masker(mask hooks.Runner) hooks.Runner {
	return func(ctx context.Context, c *hooks.Context) error {
		if !p.masks() {
			return nil
		}
		end := ctx.Value(endingKey{}).(*ending)
		result := func() string { return string(c.Result().(json.RawMessage)) }
		before := result()
		if err := mask(ctx, c); err != nil {
			return err
		}
		if result() == before {
			return nil
		}
		masked, _ := redact.Spread(before, result())
		if before == end.agreeing {
			end.agreeing = masked
		}
		return c.SetResult(json.RawMessage(masked))
	}
}

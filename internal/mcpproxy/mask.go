package mcpproxy

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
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
			h, redact := hooks.RedactResults()
			if _, err := p.Registry.Handle(h, p.masker(redact)); err != nil {
				p.Warn(fmt.Errorf("secrets in results are not masked: %w", err))
			}
		})
	}
	return context.WithValue(ctx, endingKey{}, end)
}

// masker extends redact to blobs, and leaves both copies in a result agreeing,
// so that what a later hook does to one stands out from what was done here.
func (p *proxy) masker(redact hooks.Runner) hooks.Runner {
	return func(ctx context.Context, c *hooks.Context) error {
		if !p.masks() {
			return nil
		}
		end := ctx.Value(endingKey{}).(*ending)
		result := func() string { return string(c.Result().(json.RawMessage)) }
		before := result()
		if err := redact(ctx, c); err != nil {
			return err
		}
		masked, err := p.maskBlobs(result())
		if err != nil || masked == before {
			return err
		}
		if masked = reconcile(before, masked); before == end.agreeing {
			end.agreeing = masked
		}
		return c.SetResult(json.RawMessage(masked))
	}
}

// maskBlobs masks the resources that are text sent as base64.
func (p *proxy) maskBlobs(result string) (string, error) {
	if !strings.Contains(result, `"blob"`) {
		return result, nil
	}
	return rawjson.Rewrite(result, nil, p.maskBlob)
}

func (p *proxy) maskBlob(leaf rawjson.Leaf) string {
	if leaf.Under != "blob" || leaf.IsNumber {
		return leaf.Text
	}
	blob, err := base64.StdEncoding.DecodeString(leaf.Text)
	if err != nil || !utf8.Valid(blob) {
		return leaf.Text
	}
	if masked := p.Registry.Redact(string(blob)); masked != string(blob) {
		return base64.StdEncoding.EncodeToString([]byte(masked))
	}
	return leaf.Text
}

package hooks

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/hooks/hooks/internal/redact"
)

// A RedactConfig configures [BuiltinRedact].
type RedactConfig struct {
	// Patterns are regexes for further secrets. Like those of
	// [WithSecretPatterns], they hold wherever the registry redacts.
	Patterns []string
}

func (RedactConfig) builtinID() string { return BuiltinRedact }

func (host RedactConfig) compile(file RedactConfig) (patterns []*regexp.Regexp, err error) {
	for i, pattern := range slices.Concat(host.Patterns, file.Patterns) {
		re, fault := regexp.Compile(pattern)
		if fault != nil {
			err = fmt.Errorf(`pattern %d: %w`, i+1, fault)
			continue
		}
		patterns = append(patterns, re)
	}
	return patterns, err
}

func (host RedactConfig) runner(_ *Registry, _ *entry, file RedactConfig) (Runner, error) {
	if _, err := host.compile(file); err != nil {
		return nil, err
	}
	return func(_ context.Context, c *Context) error {
		masked, changed, err := c.snap.redactor.Value(c.Payload)
		if err != nil {
			return fmt.Errorf("the payload cannot be masked: %w", err)
		}
		if changed {
			c.Payload = masked.(map[string]any)
			c.Note("masked secrets in the payload")
		}
		return nil
	}, nil
}

// newRedactor returns the one redactor of a snapshot. A fault in its patterns
// is reported as the problem of the built-in that they were given to.
func (r *Registry) newRedactor() *redact.Redactor {
	var file RedactConfig
	if o := r.file.overrides[BuiltinRedact]; o != nil {
		_ = o.fields.Config.Decode(&file)
	}
	patterns, _ := hostConfig[RedactConfig](r, BuiltinRedact).compile(file)
	return redact.New(slices.Concat(r.secrets, patterns)...)
}

// Redact masks the secrets in s, as the registry does in all that it writes.
func (r *Registry) Redact(s string) string { return r.load().redactor.String(s) }

// RedactResults returns a post_tool hook that masks secrets in a tool's result
// before the model sees it. The result is withheld if it cannot be masked, or
// if the tool's error holds a secret. It sees a result as JSON does, so not
// into unexported fields. Set Required on it to keep hooks.json from disabling it.
//
//	_, err := reg.Handle(hooks.RedactResults())
func RedactResults() (Hook, Runner) {
	h := Hook{
		Name: "Redact results", Description: "Masks secrets in what tools return.",
		Kind: KindPostTool, Order: 1, OnFailure: FailureBlock,
	}
	return h, func(_ context.Context, c *Context) error {
		var redactor *redact.Redactor // the built-in formats, outside a dispatch
		if c.snap != nil {
			redactor = c.snap.redactor
		}
		if err := c.ToolError(); err != nil {
			if masked := redactor.String(err.Error()); masked != err.Error() {
				c.Block("the tool failed: " + masked)
				return nil
			}
		}
		masked, changed, err := redactor.Value(c.Result())
		if err != nil || !changed {
			return err
		}
		c.Note("masked secrets in the result")
		return c.SetResult(masked)
	}
}

package hooks

import (
	"context"
	"fmt"
	"regexp"
	"slices"
)

// A RedactConfig configures [BuiltinRedact], which blocks an event whose payload
// is larger than 16 MiB.
type RedactConfig struct {
	// Patterns are regexes for further secrets. Like those of
	// [WithSecretPatterns], they hold wherever the registry redacts.
	Patterns []string

	// Results says whether the results of tools are masked. If it is nil they are,
	// wherever this built-in is active or the permission gate has the pack "secrets",
	// which "default" includes. That adds the hooks "builtin:redact-secrets/post_tool"
	// and "builtin:redact-secrets/pre_tool". The second stops a call that would cost
	// the user a secret, as by writing the mask where a file has one, and asks about one
	// that would show a secret through the caller's [Exposure].
	Results *bool

	// UserPrompt and PreModel have it mask the payloads of [KindUserPrompt] and
	// [KindPreModel] too. Each adds a hook, such as "builtin:redact-secrets/user_prompt",
	// that is switched off and moved with the built-in.
	UserPrompt bool `json:"user_prompt"`
	PreModel   bool `json:"pre_model"`
}

func (RedactConfig) builtinID() string { return BuiltinRedact }

func (host RedactConfig) compile(file RedactConfig) (patterns []*regexp.Regexp, err error) {
	for i, pattern := range slices.Concat(host.Patterns, file.Patterns) {
		re, bad := regexp.Compile(pattern)
		if bad != nil {
			err = fmt.Errorf(`pattern %d: %w`, i+1, bad)
			continue
		}
		patterns = append(patterns, re)
	}
	return patterns, err
}

func (host RedactConfig) runner(_ *Registry, e *entry, file RedactConfig) (Runner, error) {
	if _, err := host.compile(file); err != nil {
		return nil, err
	}
	switch e.Kind {
	case KindPreTool:
		e.onlyIf = concernsMasking
		return func(ctx context.Context, c *Context) error { return guardSecrets(ctx, c, e.view(c.snap)) }, nil
	case KindPostTool:
		return func(ctx context.Context, c *Context) error {
			return maskResult(ctx, c, e.view(c.snap).forModel(c.Scope, rootsOf(ctx)...))
		}, nil
	}
	return func(ctx context.Context, c *Context) error {
		masked, changed, err := e.view(c.snap).redactor.Bounded(ctx, c.Payload)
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

// Redact masks the secrets in s, as the registry does in all that it writes. That
// includes card numbers and national ids.
func (r *Registry) Redact(s string) string { return r.load().redactor.String(s) }

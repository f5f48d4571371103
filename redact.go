package hooks

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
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
	// and "builtin:redact-secrets/pre_tool". The second denies a call that would write
	// the mask where a file has a secret.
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
		e.onlyIf = hasMask
		return func(ctx context.Context, c *Context) error { return keepSecrets(ctx, c, e.view(c.snap)) }, nil
	case KindPostTool:
		return func(ctx context.Context, c *Context) error {
			return maskResult(ctx, c, e.view(c.snap).forModel(c.Scope))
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

// masker returns what masks the text that is written about a call with these
// arguments. It also knows their secrets by value, since a reason, an effect or an
// error can repeat one without the name or the flag that gave it away. Where results
// are masked, it knows those of the scope's project too.
func (v *view) masker(s Scope, args ...string) *redact.Redactor {
	return v.recordRedactor.With(v.secretsIn(s, args...)...)
}

func (v *view) secretsIn(s Scope, args ...string) (secrets []string) {
	if v.masksResults {
		secrets = v.known.of(s)
	}
	for i, document := range args {
		// No hook is shown a document past the limit, so nothing is derived from it.
		if len(document) <= rawjson.MaxSize && !slices.Contains(args[:i], document) {
			secrets = append(secrets, v.recordRedactor.Secrets(document)...)
		}
	}
	return secrets
}

// approverMasker is [view.masker] for a call with these effects. A value that the call
// also runs as a command is no secret, but a way to hide that command from the approver.
func (v *view) approverMasker(s Scope, args string, effects []effect.Effect) *redact.Redactor {
	firstWord := func(line string) string {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		return word
	}
	programs := map[string]bool{}
	for _, e := range effects {
		if e.Kind == effect.Run {
			programs[firstWord(e.Shown())] = true
			programs[firstWord(e.Command())] = true
		}
	}
	secrets := slices.DeleteFunc(v.secretsIn(s, args), func(secret string) bool { return programs[firstWord(secret)] })
	return v.recordRedactor.With(secrets...)
}

// lazyMask is [view.masker] for a caller that seldom has any text to mask.
func (v *view) lazyMask(s Scope, args ...string) func(string) string {
	var masker *redact.Redactor
	return func(text string) string {
		if text == "" {
			return ""
		}
		if masker == nil {
			masker = v.masker(s, args...)
		}
		return masker.String(text)
	}
}

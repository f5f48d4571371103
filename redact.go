package hooks

import (
	"context"
	"errors"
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

// RedactResults returns a post_tool hook that masks secrets in a tool's result
// before the model sees it. The result is withheld if it is larger than 16 MiB or
// cannot be masked, or if the tool's error holds a secret. It sees a result as JSON
// does, so not into unexported fields. Set Required on it to keep hooks.json from
// disabling it.
//
//	_, err := reg.Handle(hooks.RedactResults())
func RedactResults() (Hook, Runner) {
	h := Hook{
		Name: "Redact results", Description: "Masks secrets in what tools return.",
		Kind: KindPostTool, Order: 1, OnFailure: FailureBlock,
	}
	return h, func(ctx context.Context, c *Context) error {
		var redactor *redact.Redactor // the built-in formats, outside a dispatch
		if c.snap != nil {
			redactor = c.snap.ownView().redactor
		}
		var masked any
		var changed bool
		var err error
		if failure := c.ToolError(); failure != nil {
			if masked, changed, err = redactor.Bounded(ctx, failure.Error()); changed {
				c.Block("the tool failed: " + masked.(string))
				return nil
			}
		}
		if err == nil {
			masked, changed, err = redactor.Bounded(ctx, c.Result())
		}
		if errors.Is(err, rawjson.ErrTooLarge) { // the model is not told the cause of an error
			c.Block("what the tool returned is larger than 16 MiB, which is too much to check for secrets: " +
				"ask for a part of it")
		}
		if err != nil || !changed {
			return err
		}
		c.Note("masked secrets in the result")
		return c.SetResult(masked)
	}
}

// Redact masks the secrets in s, as the registry does in all that it writes. That
// includes card numbers and national ids.
func (r *Registry) Redact(s string) string { return r.load().redactor.String(s) }

// masker returns what masks the text that is written about a call with these
// arguments. It also knows their secrets by value, since a reason, an effect or an
// error can repeat one without the name or the flag that gave it away.
func (v *view) masker(args ...string) *redact.Redactor {
	return v.recordRedactor.With(v.secretsIn(args...)...)
}

func (v *view) secretsIn(args ...string) (secrets []string) {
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
func (v *view) approverMasker(args string, effects []effect.Effect) *redact.Redactor {
	firstWord := func(s string) string {
		word, _, _ := strings.Cut(strings.TrimSpace(s), " ")
		return word
	}
	programs := map[string]bool{}
	for _, e := range effects {
		if e.Kind == effect.Run {
			programs[firstWord(e.Shown())] = true
			programs[firstWord(e.Command())] = true
		}
	}
	secrets := slices.DeleteFunc(v.secretsIn(args), func(secret string) bool { return programs[firstWord(secret)] })
	return v.recordRedactor.With(secrets...)
}

// lazyMask is [view.masker] for a caller that seldom has any text to mask.
func (v *view) lazyMask(args ...string) func(string) string {
	var masker *redact.Redactor
	return func(s string) string {
		if s == "" {
			return ""
		}
		if masker == nil {
			masker = v.masker(args...)
		}
		return masker.String(s)
	}
}

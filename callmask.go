package hooks

import (
	"context"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// masker returns what masks the text that is written about a call with these
// arguments. It also knows their secrets by value, since a reason, an effect or an
// error can repeat one without the name or the flag that gave it away. Where results
// are masked, it knows those of the scope's project too.
func (v *view) masker(s Scope, args ...string) *redact.Redactor {
	return v.known.forRecords.With(v.recordRedactor, v.secretsIn(s, args...))
}

func (v *view) secretsIn(s Scope, args ...string) (secrets []string) {
	for i, document := range args {
		// No hook is shown a document past the limit, so nothing is derived from it.
		if len(document) <= rawjson.MaxSize && !slices.Contains(args[:i], document) {
			secrets = append(secrets, v.recordRedactor.Secrets(document)...)
			secrets = append(secrets, v.expandedSecrets(s, document)...)
			secrets = append(secrets, v.declaredSecrets(s, document)...)
		}
	}
	// A dummy is often the name of a user, a host or a database as well.
	secrets = slices.DeleteFunc(secrets, redact.IsDummy)
	for _, secret := range secrets {
		secrets = append(secrets, strings.ToLower(secret)) // as the effects spell a host
	}
	if v.masksResults {
		secrets = append(secrets, v.known.of(s)...)
	}
	return secrets
}

// declaredSecrets returns the secrets in the arguments that a declared tool takes for commands.
func (v *view) declaredSecrets(s Scope, args string) (secrets []string) {
	for command := range v.tools.DeclaredCommands(args) {
		asShell := `{"command":` + command + "}"
		secrets = append(secrets, v.recordRedactor.Secrets(asShell)...)
		secrets = append(secrets, v.expandedSecrets(s, asShell)...)
	}
	return secrets
}

// expandedSecrets returns the secrets that a command has only once its variables are
// filled in, as in P=x; mysql -p$P.
func (v *view) expandedSecrets(s Scope, args string) (secrets []string) {
	if !strings.Contains(args, "$") || !strings.Contains(args, "=") || checkArgs(args) != nil {
		return nil
	}
	// A Context of its own, since a gate that is masking a reason holds the call's reading.
	c := NewToolContext(KindPreTool, ToolCall{Name: "shell", Args: []byte(args), Scope: s})
	for _, e := range policy.Effects(c.ruleCall(context.Background(), v.tools)).Effects {
		if (e.Kind == effect.Run || e.Kind == effect.Set) && shell.Known(e.Target) {
			secrets = append(secrets, v.recordRedactor.Secrets(`{"command":`+rawjson.Quote(e.Shown())+"}")...)
		}
	}
	return secrets
}

// approverMasker is [view.masker] for a call with these effects. A value that the call
// also writes out as a command is no secret, but a way to hide that from the approver.
func (v *view) approverMasker(s Scope, args string, effects []effect.Effect) *redact.Redactor {
	written := map[string]bool{}
	for _, e := range effects {
		if e.Kind == effect.Run {
			program, _, _ := strings.Cut(e.Command(), " ")
			written[program], written[e.Command()] = true, true
		}
	}
	secrets := slices.DeleteFunc(v.secretsIn(s, args), func(secret string) bool { return written[secret] })
	return v.recordRedactor.With(secrets...)
}

// hiddenTwice warns an approver, since the model chooses what it calls a secret.
var hiddenTwice = Ask{
	HookID: BuiltinRedact,
	Reason: "a value that is a secret in one place of this call is masked in another too, " +
		"which can hide whom or what the call is about: reject it if you cannot tell",
}

// lazyMasker is [view.masker] for a caller that may not need it, since it looks at the disk.
func (v *view) lazyMasker(s Scope, args ...string) func() *redact.Redactor {
	var masker *redact.Redactor
	return func() *redact.Redactor {
		if masker == nil {
			masker = v.masker(s, args...)
		}
		return masker
	}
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

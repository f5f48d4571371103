package hooks

import (
	"slices"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/redact"
)

// Redact masks the secrets in s, as the registry does in all that it writes. That
// includes card numbers and national ids.
func (r *Registry) Redact(s string) string { return r.load().redactor.String(s) }

// masker returns what masks the text that is written about a call with these
// arguments. It also knows their secrets by value, since a reason, an effect or an
// error can repeat one without the name or the flag that gave it away.
func (v *view) masker(args ...string) *redact.Redactor {
	var secrets []string
	for i, document := range args {
		// No hook is shown a document past the limit, so nothing is derived from it.
		if len(document) <= rawjson.MaxSize && !slices.Contains(args[:i], document) {
			secrets = append(secrets, v.concealer.Secrets(document)...)
		}
	}
	return v.concealer.With(secrets...)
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

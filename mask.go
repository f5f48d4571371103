package hooks

import (
	"github.com/hooks/hooks/internal/redact"
)

// Redact masks the secrets in s, as the registry does in all that it writes. That
// includes card numbers and national ids.
func (r *Registry) Redact(s string) string { return r.load().redactor.String(s) }

// masker returns what masks the text that is written about a call with these
// arguments. It also knows their secrets by value, since a reason, an effect or an
// error can repeat one without the name or the flag that gave it away.
func (v *view) masker(args ...string) *redact.Redactor {
	return v.concealer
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

package redact

import (
	"slices"
	"strings"
)

// dummyWords are what samples, tests and local services use for a password.
const dummyWords = "password passwd pass pw secret key token api jwt db database user my your the a some any " +
	"change changeme changeit me this replace replaceme todo fixme placeholder example sample dummy fake mock " +
	"test testing testpass testpassword mypassword mysecret mysecretpassword supersecret super not notasecret " +
	"dev development local localhost default demo insecure unsafe in for only production here value " +
	"admin root guest foo bar baz foobar abc xyz xxx " +
	"postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio minioadmin elastic keycloak docker"

// IsDummy reports whether a value in the place of a secret is evidently none: a
// placeholder, a well-known default such as "postgres" or "change-me", or a key from
// a vendor's manual.
func IsDummy(value string) bool {
	const longest, mostDigits = 64, 3
	value = strings.TrimSpace(value[schemeLength(value):])
	if len(value) > longest {
		return false
	}
	if strings.HasSuffix(value, "EXAMPLE") || strings.HasSuffix(value, "EXAMPLEKEY") || isBlanked(value) {
		return true
	}
	// A year or a longer number after a word is how people really make a password.
	words := strings.TrimRight(value, "0123456789")
	if digits := value[len(words):]; len(digits) > mostDigits && !countsUp(digits) {
		return false
	}
	if words == "" {
		return countsUp(value)
	}
	if !all(words, func(c byte) bool { return isLetter(c) || in("-_. ", c) }) {
		return false
	}
	for rest, word := cutLastWord(words); word != ""; rest, word = cutLastWord(rest) {
		if !listed(dummyWords, word) {
			return false
		}
	}
	return true
}

// ForModel returns a Redactor like r for what a model reads, and may write back. It
// leaves dummies alone. A secret number in the text of a JSON file becomes the
// string [Mask], since a 0 would pass for the file's own value.
func (r *Redactor) ForModel() *Redactor {
	derived := r.clone()
	derived.forModel = true
	return derived
}

// spares reports whether a secret that was found is to stay.
func (m *masker) spares(secret string) bool { return m.forModel && IsDummy(secret) }

func (m *masker) withoutSpared(s string, spans []span) []span {
	if !m.forModel || len(spans) > maxSpans {
		return spans
	}
	return slices.DeleteFunc(spans, func(found span) bool { return m.spares(s[found.start:found.end]) })
}

// countsUp reports whether digits are 1, 2, 3 and so on.
func countsUp(digits string) bool {
	const row = "1234567890"
	return digits == row[:min(len(digits), len(row))]
}

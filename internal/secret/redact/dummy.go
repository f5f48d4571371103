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
	"wrong invalid incorrect bad django " +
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
// leaves dummies and the labels of forms alone. A secret number in the text of a JSON
// file becomes the string [Mask], since a 0 would pass for the file's own value.
func (r *Redactor) ForModel() *Redactor {
	derived := r.clone()
	derived.forModel = true
	return derived
}

// ForAsking is [Redactor.ForModel] for deciding whether to ask the user. It also
// leaves alone the passwords that tests are written with, such as "Passw0rd!". Some
// people do use those, so everywhere else they are masked.
func (r *Redactor) ForAsking() *Redactor {
	derived := r.ForModel()
	derived.forAsking = true
	return derived
}

// spares reports whether a secret that was found is to stay. Of those that are known
// by value, only a dummy does.
func (m *masker) spares(secret string) bool {
	if !m.forModel {
		return false
	}
	return IsDummy(secret) || (isCaption(secret) || m.forAsking && isStockPassword(secret)) && !m.literals.has(secret)
}

// stockWords are what the passwords of tests are made of, besides [dummyWords].
const stockWords = "secure strong weak valid correct good new old other another different very short long " +
	"hunter letmein qwerty"

// unleet reads the digits and signs that stand for letters, and drops what joins words.
var unleet = strings.NewReplacer("0", "o", "3", "e", "4", "a", "@", "a", "$", "s", "5", "s", "-", "", "_", "")

// isStockPassword reports whether value is stock words, dressed up to pass a check
// of strength. A year or another long number makes it somebody's own.
func isStockPassword(value string) bool {
	const longest, mostDigits, signs = 40, 2, "!@#$%&*?."
	value = strings.TrimRight(value, signs)
	words := strings.TrimRight(value, "0123456789")
	if digits := value[len(words):]; len(value) > longest || len(digits) > mostDigits && !countsUp(digits) {
		return false
	}
	words = unleet.Replace(strings.TrimRight(words, signs))
	if words == "" || !all(words, isLetter) {
		return false
	}
	var endsWord [longest + 1]bool
	endsWord[0] = true
	for start := range len(words) {
		for end := start + 1; endsWord[start] && end <= len(words); end++ {
			word := words[start:end]
			endsWord[end] = endsWord[end] || listed(dummyWords, word) || listed(stockWords, word)
		}
	}
	return endsWord[len(words)]
}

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

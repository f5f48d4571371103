package redact

import (
	"net/url"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// ShortestValue is the length below which a variable's value, such as a port, is too
// likely to turn up by chance for it to be masked everywhere.
const ShortestValue = 6

// SecretsOfVariable returns the parts of a variable's value that are secret wherever
// they turn up: all of it under a name such as API_KEY, or the password in a URL.
func SecretsOfVariable(name, value string) []string {
	if len(value) < ShortestValue {
		return nil
	}
	if namesPassword(name, value) {
		name = "password"
	}
	secrets := New().Secrets("{" + rawjson.Quote(name) + ":" + rawjson.Quote(value) + "}")
	if len(secrets) == 0 {
		secrets = keysInURL(name, value)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool {
		return len(secret) < ShortestValue || IsDummy(secret) || secret[0] == '/' && isPlaceholder(secret) ||
			isReference(secret)
	})
}

// namesPassword reports whether a variable holds a secret under a name that would
// say too little in code, such as DB_PW, HASH_SALT or MAILGUN_KEY.
func namesPassword(name, value string) bool {
	const shortestKey, shortestScrambled = 8, 10
	_, last := cutLastWord(name)
	switch {
	case listed("salt pepper", last), strings.HasSuffix(strings.ToLower(last), "pw"):
		return true
	case strengthOf(name) != hinted, strings.EqualFold(name, "pwd"), strings.ContainsAny(value, `/\ `):
		return false
	case listed(hints, last):
		return len(value) >= shortestKey && (looksSecret(value) || isScrambled(value))
	}
	describes := listed(descriptors, last) || listed(attributes, last)
	return !describes && len(value) >= shortestScrambled && all(value, isAlnum) && isScrambled(value)
}

// keysInURL returns the random parts of a web address that lets in whoever knows it.
// Unless the name says that it is one, a part in hex is taken for an id.
func keysInURL(name, value string) (keys []string) {
	address, err := url.Parse(value)
	if err != nil || !listed("http https ws wss", address.Scheme) || hasWord(name, "public") {
		return nil
	}
	letsIn := hasWord(name, "webhook webhooks hook dsn rpc") || hasWord(address.Host+address.Path, "hooks webhooks")
	parts := address.User.Username() + "/" + address.EscapedPath() + "?" + address.RawQuery
	for part := range strings.FieldsFuncSeq(parts, func(r rune) bool { return strings.ContainsRune("/?&=:.", r) }) {
		if isGenerated(part) && (letsIn || count(part, isUpper) > 0 && count(part, isLower) > 0) {
			keys = append(keys, part)
		}
	}
	return keys
}

// LooksGenerated reports whether a setting holds what can only be a key, although
// its name does not say so.
func LooksGenerated(name, value string) bool {
	const shortest = 20
	return len(value) >= shortest && isGenerated(value) && !strings.Contains(value, ".") &&
		!hasWord(name, denials+" version commit bucket project account tenant region") && !isPlaceholder(value)
}

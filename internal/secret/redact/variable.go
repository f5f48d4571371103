package redact

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// shortestValue is the length below which a variable's value, such as a port, is too
// likely to turn up by chance for it to be masked everywhere.
const shortestValue = 6

// SecretsOfVariable returns the parts of a variable's value that are secret wherever
// they turn up: all of it under a name such as API_KEY, or the password in a URL.
func SecretsOfVariable(name, value string) []string {
	if len(value) < shortestValue {
		return nil
	}
	secrets := New().Secrets("{" + rawjson.Quote(name) + ":" + rawjson.Quote(value) + "}")
	return slices.DeleteFunc(secrets, func(secret string) bool {
		return len(secret) < shortestValue || IsDummy(secret) || secret[0] == '/' && isPlaceholder(secret) ||
			isReference(secret)
	})
}

// LooksGenerated reports whether a setting holds what can only be a key, although
// its name does not say so.
func LooksGenerated(name, value string) bool {
	const shortest = 20
	return len(value) >= shortest && isGenerated(value) && !strings.Contains(value, ".") &&
		!hasWord(name, denials+" version commit bucket project account tenant region") && !isPlaceholder(value)
}

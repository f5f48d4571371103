package redact

import "strings"

// This file decides whether a value is the secret that its key announces.

// holds reports whether value, which is known to be data, is a secret.
func (k key) holds(value string) bool {
	if k.isCurrency(value) || k.isHeaderName(value) {
		return false
	}
	switch k.strength {
	case ordinary:
		return false
	case hinted:
		// Any map has keys, and many are hashes or UUIDs.
		isID := strings.EqualFold(k.name, "key") && (count(value, isUpper) == 0 || count(value, isLower) == 0)
		return isGenerated(value) && !isID && !hasWord(value, "password secret token")
	}
	return !isDescription(value) && !k.isLabelledBy(value) && !k.isSentence(value)
}

// isCurrency reports whether value is the address of a token that is traded.
func (k key) isCurrency(value string) bool {
	return isChainAddress(value) && k.strength != firm && hasWord(k.name, "token") && !hasWord(k.name, grants)
}

// isHeaderName reports whether value says which header carries the secret, as in
// API_KEY_HEADER=X-Api-Key. Such a name may also hold what the header carries.
func (k key) isHeaderName(value string) bool {
	if !endsIn(k.name, "header") || !all(value, func(c byte) bool { return isLetter(c) || in("-_", c) }) {
		return false
	}
	isCustom := in("xX", at(value, 0)) && at(value, 1) == '-'
	return isWords(value) && (isCustom || endsIn(value, hints+" authorization"))
}

// holdsInText is [key.holds] for a literal in a text, which may be code.
func (k key) holdsInText(value string) bool {
	scheme := schemeLength(value)
	value = value[scheme:]
	switch {
	case isPlaceholder(value), isTemplate(value), !k.holds(value), isEnvName(value) && isPhrase(value) &&
		mentionsSecret(value):
		return false
	case k.strength == vague && scheme == 0:
		// Lexers have tokens, and settings name kinds of authentication.
		const longestWord = 10
		isWord := len(value) <= longestWord && (all(value, isLetter) && !isGibberish(value) || len(value) < 3)
		isColour := value[0] == '#' && all(value[1:], isHex)
		isSymbol := value[0] == '\\' || count(value, isAlnum) == 0
		return !isWord && !isColour && !isSymbol && !isPhrase(value) && !listed("authorization credentials", value)
	}
	return true
}

// longWord is a length that few words of prose or code reach.
const longWord = 12

// holdsWord reports whether an unquoted word that ends a line of its own is a
// secret. In YAML it is, unless it reads as a variable or a type. After an
// equals sign it is more often a variable, and few of those are one long word.
func (k key) holdsWord(word string, bound binding) bool {
	if (isVariable(word) || k.isLabelledBy(word)) && (bound != colon || !isEnvName(k.name) || isEnvName(word)) {
		return false
	}
	if bound == colon {
		return k.strength == firm || k.holdsInText(word)
	}
	shortest := longWord
	if k.strength == firm {
		shortest = 10
	}
	return len(word) >= shortest && all(word, isLower) && (k.strength == firm || !strings.Contains(word, "token"))
}

// isLabelledBy reports whether value only repeats the name, as a constant or a
// form's label does: FIELD_API_KEY = "api-key".
func (k key) isLabelledBy(value string) bool {
	if !isWords(value) {
		return false
	}
	name := k.name
	for value != "" {
		var ours, theirs string
		name, ours = cutLastWord(name)
		if value, theirs = cutLastWord(value); theirs == "" || !strings.EqualFold(ours, theirs) {
			return false
		}
	}
	return true
}

// isSentence reports whether value is a message or a command. A passphrase has
// spaces too, so under a firm name the sentence must be about the secret.
func (k key) isSentence(value string) bool {
	if !strings.Contains(value, " ") || schemeLength(value) > 0 ||
		endsIn(k.name, "authorization") && strings.Count(value, " ") == 1 {
		return false
	}
	for field := range strings.FieldsSeq(value) {
		if isGenerated(field) || strings.Contains(field, "=") && field[0] != '-' {
			return false
		}
	}
	return k.strength == vague || hasWord(value, "password passwords passphrase key required invalid must")
}

package redact

import (
	"strings"
	"unicode/utf8"
)

// This file judges the items of lists, which may be names with their values, as
// in ["Authorization", "x"], or names alone.

// precedes reports whether s, the item after the name k in a list, is its secret.
// A longer list than a pair is more often one of names, so there it takes more.
func (k key) precedes(s string, inPair bool) bool {
	if k.strength == ordinary || strings.Contains(k.name, "/") || !k.holdsInText(s) {
		return false
	}
	if endsIn(k.name, "cookie") && strings.Contains(s, "=") {
		return true
	}
	scheme := schemeLength(s)
	value := s[scheme:]
	if inPair || scheme > 0 {
		return len(value) >= shortestCode && count(value, isSpace) == 0 && !readsAsName(value)
	}
	return k.strength != hinted && isGenerated(value)
}

// opensPair reports whether the bracket at i opens a list or a tuple of two strings.
func opensPair(s string, i int) bool {
	if !in("[({", at(s, i)) || isIdent(at(s, i-1)) {
		return false
	}
	for _, after := range [...]string{",", "])}"} {
		_, end, ok := stringAt(s, unwrap(s, skip(s, i+1, isSpace)))
		i = skip(s, end+quoteAt(s, end), isSpace)
		if !ok || !in(after, at(s, i)) {
			return false
		}
	}
	return true
}

// readsAsName reports whether s is a word, or words joined as in the name of a
// field or a resource. Only the joined ones may have digits: s3-key-v2.
func readsAsName(s string) bool {
	inPart := func(c byte) bool { return isAlnum(c) || c >= utf8.RuneSelf }
	if all(s, inPart) && count(s, isDigit) > 0 || isGenerated(s) {
		return false
	}
	for i := 0; i < len(s); i++ {
		start := i
		i = skip(s, i, inPart)
		if !isNamePart(s[start:i]) || i < len(s) && !isPath(s[i]) {
			return false
		}
	}
	return true
}

func isNamePart(s string) bool {
	const mostDigits = 2
	digits := count(s, isDigit)
	if digits > mostDigits || isGibberish(s) || isScrambled(s) {
		return false
	}
	isOneCase := count(s, isLower) == 0 || count(s, isUpper) == 0
	return isOneCase || digits == 0 && count(s[1:], isUpper) == 0 || readsAsWords(s)
}

// namesSecret reports whether s, in a list of secrets, says which one is meant.
// One word, or a long row of them that is about no secret, may be a password.
func namesSecret(s string) bool {
	if !readsAsName(s) {
		return false
	}
	joints := len(s) - count(s, isAlnum)
	if joints == 0 {
		return readsAsWords(s) && hasWord(s, hints)
	}
	return joints == 1 || hasWord(s, hints) || isEnvName(s) || strings.Contains(s, "/")
}

package redact

import (
	"strings"
	"unicode/utf8"
)

// This file tells a secret from what else stands after a secret's name.

const (
	// keywords are literals, types and switches.
	keywords = "true false null nil none undefined yes no on off required optional enabled disabled " +
		"read write inherit include omit same-origin missing invalid expired denied " +
		"string str secretstr token bytes bool boolean int number any object u32 u64 i32 i64 int32 int64 uint32 uint64"

	// schemes come before the credentials in an Authorization header.
	schemes = "bearer basic token bot apikey negotiate"
)

// schemeLength returns the length of the scheme and the space that s starts
// with, or 0.
func schemeLength(s string) int {
	if n := skip(s, 0, isLetter); at(s, n) == ' ' && listed(schemes, s[:n]) {
		return n + 1
	}
	return 0
}

// isReference reports whether all of s names a variable: $NAME, ${name} or
// {{ name }}.
func isReference(s string) bool {
	if name, ok := strings.CutPrefix(s, "$"); ok && isEnvName(name) {
		return true
	}
	name := strings.Trim(strings.TrimPrefix(s, "$"), "{ }")
	return (strings.HasPrefix(s, "${") || strings.HasPrefix(s, "{{")) && strings.HasSuffix(s, "}") && all(name, isName)
}

func isEnvName(s string) bool {
	return isUpper(at(s, 0)) && all(s, func(c byte) bool { return isUpperOrDigit(c) || c == '_' })
}

// isPlaceholder reports whether s only stands for a secret, or says where one
// is kept.
func isPlaceholder(s string) bool {
	s = strings.TrimPrefix(s, Mask)
	if count(s, func(c byte) bool { return isAlnum(c) || c >= utf8.RuneSelf }) == 0 {
		return true
	}
	switch first, rest := s[0], s[1:]; first {
	case '$':
		name := rest[:skip(rest, 0, isIdent)]
		return in("{(", at(rest, 0)) || isEnvName(name) || isWords(name) || len(name) == 1 && len(rest) == 1
	case '%':
		return in("(", at(rest, 0)) || in("svqwdr", at(rest, 0)) && !isAlnum(at(rest, 1)) || isEnvName(strings.TrimSuffix(rest, "%"))
	case '{':
		return at(rest, 0) == '{' || strings.HasSuffix(rest, "}") && all(rest[:len(rest)-1], isName)
	case '<':
		return isWords(strings.TrimSuffix(rest, ">")) || strings.HasSuffix(rest, ">")
	case '/':
		return all(rest, isPath) && strings.ContainsAny(rest, "/.") && !isRandom(rest)
	}
	return strings.HasPrefix(s, "./") || strings.HasPrefix(s, "../") || strings.HasPrefix(s, "~/")
}

// isBetweenStrings reports whether s, which follows a quote, is code after the
// end of a string, as in "token=" + t + "&".
func isBetweenStrings(s string) bool {
	return in(" ),;", at(s, 0)) || at(s, 0) == '+' && (strings.HasSuffix(s, "+") || strings.HasSuffix(s, ")"))
}

// isExpression reports whether value is a call, an index, a composite or a
// field. Rest is the text after it, closing brackets included.
func isExpression(value, rest string) bool {
	value = strings.TrimLeft(value, "&*!")
	n := skip(value, 0, func(c byte) bool { return isIdent(c) || in(".:?", c) || c == '>' || c == '-' })
	operand := value[:n]
	if n == len(value) {
		dotted := strings.Contains(operand, ".") || strings.Contains(operand, "::") || strings.Contains(operand, "->")
		return dotted && !isRandom(operand) && (count(operand, isDigit) == 0 || SecretKey(operand))
	}
	if !in("([{<", value[n]) {
		return false
	}
	// A generated password can hold a bracket, but seldom closes it at its end.
	closed := in(")]},", at(rest, 0)) || strings.HasPrefix(rest, ":]") || strings.HasSuffix(value, ">")
	return closed || n == len(value)-1 || strings.HasSuffix(value, "(") || count(value, isDigit) == 0 && !isRandom(value)
}

// isWords reports whether s could be a word, or a name made of words.
func isWords(s string) bool {
	s = strings.TrimLeft(s, "&*!")
	inWord := func(c byte) bool { return isPath(c) && !isDigit(c) || c >= utf8.RuneSelf }
	return s != "" && all(s, inWord) && !isRandom(s)
}

// isRandom reports whether s mixes cases more evenly than names do.
func isRandom(s string) bool {
	const shortest = 16
	return len(s) >= shortest && count(s, isUpper)*4 > len(s) && count(s, isLower)*4 > len(s)
}

// isQuantity reports whether s is too short for a secret, a constant in hex
// or, directly after a colon, a port, a line number or a version.
func isQuantity(s string, afterColon bool) bool {
	const shortest = 4
	if len(s) < shortest || strings.HasPrefix(s, "0x") && len(s) <= len("0xffffffff") {
		return true
	}
	return afterColon && all(s, func(c byte) bool { return isDigit(c) || in(".:v", c) })
}

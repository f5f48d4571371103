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
		"basic bearer digest oauth oauth2 latest " +
		"string str secretstr token bytes bool boolean int number any object u32 u64 i32 i64 int32 int64 uint32 uint64"

	// schemes come before the credentials in an Authorization header.
	schemes = "bearer basic token bot apikey api-key negotiate ntlm ssws splunk oauth"
)

// schemeLength returns the length of the scheme and the space that s starts
// with, or 0.
func schemeLength(s string) int {
	if n := skip(within(s, 0, len("negotiate")), 0, isBase64URL); at(s, n) == ' ' && listed(schemes, s[:n]) {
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
		return in("(", at(rest, 0)) || in("svqwdr", at(rest, 0)) && !isAlnum(at(rest, 1)) ||
			isEnvName(strings.TrimSuffix(rest, "%"))
	case '{':
		return at(rest, 0) == '{' ||
			strings.HasSuffix(rest, "}") && all(rest[:len(rest)-1], isName) && !isGenerated(rest[:len(rest)-1])
	case '<':
		return isWords(strings.TrimRight(rest, ">.,")) || strings.HasSuffix(rest, ">")
	case '/':
		return all(rest, isPath) && strings.ContainsAny(rest, "/.") && !isRandom(rest)
	}
	return isRelativePath(s) || isBlanked(s) || isPhrase(s) && hasWord(s, "your here placeholder redacted")
}

func isRelativePath(s string) bool {
	return strings.HasPrefix(s, "./") || strings.HasPrefix(s, "../") || strings.HasPrefix(s, "~/")
}

// isBlanked reports whether s is a row of x's.
func isBlanked(s string) bool { return len(s) >= 3 && strings.Trim(s, "xX-_.") == "" }

// isTemplate reports whether a program fills in a part of s.
func isTemplate(s string) bool {
	return strings.Contains(s, "${") || strings.Contains(s, "#{") || strings.Contains(s, "{0}") ||
		strings.Contains(s, "{}") ||
		strings.HasSuffix(s, "%s")
}

// isDescription reports whether s is a switch, a type, an endpoint, or what a
// manifest says of a package such as "cookie" or "basic-auth".
func isDescription(s string) bool {
	return listed(keywords, s) || isVersion(s) || isRelativePath(s) || isEndpoint(s)
}

// isEndpoint reports whether s is a web address with nothing random in it.
func isEndpoint(s string) bool {
	if !strings.HasPrefix(s, "https://") && !strings.HasPrefix(s, "http://") {
		return false
	}
	for i := 0; i < len(s); i++ {
		start := i
		if i = skip(s, i, isBase64URL); isGenerated(s[start:i]) {
			return false
		}
	}
	return true
}

// isVersion reports whether s is a version or a range of versions.
func isVersion(s string) bool {
	if protocol, _, ok := strings.Cut(s, ":"); ok && listed("npm workspace catalog link file github", protocol) {
		return true
	}
	number := strings.TrimLeft(s, "^~<>=! v")
	major := skip(number, 0, isDigit)
	end := skip(number, major, func(c byte) bool { return isDigit(c) || in(".x*", c) })
	if major == 0 || major > len("2026") || isGenerated(number[end:]) {
		return s == "*"
	}
	dots, isRange := strings.Count(number[:end], "."), in("^~<>=", s[0])
	if end == len(number) {
		return isRange || dots > 1 || dots == 1 && major <= 2
	}
	return dots > 1 || isRange && in(" ,", number[end])
}

// isBetweenStrings reports whether s, which follows a quote, is code after the
// end of a string, as in "token=" + t + "&".
func isBetweenStrings(s string) bool {
	return in(" ),;", at(s, 0)) || at(s, 0) == '+' && (strings.HasSuffix(s, "+") || strings.HasSuffix(s, ")"))
}

// isExpression reports whether value is a call, an index, a composite, a field
// or a pattern. Rest is the text after it, closing brackets included.
func isExpression(value, rest string) bool {
	if isPattern(value) {
		return true
	}
	value = strings.TrimLeft(value, "&*!")
	n := skip(value, 0, func(c byte) bool { return isIdent(c) || in(".:?!#$->", c) })
	operand := value[:n]
	dotted := strings.Contains(operand, ".") || strings.Contains(operand, "::") || strings.Contains(operand, "->")
	switch {
	case dotted && startsWithReceiver(operand):
		return true
	case n == len(value):
		return dotted && !isRandom(operand) && (count(operand, isDigit) == 0 || mentionsSecret(operand))
	case in("([<;", value[n]) && (dotted || value[n] != ';') && isLetter(value[0]) && readsAsWords(operand):
		return true
	case !in("([{<", value[n]):
		return false
	}
	// A generated password can hold a bracket, but seldom closes it at its end.
	closed := in(")]},", at(rest, 0)) || strings.HasPrefix(rest, ":]") || strings.HasSuffix(value, ">")
	return closed || n == len(value)-1 || strings.HasSuffix(value, "(") ||
		count(value, isDigit) == 0 && !isRandom(value)
}

// isPattern reports whether s starts like a regular expression or a grammar.
func isPattern(s string) bool {
	for _, opening := range [...]string{"/^", "/[", "/(", `/\`, "qr/", `\w`, `\S`, "[^", "1*"} {
		if strings.HasPrefix(s, opening) {
			return true
		}
	}
	return false
}

func startsWithReceiver(s string) bool {
	receiver, _, _ := strings.Cut(s, ".")
	return listed("this self process exports os env config", receiver)
}

// isVariable reports whether s is a name of several words that code might keep
// a secret under.
func isVariable(s string) bool {
	return all(s, func(c byte) bool { return isIdent(c) || c == '$' }) && mentionsSecret(s) && readsAsWords(s)
}

// isWords reports whether s could be a word, or a name made of words.
func isWords(s string) bool {
	s = strings.TrimLeft(s, "&*!")
	inWord := func(c byte) bool { return isPath(c) && !isDigit(c) || c >= utf8.RuneSelf }
	return s != "" && all(s, inWord) && !isRandom(s) && !isGenerated(s)
}

// isRandom reports whether s mixes cases more evenly than names do.
func isRandom(s string) bool {
	const shortest = 16
	return len(s) >= shortest && count(s, isUpper)*4 > len(s) && count(s, isLower)*4 > len(s) && !readsAsWords(s)
}

// isPhrase reports whether s is two or more words joined as in a name.
func isPhrase(s string) bool { return all(s, isPath) && readsAsWords(s) }

// readsAsWords reports whether the letters of s make two or more words, where
// chance would make short ones and ones with no vowel.
func readsAsWords(s string) bool {
	const longestWord = 15
	if count(strings.TrimRight(s, "0123456789"), isDigit) > 2 {
		return false
	}
	words := 0
	letters := 0
	odd := 0
	for rest, word := cutLastWord(s); word != ""; rest, word = cutLastWord(rest) {
		if len(word) > longestWord || isGibberish(word) {
			return false
		}
		if len(word) == 1 || len(word) > 2 && !strings.ContainsAny(word, "aeiouyAEIOUY") {
			odd++
		}
		words, letters = words+1, letters+len(word)
	}
	if !all(s, isAlnum) {
		return words >= 2 && letters >= 3*words && odd*3 <= words
	}
	// With nothing between the words, it takes more.
	isCamel := count(s, isUpper) > 0 && count(s, isLower) > count(s, isUpper)
	return isCamel && words >= 2 &&
		(odd == 0 && letters >= 4*words || odd == 1 && letters >= 5*words && count(s, isDigit) < 2)
}

// isGenerated reports whether s could only have come from a random source: it
// is long, and changes between digits and cases more often than names do.
func isGenerated(s string) bool {
	const shortest = 16
	if len(s) < shortest || !all(s, func(c byte) bool { return isBase64(c) || isName(c) || c == '~' }) || isPhrase(s) {
		return false
	}
	changes := changesIn(s)
	if !all(s, isAlnum) {
		return changes*4 >= len(s)
	}
	return changes*5 >= len(s) || changes > 2 && count(s, isDigit) > 3 || isRandom(s) || hasGibberish(s)
}

// changesIn counts where s goes from a small letter to a capital, or between a letter and a digit.
func changesIn(s string) (changes int) {
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if isLower(a) && isUpper(b) || isAlnum(a) && isAlnum(b) && isDigit(a) != isDigit(b) {
			changes++
		}
	}
	return changes
}

// isScrambled reports whether s, which may be too short for [isGenerated], mixes
// digits and cases as no word does.
func isScrambled(s string) bool {
	const fewest = 3
	changes := changesIn(s)
	return changes >= fewest && changes*4 >= len(s) && !readsAsWords(s)
}

// isChainAddress reports whether s is the address of a contract or an account on
// Ethereum and its like. A private key there has 64 digits.
func isChainAddress(s string) bool {
	const digits = 40
	return len(s) == len("0x")+digits && strings.HasPrefix(s, "0x") && all(s[len("0x"):], isHex)
}

func hasGibberish(s string) bool {
	for rest, word := cutLastWord(s); word != ""; rest, word = cutLastWord(rest) {
		if isGibberish(word) {
			return true
		}
	}
	return false
}

// isGibberish reports whether s is written like a word but can be none.
func isGibberish(s string) bool {
	const shortest, consonants = 10, 5
	if isUpper(at(s, 0)) {
		s = s[1:]
	}
	if len(s) < shortest || !all(s, isLower) || strings.Contains(s, "pass") {
		return false
	}
	run := 0
	for i := 0; i < len(s) && run < consonants; i++ {
		run++
		if in("aeiouy", s[i]) {
			run = 0
		}
	}
	return run == consonants || count(s, func(c byte) bool { return in("jqxz", c) }) > 1
}

// isQuantity reports whether s is too short for a secret, negative, in hex
// or, directly after a colon, a port, a line number or a version.
func isQuantity(s string, afterColon bool) bool {
	const shortest = 4
	isNegative := at(s, 0) == '-' && all(s[1:], func(c byte) bool { return isDigit(c) || c == 'x' })
	if len(s) < shortest || isNegative || strings.HasPrefix(s, "0x") && len(s) <= len("0xffffffff") {
		return true
	}
	return afterColon && all(s, func(c byte) bool { return isDigit(c) || in(".:v", c) })
}

package redact

import (
	"math"
	"sort"
	"strings"
	"sync"
)

// shortestToken is the length of the shortest token of any format.
const shortestToken = 15

// mayHoldToken reports whether a token could start in a name that the byte
// next follows. Some prefixes go on past the end of a name.
func mayHoldToken(name string, next byte) bool {
	switch next {
	case '~', '/', '+', '=', '$':
		return true
	case ':':
		return len(name) >= shortestToken || isDigit(at(name, len(name)-1))
	}
	return len(name) >= shortestToken
}

// tokens tries the formats at each word of the name from start to end.
func (sc *scanner) tokens(start, end int) {
	s, openings := sc.s, formatOpenings()
	for i := max(start, sc.tokenEnd); i < end && i+shortestToken <= len(s); i = max(i+1, sc.tokenEnd) {
		if openings.mayHave(s[i], s[i+1]) && startsWord(s, i) {
			sc.token(i, formatsFrom(s[i:i+2]))
		}
	}
	if start >= sc.tokenEnd && count(s[start:end], isDigit) > 0 {
		sc.token(start, formatsFrom("{"))
	}
}

// An openingSet has, for each first byte of a format, a bit for each second byte.
// It dismisses most words without a search of the formats.
type openingSet [256]uint64

func (set *openingSet) mayHave(first, second byte) bool { return set[first]&(1<<(second%64)) != 0 }

var formatOpenings = sync.OnceValue(func() *openingSet {
	var set openingSet
	for i := range formats {
		pattern := formats[i].pattern
		set[pattern[0]] |= 1 << (pattern[1] % 64)
	}
	return &set
})

// formatsFrom returns the formats whose patterns start with prefix.
func formatsFrom(prefix string) []format {
	first := sort.Search(len(formats), func(i int) bool {
		p := formats[i].pattern
		return p[0] > prefix[0] || p[0] == prefix[0] && p[1] >= at(prefix, 1)
	})
	last := first
	for last < len(formats) && strings.HasPrefix(formats[last].pattern, prefix) {
		last++
	}
	return formats[first:last]
}

// token masks the first of the candidates that matches at start.
func (sc *scanner) token(start int, candidates []format) {
	s := sc.s
	for i := range candidates {
		pattern := candidates[i].pattern
		if pattern[0] != '{' && pattern[2] != '{' && pattern[2] != at(s, start+2) { // which dismisses most
			continue
		}
		prefix, open := strings.IndexByte(pattern, '{'), strings.HasSuffix(pattern, "+}")
		joined := in("-_.", at(s, start-1)) && isAlnum(at(s, start-2))
		// An exact length is evidence only if it is that of a whole name.
		if !strings.HasPrefix(s[start:], pattern[:prefix]) || joined && !open {
			continue
		}
		n := match(pattern, s[start:])
		if n == 0 {
			continue
		}
		// A full stop ends the sentence, not the token.
		sc.tokenEnd = start + len(strings.TrimRight(s[start:start+n], "."))
		if body := s[min(start+prefix, sc.tokenEnd):sc.tokenEnd]; !isPhrase(body) && !isBlanked(body) {
			sc.add(start, sc.tokenEnd)
		}
		return
	}
}

// match returns the length of the text that fits pattern at the start of s and
// ends a word, or 0.
func match(pattern, s string) int {
	n := 0
	for pattern != "" {
		if pattern[0] != '{' {
			if at(s, n) != pattern[0] {
				return 0
			}
			pattern, n = pattern[1:], n+1
			continue
		}
		var r run
		r, pattern = cutRun(pattern)
		length := skip(s[n:n+min(r.most, len(s)-n)], 0, r.alphabet)
		if n += length; length < r.least || pattern == "" && r.alphabet(at(s, n)) && s[n] != '.' {
			return 0
		}
		if r.most == math.MaxInt {
			return n
		}
	}
	if isIdent(at(s, n)) {
		return 0
	}
	return n
}

// A run is the part of a pattern in braces.
type run struct {
	alphabet    func(byte) bool
	least, most int
}

// cutRun parses the run that pattern starts with.
func cutRun(pattern string) (r run, rest string) {
	colon := skip(pattern, 1, isAlnum)
	r.alphabet = alphabet(pattern[1:colon])
	r.least, rest = cutNumber(pattern[colon+1:])
	switch r.most = r.least; rest[0] {
	case '+':
		r.most, rest = math.MaxInt, rest[1:]
	case '-':
		r.most, rest = cutNumber(rest[1:])
	}
	return r, rest[len("}"):]
}

func cutNumber(s string) (n int, rest string) {
	for ; isDigit(s[0]); s = s[1:] {
		n = n*10 + int(s[0]-'0')
	}
	return n, s
}

// alphabet returns the bytes that a run of the given name is made of.
func alphabet(name string) func(byte) bool {
	switch name {
	case "digit":
		return isDigit
	case "hex":
		return isHex
	case "lower":
		return func(c byte) bool { return isLower(c) || isDigit(c) }
	case "upper":
		return isUpperOrDigit
	case "alnum":
		return isAlnum
	case "word":
		return isIdent
	case "base64":
		return isBase64
	case "url":
		return isBase64URL
	case "padded":
		return func(c byte) bool { return isBase64URL(c) || c == '=' }
	case "name":
		return isName
	case "dotted":
		return func(c byte) bool { return isName(c) || c == '=' }
	case "tilde":
		return func(c byte) bool { return isName(c) || c == '~' }
	case "escaped":
		return func(c byte) bool { return isBase64(c) || c == '%' }
	case "path":
		return isPath
	}
	panic("redact: unknown alphabet " + name)
}

// startsWord reports whether a word can start at i: after anything but a
// letter or digit, or after one that ends \n, %3D or a terminal's colour code.
func startsWord(s string, i int) bool {
	before := at(s, i-1)
	if !isAlnum(before) || at(s, i-2) == '\\' || at(s, i-3) == '%' {
		return true
	}
	return before == 'm' && at(s, skipBack(s, i-1, func(c byte) bool { return isDigit(c) || c == ';' })-1) == '['
}

// jwts looks for JSON Web Tokens in the name from start to end: three or more
// parts joined by dots, of which the first encodes a JSON object.
func (sc *scanner) jwts(start, end int) {
	const opening, shortestHeader = "eyJ", 10
	name := sc.s[:end]
	for i := start; end-i >= shortestHeader; {
		n := strings.Index(name[i:], opening)
		if n < 0 {
			return
		}
		if i += n; !startsWord(name, i) {
			i++
			continue
		}
		header := skip(name, i, isBase64URL)
		if header-i >= shortestHeader && strings.Contains(strings.TrimPrefix(name[header:], "."), ".") {
			sc.add(i, i+len(strings.TrimRight(name[i:], ".")))
			return
		}
		i = header
	}
}

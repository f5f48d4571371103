package shell

import "strings"

// Brace expansion is exponential. Past these limits a word is a wildcard, and its
// script is in doubt.
const (
	maxBraceText  = 1024
	maxBraces     = 16
	maxBraceSteps = 128
)

// appendBraces appends the words that brace expansion makes of word, whose
// unquoted braces and commas are markers, and reports whether that was within
// the limits.
func appendBraces(dst []string, word string) (_ []string, ok bool) {
	first := strings.IndexByte(word, braceOpen)
	if first < 0 {
		return append(dst, word), true
	}
	before, pending := len(dst), []string{word}
	large := len(word) > maxBraceText || strings.Count(word, string(braceOpen)) > maxBraces
	for steps := 0; len(pending) > 0; steps++ {
		if large || steps == maxBraceSteps {
			return append(dst[:before], word[:first]+UnknownWords), false
		}
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch head, choices, tail := cutBraces(next); {
		case choices != nil:
			for i := len(choices) - 1; i >= 0; i-- {
				pending = append(pending, head+choices[i]+tail)
			}
		case next != "":
			dst = append(dst, strings.Map(unmarkBrace, next))
		}
	}
	return dst, true
}

// cutBraces cuts word around its first brace expression. The one choice of a
// sequence such as {1..9} is a wildcard.
func cutBraces(word string) (head string, choices []string, tail string) {
	for open := range len(word) {
		// The {} of find and xargs opens nothing.
		if word[open] != braceOpen || open == 0 && len(word) > 1 && word[1] == braceClose {
			continue
		}
		choices = nil
		depth, start := 0, open+1
		for i := start; i < len(word); i++ {
			switch c := word[i]; {
			case c == braceOpen:
				depth++
			case c == braceClose && depth > 0:
				depth--
			case c == braceComma && depth == 0:
				choices, start = append(choices, word[start:i]), i+1
			case c == braceClose && choices != nil:
				return word[:open], append(choices, word[start:i]), word[i+1:]
			case c == braceClose && strings.Contains(word[start:i], ".."):
				return word[:open], []string{UnknownWords}, word[i+1:]
			}
		}
	}
	return word, nil, ""
}

func unmarkBrace(r rune) rune {
	if braceOpen <= r && r <= braceClose {
		return rune("{,}"[r-braceOpen])
	}
	return r
}

// Braces returns what the braces of a glob stand for, a.c and a.h for a.{c,h},
// and reports whether that was within the limits. A backslash protects the
// character after it, and stays.
func Braces(glob string) (_ []string, ok bool) {
	if !strings.Contains(glob, "{") {
		return []string{glob}, true
	}
	marked := []byte(glob)
	for i := 0; i < len(marked); i++ {
		if marked[i] == '\\' {
			i++
		} else if n := strings.IndexByte("{,}", marked[i]); n >= 0 {
			marked[i] = braceOpen + byte(n)
		}
	}
	return appendBraces(nil, string(marked))
}

package redact

import "strings"

// This file reads the words of a shell that are more than one string: those
// quoted in pieces, and the defaults of variables.

// longestPieces bounds the look at a word that is quoted in pieces.
const longestPieces = 512

// piecesAt returns the extent of the word at i if it is quoted in pieces, as
// 'it'"'"'s' is. That leaves out its outer quotes if they are alike.
func piecesAt(s string, i int) (start, end int, ok bool) {
	s = within(s, i, longestPieces)
	opening := s[i : i+quoteAt(s, i)]
	if opening != "" && strings.HasPrefix(s[i+len(opening):], opening) { // empty, or triple quotes
		return 0, 0, false
	}
	end = pieceEnd(s, i)
	if end == i || !startsSecondPiece(s[end:], opening) || isBetweenStrings(s[i+len(opening):]) {
		return 0, 0, false
	}
	second := end
	for next := pieceEnd(s, end); next > end; next = pieceEnd(s, end) {
		end = next
	}
	word := s[i:end]
	switch {
	case end == second, runsCommand(word), in("=(", at(s, end)):
		return 0, 0, false
	case opening == "":
		// Its first quote may close a string that the whole setting is in.
		return i, end, quoteAt(s, end) == 0 && count(word, isBlank) == 0
	case strings.HasSuffix(word, opening):
		return i + len(opening), end - len(opening), true
	}
	return i, end, true
}

// startsSecondPiece reports whether rest goes on with a word whose first piece
// had the given quote, and is not the code or the string around that word.
func startsSecondPiece(rest, opening string) bool {
	n := quoteAt(rest, 0)
	if n == 0 {
		return opening != "" && (isAlnum(at(rest, 0)) || strings.HasPrefix(rest, "$'"))
	}
	return rest[:n] == opening || isAlnum(at(rest, n)) || at(rest, n) == '\'' || rest[:n] == `\'`
}

// pieceEnd returns the end of the piece of a word at i, or i if none starts there.
func pieceEnd(s string, i int) int {
	if strings.HasPrefix(s[i:], `\'`) {
		return i + len(`\'`)
	}
	if n := quoteAt(s, i); n > 0 {
		_, end, _ := stringAt(s, i)
		if quoteAt(s, end) == 0 {
			return i
		}
		return min(end+n, len(s))
	}
	return skip(s, i, func(c byte) bool { return inShellWord(c) && !in(",=", c) })
}

func inShellWord(c byte) bool { return inField(c) && !in(";&|<>()", c) }

// runsCommand reports whether a shell may run a part of word. Whoever approves a
// command must see that part.
func runsCommand(word string) bool {
	return strings.Contains(word, "$(") || strings.Contains(word, "`")
}

// fallbackAt reads the ${NAME:-x} at i, or its form with "-", "=" or ":=", and
// returns where its name ends and its default starts.
func fallbackAt(s string, i int) (nameEnd, value int, ok bool) {
	if !strings.HasPrefix(s[i:], "${") {
		return 0, 0, false
	}
	nameEnd = skip(s, i+len("${"), isIdent)
	sign := nameEnd
	if at(s, sign) == ':' {
		sign++
	}
	return nameEnd, sign + 1, in("-=", at(s, sign))
}

// fallback judges the default of the variable at i as a value of k, and reports
// whether there is one.
func (sc *scanner) fallback(k key, i int) bool {
	s := within(sc.s, i, longestPieces)
	start := i
	for _, value, ok := fallbackAt(s, start); ok; _, value, ok = fallbackAt(s, start) {
		start = value
	}
	if start == i {
		return false
	}
	from, to, quoted := stringAt(s, start)
	if !quoted {
		from, to = start, skip(s, start, func(c byte) bool { return inHeader(c) && c != '}' })
	}
	if !runsCommand(s[from:to]) && k.holdsInText(s[from:to]) {
		if to == i+longestPieces { // it goes on
			to = sc.bareEnd(from)
		}
		sc.add(from, to)
	}
	return true
}

// expansion reads the "${" at i, and reports whether it is a variable with a
// default, or with a message for when it is unset.
func (sc *scanner) expansion(i int) bool {
	nameEnd, _, ok := fallbackAt(sc.s, i)
	if !ok {
		return strings.HasPrefix(sc.s[nameEnd:], ":?")
	}
	if k := keyOf(sc.s[i+len("${") : nameEnd]); k.strength != ordinary {
		sc.fallback(k, i)
	}
	return true
}

package redact

import "strings"

// startsLine reports whether only a margin comes before i on its line: an
// indent, and what an editor, grep, diff, blame or a log puts in front.
func startsLine(s string, i int) bool {
	const reach = 256
	margin := s[max(i-reach, 0):i]
	margin = margin[skipBack(margin, len(margin), func(c byte) bool { return c != '\n' && !isQuote(c) }):]
	if n := strings.LastIndex(margin, `\n`); n >= 0 {
		margin = margin[n+len(`\n`):]
	}
	margin = strings.Trim(strings.TrimSuffix(strings.TrimRight(margin, " "), `\t`), " \t-+<>#\\")
	switch last := at(margin, len(margin)-1); {
	case margin == "", margin == "n", listed("export override", margin), afterGrep(margin,
		len(margin)), last == '|', strings.HasSuffix(margin, "│"):
		return true
	case last == ')': // git blame
		return isDigit(at(margin, len(margin)-2)) && isHex(at(margin, 1))
	case count(margin, isLetter) == 0, margin[0] == 'L' && count(margin, isLetter) == 1: // a line number
		return count(margin, isDigit) > 0
	default: // grep's file:3:, file-3- or file:
		return count(margin, isBlank) == 0 &&
			(isDigit(last) || last == ':' && strings.ContainsAny(margin, "./0123456789"))
	}
}

// afterGrep reports whether a file's name and a line number, as in "a.yml:3:",
// come just before i.
func afterGrep(s string, i int) bool {
	if at(s, i-1) != ':' {
		return false
	}
	number := skipBack(s, i-1, isDigit)
	if number == i-1 || at(s, number-1) != ':' {
		return false
	}
	return at(s, skipBack(s, number-1, isAlnum)-1) == '.'
}

func endsEntry(rest string) bool { return endsLine(rest) || in(",}", at(rest, skip(rest, 0, isBlank))) }

func endsLine(rest string) bool {
	i := skip(rest, 0, isBlank)
	endsString := quoteAt(rest, 0) > 0 && !isLetter(at(rest, 1)) // and is no apostrophe
	return endsString || i == len(rest) || in("\r\n#", rest[i]) || escapeAt(rest, i)
}

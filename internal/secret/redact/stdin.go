package redact

import "strings"

// This file finds a password that a command line gives to a program as its
// input: through a pipe from echo or printf, or as a here-string.

// longestInput bounds the look at such a password.
const longestInput = 1024

// piped looks at what the echo or printf that ends at i prints.
func (sc *scanner) piped(i int) {
	const mostWords = 8
	s := within(sc.s, i, longestInput)
	var start, end int
	for range mostWords {
		i = skipGap(s, i)
		from, to, next := wordAt(s, i)
		if next == i {
			break
		}
		word := s[from:to]
		isFormat := strings.Contains(word, "%s") || listed("n e ne en", strings.TrimPrefix(word, "-")) && word[0] == '-'
		switch {
		case start > 0 && to == next && quoteAt(s, end) == 0: // a further word of the password
			end = to
		case start == 0 && !isFormat:
			start, end = from, to
		}
		i = next
	}
	if start > 0 && at(s, i) == '|' {
		sc.input(start, end, commandAt(sc.s, i+1))
	}
}

// hereString looks at the word after the "<<<" at i.
func (sc *scanner) hereString(i int) {
	s := within(sc.s, i, longestInput)
	word := i + len("<<<")
	if next := strings.Index(s[word:], "<<<"); next >= 0 {
		s = s[:word+next]
	}
	start, end, _ := wordAt(s, skip(s, word, isBlank))
	first := i
	for first > max(i-longestLogin, 0) && s[first-1] != '<' && !endsCommand(s, first-1) {
		first--
	}
	if escapeAt(s, first-1) {
		first++
	}
	sc.input(start, end, commandAt(s, first))
}

// input masks the text from start to end if the command reads it as a secret.
func (sc *scanner) input(start, end int, command string) {
	word := sc.s[start:end]
	isVariable := at(word, 0) == '$' && sc.s[start-1] != '\''
	if isVariable || runsCommand(word) || sc.s[start-1] == '`' || !readsSecret(command) {
		return
	}
	if strings.Contains(command, "chpasswd") { // user:password
		start += strings.IndexByte(word, ':') + 1
	}
	sc.password(start, end)
}

// readsSecret reports whether a command takes its input for a secret.
func readsSecret(command string) bool {
	var previous string
	var inSudo bool // whether the words are still sudo's own
	for word := range strings.FieldsSeq(command) {
		word = strings.TrimRight(word[strings.LastIndexByte(word, '/')+1:], "\"'`\\)]},.")
		isShort := at(word, 0) == '-' && all(word[1:], isLetter)
		switch {
		case word == "--with-token", word == "--passphrase-fd", word == "chpasswd",
			isOption(word) && strings.HasSuffix(word, "-stdin") && mentionsSecret(word),
			word == "--stdin" && (inSudo || hasWord(command, "passwd")),
			inSudo && isShort && strings.Contains(word, "S"),
			previous == "secret" && listed("set create put", word):
			return true
		}
		isArgument := listed("u g p", strings.TrimPrefix(previous, "-")) || previous == "<<<"
		inSudo = word == "sudo" || inSudo && (in("-<", at(word, 0)) || isArgument)
		previous = word
	}
	return false
}

// wordAt returns the extent of the word at i inside its quotes, and where it ends with them.
func wordAt(s string, i int) (start, end, next int) {
	i = unwrap(s, i)
	start, end, ok := piecesAt(s, i)
	if !ok {
		start, end, ok = stringAt(s, i)
	}
	if ok {
		return start, end, end + quoteAt(s, end)
	}
	end = skip(s, i, inShellWord)
	return i, end, end
}

// skipGap returns the end of the blanks and the continued lines at i.
func skipGap(s string, i int) int {
	i = skip(s, i, isBlank)
	if at(s, i) == '\\' && in("\r\n", at(s, i+1)) {
		return skip(s, i+1, isSpace)
	}
	return i
}

// commandAt returns the start of the simple command at i.
func commandAt(s string, i int) string {
	s = within(s, i, longestLogin)
	start := skip(s, i, isSpace)
	end := start
	for end < len(s) && !endsCommand(s, end) {
		end++
	}
	return s[start:end]
}

func endsCommand(s string, i int) bool {
	if s[i] == '\n' {
		return !strings.HasSuffix(strings.TrimSuffix(s[:i], "\r"), `\`)
	}
	return in(";|&", s[i]) || strings.HasPrefix(s[i:], `\n`)
}

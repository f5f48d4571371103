package sql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	word       tokenKind = iota // a keyword, a name or a number
	symbol                      // one character of punctuation
	quotedName                  // to MySQL, "..." is a string, and it is kept as a name is
	literal                     // a string
	marker                      // either end of a comment that is run
	terminator                  // it ends a statement
	clientLine                  // a command to the client itself, as \d or .tables is
)

// A token is a piece of text that is neither white space nor a comment.
type token struct {
	text   string // as rules see it: in lower case, and emptied if it is a literal
	raw    string
	offset int
	end    int // of a (, how many tokens on its ) is

	kind       tokenKind
	spaced     bool // white space or a comment is before it
	startsLine bool
}

// is reports whether t is one of the words or symbols in a list.
func (t *token) is(list string) bool {
	return (t.kind == word || t.kind == symbol) && among(t.text, list)
}

func (t *token) isQuoted() bool { return t.kind == literal || t.kind == quotedName }

// maxDelimiterLine bounds the line with which DELIMITER sets a terminator.
const maxDelimiterLine = 64

// A lexer divides text into tokens. What is not closed runs to the end of the text.
type lexer struct {
	*Dialect
	text string
	at   int

	midStatement bool
	inRunComment bool
	delimiter    string // a terminator besides the semicolon
}

// next returns the next token, or reports that there is none.
func (l *lexer) next() (token, bool) {
	start := l.at
	l.skipSpace()
	if l.at == len(l.text) {
		return token{}, false
	}
	gap := l.text[start:l.at]
	t := token{offset: l.at, spaced: gap != "", startsLine: start == 0 || strings.Contains(gap, "\n")}
	size := 0
	if l.lines && l.midStatement && t.startsLine {
		t.kind = terminator
	} else {
		t.kind, size = l.scan(l.text[l.at:], t.startsLine)
	}
	t.raw = l.text[l.at : l.at+size]
	l.at += size
	l.midStatement = t.kind != terminator && (t.kind != clientLine || l.midStatement)
	switch {
	case t.kind != literal:
		t.text = strings.ToLower(t.raw)
	case t.raw[0] == '$':
		t.text = strings.Repeat(strings.ToLower(dollarTag(t.raw)), 2)
	default:
		t.text = "''"
	}
	return t, true
}

// skipSpace steps over white space and comments.
func (l *lexer) skipSpace() {
	for l.at < len(l.text) {
		rest := l.text[l.at:]
		switch r, size := utf8.DecodeRuneInString(rest); {
		case isSpace(r):
			l.at += size
		case l.startsLineComment(rest):
			l.at += l.lineCommentSize(rest)
		case strings.HasPrefix(rest, "/*") && !l.lines && l.runCommentSize(rest) == 0:
			l.at += l.commentSize(rest)
		default:
			return
		}
	}
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

func (l *lexer) startsLineComment(s string) bool {
	switch {
	case s[0] == '#':
		return l.mysql
	case strings.HasPrefix(s, "//"):
		return l.slashComments
	case strings.HasPrefix(s, "--") && !l.notSQL:
		return !l.mysql || len(s) == 2 || s[2] <= ' '
	}
	return false
}

func (l *lexer) lineCommentSize(s string) int {
	if l.nestedComments { // those dialects end a line at a lone carriage return too
		return sizeUpTo(s, "\r\n")
	}
	return sizeUpTo(s, "\n")
}

// sizeUpTo returns the size of the text before the first of some characters.
func sizeUpTo(s, chars string) int {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return i
	}
	return len(s)
}

func (l *lexer) commentSize(s string) int {
	depth := 1
	for i := len("/*"); i+1 < len(s); i++ {
		switch pair := s[i : i+2]; {
		case pair == "*/":
			depth--
			i++
		case pair == "/*" && l.nestedComments:
			depth++
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(s)
}

// runCommentSize returns the size of the start of a comment that is run, as /*!50000 is, or 0.
func (l *lexer) runCommentSize(s string) int {
	if !l.mysql || !strings.HasPrefix(s, "/*!") && !strings.HasPrefix(s, "/*M!") {
		return 0
	}
	_, rest, _ := strings.Cut(s, "!")
	return len(s) - len(strings.TrimLeft(rest, "0123456789"))
}

// scan returns the kind and the size of the token that s starts with.
func (l *lexer) scan(s string, startsLine bool) (tokenKind, int) {
	switch c := s[0]; {
	case c == ';':
		return terminator, 1
	case l.atDelimiter(s):
		return terminator, len(l.delimiter)
	case c == '\'':
		return literal, quotedSize(s, c, l.escapes || l.afterEscapePrefix())
	case c == '"':
		return quotedName, quotedSize(s, c, l.escapes)
	case c == '`' && l.backticks:
		return quotedName, quotedSize(s, c, false)
	case c == '[' && l.brackets:
		return quotedName, quotedSize(s, ']', false)
	case l.dollarQuotes && dollarTag(s) != "":
		return literal, dollarQuotedSize(s)
	case l.runCommentSize(s) > 0:
		l.inRunComment = true
		return marker, l.runCommentSize(s)
	case l.inRunComment && strings.HasPrefix(s, "*/"):
		l.inRunComment = false
		return marker, len("*/")
	case c == '\\' && !l.notSQL:
		return l.scanBackslash(s)
	case c == '.' && !l.midStatement:
		return clientLine, sizeUpTo(s, "\n")
	case isWordByte(c):
		return l.scanWord(s, startsLine)
	}
	return symbol, 1
}

func (l *lexer) atDelimiter(s string) bool {
	return l.delimiter != "" && strings.HasPrefix(s, l.delimiter)
}

// isWordByte is true of control characters too, which stand for what a shell fills in.
func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '@' ||
		c >= utf8.RuneSelf || c < ' ' && !isSpace(rune(c))
}

func (l *lexer) scanWord(s string, startsLine bool) (tokenKind, int) {
	size := len(s)
	for i, r := range s {
		if i > 0 && (!isWordByte(s[i]) || isSpace(r) || l.atDelimiter(s[i:])) {
			size = i
			break
		}
	}
	switch first := s[:size]; {
	case l.batches && startsLine && strings.EqualFold(first, "go"):
		return terminator, size
	case !l.mysql || l.midStatement:
	case strings.EqualFold(first, "system"):
		return clientLine, sizeUpTo(s, "\n")
	case strings.EqualFold(first, "source"):
		if end := strings.IndexAny(s, ";\n"); end >= 0 {
			return clientLine, end
		}
		return clientLine, len(s)
	case strings.EqualFold(first, "delimiter"):
		line := s[:sizeUpTo(s[:min(len(s), maxDelimiterLine)], "\n")]
		if words := strings.Fields(line); len(words) == 2 && len(line) < maxDelimiterLine {
			l.delimiter = words[1]
			return clientLine, len(line)
		}
	}
	return word, size
}

// scanBackslash reads a command to the client. That ends at the next one, or with its line.
func (l *lexer) scanBackslash(s string) (tokenKind, int) {
	switch {
	case strings.HasPrefix(s, `\!`):
		return clientLine, sizeUpTo(s, "\n")
	case strings.HasPrefix(s, `\\`):
		return clientLine, len(`\\`)
	case l.mysql && l.midStatement || strings.HasPrefix(s, `\;`):
		return terminator, min(len(s), len(`\g`))
	}
	return clientLine, 1 + sizeUpTo(s[1:], "\\\n")
}

// afterEscapePrefix reports whether the quote at hand is that of E'...'.
func (l *lexer) afterEscapePrefix() bool {
	return l.dollarQuotes && l.at > 0 && l.text[l.at-1]|0x20 == 'e' && (l.at == 1 || !isWordByte(l.text[l.at-2]))
}

// quotedSize returns the size of the quoted text that s starts with. In it, two closing quotes stand for one.
func quotedSize(s string, closing byte, escapes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && escapes:
			i++
		case s[i] != closing:
		case i+1 < len(s) && s[i+1] == closing:
			i++
		default:
			return i + 1
		}
	}
	return len(s)
}

// dollarTag returns the $tag$ that s starts with, or "".
func dollarTag(s string) string {
	if s[0] != '$' || len(s) == 1 || '0' <= s[1] && s[1] <= '9' {
		return ""
	}
	for i := 1; i < len(s) && isWordByte(s[i]); i++ {
		if s[i] == '$' {
			return s[:i+1]
		}
	}
	return ""
}

func dollarQuotedSize(s string) int {
	tag := dollarTag(s)
	_, rest, _ := strings.Cut(s[len(tag):], tag)
	return len(s) - len(rest)
}

// value returns the text that a literal or a quoted name stands for, and where that starts.
func (t *token) value() (text string, offset int) {
	if tag := dollarTag(t.raw); tag != "" {
		return strings.TrimSuffix(t.raw[len(tag):], tag), t.offset + len(tag)
	}
	quote := t.raw[:1]
	text = strings.TrimSuffix(t.raw[1:], quote)
	for _, escaped := range []string{quote + quote, `\` + quote} {
		text = strings.ReplaceAll(text, escaped, quote)
	}
	return strings.ReplaceAll(text, `\n`, "\n"), t.offset + 1
}

package shell

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hooks/hooks/internal/text"
)

// A word is what a program would receive: a string with its quotes removed, in
// which a wildcard stands for each part that is only known at run time. Each
// wildcard is one control character.
const (
	// Unknown is any text, within one word: "$x".
	Unknown = "\x00"
	// UnknownWords is any text, in any number of words: $x.
	UnknownWords = "\x01"
	// Glob is what *, ? or [a-z] leaves.
	Glob = "\x02"
	// GlobOne is what ? or [a-z] leaves in a word whose variables are filled in.
	GlobOne = "\x0e"

	// Variables holds the wildcards that may be any text, slashes included.
	Variables = Unknown + UnknownWords
	// Wildcards holds all of them.
	Wildcards = Variables + Glob + GlobOne
)

// Markers that never leave the package.
const (
	braceOpen  = '\x03' // these three stand for unquoted characters
	braceComma = '\x04'
	braceClose = '\x05'
	slotMark   = "\x06" // on both sides of a placeholder's number
	fieldBreak = "\x06" // between the words of a value; placeholders have none
	lastMarker = '\x06'
)

// Known reports whether word has no wildcards.
func Known(word string) bool {
	// Each rule asks this of each element of a path, and most bytes are above every wildcard.
	for i := range len(word) {
		if word[i] < ' ' && strings.IndexByte(Wildcards, word[i]) >= 0 {
			return false
		}
	}
	return true
}

// Splits reports whether word may become several words, or none.
func Splits(word string) bool { return strings.ContainsAny(word, UnknownWords+Glob+GlobOne) }

// Unquoted reports whether word holds a variable that may become several words.
func Unquoted(word string) bool { return strings.Contains(word, UnknownWords) }

// Show returns word for people: with * and ? for globs, and … for the rest.
func Show(word string) string {
	if Known(word) {
		return word
	}
	return strings.NewReplacer(Unknown, "…", UnknownWords, "…", Glob, "*", GlobOne, "?").Replace(word)
}

// Pattern returns a glob that a program expands itself as a word with wildcards.
func Pattern(glob string) string {
	b := wordBuilder{patterns: true, single: GlobOne[0], bracket: -1}
	b.bare(glob)
	return strings.Map(unmarkBrace, string(b.buf))
}

// Program returns the name by which the program word is recognised: with no
// directory or .exe, and folded, since some file systems ignore case.
func Program(word string) string {
	word = word[strings.LastIndexAny(word, `/\`)+1:]
	word = strings.TrimPrefix(word, "=") // zsh looks =rm up in PATH
	if strings.ContainsFunc(word, func(r rune) bool { return 'A' <= r && r <= 'Z' || r >= utf8.RuneSelf }) {
		word = text.Fold(word)
	}
	return strings.TrimSuffix(word, ".exe")
}

// An expander gives the value of a variable or a substitution, if it is known.
type expander func(syntax.WordPart) (value string, known bool)

// asWritten knows no value.
var asWritten expander

func (x expander) expand(part syntax.WordPart) (string, bool) {
	if x == nil {
		return "", false
	}
	return x(part)
}

// appendFields appends the words that w becomes as an argument, and reports
// whether its braces were within the limits.
func (x expander) appendFields(dst []string, w *syntax.Word) (_ []string, ok bool) {
	if lit, ok := w.Parts[0].(*syntax.Lit); ok && len(w.Parts) == 1 && !strings.ContainsAny(lit.Value, `\*?[{`) {
		return append(dst, lit.Value), true
	}
	word := x.unquote(w, true)
	if x == nil || !strings.Contains(word, fieldBreak) {
		return appendBraces(dst, word)
	}
	for field := range strings.SplitSeq(word, fieldBreak) {
		if field == "" {
			continue
		}
		if dst, ok = appendBraces(dst, field); !ok {
			return dst, false
		}
	}
	return dst, true
}

// value returns what w becomes where the shell neither splits nor globs it,
// as in an assignment.
func (x expander) value(w *syntax.Word) string { return x.unquote(w, false) }

func value(w *syntax.Word) string { return asWritten.value(w) }

func (x expander) unquote(w *syntax.Word, patterns bool) string {
	if w == nil {
		return ""
	}
	b := wordBuilder{patterns: patterns, single: Glob[0], bracket: -1}
	if x != nil {
		b.single = GlobOne[0]
	}
	for _, part := range w.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.bare(part.Value)
		case *syntax.SglQuoted:
			if part.Dollar {
				b.add(decodeANSI(part.Value))
			} else {
				b.add(part.Value)
			}
		case *syntax.DblQuoted:
			b.add(x.quoted(part.Parts, "$`\\\""))
		case *syntax.ProcSubst:
			name, _ := x.expand(part)
			b.add("/dev/fd/" + cmp.Or(name, Unknown))
		case *syntax.ExtGlob:
			b.add(Glob)
		default:
			if value, known := x.expand(part); known {
				b.split(value)
			} else {
				b.add(UnknownWords)
			}
		}
	}
	if b.vanishes && len(b.buf) == 0 {
		return fieldBreak
	}
	return string(b.buf)
}

type wordBuilder struct {
	buf      []byte
	patterns bool // whether globs and braces count
	single   byte // the wildcard for one character
	braces   bool // whether a brace has opened
	closed   bool // whether a bracket has closed
	vanishes bool // whether it is no word at all if it stays empty
	bracket  int  // where the first unquoted [ is in buf, or -1
}

// split adds the value of an unquoted expansion, in which blanks end a word.
func (b *wordBuilder) split(value string) {
	if !b.patterns {
		b.add(value)
		return
	}
	b.vanishes = b.vanishes || value == ""
	for i := range len(value) {
		switch c := value[i : i+1]; c {
		case " ", "\t", "\n":
			b.add(fieldBreak)
		case Unknown:
			b.add(UnknownWords)
		case "*", "?", "[", "]":
			b.bare(c)
		default:
			b.add(c)
		}
	}
}

func (b *wordBuilder) add(s string) { b.buf = append(b.buf, s...) }

// bare adds unquoted text.
func (b *wordBuilder) bare(s string) {
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\\' && i+1 < len(s):
			i++
			c = s[i]
		case !b.patterns:
		case c == '*':
			c = Glob[0]
		case c == '?':
			c = b.single
		case c == '[' && b.bracket < 0:
			b.bracket = len(b.buf)
		case c == ']' && b.bracket >= 0:
			// The wildcard reaches to the last bracket, as in [[:alpha:]]. Braces
			// and expansions inside it could make more words of this one.
			c = b.single
			if b.braces || strings.Contains(string(b.buf[b.bracket:]), UnknownWords) {
				c = UnknownWords[0]
			}
			b.buf = b.buf[:b.bracket]
			if b.closed && c == GlobOne[0] {
				b.add(Glob)
			}
			b.closed = true
		case c == '{':
			c, b.braces = braceOpen, true
		case c == ',' && b.braces:
			c = braceComma
		case c == '}' && b.braces:
			c = braceClose
		}
		b.buf = append(b.buf, c)
	}
}

// quoted returns the text of double quotes or of a here-document, where a
// backslash escapes only the characters in escapable.
func (x expander) quoted(parts []syntax.WordPart, escapable string) string {
	var b strings.Builder
	for _, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			if value, known := x.expand(part); known {
				b.WriteString(value)
			} else if p, ok := part.(*syntax.ParamExp); ok && isList(p) {
				b.WriteString(UnknownWords)
			} else {
				b.WriteString(Unknown)
			}
			continue
		}
		for i, s := 0, lit.Value; i < len(s); i++ {
			if s[i] == '\\' && i+1 < len(s) && strings.IndexByte(escapable, s[i+1]) >= 0 {
				i++
			}
			b.WriteByte(s[i])
		}
	}
	return b.String()
}

// isList reports whether p may be several words even in quotes, as "$@" is.
func isList(p *syntax.ParamExp) bool {
	return p.Param == nil || p.Param.Value == "@" || p.Index != nil || p.Excl || p.Exp != nil && p.Exp.Word != nil
}

// hereText returns what the here-document or here-string r feeds a command.
func (x expander) hereText(r *syntax.Redirect) string {
	switch {
	case r.Op == syntax.WordHdoc:
		return x.value(r.Word)
	case r.Hdoc == nil:
		return ""
	}
	escapable := "$`\\"
	if isVerbatim(r) {
		escapable = ""
	}
	body := x.quoted(r.Hdoc.Parts, escapable)
	if r.Op != syntax.DashHdoc {
		return body
	}
	var b strings.Builder
	for line := range strings.Lines(body) {
		b.WriteString(strings.TrimLeft(line, "\t"))
	}
	return b.String()
}

// isVerbatim reports whether the here-document r has a quoted delimiter.
func isVerbatim(r *syntax.Redirect) bool {
	delimiter := r.Word.Lit()
	return delimiter == "" || strings.Contains(delimiter, `\`)
}

// decodeANSI decodes the text of $'...'. From an escape that Go does not
// share with bash, or that yields a marker, the rest is a wildcard.
func decodeANSI(s string) string {
	var b strings.Builder
	for {
		before, _, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		r, _, rest, err := strconv.UnquoteChar(s[len(before):], '\'')
		if err != nil || r <= lastMarker || r >= utf8.RuneSelf {
			return b.String() + Unknown
		}
		b.WriteRune(r)
		s = rest
	}
}

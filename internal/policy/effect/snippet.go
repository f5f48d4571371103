package effect

import (
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// maxArgumentTokens bounds how far one call's arguments are read.
const maxArgumentTokens = 64

// A token is a name, a string's value, or one other character.
type token struct {
	text     string
	isString bool
	offset   int // of a name, in the code
}

func (t token) is(text string) bool { return !t.isString && t.text == text }

func (t token) isName() bool { return !t.isString && isNameByte(t.text[0]) }

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// tokenize cuts code into tokens. In Perl and its kin, backquotes run a
// command, and are given as a call of system.
func tokenize(code string, language role) (tokens []token) {
	size := len(code)
	for code != "" {
		n := 1
		switch c := code[0]; {
		case c == ' ' || c == '\t':
		case c == '#' || strings.HasPrefix(code, "// ") || strings.HasPrefix(code, "//") && startsLine(tokens):
			comment, _, _ := strings.Cut(code, "\n")
			n = len(comment)
		case strings.HasPrefix(code, "/*") && startsLine(tokens):
			comment, _, _ := strings.Cut(code, "*/")
			n = len(comment)
		case c == '`' && language == rolePerl:
			var text string
			text, n = cutString(code)
			tokens = append(tokens, token{text: "system", offset: size - len(code)},
				token{text: "("}, token{text: text, isString: true}, token{text: ")"})
		case c == '"' || c == '`' || c == '\'' && language != roleAwk:
			var text string
			text, n = cutString(code)
			tokens = append(tokens, token{text: text, isString: true})
		default:
			for isNameByte(c) && n < len(code) && isNameByte(code[n]) {
				n++
			}
			tokens = append(tokens, token{text: code[:n], offset: size - len(code)})
		}
		code = code[n:]
	}
	return tokens
}

func startsLine(before []token) bool { return len(before) == 0 || before[len(before)-1].is("\n") }

// cutString returns the value and the length of the string that code starts with.
func cutString(code string) (value string, n int) {
	quote := code[:1]
	if strings.HasPrefix(code, quote+quote+quote) {
		quote = code[:3]
	}
	for i := len(quote); i < len(code); i++ {
		if code[i] == '\\' {
			i++
		} else if strings.HasPrefix(code[i:], quote) {
			return unescapeC(strings.ReplaceAll(code[len(quote):i], `\`+quote, quote)), i + len(quote)
		}
	}
	return "", len(code)
}

// A snippet is code in tokens, with the names that it has given plain values.
type snippet struct {
	tokens []token
	names  map[string][]string
	// marksUnknown is set if a name with no plain value stands for any text, where
	// it would otherwise be left out.
	marksUnknown bool
	inMemory     *bool // see [snippet.usesMemory]
}

func newSnippet(code string, language role) *snippet {
	return &snippet{tokens: tokenize(code, language), names: map[string][]string{}}
}

func (s *snippet) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{text: "\n"}
	}
	return s.tokens[i]
}

// arguments returns the literal pieces of each argument from token i on.
func (s *snippet) arguments(i int) (args [][]string) {
	args = [][]string{nil}
	inBrackets := s.at(i - 1).is("(")
	for depth, end := 0, i+maxArgumentTokens; i < min(end, len(s.tokens)); i++ {
		last := &args[len(args)-1]
		switch t := s.tokens[i]; {
		case t.isString && t.text == "HOME", !t.isString && listed(t.text, "homedir home HOME"):
			*last = append(*last, "~")
		case t.isString && !s.at(i-2).is("require"):
			*last = append(*last, t.text)
		case t.is("(") || t.is("[") || t.is("{"):
			depth++
		case t.is(")") || t.is("]") || t.is("}"):
			depth--
			if depth < 0 {
				return args
			}
		case depth == 0 && (t.is(";") || t.is("\n") && !inBrackets):
			return args
		case depth == 0 && t.is(","):
			args = append(args, nil)
		case s.marksUnknown && s.isUnknownValue(i):
			*last = append(*last, shell.Unknown)
		case len(*last) < maxArgumentTokens:
			*last = append(*last, s.names[t.text]...)
		}
	}
	return args
}

// part returns the tokens between two indexes, with the same names.
func (s *snippet) part(from, to int) *snippet {
	return &snippet{tokens: s.tokens[from:to], names: s.names, marksUnknown: s.marksUnknown}
}

// keyword returns where the arguments from token i on have name= or name:, or -1.
func (s *snippet) keyword(i int, name string) int {
	for depth, end := 0, i+maxArgumentTokens; depth >= 0 && i < end; i++ {
		switch t := s.at(i); {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && t.is(name) && (s.at(i+1).is("=") || s.at(i+1).is(":")):
			return i
		}
	}
	return -1
}

// rebinds reports whether the name at token i gets a value that is not written there,
// as the variable of a loop and the parameter of a function do.
func (s *snippet) rebinds(i int) bool {
	before, next := s.at(i-1), s.at(i+1)
	if before.is("for") || before.is("as") || next.is("of") {
		return true
	}
	if !before.is("(") && !before.is(",") {
		return false
	}
	open := i - 1
	for open > i-maxArgumentTokens && !s.at(open).is("(") && !s.at(open).is("\n") {
		open--
	}
	isParameter := s.at(open).is("(") && (s.at(open-2).is("def") || s.at(open-2).is("function"))
	return isParameter || before.is(",") && next.is("in")
}

// isUnknownValue reports whether token i is a variable with no plain value, or a call
// that is given nothing.
func (s *snippet) isUnknownValue(i int) bool {
	t, next := s.tokens[i], s.at(i+1)
	isKeyword := next.is("=") || next.is(":") || s.at(i-1).is("=") || s.at(i-1).is(":") || listed(t.text, "new await")
	leadsOn := next.is(".") || next.is("[") || next.isString || next.is("(") && !s.at(i+2).is(")")
	return t.isName() && s.names[t.text] == nil && !isKeyword && !leadsOn
}

// receiver returns the path of the object whose method is at token i, as in
// Path("a").unlink().
func (s *snippet) receiver(i int) []string {
	if !s.at(i - 1).is(".") {
		return nil
	}
	if s.at(i - 2).isName() {
		return s.names[s.at(i-2).text]
	}
	for j := i - 2; j >= max(0, i-maxArgumentTokens) && !s.at(j).is("\n") && !s.at(j).is(";"); j-- {
		if s.at(j).is("Path") {
			return s.part(j, i).arguments(0)[0]
		}
	}
	return nil
}

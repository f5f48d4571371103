package script

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hooks/hooks/internal/policy/shell"
)

// justTokens cuts a line of a justfile into names, strings with their quotes, and signs.
func justTokens(text string) (tokens []string) {
	isEnd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	for {
		text = strings.TrimSpace(text)
		if text == "" || text[0] == '#' {
			return tokens
		}
		n := strings.IndexFunc(text, isEnd)
		switch {
		case n < 0:
			n = len(text)
		case n > 0:
		case isString(text) || text[0] == '`':
			n = stringLen(text)
		case len(text) > 1 && slices.Contains([]string{":=", "&&", "==", "!="}, text[:2]):
			n = 2
		default:
			n = 1
		}
		tokens, text = append(tokens, text[:n]), text[n:]
	}
}

func isString(token string) bool { return token != "" && (token[0] == '"' || token[0] == '\'') }

func stringLen(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return len(text)
}

func unquote(token string) string {
	if len(token) < 2 {
		return ""
	}
	inner := token[1 : len(token)-1]
	if token[0] == '"' {
		return strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n", `\t`, "\t").Replace(inner)
	}
	return inner
}

// A tokenStream holds the tokens that are left of a line.
type tokenStream struct{ tokens []string }

func (t *tokenStream) peekAt(i int) string {
	if i >= len(t.tokens) {
		return ""
	}
	return t.tokens[i]
}

func (t *tokenStream) take(n int) []string {
	n = min(n, len(t.tokens))
	taken := t.tokens[:n]
	t.tokens = t.tokens[n:]
	return taken
}

func (t *tokenStream) next() string { return strings.Join(t.take(1), "") }

func (t *tokenStream) accept(token string) bool {
	if t.peekAt(0) != token {
		return false
	}
	t.take(1)
	return true
}

// operand takes a token, a group in brackets, or a call.
func (t *tokenStream) operand() []string {
	if t.peekAt(1) == "(" && !isString(t.peekAt(0)) && t.peekAt(0) != "(" {
		return t.take(1 + groupLen(t.tokens[1:]))
	}
	return t.operandOrGroup()
}

// operandOrGroup takes a token or a group in brackets.
func (t *tokenStream) operandOrGroup() []string { return t.take(groupLen(t.tokens)) }

func groupLen(tokens []string) int {
	depth := 0
	for i, token := range tokens {
		switch token {
		case "(", "{":
			depth++
		case ")", "}":
			depth--
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return len(tokens)
}

// A justScope gives the values of a recipe's parameters.
type justScope struct {
	*justfile
	arguments map[string]string
}

// evaluate takes an expression, and returns its value with a wildcard for what is not known.
func (s justScope) evaluate(t *tokenStream) string {
	if s.depth == maxDepth || !s.spend(len(t.tokens)) {
		t.tokens = nil
		return shell.Unknown
	}
	s.depth++
	defer func() { s.depth-- }()

	if t.accept("if") {
		return s.conditional(t)
	}
	var b strings.Builder
	if t.accept("/") {
		b.WriteByte('/')
	}
	for {
		value := s.operand(t.operand())
		if !s.spend(len(value)) {
			return shell.Unknown
		}
		b.WriteString(value)
		if t.accept("/") {
			b.WriteByte('/')
		} else if !t.accept("+") {
			return b.String()
		}
	}
}

// conditional takes what follows the if of: if a == b { c } else { d }.
func (s justScope) conditional(t *tokenStream) string {
	x := s.evaluate(t)
	operator := t.next()
	y := s.evaluate(t)
	then := t.operandOrGroup()
	t.accept("else")
	switch {
	case !shell.Known(x+y) || operator != "==" && operator != "!=":
		t.tokens = nil
		return shell.Unknown
	case (x == y) == (operator == "=="):
		t.tokens = nil
		return s.operand(then)
	}
	return s.evaluate(t)
}

func (s justScope) operand(tokens []string) string {
	switch {
	case len(tokens) == 0:
		return shell.Unknown
	case len(tokens) > 1 && (tokens[0] == "(" || tokens[0] == "{"):
		return s.evaluate(&tokenStream{tokens[1:]})
	case len(tokens) > 1:
		return s.call(tokens[0], s.list(tokens[2:max(2, len(tokens)-1)]))
	case isString(tokens[0]):
		return unquote(tokens[0])
	}
	return s.value(tokens[0])
}

// list returns the values of expressions that follow each other, with or without commas.
func (s justScope) list(tokens []string) (values []string) {
	for t := (&tokenStream{tokens}); len(t.tokens) > 0; t.accept(",") {
		values = append(values, s.evaluate(t))
	}
	return values
}

func (s justScope) value(name string) string {
	if value, ok := s.arguments[name]; ok {
		return value
	}
	v := s.variables[name]
	if v == nil {
		return shell.Unknown
	}
	if expression := v.expression; expression != nil {
		v.expression, v.value = nil, shell.Unknown // in case it refers to itself
		v.value = justScope{justfile: s.justfile}.evaluate(&tokenStream{expression})
	}
	return v.value
}

func (s justScope) call(function string, args []string) string {
	function = strings.Replace(function, "_directory", "_dir", 1)
	switch {
	case function == "justfile_dir" || function == "source_dir":
		return s.Dir
	case function == "home_dir":
		return s.environment("HOME", shell.Unknown)
	case function == "just_executable":
		return "just"
	case len(args) == 0:
	case strings.HasPrefix(function, "env"):
		return s.environment(args[0], append(args, shell.Unknown)[1])
	case function == "quote":
		return shell.Quote(args[0])
	case function == "join" && shell.Known(strings.Join(args, "")):
		return path.Join(args...)
	}
	return shell.Unknown
}

func (s justScope) environment(name, fallback string) string {
	if value, ok := s.Variable(name); ok {
		return cmp.Or(value, fallback)
	}
	return fallback
}

// interpolate fills in each {{ expression }} in a line of a recipe.
func (s justScope) interpolate(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "{{")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		if rest, escaped := strings.CutPrefix(after, "{{"); escaped {
			b.WriteString("{{")
			text = rest
			continue
		}
		expression, rest, _ := strings.Cut(after, "}}")
		b.WriteString(s.evaluate(&tokenStream{justTokens(expression)}))
		text = rest
	}
}

// Package starlark reads the part of Starlark that a file of settings needs: calls whose
// arguments are strings and lists, and names for such values. It runs nothing.
package starlark

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// maxDepth is the most lists that may lie inside one another.
const maxDepth = 8

// A Value is a string, a list or None.
type Value struct {
	Text   string
	List   []Value
	IsText bool
	IsList bool
}

// A Call is a statement that calls a function.
type Call struct {
	Line       int
	Function   string
	Positional []Value
	Named      map[string]Value
}

// Argument returns the argument that has a position and a name. One that is absent is None.
func (c Call) Argument(position int, name string) Value {
	if position < len(c.Positional) {
		return c.Positional[position]
	}
	return c.Named[name]
}

// Calls yields the calls in a file. For a statement that takes more than reading, such
// as a loop, it yields only the line, with an error.
func Calls(text string) iter.Seq2[Call, error] {
	return func(yield func(Call, error) bool) {
		names := map[string]Value{"None": {}}
		for _, tokens := range statements(text) {
			p := parser{tokens: tokens, names: names}
			call, err := p.statement()
			if err != nil {
				names = map[string]Value{"None": {}} // it may have changed any of them
			}
			call.Line = tokens[0].line
			if (err != nil || call.Function != "") && !yield(call, err) {
				return
			}
		}
	}
}

// A token is a name, a string with its quotes, or one other character.
type token struct {
	text string
	line int
}

// statements divides text into tokens. An indented block belongs to the statement above it.
func statements(text string) (all [][]token) {
	line, depth := 1, 0
	starts := true // the next token starts a statement
	for text != "" {
		size := tokenSize(text)
		switch c := text[0]; {
		case c == '\n':
			starts = depth == 0
		case c == ';' && depth == 0 && len(all) > 0 && !hasBlock(all[len(all)-1]):
			starts = true
			size = len(text) - len(strings.TrimLeft(text[1:], " \t"))
		case c == ' ' || c == '\t':
			starts = false
		case c != '#' && c != '\r':
			if starts || all == nil {
				all = append(all, nil)
			}
			all[len(all)-1] = append(all[len(all)-1], token{text[:size], line})
			starts = false
			depth = max(0, depth+nesting(c))
		}
		line += strings.Count(text[:size], "\n")
		text = text[size:]
	}
	return all
}

func hasBlock(statement []token) bool {
	first := statement[0].text
	return first == "if" || first == "elif" || first == "else" || first == "for" || first == "def"
}

func nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

func isNameRune(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func tokenSize(text string) int {
	if quote, start := quoteOf(text); quote != "" {
		for i := start; i < len(text); i++ {
			if text[i] == '\\' {
				i++
			} else if strings.HasPrefix(text[i:], quote) {
				return i + len(quote)
			}
		}
		return len(text)
	}
	if text[0] == '#' {
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment)
	}
	return max(1, len(text)-len(strings.TrimLeftFunc(text, isNameRune)))
}

// quoteOf returns the quotes of the string that text starts with, if any, and where its contents start.
func quoteOf(text string) (quote string, start int) {
	rest := strings.TrimPrefix(text, "r")
	for _, quote := range []string{`"""`, "'''", `"`, "'"} {
		if strings.HasPrefix(rest, quote) {
			return quote, len(text) - len(rest) + len(quote)
		}
	}
	return "", 0
}

// A parser reads one statement.
type parser struct {
	tokens []token
	names  map[string]Value
}

func (p *parser) at(i int) string {
	if i >= len(p.tokens) {
		return ""
	}
	return p.tokens[i].text
}

func (p *parser) take(text string) bool {
	if p.at(0) != text {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) unexpected() error {
	if len(p.tokens) == 0 {
		return errors.New("it is not closed")
	}
	return fmt.Errorf("only calls with plain strings and lists can be read, and this has %.40q", p.at(0))
}

// statement reads a call, an assignment or a string that serves as a comment.
func (p *parser) statement() (call Call, err error) {
	name, block := p.at(0), hasBlock(p.tokens)
	switch {
	case p.at(1) == "(" && !block:
		p.tokens = p.tokens[2:]
		call = Call{Function: name, Named: map[string]Value{}}
		err = p.items(")", func() error { return p.argument(&call) })
	case p.at(1) == "=":
		p.tokens = p.tokens[2:]
		p.names[name], err = p.value(0)
	default:
		_, err = p.value(0)
	}
	if err == nil && len(p.tokens) > 0 {
		err = p.unexpected()
	}
	return call, err
}

// items reads what commas separate, up to a closing bracket.
func (p *parser) items(closing string, read func() error) error {
	for !p.take(closing) {
		if err := read(); err != nil {
			return err
		}
		if !p.take(",") && p.at(0) != closing {
			return p.unexpected()
		}
	}
	return nil
}

func (p *parser) argument(call *Call) (err error) {
	if p.at(1) == "=" {
		name := p.at(0)
		p.tokens = p.tokens[2:]
		call.Named[name], err = p.value(0)
		return err
	}
	v, err := p.value(0)
	call.Positional = append(call.Positional, v)
	return err
}

func (p *parser) value(depth int) (v Value, err error) {
	text := p.at(0)
	if named, ok := p.names[text]; ok {
		p.take(text)
		return named, nil
	}
	if quote, _ := quoteOf(text); quote != "" {
		p.take(text)
		return unquote(text)
	}
	if depth == maxDepth || !p.take("[") {
		return v, p.unexpected()
	}
	v.IsList = true
	err = p.items("]", func() error {
		item, err := p.value(depth + 1)
		v.List = append(v.List, item)
		return err
	})
	return v, err
}

func unquote(quoted string) (Value, error) {
	quote, start := quoteOf(quoted)
	rest, closed := strings.CutSuffix(quoted[start:], quote)
	if !closed {
		return Value{}, errors.New("a string is not closed")
	}
	if quoted[0] == 'r' {
		return Value{Text: rest, IsText: true}, nil
	}
	var b strings.Builder
	for rest != "" {
		if strings.HasPrefix(rest, `\"`) || strings.HasPrefix(rest, `\'`) {
			rest = rest[1:]
		}
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			return Value{}, fmt.Errorf("a string has the unknown escape %.2q", rest)
		}
		b.WriteRune(r)
		rest = tail
	}
	return Value{Text: b.String(), IsText: true}, nil
}

package powershell

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/hooks/hooks/internal/policy/batch"
	"github.com/hooks/hooks/internal/policy/shell"
)

var errOpenString = errors.New("a string is not closed")

// A builder puts a string together from text and expansions.
type builder struct {
	parts []node
	text  strings.Builder
}

func (b *builder) add(part node) {
	b.parts = append(b.parts, &literal{text: b.text.String()}, part)
	b.text.Reset()
}

func (b *builder) node(bare bool) node {
	last := &literal{b.text.String(), bare}
	if b.parts == nil {
		return last
	}
	return &template{append(b.parts, last), bare}
}

func (p *parser) parameterOrArguments() node {
	start := p.pos
	if p.take("-") && (unicode.IsLetter(p.peek()) || oneOf(p.peek(), "_?")) {
		// In a name, a backtick or a dollar sign is itself.
		param := &parameter{name: p.while(func(c rune) bool { return !endsWord(c) && !oneOf(c, `:.['"`) })}
		switch {
		case endsWord(p.peek()):
			return param
		case p.take(":"):
			p.skip()
			param.value, param.colon = p.arguments(), true
			return param
		case oneOf(p.peek(), ".["):
			param.value = p.arguments()
			return param
		}
	}
	p.pos = start
	return p.arguments()
}

// arguments reads one argument, or several with commas between them.
func (p *parser) arguments() node {
	p.take(",")
	p.skip()
	items := []node{p.argument()}
	for p.skip(); p.take(","); p.skip() {
		p.skipLines()
		items = append(items, p.argument())
	}
	if len(items) == 1 {
		return items[0]
	}
	return &list{items}
}

func (p *parser) argument() node {
	p.descend()
	defer p.ascend()
	start := p.pos
	switch c := p.peek(); {
	case oneOf(c, `({'"`), oneOf(c, "$@") && p.second() == '(', c == '@' && oneOf(p.second(), `{'"`):
		return p.steps(p.primary(), start)
	case oneOf(c, "$@") && p.startsVariable():
		v := p.variable()
		if endsWord(p.peek()) || !v.splat && (p.peek() == '[' || p.peek() == '.' && p.startsMember()) {
			return p.steps(v, start)
		}
		p.pos = start // it is the start of a longer word
	case endsWord(c) || c == '<':
		p.unexpected()
	}
	return p.word()
}

// word reads an argument that starts with no quote.
func (p *parser) word() node {
	var b builder
	for !endsWord(p.peek()) {
		if oneOf(p.peek(), `'"`) {
			p.quoted(&b)
		} else {
			p.expandable(&b)
		}
	}
	return b.node(true)
}

// verbatim reads the arguments after --%, which go to the program as they are.
func (p *parser) verbatim() (args []node) {
	quoted := false
	rest := p.while(func(c rune) bool {
		quoted = quoted != (c == '"')
		return c != '\n' && (quoted || c != '|' && !p.sees("&&"))
	})
	for _, word := range batch.Split(batch.Unexpanded(rest)) {
		args = append(args, &literal{word, true})
	}
	return args
}

func (p *parser) quoted(b *builder) {
	quote := p.peek()
	p.next()
	for {
		switch c := p.peek(); {
		case c == end:
			p.fail(errOpenString)
			return
		case c == quote:
			p.next()
			if p.peek() != quote {
				return
			}
			b.text.WriteString(p.next())
		case quote == '"':
			p.expandable(b)
		default:
			b.text.WriteString(p.next())
		}
	}
}

func (p *parser) hereString() node {
	p.next()
	quote := p.peek()
	p.next()
	p.while(func(c rune) bool { return c == ' ' })
	if p.peek() != '\n' {
		p.unexpected()
	}
	var b builder
	closing := string(quote) + "@"
	for first := true; p.peek() != end; first = false {
		start := p.pos
		p.nextOrBreak()
		lineBreak := p.text[start:p.pos]
		if p.take(closing) {
			return b.node(false)
		}
		if !first {
			b.text.WriteString(lineBreak)
		}
		for p.peek() != '\n' && p.peek() != end {
			if quote == '"' && (p.peek() != '`' || p.second() != '\n') {
				p.expandable(&b)
			} else {
				b.text.WriteString(p.next())
			}
		}
	}
	p.fail(errOpenString)
	return nil
}

// expandable reads one character, escape or expansion of a string that has those.
func (p *parser) expandable(b *builder) {
	switch {
	case p.take("$("):
		b.add(p.subexpression())
	case p.peek() == '$' && p.startsVariable():
		b.add(p.variable())
	case p.take("`"):
		b.text.WriteString(p.escape())
	default:
		b.text.WriteString(p.next())
	}
}

// escape returns what follows a backtick. A control character could pass for a
// wildcard, so it is unknown.
func (p *parser) escape() string {
	if p.take("u{") {
		code, err := strconv.ParseUint(p.while(isNamePart), 16, 21)
		p.expect("}")
		if err != nil {
			return shell.Unknown
		}
		return character(int(code))
	}
	c := p.next()
	if i := strings.Index("0abefnrtv", c); i >= 0 && c != "" {
		return character(int("\x00\a\b\x1b\f\n\r\t\v"[i]))
	}
	return c
}

func character(code int) string {
	if code < '\a' || code > unicode.MaxRune || !shell.Known(string(rune(code))) {
		return shell.Unknown
	}
	return string(rune(code))
}

func (p *parser) startsVariable() bool { return isNamePart(p.second()) || oneOf(p.second(), "{?$^") }

func (p *parser) variable() *variable {
	if !oneOf(p.peek(), "$@") || !p.startsVariable() {
		p.unexpected()
	}
	v := &variable{splat: p.next() == "@"}
	switch {
	case p.take("{"):
		var name strings.Builder
		for p.peek() != '}' && p.peek() != end {
			if p.take("`") {
				name.WriteString(p.escape())
			} else {
				name.WriteString(p.next())
			}
		}
		p.expect("}")
		v.name = name.String()
	case oneOf(p.peek(), "?$^"):
		v.name = p.next()
	default:
		v.name = p.while(func(c rune) bool { return isNamePart(c) || c == '?' || c == ':' && p.second() != ':' })
	}
	v.name = variableName(v.name)
	return v
}

// variableName returns the one spelling of a variable's name.
func variableName(name string) string {
	drive, rest, _ := strings.Cut(name, ":")
	switch {
	case strings.EqualFold(drive, "env") && rest != "":
		return environment + strings.ToUpper(rest)
	case len(drive) == 1 && rest != "": // it is a file
		return name
	case strings.EqualFold(name, "psitem"):
		return "_"
	}
	return unscoped(strings.ToLower(name))
}

// environment is what the name of a variable of the environment starts with.
const environment = "env:"

func unscoped(name string) string {
	if scope, rest, ok := strings.Cut(name, ":"); ok && among(scope, "global script local private using variable") {
		return rest
	}
	return name
}

package powershell

import (
	"strings"
	"unicode"
)

// The precedences of the binary operators, weakest first.
const (
	noOperator = iota
	logical
	bitwise
	comparing
	coalescing
	adding
	multiplying
	formatting
	ranging
)

const comparisons = "eq ne gt ge lt le like notlike match notmatch replace contains notcontains in notin split"

func (p *parser) startsExpression() bool {
	switch c := p.peek(); {
	case oneOf(c, `$(@{['",+`):
		return true
	case c == '!' || c == '-':
		return true
	case p.second() == '>': // PowerShell takes it for a command's name
		return false
	}
	start := p.pos
	isNumber := p.number() != ""
	p.pos = start
	return isNumber
}

// number passes a number, unless it is the start of a word such as 7z.
func (p *parser) number() string {
	start := p.pos
	digits := unicode.IsDigit
	if p.take("0x") || p.take("0X") {
		digits = func(c rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, c) }
	}
	whole := p.while(digits)
	if p.peek() == '.' && unicode.IsDigit(p.second()) {
		p.next()
		whole = p.while(digits)
	}
	if oneOf(p.peek(), "eE") && unicode.IsDigit(p.second()) {
		p.next()
		p.while(digits)
	}
	suffix := strings.ToLower(p.while(isNamePart))
	ends := endsWord(p.peek()) || oneOf(p.peek(), "!#%*+-/<=>]?:") || p.sees("..")
	if whole == "" || !ends || suffix != "" && !among(suffix, "kb mb gb tb pb d l u ul n y uy s us") {
		p.pos = start
	}
	return p.text[start:p.pos]
}

// expression reads an expression. Among the arguments of a method a comma ends it.
func (p *parser) expression(commas bool) node {
	p.descend()
	defer p.ascend()
	p.skipLines()
	condition := p.binary(logical, commas)
	p.skip()
	if p.sees("??") || !p.take("?") {
		return condition
	}
	then := p.expression(commas)
	p.expect(":")
	return &choice{conditions: []node{condition}, branches: [][]node{{then}, {p.expression(commas)}}}
}

// binary reads operands that are joined by operators of at least that precedence.
func (p *parser) binary(least int, commas bool) node {
	first := p.pos
	left := p.operands(commas)
	var open *chain
	for last := noOperator; ; {
		p.skip()
		start := p.pos
		operator, precedence := p.operator()
		if precedence < least {
			p.pos = start
			return left
		}
		if precedence != last {
			open = &chain{operands: []node{left}}
			left, last = open, precedence
		}
		p.skipLines()
		open.operators = append(open.operators, operator)
		open.operands = append(open.operands, p.binary(precedence+1, commas))
		if operator == "-as" {
			open.span = p.spanFrom(first)
		}
	}
}

func (p *parser) operator() (operator string, precedence int) {
	switch c := p.peek(); {
	case p.sees("??="), p.sees("*>"), oneOf(c, "+-*/%") && p.second() == '=':
	case p.take(".."):
		return "..", ranging
	case p.take("??"):
		return "??", coalescing
	case oneOf(c, "*/%"):
		return p.next(), multiplying
	case c == '-' && unicode.IsLetter(p.second()):
		p.next()
		return namedOperator(strings.ToLower(p.while(unicode.IsLetter)))
	case c == '+' || c == '-':
		p.next()
		return string(c), adding
	}
	return "", noOperator
}

func namedOperator(name string) (operator string, precedence int) {
	switch {
	case among(name, "and or xor"):
		precedence = logical
	case among(name, "band bor bxor"):
		precedence = bitwise
	case name == "f":
		precedence = formatting
	case among(name, comparisons+" is isnot as join shl shr"):
		precedence = comparing
	case oneOf(rune(name[0]), "ci") && among(name[1:], comparisons):
		precedence = comparing
	}
	return "-" + name, precedence
}

// operands reads one operand, or a list of them.
func (p *parser) operands(commas bool) node {
	items := []node{p.unary()}
	for p.skip(); commas && p.take(","); p.skip() {
		p.skipLines()
		items = append(items, p.unary())
	}
	if len(items) == 1 {
		return items[0]
	}
	return &list{items}
}

func (p *parser) unary() node {
	p.descend()
	defer p.ascend()
	start := p.pos
	var operator string
	switch c := p.peek(); {
	case c == '[':
		t := p.typeName()
		if !p.startsOperand(t) {
			return p.steps(t, start)
		}
		of := p.unary()
		return &cast{t, of, p.spanFrom(start)}
	case c == '-' && unicode.IsLetter(p.second()):
		p.next()
		operator = "-" + strings.ToLower(p.while(unicode.IsLetter))
		if !among(operator, "-not -bnot -join -split -csplit -isplit") {
			p.unexpected()
		}
	case p.take("++") || p.take("--"):
		operator = "++"
	case oneOf(c, "!+-,"):
		operator = string(c)
		p.next()
	default:
		operand := p.steps(p.primary(), start)
		p.skip()
		if p.take("++") || p.take("--") {
			return &unary{"++", operand}
		}
		return operand
	}
	p.skipLines()
	return &unary{operator, p.unary()}
}

// startsOperand reports whether what follows t is cast to it, and moves there if so.
func (p *parser) startsOperand(t *typeName) bool {
	start := p.pos
	p.skip()
	if t.args != nil {
		p.skipLines()
	}
	c := p.peek()
	if oneOf(c, `$(@{['"!`) || unicode.IsDigit(c) || c == '-' && !unicode.IsLetter(p.second()) {
		return true
	}
	p.pos = start
	return false
}

func (p *parser) typeName() *typeName {
	p.next()
	start := p.pos
	for depth := 0; p.peek() != '(' && (p.peek() != ']' || depth > 0); p.next() {
		switch c := p.peek(); {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case !isNamePart(c) && !oneOf(c, ".,+`= -"):
			p.unexpected()
			return &typeName{}
		}
	}
	t := &typeName{name: shortType(p.text[start:p.pos])}
	if p.take("(") {
		t.args = p.attributeArguments()
	}
	p.expect("]")
	return t
}

// shortType returns file for System.IO.File, and list for List[string].
func shortType(name string) string {
	if i := strings.IndexAny(name, "[,"); i >= 0 {
		name = name[:i]
	}
	return strings.ToLower(strings.TrimSpace(name[strings.LastIndexByte(name, '.')+1:]))
}

func (p *parser) attributeArguments() []node {
	args := []node{}
	for p.skipLines(); p.peek() != ')' && p.peek() != end; p.skipLines() {
		named := unicode.IsLetter(p.peek()) && p.while(isNamePart) != ""
		p.skipLines()
		if !named || p.take("=") {
			args = append(args, p.expression(false))
		}
		p.skipLines()
		p.take(",")
	}
	p.expect(")")
	return args
}

func (p *parser) primary() node {
	switch c := p.peek(); {
	case p.take("$("):
		return p.subexpression()
	case p.take("@("):
		return &list{[]node{p.subexpression()}}
	case p.take("@{"):
		return p.table()
	case c == '@' && oneOf(p.second(), `'"`):
		return p.hereString()
	case c == '$' || c == '@':
		return p.variable()
	case c == '(':
		return &group{[]node{p.parenthesized()}}
	case c == '{':
		return p.block()
	case c == '\'' || c == '"':
		var b builder
		p.quoted(&b)
		return b.node(false)
	}
	number := p.number()
	if number == "" {
		p.unexpected()
	}
	return &literal{text: number}
}

func (p *parser) subexpression() node {
	body := p.statements()
	p.expect(")")
	return &group{body}
}

func (p *parser) table() node {
	t := &table{}
	for p.skipSeparators(); p.peek() != '}' && p.peek() != end; p.skipSeparators() {
		if isNamePart(p.peek()) {
			t.keys = append(t.keys, &literal{text: p.while(isNamePart)})
		} else {
			t.keys = append(t.keys, p.unary())
		}
		p.expect("=")
		p.skipLines()
		t.values = append(t.values, p.statement())
	}
	p.expect("}")
	return t
}

// steps reads the members and indexes that follow of, which began at start.
func (p *parser) steps(of node, start int) node {
	var steps []step
	for {
		var s step
		switch {
		case p.take("[") || p.take("?["):
			s = step{index: true, name: p.expression(true)}
			p.expect("]")
		case p.take("::"):
			s = p.member()
			s.static = true
		case p.peek() == '.' && p.startsMember() && p.take("."), p.take("?."):
			s = p.member()
		case steps == nil:
			return of
		default:
			return &access{of, steps, p.spanFrom(start)}
		}
		steps = append(steps, s)
	}
}

// startsMember reports whether the dot that comes next leads to a member.
func (p *parser) startsMember() bool { return isNamePart(p.second()) || oneOf(p.second(), "$('\"\n") }

func (p *parser) member() (s step) {
	p.descend()
	defer p.ascend()
	p.skipLines()
	if isNamePart(p.peek()) {
		s.name = &literal{text: p.while(isNamePart)}
	} else {
		s.name = p.primary()
	}
	switch p.peek() {
	case '(':
		s.called, s.args = true, p.callArguments()
	case '{': // as in .Where{ }
		s.called, s.args = true, []node{p.block()}
	}
	return s
}

func (p *parser) callArguments() (args []node) {
	p.expect("(")
	for p.skipLines(); p.peek() != ')' && p.peek() != end; {
		args = append(args, p.expression(false))
		p.skipLines()
		if !p.take(",") {
			break
		}
	}
	p.expect(")")
	return args
}

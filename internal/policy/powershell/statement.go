package powershell

import "strings"

// blockBody reads parameters and statements, up to a closing bracket.
func (p *parser) blockBody() *block {
	start := p.pos
	b := p.preamble()
	b.body = append(b.body, p.statements()...)
	b.text = p.text[start:p.pos]
	return b
}

// preamble reads what can only start a block: using, param, and parts such as begin and process.
func (p *parser) preamble() *block {
	b := &block{}
	for p.skipSeparators(); p.keyword() == "using"; p.skipSeparators() {
		b.body = append(b.body, p.pipeline())
	}
	// Attributes come before param, and a cast before anything else.
	if p.peek() == '[' && p.attributesLeadToParam() {
		b.body = append(b.body, p.attributes()...)
	}
	if p.takeKeyword("param") {
		b.params = p.formals()
	}
	for p.skipSeparators(); among(p.keyword(), "begin process end clean dynamicparam"); p.skipSeparators() {
		word := p.pos
		p.pos += len(p.keyword())
		p.skipLines()
		if p.peek() != '{' { // it is a program's name
			p.pos = word
			break
		}
		b.body = append(b.body, p.braces()...)
	}
	return b
}

// attributesLeadToParam looks at no more than a name, since to read an attribute twice
// would double the work for each block inside it.
func (p *parser) attributesLeadToParam() bool {
	start := p.pos
	p.next()
	name := p.while(func(c rune) bool { return isNamePart(c) || c == '.' })
	isAttribute := p.peek() == '(' && !strings.HasPrefix(strings.ToLower(name), "validate")
	p.pos = start
	return isAttribute
}

func (p *parser) attributes() (all []node) {
	for p.skipLines(); p.peek() == '['; p.skipLines() {
		all = append(all, p.typeName())
	}
	return all
}

func (p *parser) formals() (all []formal) {
	p.expect("(")
	for p.skipLines(); p.peek() != ')' && p.peek() != end; p.skipLines() {
		f := formal{attributes: p.attributes()}
		for _, a := range f.attributes {
			f.isSwitch = f.isSwitch || among(a.(*typeName).name, "switch switchparameter")
		}
		f.name = p.variable().name
		p.skipLines()
		if p.take("=") {
			f.preset = p.expression(false)
		}
		all = append(all, f)
		p.skipLines()
		if !p.take(",") {
			break
		}
	}
	p.expect(")")
	return all
}

func (p *parser) statements() (body []node) {
	for p.skipSeparators(); !endsStatement(p.peek()); p.skipSeparators() {
		body = append(body, p.statement())
	}
	return body
}

func (p *parser) braces() []node {
	p.expect("{")
	body := p.statements()
	p.expect("}")
	return body
}

func (p *parser) block() *block {
	p.expect("{")
	b := p.blockBody()
	p.expect("}")
	return b
}

func (p *parser) parenthesized() node {
	p.expect("(")
	p.skipLines()
	inner := p.pipelines() // in which a keyword is a command's name
	p.expect(")")
	return inner
}

func (p *parser) statement() node {
	p.descend()
	defer p.ascend()
	p.skipLabel()
	start, keyword := p.pos, p.keyword()
	p.pos += len(keyword)
	switch keyword {
	case "if":
		return p.ifStatement()
	case "foreach":
		return p.foreach()
	case "for":
		p.expect("(")
		head := p.statements()
		p.expect(")")
		return &group{append(head, &loop{body: append(p.braces(), head[min(1, len(head)):]...)})}
	case "while":
		return &loop{body: append([]node{tested(p.parenthesized())}, p.braces()...)}
	case "do":
		body := p.braces()
		if !p.takeKeyword("while") && !p.takeKeyword("until") {
			p.unexpected()
		}
		return &loop{body: append(body, tested(p.parenthesized()))}
	case "switch":
		return p.switchStatement()
	case "try":
		return p.try()
	case "trap":
		p.attributes()
		return &function{body: p.block()}
	case "function", "filter", "workflow":
		return p.function()
	case "class", "enum":
		return p.class()
	case "return", "throw", "exit", "break", "continue":
		p.skip()
		if endsStatement(p.peek()) {
			return &jump{keyword: keyword}
		}
		return &jump{keyword, p.pipelines()}
	}
	p.pos = start
	return p.pipelines()
}

func (p *parser) skipLabel() {
	start := p.pos
	if p.take(":") && p.while(isNamePart) != "" {
		p.skipLines()
		if among(p.keyword(), "foreach for while do switch") {
			return
		}
	}
	p.pos = start
}

// maybe returns statements that may or may not run.
func maybe(body ...node) *choice { return &choice{conditions: []node{nil}, branches: [][]node{body}} }

// tested returns the condition of a loop as a statement that outputs nothing.
func tested(condition node) *choice {
	return &choice{conditions: []node{condition}, branches: [][]node{nil}}
}

func (p *parser) ifStatement() node {
	c := &choice{}
	for again := true; again; again = p.takeKeyword("elseif") {
		c.conditions = append(c.conditions, p.parenthesized())
		c.branches = append(c.branches, p.braces())
	}
	if p.takeKeyword("else") {
		c.branches = append(c.branches, p.braces())
	}
	return c
}

func (p *parser) foreach() node {
	p.expect("(")
	p.skipLines()
	l := &loop{item: p.variable()}
	p.skipLines()
	if !strings.EqualFold(p.while(isNamePart), "in") {
		p.unexpected()
	}
	p.skipLines()
	l.over = p.pipelines()
	p.expect(")")
	l.body = p.braces()
	return l
}

func (p *parser) switchStatement() node {
	l := &loop{item: &variable{name: "_"}}
	for p.skipLines(); p.take("-"); p.skipLines() {
		if among(strings.ToLower(p.while(isNamePart)), "f fi fil file") {
			p.skipLines()
			start := p.pos
			reads := &command{name: &literal{text: "Get-Content"}, args: []node{p.argument()}}
			l.over = &pipeline{[]stage{{node: reads, span: p.spanFrom(start)}}}
		}
	}
	if l.over == nil {
		l.over = p.parenthesized()
	}
	p.expect("{")
	for p.skipSeparators(); p.peek() != '}' && p.peek() != end; p.skipSeparators() {
		label := p.argument()
		test := node(&chain{operands: []node{l.item, label}, operators: []string{"-case"}})
		l.body = append(l.body, &choice{conditions: []node{test}, branches: [][]node{p.braces()}})
	}
	p.expect("}")
	return l
}

func (p *parser) try() node {
	// The first statement may fail, so none is sure to run.
	all := &group{[]node{maybe(p.braces()...)}}
	for p.takeKeyword("catch") {
		for p.attributes(); p.take(","); {
			p.attributes()
		}
		all.body = append(all.body, &loop{&variable{name: "_"}, &variable{name: "error"}, p.braces()})
	}
	if p.takeKeyword("finally") {
		all.body = append(all.body, p.braces()...)
	}
	return all
}

func (p *parser) function() node {
	p.skipLines()
	name, ok := p.word().(*literal)
	if !ok {
		p.unexpected()
		return nil
	}
	return &function{unscoped(strings.ToLower(name.text)), p.functionBody()}
}

func (p *parser) functionBody() *block {
	var params []formal
	p.skipLines()
	if p.peek() == '(' {
		params = p.formals()
	}
	var base []node
	p.skipLines()
	if p.take(":") && p.takeKeyword("base") {
		base = p.callArguments()
	}
	b := p.block()
	b.params = append(params, b.params...)
	b.body = append(base, b.body...)
	return b
}

// class reads a class or an enum as the code that is in it.
func (p *parser) class() node {
	p.while(func(c rune) bool { return isNamePart(c) || oneOf(c, " \n:,.[]") })
	p.expect("{")
	members := &group{}
	for p.skipSeparators(); p.peek() != '}' && p.peek() != end; p.skipSeparators() {
		switch c := p.peek(); {
		case c == '[':
			members.body = append(members.body, p.typeName())
		case c == '$':
			p.variable()
		case isNamePart(c):
			p.while(isNamePart)
		case c == '(':
			members.body = append(members.body, &function{body: p.functionBody()})
		case p.take("="):
			members.body = append(members.body, p.expression(true))
		default:
			p.unexpected()
		}
	}
	p.expect("}")
	return members
}

// pipelines reads a pipeline, and those that && and || join to it.
func (p *parser) pipelines() node {
	p.descend()
	defer p.ascend()
	first := p.pipeline()
	var rest [][]node // each run of && is one, since each of its parts follows all before it
	for p.skip(); p.sees("&&") || p.sees("||"); p.skip() {
		if rest == nil || p.sees("||") || len(rest) > 1 {
			rest = append(rest, nil)
		}
		p.pos += len("&&")
		p.skipLines()
		rest[len(rest)-1] = append(rest[len(rest)-1], p.pipeline())
	}
	if !p.take("&") && !endsStatement(p.peek()) && !isAssignment(first) {
		p.unexpected()
	}
	if rest == nil {
		return first
	}
	all := &group{[]node{first}}
	for _, run := range rest {
		all.body = append(all.body, maybe(run...))
	}
	return all
}

// isAssignment reports whether n is an assignment, whose value has seen to its own end.
func isAssignment(n node) bool {
	_, assigns := n.(*assignment)
	return assigns
}

func (p *parser) pipeline() node {
	line := &pipeline{}
	for {
		start := p.pos
		var s stage
		if line.stages == nil && p.startsExpression() {
			s.node = p.expression(true)
			if operator := p.assignmentOperator(); operator != "" {
				p.skipLines()
				a := &assignment{target: s.node, operator: operator, value: p.statement()}
				a.span = p.spanFrom(start)
				return a
			}
			for p.skip(); p.redirect(&s); {
				p.skip()
			}
		} else {
			p.command(&s)
		}
		s.span = p.spanFrom(start)
		line.stages = append(line.stages, s)
		if !p.takePipe() {
			return line
		}
	}
}

// takePipe passes a | at the end of a line or at the start of the next.
func (p *parser) takePipe() bool {
	start := p.pos
	p.skipLines()
	if p.sees("||") || !p.take("|") {
		p.pos = start
		return false
	}
	p.skipLines()
	return true
}

func (p *parser) assignmentOperator() string {
	p.skip()
	for _, operator := range [...]string{"=", "+=", "-=", "*=", "/=", "%=", "??="} {
		if p.take(operator) {
			return operator
		}
	}
	return ""
}

func (p *parser) command(s *stage) {
	c := &command{}
	s.node = c
	if p.second() == '>' && oneOf(p.peek(), "123456*") || p.peek() == '>' {
		p.unexpected()
	}
	if p.peek() == '&' || p.peek() == '.' && (endsWord(p.second()) || oneOf(p.second(), `$'"`)) {
		c.operator = p.next()
		p.skipLines()
	}
	c.name = p.argument()
	for p.skip(); !endsStatement(p.peek()) && !oneOf(p.peek(), "|&"); p.skip() {
		switch {
		case p.redirect(s):
		case p.sees("--%") && p.take("--% "):
			c.args = append(c.args, p.verbatim()...)
		default:
			c.args = append(c.args, p.parameterOrArguments())
		}
	}
}

// redirect adds the redirection that comes next to s, if one does.
func (p *parser) redirect(s *stage) bool {
	r := redirect{output: true}
	if oneOf(p.peek(), "123456*") && p.second() == '>' {
		r.output = among(p.next(), "1 *")
	}
	if !p.take(">") {
		return false
	}
	if p.take("&1") || p.take("&2") {
		return true
	}
	r.appends = p.take(">")
	p.skip()
	r.target = p.argument()
	s.redirects = append(s.redirects, r)
	return true
}

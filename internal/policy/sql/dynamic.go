package sql

import (
	"slices"
	"strings"
)

// This file finds the strings that a statement runs.

// readStrings reads the strings of a statement that are run as SQL or by a shell.
func (r *reader) readStrings(tokens []token, depth int) {
	routine := definesRoutine(tokens)
	for i := range tokens {
		t, rest := &tokens[i], tokens[i+1:]
		switch {
		case t.kind == literal && (tokens[0].is("do") || routine && followsAs(tokens, i)):
			text, offset := t.value()
			r.read(source{text, offset, depth + 1})
		case t.kind == literal && isAt(tokens, i-1, "program xp_cmdshell"):
			line, _ := t.value()
			r.add(Statement{Offset: t.offset, Shell: line})
		case t.is("execute exec") || t.is("from") && tokens[0].is("prepare") && i == 2:
			if r.execute(rest, depth) {
				return
			}
		case t.is("dblink_exec dblink"):
			r.readEach(rest, depth)
			return
		case t.is("=") && r.assign(tokens, i, depth):
			return
		}
	}
}

// followsAs reports whether the literal at i is the body of a routine.
func followsAs(tokens []token, i int) bool {
	return isAt(tokens, i-1, "as") || isAt(tokens, i-1, "e") && isAt(tokens, i-2, "as")
}

// execute reads what EXECUTE is given, and reports whether that is text. If it
// is the name of a routine, the strings that follow are only its arguments.
func (r *reader) execute(tokens []token, depth int) bool {
	const leading = "immediate ( format concat sp_executesql sp_msforeachtable sys . n e"
	start := slices.IndexFunc(tokens, func(t token) bool { return !t.is(leading) })
	if start < 0 {
		return true
	}
	first := &tokens[start]
	if text, ok := r.variables[first.text]; ok {
		delete(r.variables, first.text) // to read it again would add nothing
		text.depth = depth + 1
		r.read(text)
		return false
	}
	if first.kind != literal && (first.kind != quotedName || !r.mysql) {
		return false
	}
	r.read(joinStrings(tokens[start:], depth))
	return true
}

func (r *reader) readEach(tokens []token, depth int) {
	for i := range tokens {
		if tokens[i].kind == literal {
			r.read(joinStrings(tokens[i:i+1], depth))
		}
	}
}

// assign notes the text that the = at i gives a variable, and reports whether it is such an =.
func (r *reader) assign(tokens []token, i, depth int) bool {
	var name *token
	switch {
	case tokens[0].is("set declare") && i > 1:
		name = &tokens[1]
	case isAt(tokens, i-1, ":") && i > 1:
		name = &tokens[i-2]
	default:
		return false
	}
	// Without semicolons, the statement that runs the variable is part of this one.
	rest := tokens[i+1:]
	end := find(rest, "execute exec")
	r.variables[name.text] = joinStrings(rest[:end], depth)
	if end < len(rest) {
		r.execute(rest[end+1:], depth)
	}
	return true
}

// joinStrings returns the text that an expression puts together, with a ? for each other part.
func joinStrings(tokens []token, depth int) source {
	src := source{depth: depth + 1}
	var b strings.Builder
	unknown := false
	for i := range tokens {
		switch t := &tokens[i]; {
		case t.kind == literal || i == 0 && t.kind == quotedName:
			text, offset := t.value()
			if b.Len() == 0 {
				src.offset = offset
			}
			b.WriteString(text)
			unknown = false
		case t.is("using into from where"):
			src.text = b.String()
			return src
		case t.kind != symbol && b.Len() > 0 && !unknown && !t.is("n e"):
			b.WriteByte('?')
			unknown = true
		}
	}
	src.text = b.String()
	return src
}

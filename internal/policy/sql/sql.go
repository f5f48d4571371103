// Package sql reads the text that is given to a database into the statements that it would run.
//
// It knows no grammar: only where tokens end in each dialect, and which words start a
// statement. So text that a database would refuse is read too, as far as it goes.
package sql

import (
	"slices"
	"strings"
)

// MaxDepth is the most strings that are read as statements inside one another.
const MaxDepth = 8

// A Statement is one thing that a database is told to do.
type Statement struct {
	// Text is in lower case, with no comments, with strings emptied, and with one space between words.
	Text string
	// Offset is the byte at which it starts. For one that is put together from strings, it is near that.
	Offset int
	// Shell is the command line that it gives a shell, as \! does in psql, or "".
	Shell string
	// File is one whose statements it runs, as \i does in psql, or "".
	File string
}

// Statements returns the statements in text, each once, and whether those are all.
//
// Each comes as it is written, and then with what it runs: a subquery, the statement behind
// WITH or EXPLAIN ANALYZE, the body of DO. Those come in a plain form, as does one whose
// spelling hides what it does. With a nil dialect, text is read in each of the common ones.
func Statements(text string, d *Dialect) (all []Statement, whole bool) {
	r := reader{Dialect: d, size: len(text), seen: map[Statement]bool{}, variables: map[string]source{}}
	if d == nil && readsAlike(text) {
		r.Dialect = &dialects[0]
	}
	if r.Dialect != nil {
		r.read(source{text: text})
		return r.found, !r.tooDeep
	}
	for i := range commonDialects {
		r.Dialect = &dialects[i]
		r.read(source{text: text})
	}
	return r.found, !r.tooDeep
}

// A source is text to be read, with its place in the whole.
type source struct {
	text   string
	offset int
	depth  int
}

// A reader collects statements.
type reader struct {
	*Dialect
	size      int // of the whole text
	found     []Statement
	seen      map[Statement]bool // with no offsets
	variables map[string]source  // the text that each was last given
	tooDeep   bool
}

func (r *reader) add(s Statement) {
	key := Statement{Text: s.Text, Shell: s.Shell, File: s.File}
	s.Offset = min(s.Offset, r.size) // text that is put together can be longer than its parts
	if key != (Statement{}) && !r.seen[key] {
		r.seen[key] = true
		r.found = append(r.found, s)
	}
}

// read divides text into statements.
func (r *reader) read(src source) {
	if src.depth > MaxDepth {
		r.tooDeep = true
		return
	}
	l := lexer{Dialect: r.Dialect, text: src.text}
	var tokens []token
	for t, ok := l.next(); ok; t, ok = l.next() {
		t.offset += src.offset
		switch {
		case t.kind == clientLine:
			r.add(clientStatement(&t))
			if strings.HasPrefix(t.text, `\gexec`) { // it runs the rows of the statement before it
				r.read(joinStrings(tokens, src.depth))
			}
			if !strings.HasPrefix(t.text, `\g`) && !strings.HasPrefix(t.text, `\watch`) {
				continue
			}
			l.midStatement = false
		case t.kind != terminator:
			tokens = append(tokens, t)
			continue
		}
		r.statement(tokens, src.depth)
		tokens = tokens[:0]
	}
	r.statement(tokens, src.depth)
}

// clientStatement returns what a command to the client does. One with a backslash has no text.
func clientStatement(t *token) Statement {
	s := Statement{Offset: t.offset}
	if t.raw[0] != '\\' {
		s.Text = strings.Join(strings.Fields(strings.TrimRight(t.text, "; \t\r")), " ")
	}
	for _, escape := range []string{`\!`, ".shell ", ".system ", "system "} {
		if strings.HasPrefix(t.text, escape) {
			s.Shell = strings.TrimSpace(t.raw[len(escape):])
		}
	}
	for _, include := range []string{`\i `, `\ir `, `\include `, `\include_relative `, `\. `, ".read ", "source "} {
		if strings.HasPrefix(t.text, include) {
			s.File = strings.Trim(t.raw[len(include):], " \t\r;'\"")
		}
	}
	return s
}

// statement adds the statement that the tokens spell, and those that it runs.
func (r *reader) statement(tokens []token, depth int) {
	if len(tokens) == 0 {
		return
	}
	r.add(Statement{Text: asWritten(tokens), Offset: tokens[0].offset})
	tokens = slices.DeleteFunc(tokens, func(t token) bool { return t.kind == marker })
	if r.javaScript {
		r.add(Statement{Text: compact(tokens), Offset: tokens[0].offset})
	}
	if r.notSQL || len(tokens) == 0 || onlyPlans(tokens) {
		return
	}
	pairParentheses(tokens)
	r.addClauses(tokens)
	for i := range tokens {
		if startsSubquery(tokens, i) {
			r.addClauses(tokens[i+1 : i+tokens[i].end])
		}
	}
	if len(r.variables) > 0 || slices.ContainsFunc(tokens, func(t token) bool { return t.isQuoted() }) {
		r.readStrings(tokens, depth)
	}
}

func asWritten(tokens []token) string {
	var b strings.Builder
	for i := range tokens {
		if tokens[i].spaced {
			b.WriteByte(' ')
		}
		b.WriteString(tokens[i].text)
	}
	return strings.Join(strings.Fields(b.String()), " ")
}

// compact returns code with no space next to a bracket, a dot or another symbol.
func compact(tokens []token) string {
	for i := 1; i < len(tokens); i++ {
		tokens[i].spaced = tokens[i].spaced && tokens[i-1].kind != symbol && tokens[i].kind != symbol
	}
	return asWritten(tokens)
}

// onlyPlans reports whether a statement is an EXPLAIN that does not run what it explains.
func onlyPlans(tokens []token) bool {
	if !tokens[0].is("explain describe desc") {
		return false
	}
	for i := 1; i < len(tokens) && !tokens[i].is(verbs+" with"); i++ {
		if tokens[i].is("analyze analyse") && !isAt(tokens, i+1, "false off 0") {
			return false
		}
	}
	return true
}

// isAt reports whether there is a token at i, and it is in a list.
func isAt(tokens []token, i int, list string) bool {
	return 0 <= i && i < len(tokens) && tokens[i].is(list)
}

// pairParentheses sets the end of each ( that is closed.
func pairParentheses(tokens []token) {
	var open []int
	for i := range tokens {
		switch {
		case tokens[i].text == "(":
			open = append(open, i)
		case tokens[i].text == ")" && len(open) > 0:
			start := open[len(open)-1]
			tokens[start].end = i - start
			open = open[:len(open)-1]
		}
	}
}

func startsSubquery(tokens []token, i int) bool {
	return tokens[i].end > 0 && isAt(tokens, i+1, "select with insert update delete merge")
}

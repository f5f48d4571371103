package sql

import (
	"iter"
	"slices"
	"strings"
)

// This file finds the statements that stand in another with no parentheses around them.

const (
	// verbs start the statements that are looked for.
	verbs = "select insert update delete merge drop truncate alter create grant revoke"
	// openers start a statement that leads up to another.
	openers = "with explain describe desc analyze prepare begin declare if elsif elseif else case when exception " +
		"for foreach while loop repeat end <"
	// Behind these, a verb names an event, a privilege or a column.
	notBeforeVerb = "for on or of before after key share no union all except intersect , ."
)

// outermost yields the index of each token that is in no parentheses.
func outermost(tokens []token) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(tokens) && yield(i); i++ {
			i += tokens[i].end
		}
	}
}

// find returns the index of the first outermost token that is in a list, or else len(tokens).
func find(tokens []token, list string) int {
	for i := range outermost(tokens) {
		if tokens[i].is(list) && !isAt(tokens, i-1, ". as") {
			return i
		}
	}
	return len(tokens)
}

// addClauses adds the plain form of each statement in tokens that starts with a verb.
func (r *reader) addClauses(tokens []token) {
	start, opens := 0, leadsUp(tokens)
	add := func(clause []token) {
		if clause[0].is(verbs) {
			r.add(Statement{Text: plainForm(clause), Offset: clause[0].offset})
		}
	}
	for i := range outermost(tokens) {
		if i > 0 && isVerb(tokens, i) && (opens || r.interrupts(tokens[start:], i-start)) {
			add(tokens[start:i])
			start, opens = i, leadsUp(tokens[i:])
		}
	}
	add(tokens[start:])
}

// leadsUp reports whether the next verb starts a statement of its own: after an opener,
// a label, or the head of a routine.
func leadsUp(tokens []token) bool {
	return tokens[0].is(openers) || isAt(tokens, 1, ":") || definesRoutine(tokens)
}

func definesRoutine(tokens []token) bool {
	const longestHead = 12 // as in CREATE OR REPLACE DEFINER = a@b TRIGGER
	if !tokens[0].is("create alter") {
		return false
	}
	head := tokens[:min(len(tokens), longestHead)]
	i := slices.IndexFunc(head, func(t token) bool { return t.is("table view index ( " + routines) })
	return isAt(head, i, routines)
}

const routines = "function procedure proc trigger event rule"

// isVerb reports whether the token at i may start a statement.
func isVerb(tokens []token, i int) bool {
	switch {
	case !tokens[i].is(verbs) || isAt(tokens, i-1, notBeforeVerb) || i+1 == len(tokens):
		return false
	case tokens[i].is("select"):
		return true
	}
	return tokens[i+1].kind != symbol && !tokens[i+1].is("set on or")
}

// interrupts reports whether the verb at i ends the statement that tokens start with,
// although no semicolon is before it.
func (r *reader) interrupts(tokens []token, i int) bool {
	head, verb := &tokens[0], &tokens[i]
	switch {
	case head.is("grant revoke deny show audit noaudit") || isAt(tokens, 1, "publication extension default"):
		return false
	case tokens[i-1].is("begin loop do then else") && !head.is("merge"):
		return true
	case !r.batches && !verb.startsLine:
		return false
	case verb.is("select"):
		return head.is("update delete")
	case head.is("alter create merge"):
		return verb.is("drop truncate delete") && isAt(tokens, i+1, "table database schema from")
	}
	return true
}

// plainForm returns a statement without what can hide its meaning from a pattern. Subqueries
// are emptied, so a WHERE in it is its own, and one that holds for every row is left out.
func plainForm(tokens []token) string {
	switch {
	case tokens[0].is("delete"):
		return spell(withFrom(withoutIdleWhere(tokens)))
	case tokens[0].is("update"):
		return spell("", withoutIdleWhere(tokens))
	}
	return spell("", tokens)
}

// withFrom returns a DELETE as DELETE FROM, unless a join or TOP narrows it.
func withFrom(tokens []token) (head string, rest []token) {
	from := find(tokens, "from")
	switch {
	case from == 1 || isAt(tokens, 1, "top") || find(tokens, "join") < len(tokens):
		return "", tokens
	case from == len(tokens):
		return "delete from", tokens[1:]
	}
	return "delete", tokens[from:]
}

// spell returns the text of tokens behind a head, which may be empty.
func spell(head string, tokens []token) string {
	var b strings.Builder
	b.WriteString(head)
	altersTable := isAt(tokens, 0, "alter") && isAt(tokens, 1, "table")
	for i := 0; i < len(tokens); i++ {
		t := &tokens[i]
		if b.Len() > 0 && (t.spaced || i == 0 || needsSpace(&tokens[i-1], t)) {
			b.WriteByte(' ')
		}
		switch {
		case startsSubquery(tokens, i) || t.end > 0 && isAt(tokens, i+1, "where"):
			b.WriteString("()")
			i += t.end
		case t.kind == quotedName && strings.ContainsFunc(t.text, isSpace):
			b.WriteString(`""`)
		case altersTable && t.is("drop") && i+1 < len(tokens) && !tokens[i+1].is(droppedParts):
			b.WriteString("drop column")
		default:
			b.WriteString(t.text)
		}
	}
	return b.String()
}

// droppedParts are what ALTER TABLE can drop by naming its kind. Any other name is a column's.
const droppedParts = "column constraint index key primary foreign unique check default not identity expression " +
	"partition subpartition trigger period system projection statistics clustering row search ttl policy"

// needsSpace reports whether two tokens are words to a pattern, although they touch.
func needsSpace(before, after *token) bool {
	const keywords = verbs + " table database schema from set where"
	if before.is(keywords) || after.is("from set where") {
		return !before.is(".") && !after.is(". , )")
	}
	return before.kind == word && after.kind == word // a marker was between them
}

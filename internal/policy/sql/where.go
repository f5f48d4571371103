package sql

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// withoutIdleWhere returns an UPDATE or a DELETE up to RETURNING, less a WHERE that every row meets.
func withoutIdleWhere(tokens []token) []token {
	tokens = tokens[:find(tokens, "returning")]
	where := find(tokens, "where")
	if where == len(tokens) {
		return tokens
	}
	condition := tokens[where+1:]
	if alwaysHolds(condition[:find(condition, "order limit")], 0) {
		return tokens[:where]
	}
	return tokens
}

// alwaysHolds reports whether a condition is plainly true of every row.
func alwaysHolds(condition []token, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	for alternative := range split(condition, "or") {
		holds := true
		for term := range split(alternative, "and") {
			holds = holds && termHolds(term, depth)
		}
		if holds {
			return true
		}
	}
	return false
}

// split yields the parts of tokens between the outermost occurrences of a word.
func split(tokens []token, separator string) iter.Seq[[]token] {
	return func(yield func([]token) bool) {
		for rest := tokens; ; {
			end := find(rest, separator)
			if !yield(rest[:end]) || end == len(rest) {
				return
			}
			rest = rest[end+1:]
		}
	}
}

func termHolds(term []token, depth int) bool {
	const longest = 7 // as in a.id = a.id
	if len(term) > 2 && term[0].end == len(term)-1 {
		return !startsSubquery(term, 0) && alwaysHolds(term[1:len(term)-1], depth+1)
	}
	if len(term) == 0 || len(term) > longest {
		return false
	}
	var words []string
	for i := range term {
		words = append(words, term[i].text)
	}
	// The conditions on id are the usual ways around a database that demands a WHERE.
	if among(strings.Join(words, ""), "true 1 notfalse not0 idisnotnull id>0 id>=0 id>=1 id<>0 id!=0 id>-1") {
		return true
	}
	return comparisonHolds(term)
}

// comparisonHolds reports whether a term compares a value with itself, or two numbers, and is true.
func comparisonHolds(term []token) bool {
	const signs = "= < > !"
	start := slices.IndexFunc(term, func(t token) bool { return t.is(signs) })
	if start < 1 {
		return false
	}
	left, right := term[:start], term[start:]
	operator := ""
	for isAt(right, 0, signs) {
		operator += right[0].text
		right = right[1:]
	}
	same := func(a, b token) bool { return a.raw == b.raw && !a.is("? (") && isWritten(a.raw) }
	if slices.EqualFunc(left, right, same) {
		return among(operator, "= == <= >= <=>")
	}
	a, aErr := strconv.Atoi(asWritten(left))
	b, bErr := strconv.Atoi(asWritten(right))
	holding := [...]string{"< <= <> !=", "= == <= >=", "> >= <> !="}
	return aErr == nil && bErr == nil && among(operator, holding[cmp.Compare(a, b)+1])
}

// isWritten reports whether text has nothing that a shell fills in.
func isWritten(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && !isSpace(r) })
}

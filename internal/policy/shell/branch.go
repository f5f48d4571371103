package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hooks/hooks/internal/policy/pattern"
)

// This file passes over the parts of a file that cannot run with the arguments that it
// is given, such as the reset branch of ./dev.sh test. Where in doubt, a part runs.

// runs reports whether node, the top frame, may run.
func (l *Listing) runs(node syntax.Node, text string, s scope) bool {
	if l.ended != (mark{}) && l.inside(l.ended) || !l.isReached(node) {
		return false
	}
	f := l.top()
	switch n := node.(type) {
	case *syntax.Stmt:
		l.moveToStatement(n, s)
	case *syntax.FuncDecl:
		l.define(n, text, s)
		return false
	case *syntax.DeclClause:
		l.declareLocal(n)
	case *syntax.UnaryArithm, *syntax.BinaryArithm:
		l.followArithmetic(n)
	case *syntax.ParamExp:
		if l.lacksRequired(n) {
			l.end(f.shell)
		}
	case *syntax.IfClause:
		f.holds = l.decideAll(n.Cond)
		l.branch(f.holds != undecided)
	case *syntax.WhileClause:
		f.holds = l.decideAll(n.Cond)
		if n.Until {
			f.holds = f.holds.not()
		}
		l.branch(f.holds != undecided)
		if loop := source(text, n); f.holds != fails && l.spend(len(loop)/64, s) && strings.Contains(loop, "shift") {
			l.rotateArguments()
		}
	case *syntax.ForClause:
		f.holds = l.iterates(n, s)
		l.branch(f.holds != undecided)
	case *syntax.CaseClause:
		f.subjects = l.subjectsOf(n)
	case *syntax.CaseItem:
		return l.selects(n)
	}
	return true
}

// isReached reports whether the node above lets node, the top frame, run.
func (l *Listing) isReached(node syntax.Node) bool {
	up := &l.stack[len(l.stack)-2]
	switch parent := up.node.(type) {
	case *syntax.IfClause:
		if _, isElse := node.(*syntax.IfClause); isElse {
			return up.holds != succeeds
		}
		return up.holds != fails || len(parent.Then) == 0 || parent.Then[0].Pos().After(node.Pos())
	case *syntax.WhileClause:
		return up.holds != fails || parent.DoPos.After(node.Pos())
	case *syntax.ForClause:
		return up.holds != fails
	case *syntax.BinaryCmd:
		if isPipe(parent) || node != syntax.Node(parent.Y) {
			return true
		}
		left := l.decide(parent.X, 0)
		if parent.Op == syntax.OrStmt {
			left = left.not()
		}
		l.branch(left == succeeds)
		return left != fails
	}
	return true
}

// branch says whether it is known that the top frame runs. If so, what it assigns is
// as certain as what comes before it.
func (l *Listing) branch(decided bool) {
	depth := len(l.stack) - 1
	if decided {
		l.stack[depth].region = l.stack[depth-1].region
	} else {
		l.stack[depth].undecided = depth
	}
}

// end passes over the rest of the frame at depth, if the top frame surely runs in it.
func (l *Listing) end(depth int) {
	if l.top().undecided <= depth {
		l.ended = l.mark(depth)
	} else {
		l.mayEnd(depth)
	}
}

// mayEnd notes that the rest of the frame at depth may not run.
func (l *Listing) mayEnd(depth int) {
	for i := depth; i < len(l.stack); i++ {
		l.stack[i].undecided = max(l.stack[i].undecided, depth)
	}
}

// lacksRequired reports whether p is a ${name:?} that surely has no value, and so ends its shell.
func (l *Listing) lacksRequired(p *syntax.ParamExp) bool {
	return p.Param != nil && p.Exp != nil && p.Exp.Op == syntax.ErrorUnsetOrNull &&
		slices.Equal(l.values(p.Param.Value), []string{""})
}

// iterates says whether a loop has any round.
func (l *Listing) iterates(loop *syntax.ForClause, s scope) outcome {
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok || loop.Select {
		return undecided
	}
	return l.inEveryRound(func() outcome {
		items := l.items(iter, s)
		if len(items) > 0 && !slices.ContainsFunc(items, Known) {
			return undecided
		}
		return outcomeOf(len(items) > 0)
	})
}

// subjectsOf returns the values that a case statement may be about.
func (l *Listing) subjectsOf(c *syntax.CaseClause) (subjects []string) {
	if slices.ContainsFunc(c.Items, func(item *syntax.CaseItem) bool { return item.Op != syntax.Break }) {
		return []string{Unknown} // one branch goes on into another
	}
	l.testing(func() {
		subjects = union(subjects, []string{expander(l.expand).value(c.Word)})
	})
	return subjects
}

// selects reports whether a branch of a case statement, the top frame, may be taken.
func (l *Listing) selects(item *syntax.CaseItem) bool {
	c := &l.stack[len(l.stack)-2]
	globs := l.expanded(l.expand, nil, scope{}, item.Patterns...)
	if !l.spend(len(c.subjects)*Size(globs), scope{}) {
		return false
	}
	var left []string
	taken := false
	for _, subject := range c.subjects {
		found := fails
		for _, glob := range globs {
			found = found.or(matches(glob, subject))
		}
		taken = taken || found != fails
		if found != succeeds {
			left = append(left, subject)
		}
	}
	// Holds says whether an earlier branch may have been taken.
	l.branch(left == nil && c.holds != succeeds)
	c.subjects = left
	if taken {
		c.holds = succeeds
	}
	return taken
}

// matches says whether a word matches a pattern of the shell.
func matches(glob, word string) outcome {
	switch {
	case glob == Glob:
		return succeeds
	case !Known(word):
		return undecided
	}
	wide := strings.Map(func(r rune) rune {
		if strings.ContainsRune(Wildcards, r) {
			return '*'
		}
		return r
	}, glob)
	found := outcomeOf(pattern.Star(wide, word))
	if found == succeeds && strings.ContainsAny(glob, Variables+GlobOne+"*") {
		return undecided
	}
	return found
}

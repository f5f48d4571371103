package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An outcome is what is known of a command's success.
type outcome uint8

const (
	undecided outcome = iota
	succeeds
	fails
)

func outcomeOf(holds bool) outcome {
	if holds {
		return succeeds
	}
	return fails
}

func (o outcome) not() outcome {
	if o == undecided {
		return undecided
	}
	return outcomeOf(o == fails)
}

func (o outcome) or(p outcome) outcome {
	switch {
	case o == succeeds || p == succeeds:
		return succeeds
	case o == fails && p == fails:
		return fails
	}
	return undecided
}

func (o outcome) and(p outcome) outcome { return o.not().or(p.not()).not() }

// maxOperators bounds how deep in && and || a condition is read.
const maxOperators = 8

// decideAll decides the condition of an if or a loop. An else has none.
func (l *Listing) decideAll(condition []*syntax.Stmt) outcome {
	switch len(condition) {
	case 0:
		return succeeds
	case 1:
		return l.decide(condition[0], 0)
	}
	return undecided
}

// decide says whether stmt succeeds, where it only compares text that is known.
func (l *Listing) decide(stmt *syntax.Stmt, depth int) (found outcome) {
	if depth > maxOperators || !l.spend(64, scope{}) {
		return undecided
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		found = l.inEveryRound(func() outcome { return decideCommand(l.expanded(l.expand, nil, scope{}, cmd.Args...)) })
	case *syntax.TestClause:
		found = l.inEveryRound(func() outcome { return l.decideTest(cmd.X, 0) })
	case *syntax.ArithmCmd:
		found = l.inEveryRound(func() outcome { return l.decideArithmetic(cmd.X, 0) })
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			break
		}
		left, right := l.decide(cmd.X, depth+1), l.decide(cmd.Y, depth+1)
		if cmd.Op == syntax.AndStmt {
			found = left.and(right)
		} else {
			found = left.or(right)
		}
	}
	if stmt.Negated {
		return found.not()
	}
	return found
}

// inEveryRound returns the outcome that holds whatever values the variables have.
func (l *Listing) inEveryRound(decide func() outcome) outcome {
	var found []outcome
	l.testing(func() { found = append(found, decide()) })
	if len(found) == l.maxRounds() || len(slices.Compact(found)) > 1 {
		return undecided
	}
	return found[0]
}

// testing is [Listing.each] for a condition, which sees every value of a variable.
func (l *Listing) testing(do func()) {
	l.state.testing = true
	l.each(do)
	l.state.testing = false
}

func decideCommand(argv []string) outcome {
	switch {
	case len(argv) == 0:
		return undecided
	case among(argv[0], "true : false"):
		return outcomeOf(argv[0] != "false")
	case argv[0] == "test":
		return decideWords(argv[1:])
	case argv[0] == "[" && argv[len(argv)-1] == "]":
		return decideWords(argv[1 : len(argv)-1])
	}
	return undecided
}

// decideWords decides the arguments of test.
func decideWords(args []string) outcome {
	switch {
	case len(args) > 4 || slices.ContainsFunc(args, func(arg string) bool { return !Known(arg) }):
		return undecided
	case len(args) == 1:
		return outcomeOf(args[0] != "")
	case len(args) > 1 && args[0] == "!":
		return decideWords(args[1:]).not()
	case len(args) == 2 && among(args[0], "-n -z"):
		return outcomeOf((args[1] == "") == (args[0] == "-z"))
	case len(args) == 3:
		return compare(args[0], args[1], args[2])
	}
	return undecided
}

func compare(x, operator, y string) outcome {
	if among(operator, "= == !=") {
		return outcomeOf((x == y) == (operator != "!="))
	}
	m, errX := strconv.Atoi(x)
	n, errY := strconv.Atoi(y)
	if errX != nil || errY != nil || !among(operator, "-eq -ne -lt -le -gt -ge") {
		return undecided
	}
	holding := [...]string{"-ne -lt -le", "-eq -le -ge", "-ne -gt -ge"}[cmp.Compare(m, n)+1]
	return outcomeOf(among(operator, holding))
}

// decideTest decides what stands in [[ ]].
func (l *Listing) decideTest(test syntax.TestExpr, depth int) outcome {
	if depth > maxOperators {
		return undecided
	}
	x := expander(l.expand)
	switch t := test.(type) {
	case *syntax.Word:
		return decideWords([]string{x.value(t)})
	case *syntax.ParenTest:
		return l.decideTest(t.X, depth+1)
	case *syntax.UnaryTest:
		if t.Op == syntax.TsNot {
			return l.decideTest(t.X, depth+1).not()
		}
		if word, ok := t.X.(*syntax.Word); ok {
			return decideWords([]string{t.Op.String(), x.value(word)})
		}
	case *syntax.BinaryTest:
		return l.decideBinary(t, depth)
	}
	return undecided
}

func (l *Listing) decideBinary(t *syntax.BinaryTest, depth int) outcome {
	x := expander(l.expand)
	left, isWord := t.X.(*syntax.Word)
	right, isPattern := t.Y.(*syntax.Word)
	switch {
	case t.Op == syntax.AndTest:
		return l.decideTest(t.X, depth+1).and(l.decideTest(t.Y, depth+1))
	case t.Op == syntax.OrTest:
		return l.decideTest(t.X, depth+1).or(l.decideTest(t.Y, depth+1))
	case !isWord || !isPattern:
		return undecided
	case t.Op == syntax.TsReMatch:
		return l.matchesRegexp(right.Lit(), x.value(left))
	case !among(t.Op.String(), "= == !="):
		return decideWords([]string{x.value(left), t.Op.String(), x.value(right)})
	}
	globs := l.expanded(x, nil, scope{}, right)
	if len(globs) != 1 {
		return undecided
	}
	found := matches(globs[0], x.value(left))
	if t.Op == syntax.TsNoMatch {
		return found.not()
	}
	return found
}

// matchesRegexp decides =~ for an expression that is written out. Escapes differ between
// systems, and a count can make a short expression costly, so neither is read.
func (l *Listing) matchesRegexp(expr, word string) outcome {
	if expr == "" || strings.ContainsAny(expr, `\{`) || !Known(word) || !l.spend(len(expr)*(len(word)+64), scope{}) {
		return undecided
	}
	re, err := regexp.Compile("(?s)" + expr)
	if err != nil {
		return undecided
	}
	return outcomeOf(re.MatchString(word))
}

// isFlag reports whether a script sets the variable to a word such as 1 or true, as one
// does for an option. Until then it is taken to be unset.
func (l *Listing) isFlag(name string) bool {
	for _, text := range l.state.scripts {
		if !l.spend(len(text)/64+1, scope{}) {
			return false
		}
		for {
			_, after, found := strings.Cut(text, name+"=")
			if !found {
				break
			}
			text = strings.TrimLeft(after, `"'`)
			if strings.HasPrefix(text, "1") || strings.HasPrefix(text, "true") || strings.HasPrefix(text, "yes") {
				return true
			}
		}
	}
	return false
}

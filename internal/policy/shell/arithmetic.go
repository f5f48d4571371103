package shell

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// decideArithmetic decides what stands in (( )), where it only compares whole numbers.
func (l *Listing) decideArithmetic(expr syntax.ArithmExpr, depth int) outcome {
	if depth > maxOperators {
		return undecided
	}
	switch e := expr.(type) {
	case *syntax.Word:
		return compare(l.number(e), "-ne", "0")
	case *syntax.ParenArithm:
		return l.decideArithmetic(e.X, depth+1)
	case *syntax.UnaryArithm:
		if e.Op == syntax.Not {
			return l.decideArithmetic(e.X, depth+1).not()
		}
	case *syntax.BinaryArithm:
		switch e.Op {
		case syntax.AndArit:
			return l.decideArithmetic(e.X, depth+1).and(l.decideArithmetic(e.Y, depth+1))
		case syntax.OrArit:
			return l.decideArithmetic(e.X, depth+1).or(l.decideArithmetic(e.Y, depth+1))
		}
		return compare(l.number(e.X), testOperator(e.Op), l.number(e.Y))
	}
	return undecided
}

// number returns the text of an operand, which may be a number.
func (l *Listing) number(operand syntax.ArithmExpr) string {
	word, ok := operand.(*syntax.Word)
	switch {
	case !ok:
		return Unknown
	case isName(word.Lit()):
		return cmp.Or(l.choose(word.Lit()), "0")
	}
	return expander(l.expand).value(word)
}

// testOperator returns how test spells a comparison, or "" for any other operator.
func testOperator(op syntax.BinAritOperator) string {
	return map[syntax.BinAritOperator]string{
		syntax.Eql: "-eq", syntax.Neq: "-ne",
		syntax.Lss: "-lt", syntax.Leq: "-le", syntax.Gtr: "-gt", syntax.Geq: "-ge",
	}[op]
}

// followArithmetic forgets the value of a variable that an operation changes.
func (l *Listing) followArithmetic(operation syntax.Node) {
	var changed syntax.ArithmExpr
	switch n := operation.(type) {
	case *syntax.UnaryArithm:
		if n.Op == syntax.Inc || n.Op == syntax.Dec {
			changed = n.X
		}
	case *syntax.BinaryArithm:
		if strings.HasSuffix(n.Op.String(), "=") && testOperator(n.Op) == "" {
			changed = n.X
		}
	}
	if word, ok := changed.(*syntax.Word); ok && isName(word.Lit()) {
		l.assign(word.Lit(), Unknown)
	}
}

package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// IfAbsent reports whether the command runs only where a test found no file at path.
func (s *Step) IfAbsent(path string) bool { return s.listing.ifAbsent(s.Dir, path) }

// ifAbsent is [Step.IfAbsent] for the node that the walk is at, which runs in dir.
func (l *Listing) ifAbsent(dir, path string) bool {
	if l.absent != nil && slices.Contains(l.absent, Clean(path)) {
		return true
	}
	for i := 1; i < len(l.stack); i++ {
		condition, succeeded := conditionOf(l.stack[i].node, l.stack[i-1].node)
		if condition == nil {
			continue
		}
		file, negated := testedFile(condition)
		if file != "" && negated == succeeded && Clean(l.Locate(dir, file)) == Clean(path) {
			return true
		}
	}
	return false
}

// conditionOf returns the statement that decides whether parent runs child, if
// there is one, and whether it has then succeeded.
func conditionOf(child, parent syntax.Node) (condition *syntax.Stmt, succeeded bool) {
	switch p := parent.(type) {
	case *syntax.BinaryCmd:
		if !isPipe(p) && child == syntax.Node(p.Y) {
			return p.X, p.Op == syntax.AndStmt
		}
	case *syntax.IfClause:
		if len(p.Cond) == 1 && child != syntax.Node(p.Cond[0]) {
			_, isElse := child.(*syntax.IfClause)
			return p.Cond[0], !isElse
		}
	}
	return nil, false
}

// testedFile returns the file of which stmt asks whether it is there or, if
// negated, whether it is not. For any other statement it returns "".
func testedFile(stmt *syntax.Stmt) (file string, negated bool) {
	var words []string
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op != syntax.AndStmt || stmt.Negated {
			return "", false
		}
		// The success of a && b shows that of b, and its failure shows nothing.
		if file, negated = testedFile(cmd.Y); negated {
			return file, true
		}
	case *syntax.CallExpr:
		if among(firstWord(stmt), "test [") {
			for _, arg := range cmd.Args[1:] {
				words = append(words, value(arg))
			}
		}
	case *syntax.TestClause:
		words = unaryWords(cmd.X)
	}
	negated = stmt.Negated
	if len(words) > 0 && words[0] == "!" {
		words, negated = words[1:], !negated
	}
	if len(words) == 3 && words[2] == "]" {
		words = words[:2]
	}
	if len(words) != 2 || !among(words[0], "-e -f -r -s") {
		return "", false
	}
	return words[1], negated
}

// unaryWords returns the words of a test in [[ ]] that has one operand.
func unaryWords(test syntax.TestExpr) (words []string) {
	for {
		switch t := test.(type) {
		case *syntax.UnaryTest:
			words, test = append(words, t.Op.String()), t.X
		case *syntax.Word:
			return append(words, value(t))
		default:
			return nil
		}
	}
}

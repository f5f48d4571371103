// Command plain reports the Go statements below a directory that do more than one
// thing, as golangci-lint has no check for them.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: plain DIRECTORY")
	}
	var findings []string
	err := filepath.WalkDir(os.Args[1], func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == "node_modules"):
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go"):
			return nil
		}
		found, err := check(path, nil)
		findings = append(findings, found...)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	if findings != nil {
		log.Fatal(strings.Join(findings, "\n"))
	}
}

// check returns the findings in a file, which it reads unless it is given the source.
func check(path string, source any) (findings []string, err error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	report := func(at ast.Node, message string) {
		findings = append(findings, fmt.Sprintf("%s: %s", positions.Position(at.Pos()), message))
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.IfStmt:
			if n.Init != nil && !isTested(n.Init, n.Cond) {
				report(n, "the condition does not test the statement before it: give that its own line")
			}
		case *ast.AssignStmt:
			if len(n.Rhs) > maxAssignments && !strings.HasSuffix(path, "_test.go") {
				report(n, "too many assignments in one statement: give each its own line")
			}
		}
		return true
	})
	return findings, nil
}

// maxAssignments allows a pair, such as a swap or the two ends of a range.
const maxAssignments = 2

// isTested reports whether init is an assignment that is there for the condition.
// Of the results of one call it must test any, and of separate values each.
func isTested(init ast.Stmt, condition ast.Expr) bool {
	assignment, ok := init.(*ast.AssignStmt)
	if !ok {
		return false
	}
	tested := 0
	for _, target := range assignment.Lhs {
		if mentions(condition, target) {
			tested++
		}
	}
	return tested >= len(assignment.Rhs)
}

func mentions(condition, target ast.Expr) (found bool) {
	wanted := types.ExprString(target)
	ast.Inspect(condition, func(node ast.Node) bool {
		if e, ok := node.(ast.Expr); ok && types.ExprString(e) == wanted {
			found = true
		}
		return !found
	})
	return found
}

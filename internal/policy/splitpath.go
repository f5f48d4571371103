package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// A splitPath holds the elements of a clean path, as they are and folded.
type splitPath struct{ exact, folded []string }

func split(clean string) splitPath { return bothCases(elements(filepath.ToSlash(clean))) }

// in returns the elements in the case in which they are compared for a purpose.
func (p *splitPath) in(how purpose) []string {
	if how == toCatch || how == toExceptOnDrive {
		return p.folded
	}
	return p.exact
}

// elements cuts a clean path at its slashes.
func elements(clean string) []string {
	clean = strings.TrimSuffix(strings.TrimPrefix(clean, "/"), "/") // the root of a drive ends in one
	if clean == "" || clean == "." {
		return nil
	}
	return strings.Split(clean, "/")
}

func bothCases(parts []string) splitPath {
	if !slices.ContainsFunc(parts, needsFolding) {
		return splitPath{parts, parts}
	}
	folded := make([]string, len(parts))
	for i, part := range parts {
		folded[i] = text.Fold(part)
	}
	return splitPath{parts, folded}
}

func needsFolding(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' || r > '~' })
}

package policy

import (
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A pairSet holds pairs of neighbouring bytes, and may seem to hold more than it does. It rules
// out most globs for a path at the cost of one comparison: no path without "ss" is under .ssh.
type pairSet [4]uint64

func (set *pairSet) add(text string) {
	for i := 1; i < len(text); i++ {
		hash := text[i-1]*37 + text[i]
		set[hash/64] |= 1 << (hash % 64)
	}
}

func (set *pairSet) meets(other *pairSet) bool {
	return set[0]&other[0]|set[1]&other[1]|set[2]&other[2]|set[3]&other[3] != 0
}

// pairsNeeded returns pairs that any file has if it matches the elements of a glob.
func pairsNeeded(glob []string) (needed pairSet) {
	for _, element := range glob {
		if strings.ContainsAny(element, `[{\`) {
			continue
		}
		for literal := range strings.FieldsFuncSeq(element, func(r rune) bool { return r == '*' || r == '?' }) {
			needed.add(literal)
		}
	}
	return needed
}

// pairsLacking returns the pairs that are surely not in the path of d. A tree, or a path
// with a wildcard, stands for more than it spells, and so lacks none.
func pairsLacking(d *placedEffect) (lacking pairSet) {
	if d.Tree {
		return pairSet{}
	}
	var has pairSet
	for _, element := range d.place.folded {
		if !shell.Known(element) {
			return pairSet{}
		}
		has.add(element)
	}
	for i := range has {
		lacking[i] = ^has[i]
	}
	return lacking
}

package policy

import "strings"

// A sketch is a set of programs that may seem to hold more than it does. It rules out most
// of the packs' patterns for a call at the cost of one comparison.
type sketch uint64

// sketchOf returns the sketch of one program, which is the same with or without a version.
func sketchOf(program string) sketch {
	var hash uint
	for i := 0; i < min(len(program), 3) && isLetter(program[i]); i++ {
		hash = hash*31 + uint(program[i])
	}
	return 1 << (hash % 61)
}

// sketchOfList returns the sketch of a list such as {a,b}.
func sketchOfList(list string) (s sketch) {
	for program := range strings.SplitSeq(strings.TrimPrefix(list, "{"), ",") {
		s |= sketchOf(program)
	}
	return s
}

// mayConcern reports whether any of the effects might match the pattern.
func (p *effectPattern) mayConcern(all *placedEffects) bool {
	return p.kinds&all.kinds != 0 && (!p.lazy || p.programs == "" || p.sketch&all.programs != 0)
}

// mayName reports whether a list such as {a,b} has the program base, perhaps with a version.
func mayName(list, base string) bool {
	for from := 0; base != ""; {
		at := strings.Index(list[from:], base)
		if at < 0 {
			return false
		}
		start, end := from+at, from+at+len(base)
		if (start == 0 || !isLetter(list[start-1])) && (end == len(list) || !isLetter(list[end])) {
			return true
		}
		from = start + 1
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }

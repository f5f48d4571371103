package text

import (
	"fmt"
	"strings"
)

// OrUpgrade ends the error about a name in hooks.json that a later version may know.
const OrUpgrade = "; if it is right as it is, the file needs a newer version of hooks"

// Suggest returns ` (did you mean "x"?)` for the known word that is closest
// to word, or "" if none is close.
func Suggest[S ~string](word string, known []S) string {
	typed := []rune(Fold(word))
	best, least := "", min(len(typed)/3+1, 3)+1
	for _, k := range known {
		candidate := Fold(string(k))
		d := distance(typed, []rune(candidate))
		if _, bare, ok := strings.Cut(candidate, ":"); ok {
			d = min(d, distance(typed, []rune(bare)))
		}
		if d < least {
			best, least = string(k), d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance is the Levenshtein distance of a and b.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

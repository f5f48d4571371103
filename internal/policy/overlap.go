package policy

import "github.com/hooks/hooks/internal/policy/shell"

// overlap reports whether some text fits both words, which may have wildcards.
func overlap(a, b string) bool {
	one := rune(shell.GlobOne[0])
	isStar := func(word []rune, i int) bool {
		return i < len(word) && word[i] != one && word[i] < ' ' && !shell.Known(string(word[i]))
	}
	x, y := []rune(a), []rune(b)
	// fits[j] says whether x[i:] and y[j:] overlap, and below is the same for i+1.
	rows := make([]bool, 2*(len(y)+1))
	fits, below := rows[:len(y)+1], rows[len(y)+1:]
	for i := len(x); i >= 0; i-- {
		fits, below = below, fits
		for j := len(y); j >= 0; j-- {
			switch {
			case i == len(x) && j == len(y):
				fits[j] = true
			case isStar(x, i) || isStar(y, j):
				fits[j] = i < len(x) && below[j] || j < len(y) && fits[j+1]
			default:
				fits[j] = i < len(x) && j < len(y) && (x[i] == y[j] || x[i] == one || y[j] == one) && below[j+1]
			}
		}
	}
	return fits[0]
}

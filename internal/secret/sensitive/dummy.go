package sensitive

import (
	"slices"
	"strings"
)

// publishedNumbers are those that payment providers and agencies give out as
// examples, and that no pattern in their digits gives away.
var publishedNumbers = []string{
	"4012888888881881", "4000056655665556", "4917610000000000", "5200828282828210", "2223003122003222",
	"378282246310005", "371449635398431", "378734493671000", "6011000990139424", "6011981111111113",
	"30569309025904", "38520000023237", "3056930009020004", "36227206271667", "3566002020360505",
	"123456789", "078051120", "219099999",
}

// isDummy reports whether a card number or a national id is one that tests use. Most
// of those repeat one digit or a few, as no issued number does.
func isDummy(number string) bool {
	digits := strings.NewReplacer(" ", "", "-", "").Replace(number)
	if slices.Contains(publishedNumbers, digits) {
		return true
	}
	const longestPeriod, shortestRun = 3, 8
	for period := 1; period <= longestPeriod; period++ {
		run := period
		for i := period; i < len(digits); i++ {
			run++
			if digits[i] != digits[i-period] {
				run = period
			}
			if run >= shortestRun+2*(period-1) {
				return true
			}
		}
	}
	return false
}

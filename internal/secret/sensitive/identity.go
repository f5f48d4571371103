package sensitive

import (
	"strings"
	"time"
)

func socialSecurityNumber(s site) int {
	if !isDigit(s.at(0)) {
		return 0
	}
	if n := s.shaped(validSSN, "### ## ####", "#########"); n > 0 && s.labelled("ssn", "social") {
		return n
	}
	return s.shaped(validSSN, "###-##-####")
}

// validSSN rules out the numbers that are never issued.
func validSSN(number string) bool {
	last := len(number) - 4
	area := number[:3]
	group := strings.Trim(number[3:last], " -")
	serial := number[last:]
	return area != "000" && area != "666" && area < "900" && group != "00" && serial != "0000"
}

func residentNumber(s site) int {
	if !isDigit(s.at(0)) {
		return 0
	}
	n := s.shaped(validRRN, "###### #######", "#############")
	if n > 0 && s.labelled("rrn", "resident", "jumin", "주민") {
		return n
	}
	return s.shaped(validRRN, "######-#######")
}

// validRRN checks the date of birth and the digit for sex and century. Numbers
// issued since October 2020 have no check digit.
func validRRN(number string) bool {
	pair := func(i int) int { return int(number[i]-'0')*10 + int(number[i+1]-'0') }
	month := time.Month(pair(2))
	day := pair(4)
	sex := number[len(number)-7]
	born := time.Date(2000+pair(0), month, day, 0, 0, 0, 0, time.UTC)
	return born.Month() == month && born.Day() == day && '1' <= sex && sex <= '8'
}

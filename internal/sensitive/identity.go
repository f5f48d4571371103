package sensitive

import "time"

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
func validSSN(digits string) bool {
	area, group, serial := digits[:3], digits[3:5], digits[5:]
	return area != "000" && area != "666" && area < "900" && group != "00" && serial != "0000"
}

func residentNumber(s site) int {
	if !isDigit(s.at(0)) {
		return 0
	}
	if n := s.shaped(validRRN, "###### #######", "#############"); n > 0 && s.labelled("rrn", "resident", "jumin", "주민") {
		return n
	}
	return s.shaped(validRRN, "######-#######")
}

// validRRN checks the date of birth and the digit for sex and century. Numbers
// issued since October 2020 have no check digit.
func validRRN(digits string) bool {
	_, err := time.Parse("060102", digits[:6])
	return err == nil && '1' <= digits[6] && digits[6] <= '8'
}

package sensitive

import (
	"strconv"
	"strings"
)

// issuers holds the ranges of a card's first four digits, and the lengths of
// the numbers in each. One number in ten passes the Luhn check by chance; this
// rules out most of those, and all timestamps.
var issuers = [...]struct {
	from, to          string
	shortest, longest int
}{
	{"4000", "4999", 13, 19}, // Visa
	{"5100", "5599", 16, 16}, // Mastercard
	{"2221", "2720", 16, 16},
	{"3400", "3499", 15, 15}, // American Express
	{"3700", "3799", 15, 15},
	{"3000", "3059", 14, 16}, // Diners Club
	{"3600", "3699", 14, 16},
	{"3800", "3999", 14, 16},
	{"3528", "3589", 16, 19}, // JCB
	{"6011", "6011", 16, 19}, // Discover
	{"6440", "6599", 16, 19},
	{"6200", "6299", 16, 19}, // UnionPay
}

func cardNumber(s site) int {
	if !isDigit(s.at(0)) {
		return 0
	}
	if digits := s.bare(); validCard(digits) {
		// The rare lengths are far more often those of an id.
		usual := len(digits) == 16 || len(digits) < 16 && digits[0] == '3'
		if usual || s.labelled("card", "cc", "pan") {
			return len(digits)
		}
	}
	if inTable(s) {
		return 0
	}
	return s.shaped(validCard,
		"#### #### #### #### ###", "####-####-####-####-###",
		"#### #### #### ####", "####-####-####-####",
		"#### ###### #####", "####-######-#####",
		"#### ###### ####", "####-######-####")
}

// inTable reports whether the site is in a row of more groups of four than a
// card has, such as a table of code points or a hex dump.
func inTable(s site) bool {
	const width = len("#### ")
	group := func(n int) bool {
		i := n * width
		return !isAlnum(s.at(i-1)) && isHex(s.at(i)) && isHex(s.at(i+1)) && isHex(s.at(i+2)) && isHex(s.at(i+3)) &&
			!isAlnum(s.at(i+4))
	}
	return group(0) && (group(-1) && group(-2) || group(4) && group(5))
}

func validCard(number string) bool {
	digits := len(number) - strings.Count(number, " ") - strings.Count(number, "-")
	for _, r := range &issuers {
		if r.shortest <= digits && digits <= r.longest && r.from <= number[:4] && number[:4] <= r.to {
			return luhn(number)
		}
	}
	return false
}

func luhn(number string) bool {
	sum, doubled := 0, false
	for i := len(number) - 1; i >= 0; i-- {
		if !isDigit(number[i]) {
			continue
		}
		d := int(number[i] - '0')
		if doubled {
			d = d*2%10 + d/5
		}
		doubled = !doubled
		sum += d
	}
	return sum%10 == 0
}

// ibanLengths holds each country's code and the length of its IBANs.
const ibanLengths = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 " +
	"DK18 DO28 EE20 EG29 ES24 FI18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 IE22 IL23 IQ23 " +
	"IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 MC27 MD24 ME22 MK19 MR27 MT31 MU30 NL18 " +
	"NO15 PK24 PL28 PS29 PT25 QA29 RO24 RS22 SA24 SC31 SE24 SI19 SK24 SM27 ST25 SV28 TL23 TN24 TR26 " +
	"UA29 VA22 VG24 XK20"

func iban(s site) int {
	if !isLetter(s.at(0)) || !isLetter(s.at(1)) || !isDigit(s.at(2)) || !isDigit(s.at(3)) {
		return 0
	}
	_, entry, ok := strings.Cut(ibanLengths, strings.ToUpper(s.next(2)))
	if !ok {
		return 0
	}
	length, _ := strconv.Atoi(entry[:2])

	// The checksum reads the country and the check digits last.
	n, remainder := 4, 0
	for i := 4; i < length; i, n = i+1, n+1 {
		if i%4 == 0 && s.at(n) == ' ' {
			n++
		}
		if !isAlnum(s.at(n)) {
			return 0
		}
		remainder = mod97(remainder, s.at(n))
	}
	for i := range 4 {
		remainder = mod97(remainder, s.at(i))
	}
	if remainder != 1 || !s.standsAlone(n) {
		return 0
	}
	return n
}

// mod97 appends a character to a number that is kept modulo 97. The letters
// count from 10 to 35.
func mod97(remainder int, c byte) int {
	switch {
	case isDigit(c):
		return (remainder*10 + int(c-'0')) % 97
	case isLower(c):
		c -= 'a' - 'A'
	}
	return (remainder*100 + int(c-'A') + 10) % 97
}

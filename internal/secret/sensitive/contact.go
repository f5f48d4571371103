package sensitive

import "strings"

// The longest parts of an address that mail servers take.
const (
	maxLocal  = 64
	maxDomain = 255
)

func emailAddress(s site) int {
	if !isAlnum(s.at(0)) || in("._+-", s.at(-1)) && isAlnum(s.at(-2)) {
		return 0
	}
	sign := 0
	for sign < maxLocal && (isAlnum(s.at(sign)) || in("._%+-", s.at(sign))) {
		sign++
	}
	if s.at(sign) != '@' || !isAlnum(s.at(sign+1)) {
		return 0
	}
	n := sign + 1
	for n-sign <= maxDomain && (isAlnum(s.at(n)) || in(".-", s.at(n)) && isAlnum(s.at(n+1))) {
		n++
	}
	isRemotePath := s.at(n) == ':' && in("/~", s.at(n+1))
	if !isMailDomain(s.next(n)[sign+1:]) || s.next(sign) == "git" || isRemotePath || inAuthority(s) || isCredit(s) {
		return 0
	}
	return n
}

// isMailDomain tells example.com from the ends of pkg@1.2.3 and icon@2x.png.
func isMailDomain(domain string) bool {
	dot := strings.LastIndexByte(domain, '.')
	switch top := domain[dot+1:]; top {
	case "png", "jpg", "jpeg", "gif", "svg", "webp", "js", "json", "service", "socket", "timer":
		return false
	default:
		return dot > 0 && len(top) >= 2 && !strings.ContainsAny(top, "0123456789-")
	}
}

// inAuthority reports whether the site is in the user or password of a URL.
func inAuthority(s site) bool {
	before := s.before(2 * maxLocal)
	i := strings.LastIndexAny(before, "/?#, \t\n\"'")
	return strings.HasSuffix(before[:i+1], "://")
}

// isCredit reports whether the address at the site is one that its owner
// published with some code: in a notice, a commit's trailer or a manifest.
func isCredit(s site) bool {
	const reach = 1024
	before := s.before(reach)
	// A quote before a colon ends a key, and so whatever the line said earlier.
	line := before[max(strings.LastIndexByte(before, '\n')+1, strings.LastIndex(before, `":`), len(before)-2*maxLocal):]
	for _, word := range [...]string{"copyright", "author", "authors", "authored-by", "signed-off-by", "maintainer"} {
		if hasWord(line, word) {
			return true
		}
	}
	fields := [...]string{
		`"author"`, `"authors"`, `"contributors"`, `"maintainers"`, `"bugs"`, `"deprecated"`,
		"authors =", "maintainers =",
	}
	for _, field := range fields {
		if i := strings.LastIndex(before, field); i >= 0 && inValue(before[i+len(field):]) {
			return true
		}
	}
	return false
}

// inValue reports whether the value of a manifest's field, which s starts with,
// is still open at the end of s.
func inValue(s string) bool {
	s = strings.TrimLeft(s, " :")
	if strings.HasPrefix(s, `"`) {
		return !strings.Contains(s[1:], `"`)
	}
	depth := 0
	for i := 0; i < len(s) && (i == 0 || depth > 0); i++ {
		if in("[{", s[i]) {
			depth++
		} else if in("]}", s[i]) {
			depth--
		}
	}
	return depth > 0
}

func phoneNumber(s site) int {
	switch c := s.at(0); {
	case c == '+':
		return internationalNumber(s)
	case c != '(' && !isDigit(c):
		return 0
	}
	digits := s.bare()
	if len(digits) >= 9 && len(digits) <= 12 && s.labelled("phone", "telephone", "tel", "mobile", "fax", "전화") {
		return len(digits)
	}
	northAmerican := func(number string) bool {
		return strings.TrimPrefix(strings.TrimPrefix(number, "1-"), "(")[0] >= '2'
	}
	korean := func(number string) bool { return number[1] != '0' }
	return max(
		s.shaped(northAmerican, "###-###-####", "###.###.####", "(###) ###-####", "(###)###-####", "1-###-###-####"),
		s.shaped(korean, "0##-####-####", "0##-###-####", "02-####-####", "02-###-####"))
}

// internationalNumber reads a plus, a country code and groups of digits.
func internationalNumber(s site) int {
	const fewest, most, longestCode = 10, 15, 3
	if !in("123456789", s.at(1)) {
		return 0
	}
	// Other numbers may follow, so the match is the longest that fits.
	length, digits := 0, 0
	for n := 1; digits <= most && isDigit(s.at(n)); {
		first := n == 1
		for ; digits <= most && isDigit(s.at(n)); n++ {
			digits++
		}
		fits := fewest <= digits && digits <= most && (s.at(1) != '1' || digits == 11)
		if fits && s.standsAlone(n) {
			length = n
		}
		if first && digits > longestCode {
			break // it has no groups, or is a date on an added line of a diff
		}
		for gap := 0; gap < 2 && in(" -()", s.at(n)); gap++ {
			n++
		}
	}
	return length
}

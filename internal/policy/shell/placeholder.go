package shell

import (
	"iter"
	"slices"
	"strings"
)

// Expand replaces each {name} in s with its value, in one pass, so a value is
// never expanded again. ${NAME} and other braces stay as typed. So do the
// names that vars lacks, which are returned, once each.
func Expand(s string, vars map[string]string) (out string, unknown []string) {
	out = replace(s, func(name string) string {
		if value, ok := vars[name]; ok {
			return value
		}
		unknown = appendNew(unknown, name)
		return "{" + name + "}"
	})
	return out, unknown
}

// HasPlaceholder reports whether s holds a {name}.
func HasPlaceholder(s string) bool {
	for range placeholders(s) {
		return true
	}
	return false
}

// replace returns s with each placeholder replaced by what with returns for
// its name.
func replace(s string, with func(name string) string) string {
	var b strings.Builder
	kept := 0
	for start, end := range placeholders(s) {
		b.WriteString(s[kept:start])
		b.WriteString(with(s[start+1 : end-1]))
		kept = end
	}
	if kept == 0 {
		return s
	}
	b.WriteString(s[kept:])
	return b.String()
}

// placeholders yields the bounds of each {name} in s, braces included.
func placeholders(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := range len(s) {
			if s[i] != '{' || i > 0 && s[i-1] == '$' {
				continue
			}
			n := nameLen(s[i+1:])
			if n > 0 && strings.HasPrefix(s[i+1+n:], "}") && !yield(i, i+n+2) {
				return
			}
		}
	}
}

// nameLen returns the length of the variable name that s starts with.
func nameLen(s string) int {
	if s == "" || isDigit(s[0]) {
		return 0
	}
	n := 0
	for n < len(s) && isNameByte(s[n]) {
		n++
	}
	return n
}

func isName(s string) bool { return s != "" && nameLen(s) == len(s) }

func isNameByte(c byte) bool {
	return c == '_' || isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func appendNew(list []string, s string) []string {
	if slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

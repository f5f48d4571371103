package pattern

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// Respell returns what a pattern for tools was plainly meant to be, if it
// compiles and yet selects no tool: names that are quoted, pasted from a
// document or joined by something other than |, or a regex between slashes.
// Any other pattern comes back as it is.
//
// A slash or colon may be part of a name, so it counts as a joint only after
// a name that isTool knows.
func Respell(pattern string, isTool func(name string) bool) string {
	typed := strings.TrimSpace(pattern)
	plain := strings.TrimSpace(text.Plain(typed))
	end := strings.LastIndexByte(plain, '/')
	if end > 1 && plain[0] == '/' && strings.Trim(plain[end+1:], "gimsu") == "" {
		plain = plain[1:end]
	}
	if strings.HasPrefix(plain, `["`) || strings.HasPrefix(plain, `['`) {
		plain = strings.Trim(plain, "[]")
	}
	if !strings.ContainsAny(plain, strings.ReplaceAll(regexSyntax, "+", "")) {
		joined := func(r rune) bool { return strings.ContainsRune("/:&+", r) }
		var names []string
		for _, name := range strings.FieldsFunc(plain, func(r rune) bool {
			return strings.ContainsRune("|,; \t\r\n\"'`", r)
		}) {
			if parts := strings.FieldsFunc(name, joined); len(parts) > 1 && isTool(parts[0]) {
				names = append(names, parts...)
			} else {
				names = append(names, name)
			}
		}
		asTyped := strings.FieldsFunc(typed, func(r rune) bool { return r == '|' })
		if slices.EqualFunc(names, asTyped, func(name, typed string) bool { return name == strings.TrimSpace(typed) }) {
			return pattern
		}
		plain = strings.Join(names, "|")
	}
	if _, err := Compile(plain); err != nil || plain == typed || plain == "" {
		return pattern
	}
	return plain
}

package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
)

// This file finds rules that parse, and match nothing that their author had in
// mind. To refuse one would block every call under a file that used to load.
// So it gains the rules that were plainly meant and, where that takes a guess,
// a warning.

// ErrTooWide is in the warning for a rule of which a part, taken alone, would
// stop every call. No guess includes that part.
var ErrTooWide = errors.New("would stop ordinary calls if each part counted")

// A guess collects what a rule was meant to be.
type guess struct {
	spellings []string
	why       string // the first mistake, unless the spellings are certain
	tooWide   bool
}

func (g *guess) note(why string) { g.why = cmp.Or(g.why, why) }

// respell sets r.meant and r.warning.
func (r *Rule) respell(root string) {
	var g guess
	rules := []string{text.Plain(optionDashes(r.text))}
	if !strings.Contains(r.text, " by @run(") {
		rules = splitRules(rules[0])
	}
	if len(rules) > 1 {
		g.note("holds several rules")
	}
	hasLongDash := strings.ContainsFunc(r.text, text.IsLongDash) && optionDashes(r.text) != r.text
	for _, one := range rules {
		g.add(one, hasLongDash)
	}
	if g.why == "" && slices.Equal(g.spellings, []string{r.text}) {
		return
	}

	var quoted []string
	for _, spelling := range g.spellings {
		meant, err := parse(spelling, root)
		if err != nil {
			continue
		}
		if g.why != "" && meant.pattern != r.pattern && matchesAnything(meant.toolText, meant.pattern) {
			g.tooWide = true
			continue
		}
		quoted = append(quoted, strconv.Quote(spelling))
		if meant.pattern != r.pattern || meant.toolText != r.toolText {
			r.meant = append(r.meant, meant)
		}
	}
	if g.why == "" {
		return
	}
	r.warning = fmt.Errorf("the rule %q %s", r.text, g.why)
	if g.tooWide {
		r.warning = fmt.Errorf("%w, and %w", r.warning, ErrTooWide)
	}
	if r.meant != nil {
		r.warning = fmt.Errorf("%w: write %s", r.warning, strings.Join(quoted, ", "))
	}
}

// add adds the spellings of one rule.
func (g *guess) add(rule string, hasLongDash bool) {
	tool, inner, err := cut(rule)
	isEffect := strings.HasPrefix(tool, "@")
	if err != nil || isEffect && strings.Contains(rule, " by @run(") {
		return
	}
	if fixed := pattern.Respell(tool, isKnownTool); fixed != tool && !isEffect {
		g.note("names no tool")
		all := strings.Split(fixed, "|")
		named := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return strings.Trim(name, ".*+") == "" })
		g.tooWide = g.tooWide || len(named) < len(all)
		if len(named) == 0 {
			return
		}
		tool = strings.Join(named, "|")
	}
	if inner == "" {
		g.spellings = append(g.spellings, tool)
		return
	}
	patterns, why := respellCommand(inner)
	switch list := splitList(inner); {
	case takesPaths(tool):
		patterns, why = g.respellPath(inner, isEffect)
	case isEffect && len(list) > 1:
		patterns, why = list, "holds several patterns"
	case hasLongDash:
		g.note("has a long dash before an option")
	}
	g.note(why)
	for _, inner := range patterns {
		g.spellings = append(g.spellings, tool+"("+respellEffect(tool, inner)+")")
	}
}

// matchesAnything reports whether a rule's pattern singles nothing out.
func matchesAnything(tool, inner string) bool {
	if takesPaths(tool) {
		return isAnyPath(inner)
	}
	return strings.Trim(strings.TrimPrefix(inner, "domain:"), "*?=:. ") == "" && strings.Contains(inner, "*")
}

// isAnyPath reports whether a pattern is for all that is in the project, in the
// home directory or above them. The pattern .* is not: it is for dot files.
func isAnyPath(glob string) bool {
	isVague := func(part string) bool {
		return part == "." || part == ".." || strings.Trim(part, "*?.") == "" && !strings.HasPrefix(part, ".")
	}
	glob, _ = text.CutHome(glob)
	parts := strings.Split(glob, "/")
	for len(parts) > 0 && isVague(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 {
		return true
	}
	_, holdsHome := within(path.Clean(strings.Join(parts, "/")), effect.Home())
	return holdsHome
}

// optionDashes turns a long dash before an option into the one or two hyphens
// that an editor may have made it from. A word gets two, a few letters one.
func optionDashes(s string) string {
	var b strings.Builder
	before := ' '
	for i, r := range s {
		letters := 0
		if text.IsLongDash(r) && unicode.IsSpace(before) {
			rest := s[i+utf8.RuneLen(r):]
			letters = len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsLetter))
		}
		switch {
		case letters == 0:
			b.WriteRune(r)
		case letters > 3 || letters == 3 && r == '—':
			b.WriteString("--")
		default:
			b.WriteByte('-')
		}
		before = r
	}
	return b.String()
}

// splitRules cuts "a(x), b(y)" after each bracket that closes a rule and is
// followed by another.
func splitRules(s string) []string {
	_, pattern, err := cut(s)
	if err != nil || pattern == "" {
		return []string{s}
	}
	start, depth := strings.LastIndex(s, pattern), 0
	var quote rune
	for i, r := range pattern {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '\'' || r == '"':
			quote = r
		case r == '(':
			depth++
		case r == ')' && depth > 0:
			depth--
		case r == ')':
			end := start + i + 1
			rest := strings.TrimLeft(s[end:], ",;|& \t\r\n\"'")
			rest = strings.TrimPrefix(strings.TrimPrefix(rest, "or "), "and ")
			if _, next, err := cut(rest); err == nil && next != "" {
				return append([]string{s[:end]}, splitRules(rest)...)
			}
		}
	}
	return []string{s}
}

// respellCommand finds a list of commands, as in "sudo *, rm *".
func respellCommand(pattern string) (patterns []string, why string) {
	if strings.ContainsAny(pattern, `'"`) {
		return []string{pattern}, ""
	}
	patterns = strings.Split(strings.NewReplacer("*, ", "*\x00", "*; ", "*\x00").Replace(pattern), "\x00")
	if len(patterns) > 1 {
		why = "holds several commands"
	}
	return patterns, why
}

// respellEffect returns a pattern as its effect needs it, where a habit from
// elsewhere leaves no doubt of what was meant.
func respellEffect(tool, pattern string) string {
	switch strings.ToLower(tool) {
	case "@run":
		return strings.TrimSuffix(pattern, ":*")
	case "@print":
		if name, ok := strings.CutPrefix(pattern, "$"); ok {
			return strings.TrimSuffix(strings.TrimPrefix(name, "{"), "}")
		}
	case "@set":
		if !strings.Contains(pattern, "=") {
			return strings.TrimPrefix(pattern, "$") + "=*"
		}
	case "@query":
		if !strings.Contains(pattern, "*") {
			return strings.TrimSuffix(pattern, ";") + "{, *}"
		}
	}
	return pattern
}

// IsOnlyEffect reports whether name is that of an effect, and of no tool that is known.
func IsOnlyEffect(name string) bool { return kindBit(effect.Kind(name)) != 0 && !isKnownTool(name) }

// splitList cuts the pattern of an effect at each comma that a space follows.
func splitList(pattern string) []string {
	if strings.ContainsAny(pattern, `'"{(`) {
		return nil
	}
	return strings.Split(pattern, ", ")
}

// respellPath finds lists, quotes, backslashes and variables.
func (g *guess) respellPath(pattern string, isEffect bool) (patterns []string, why string) {
	for _, item := range splitPaths(pattern) {
		words := pathWords(item)
		if hasStraySpace(words) {
			words = []string{strings.Join(words, "")}
			why = "has a space inside a path"
			g.tooWide = true
		}
		patterns = append(patterns, words...)
	}
	if len(patterns) > 1 {
		why = "holds several paths"
	}
	for i, p := range patterns {
		if len(p) > 2 && p[0] == p[len(p)-1] && strings.ContainsRune("'\"`", rune(p[0])) {
			p = p[1 : len(p)-1]
		}
		if hasWindowsSeparator(p) {
			p, why = strings.ReplaceAll(p, `\`, "/"), "has backslashes, which only escape"
		}
		switch first, _, _ := strings.Cut(p, "/"); {
		case slices.Contains([]string{"$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"}, first):
			p = "~" + p[len(first):]
		case hasVariable(p) && (first != "$TMPDIR" || !isEffect):
			why = `has a variable, which is not expanded: write the path out, ` +
				`with ~ for the home directory and \$ for a dollar sign`
		}
		patterns[i] = p
	}
	return patterns, why
}

// splitPaths cuts at each |, comma or semicolon outside a glob's own brackets.
func splitPaths(pattern string) []string {
	depth, escaped := 0, false
	cuts := []byte(pattern)
	for i, c := range cuts {
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth == 0 && (c == '|' || c == ',' || c == ';'):
			cuts[i] = 0
		}
	}
	return strings.Split(string(cuts), "\x00")
}

// pathWords cuts item at its spaces, if all its words start as only a path does.
func pathWords(item string) []string {
	words := strings.Fields(item)
	if slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word[:1], ".*/~") }) {
		return []string{strings.TrimSpace(item)}
	}
	return words
}

// hasStraySpace reports whether words are the pieces of one path, and no list:
// one would match any path, or is an absolute directory that the next goes on from.
func hasStraySpace(words []string) bool {
	for i := 1; i < len(words); i++ {
		before, after := words[i-1], words[i]
		first, _, _ := strings.Cut(after, "/")
		startsAnew := slices.Contains([]string{"", "~", ".", ".."}, first) || strings.HasSuffix(after, "/")
		continues := strings.HasPrefix(before, "/") && strings.HasSuffix(before, "/") && !startsAnew
		if isAnyPath(before) || isAnyPath(after) || continues {
			return true
		}
	}
	return false
}

// hasWindowsSeparator reports whether a backslash stands before what needs no escape.
func hasWindowsSeparator(pattern string) bool {
	_, rest, _ := strings.Cut(pattern, `\`)
	r, _ := utf8.DecodeRuneInString(rest)
	return !strings.Contains(pattern, "/") &&
		(unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || strings.HasPrefix(rest, "**"))
}

// hasVariable reports whether a path has a part such as $NAME, ${name} or %NAME%.
func hasVariable(pattern string) bool {
	for part := range strings.SplitSeq(pattern, "/") {
		name := strings.TrimLeft(part, "$%")
		if strings.Contains(part, "${") ||
			name != part && name != strings.ToLower(name) && name == strings.ToUpper(name) {
			return true
		}
	}
	return false
}

func isKnownTool(name string) bool { return tool.FamilyNamed(name) != "" }

// takesPaths reports whether the tools that a rule names include one for files,
// and no shell.
func takesPaths(named string) bool {
	if kind, ok := strings.CutPrefix(named, "@"); ok {
		kind, _, _ = strings.Cut(kind, "|")
		return effect.Kind(strings.ToLower(strings.TrimSpace(kind))).OnPath()
	}
	m, _ := pattern.Compile(named)
	names, _ := m.Names()
	isShell := func(name string) bool { return tool.FamilyNamed(name) == tool.Shell }
	return slices.ContainsFunc(names, isKnownTool) && !slices.ContainsFunc(names, isShell)
}

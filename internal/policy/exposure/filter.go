package exposure

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

// A filter returns what a program prints of some lines.
type filter func([]line) []line

// filterOf returns nil for a command that may print any of its input.
func filterOf(c *effect.Command) filter {
	switch {
	case c.IsWindows():
		return windowsFilter(c)
	case searches(c):
		return searchOf(c).filter()
	case c.Program == "head" || c.Program == "tail":
		return endOf(c)
	case c.Program == "sed":
		return rangeOf(c)
	case c.Program == "cut":
		return fieldOf(c)
	case c.Program == "cat" && c.Options == nil:
		return between(1, math.MaxInt)
	}
	return nil
}

// between keeps the lines from first to last, counted from 1.
func between(first, last int) filter {
	return func(lines []line) []line {
		end := max(min(last, len(lines)), 0)
		return lines[min(max(first, 1)-1, end):end]
	}
}

func prefix(text string) filter {
	return func(lines []line) (kept []line) {
		for _, l := range lines {
			if l.showsSecret() {
				l.masked = ""
			} else {
				l.masked = text + l.text
			}
			l.text = text + l.text
			kept = append(kept, l)
		}
		return kept
	}
}

// endOf is the filter of head or tail.
func endOf(c *effect.Command) filter {
	count := "10"
	for _, word := range c.Line[1:] {
		if _, err := strconv.Atoi(word); err == nil && word[0] == '-' {
			count = word[1:]
		}
	}
	if given := values(c, "n"); given != nil {
		count = given[len(given)-1]
	}
	n, err := strconv.Atoi(count)
	switch {
	case err != nil || n < 0 || has(c, "c"):
		return nil
	case c.Program == "head":
		return between(1, n)
	case count[0] == '+':
		return between(n, math.MaxInt)
	}
	return func(lines []line) []line { return lines[max(len(lines)-n, 0):] }
}

// rangeOf is the filter of sed -n 10,20p.
func rangeOf(c *effect.Command) filter {
	if len(c.Options) != 1 || !has(c, "n") || len(c.Operands()) == 0 {
		return nil
	}
	span, prints := strings.CutSuffix(c.Operands()[0], "p")
	from, to, isRange := strings.Cut(span, ",")
	if !isRange {
		to = from
	}
	first, badFirst := strconv.Atoi(from)
	last, badLast := strconv.Atoi(to)
	if !prints || badFirst != nil || badLast != nil {
		return nil
	}
	return between(first, max(first, last))
}

// fieldOf is the filter of cut -d= -f1.
func fieldOf(c *effect.Command) filter {
	delimiters, fields := values(c, "d"), values(c, "f")
	if len(c.Options) != 2 || len(delimiters) != 1 || !slices.Equal(fields, []string{"1"}) {
		return nil
	}
	return func(lines []line) (kept []line) {
		for _, l := range lines {
			l.text, _, _ = strings.Cut(l.text, delimiters[0])
			kept = append(kept, l)
		}
		return kept
	}
}

// A search is what grep, or a tool like it, is told to print.
type search struct {
	patterns      []string // in Go's syntax
	ignoresCase   bool
	inverts       bool
	onlyMatches   bool
	before, after int // lines around each match
}

func searches(c *effect.Command) bool {
	return strings.HasSuffix(c.Program, "grep") && c.PrintsInput() || searchesTree(c)
}

// searchesTree reports whether c is a search that takes in a directory unasked.
func searchesTree(c *effect.Command) bool {
	return slices.Contains([]string{"rg", "ag", "ack"}, c.Program) ||
		c.Program == "git" && len(c.Words) > 0 && c.Words[0] == "grep"
}

// printsNoLines reports whether c is a search that prints only names or counts.
func printsNoLines(c *effect.Command) bool {
	if c.IsWindows() {
		return c.Base == "grep" && has(c, "quiet", "files-with-matches")
	}
	namesFiles := has(c, "l", "files", "files-with-matches", "files-without-match") || has(c, "L") && c.Program != "rg"
	return searches(c) && (namesFiles || has(c, "c", "count", "q", "quiet"))
}

func searchOf(c *effect.Command) search {
	around := number(values(c, "C"))
	s := search{
		ignoresCase: has(c, "i", "ignore-case", "S", "smart-case") || c.Program == "ag",
		inverts:     has(c, "v", "invert-match"),
		onlyMatches: has(c, "o"),
		before:      max(around, number(values(c, "B"))),
		after:       max(around, number(values(c, "A"))),
	}
	patterns := values(c, "e")
	if patterns == nil {
		patterns = c.Operands()[:min(1, len(c.Operands()))]
	}
	if has(c, "f") {
		return s
	}
	isBasic := (c.Program == "git" || !searchesTree(c)) && c.Program != "egrep" &&
		!has(c, "E", "extended-regexp", "P", "perl-regexp")
	for pattern := range strings.SplitSeq(strings.Join(patterns, "\n"), "\n") {
		switch {
		case c.Program == "fgrep" || has(c, "F", "fixed-strings"):
			pattern = regexp.QuoteMeta(pattern)
		case isBasic:
			pattern = fromBasic(pattern)
		}
		pattern = strings.NewReplacer(`\<`, `\b`, `\>`, `\b`).Replace(pattern)
		if has(c, "w", "word-regexp") {
			pattern = `\b(?:` + pattern + `)\b`
		}
		s.patterns = append(s.patterns, pattern)
	}
	return s
}

// fromBasic rewrites a basic regular expression, in which a backslash makes an operator.
func fromBasic(pattern string) string {
	pairs := []string{`\\`, `\\`}
	for _, operator := range strings.Split("|(){}+?", "") {
		pairs = append(pairs, `\`+operator, operator, operator, `\`+operator)
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}

// filter returns nil if a pattern is not known, or is in a syntax that Go lacks.
func (s search) filter() filter {
	pattern := strings.Join(s.patterns, "|")
	if s.ignoresCase {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil || s.patterns == nil || !shell.Known(pattern) {
		return nil
	}
	if s.onlyMatches && !s.inverts {
		return func(lines []line) []line { return matchesIn(lines, re) }
	}
	return func(lines []line) (kept []line) {
		next := 0 // the first line that is not kept yet
		for i, l := range lines {
			if re.MatchString(l.text) != s.inverts {
				end := min(i+1+min(s.after, len(lines)), len(lines))
				kept = append(kept, lines[max(i-s.before, next):end]...)
				next = end
			}
		}
		return kept
	}
}

func matchesIn(lines []line, re *regexp.Regexp) (matches []line) {
	for _, l := range lines {
		for _, l.text = range re.FindAllString(l.text, -1) {
			matches = append(matches, l)
		}
	}
	return matches
}

// has reports whether c has an option by one of the names.
func has(c *effect.Command, names ...string) bool { return values(c, names...) != nil }

func values(c *effect.Command, names ...string) (values []string) {
	for _, o := range c.Options {
		if slices.ContainsFunc(names, o.Is) {
			values = append(values, o.Value)
		}
	}
	return values
}

// number returns the largest of the texts that are numbers, or 0.
func number(texts []string) (largest int) {
	for _, text := range texts {
		n, _ := strconv.Atoi(text) // what is no number counts as 0
		largest = max(largest, n)
	}
	return largest
}

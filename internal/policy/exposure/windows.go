package exposure

import (
	"math"
	"regexp"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
)

// windowsFilter is [filterOf] for a cmdlet or a program of Windows.
func windowsFilter(c *effect.Command) filter {
	switch c.Program {
	case "get-content":
		if has(c, "raw", "delimiter", "readcount", "asbytestream") { // it outputs no single lines
			return nil
		}
		return ends(values(c, "totalcount"), values(c, "tail"))
	case "select-object":
		if len(c.Options) != 1 {
			return nil
		}
		return ends(values(c, "first"), values(c, "last"))
	case "select-string":
		return selectString(c).filter()
	}
	return nil
}

// ends keeps the first or the last lines, or with no count, all.
func ends(first, last []string) filter {
	switch {
	case first == nil && last == nil:
		return between(1, math.MaxInt)
	case last == nil && number(first) > 0:
		return between(1, number(first))
	case first == nil && number(last) > 0:
		return func(lines []line) []line { return lines[max(len(lines)-number(last), 0):] }
	}
	return nil
}

func selectString(c *effect.Command) search {
	context := values(c, "context")
	s := search{ignoresCase: !has(c, "casesensitive"), inverts: has(c, "notmatch")}
	s.before, s.after = number(context), number(context)
	if context != nil && strings.Trim(strings.Join(context, ""), "0123456789") != "" {
		return s
	}
	for _, pattern := range values(c, "pattern") {
		if has(c, "simplematch") {
			pattern = regexp.QuoteMeta(pattern)
		}
		s.patterns = append(s.patterns, pattern)
	}
	return s
}

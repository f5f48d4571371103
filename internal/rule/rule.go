// Package rule reads rules such as shell(git push *) and read(.env), and
// judges tool calls by them.
//
// A pattern is read in two ways. To catch a call, for deny, ask and a hook's
// if, it is read widely and a doubt counts. To approve one it is read
// narrowly, and must cover all that the call does.
package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/match"
)

// A Rule is a tool, or a tool and a pattern. It is safe for concurrent use.
type Rule struct {
	text     string
	toolText string
	tool     match.Matcher
	pattern  string // empty for the whole tool

	// The rules that text was meant to be, if it is mistyped. With a warning
	// they are a guess, which may catch a call and never approves one.
	meant   []*Rule
	warning error

	// Only a call shows whether the pattern is about a command or a path.
	command commandPattern
	path    pathPattern
}

// Parse reads tool or tool(pattern). With no root, the path /x is absolute.
// With one, paths are spelled as in Claude's settings: /x starts at root and
// //x is absolute.
func Parse(text, root string) (*Rule, error) {
	r, err := parse(text, root)
	if err == nil {
		r.respell(root)
	}
	return r, err
}

func parse(text, root string) (*Rule, error) {
	r := &Rule{text: strings.TrimSpace(text)}
	tool, pattern, err := cut(r.text)
	if err != nil {
		return nil, err
	}
	r.toolText = tool
	if r.tool, err = match.Compile(tool); err != nil {
		return nil, err
	}
	if r.pattern = pattern; pattern == "" {
		return r, nil
	}
	if r.command, err = parseCommandPattern(pattern); err != nil {
		return nil, err
	}
	if r.path, err = parsePathPattern(pattern, root); err != nil {
		return nil, err
	}
	return r, nil
}

// cut separates a rule's tool from its pattern. The tool may be a regex with
// groups of its own, as in (read|write)(.env) or mcp_(a|b)_run(ls *).
func cut(text string) (tool, pattern string, err error) {
	if text == "" {
		return "", "", errors.New("the rule is empty: write tool or tool(pattern)")
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == ')':
			depth--
		case c != '(':
		case depth > 0 || opensGroup(text[:i], text[i+1:]):
			depth++
		default:
			pattern, closed := strings.CutSuffix(text[i+1:], ")")
			if !closed {
				return "", "", errors.New("the rule does not end in ): write tool(pattern)")
			}
			if pattern = strings.TrimSpace(pattern); pattern == "" {
				return "", "", errors.New("the pattern is empty: for the whole tool, leave out the brackets")
			}
			return text[:i], pattern, nil
		}
	}
	// Such a name would be accepted and never match.
	if strings.ContainsAny(text, " \t") && !strings.Contains(text, "|") {
		return "", "", fmt.Errorf("%q is no tool's name: write tool(pattern)", text)
	}
	return text, "", nil
}

// opensGroup reports whether the bracket between before and after belongs to
// the tool's regex: no tool's name ends as before does.
func opensGroup(before, after string) bool {
	return before == "" || strings.HasPrefix(after, "?:") || strings.ContainsAny(before[len(before)-1:], "_-.|^")
}

// String returns the rule as it was written.
func (r *Rule) String() string { return r.text }

// Warning returns why the rule does not say what was meant, with the spelling
// that does, or nil.
func (r *Rule) Warning() error { return r.warning }

// readings returns the rules to try in r's place, in the given list.
func (r *Rule) readings(list Decision) []*Rule {
	if list == Allow && r.warning != nil {
		return []*Rule{r}
	}
	return append([]*Rule{r}, r.meant...)
}

// Applies reports whether any command or path of the call matches the rule,
// or might.
func (r *Rule) Applies(c Call) bool {
	return r.selects(c) && (r.catchesAll() || r.catches(read(c)) != no) ||
		slices.ContainsFunc(r.meant, func(meant *Rule) bool { return meant.Applies(c) })
}

// Covers reports whether all that the call does matches the rule, as it must
// for an allow rule to approve it.
func (r *Rule) Covers(c Call) bool {
	return (&Policy{allow: r.readings(Allow)}).allowing(c, read(c)) != ""
}

func (r *Rule) selects(c Call) bool { return r.tool.Match(c.Tool, c.Aliases) }

func (r *Rule) catchesAll() bool { return r.pattern == "" || r.pattern == "*" }

// An answer says whether a rule catches a call. The greater of two wins.
type answer uint8

const (
	no answer = iota
	maybe
	yes
)

// catches reports whether any part of s matches the pattern, read widely.
func (r *Rule) catches(s *subject) answer {
	if r.catchesAll() {
		return yes
	}
	found := no
	if s.doubt != "" || s.empty() {
		found = maybe
	}
	for i := range s.commands {
		if found = max(found, r.command.catches(&s.commands[i])); found == yes {
			return yes
		}
	}
	for i := range s.paths {
		if found = max(found, r.path.catches(&s.paths[i])); found == yes {
			return yes
		}
	}
	return found
}

// Package policy reads rules, and judges tool calls by them. A rule is about a
// tool, as shell(git push *) is, or about an effect, as @read(.env) is.
//
// A pattern is read in two ways. To catch a call, for deny, ask and a hook's
// if, it is read widely and a doubt counts. To approve one it is read
// narrowly, and must cover all that the call does.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/verdict"
)

// A Rule is a tool or an effect, with or without a pattern. It is safe for concurrent use.
type Rule struct {
	text     string
	toolText string
	tool     pattern.Matcher
	pattern  string // empty for the whole tool

	// The rules that text was meant to be, if it is mistyped. With a warning
	// they are a guess, which may catch a call and never approves one.
	meant   []*Rule
	warning error

	effect *effectPattern // if it is about an effect, the rest is unset

	// Only a call shows whether the pattern is about a command, a path or a URL.
	command  *commandPattern
	path     *pathPattern
	hosts    []string
	byDomain bool
}

// Parse reads tool, tool(pattern) or @effect(pattern).
// With no root, the path /x is absolute.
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
	if strings.HasPrefix(r.text, "@") {
		r.effect = &effectPattern{}
		if err := r.effect.parse(r.text); err != nil {
			return nil, err
		}
		r.toolText, r.pattern, _ = cut(r.text) // only to tell a respelling from it
		return r, r.effect.compile(true)
	}
	tool, inner, err := cut(r.text)
	if err != nil {
		return nil, err
	}
	r.toolText = tool
	if r.tool, err = pattern.Compile(tool); err != nil {
		return nil, err
	}
	r.command, r.path = &commandPattern{}, &pathPattern{}
	r.pattern = inner
	if inner == "" {
		return r, nil
	}
	r.byDomain = strings.HasPrefix(inner, "domain:")
	if r.hosts, err = parseHosts(inner); err != nil && r.byDomain {
		return nil, err
	}
	if *r.command, err = parseCommandPattern(inner); err != nil {
		return nil, err
	}
	if *r.path, err = parsePathPattern(inner, root); err != nil {
		return nil, err
	}
	return r, nil
}

// cut separates a rule's tool from its pattern. The tool may be a regex with
// groups of its own, as in (read|write)(.env) or mcp_(a|b)_run(ls *).
func cut(text string) (tool, inner string, err error) {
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
func (r *Rule) readings(list verdict.Verdict) []*Rule {
	if list == verdict.Allow && r.warning != nil {
		return []*Rule{r}
	}
	return append([]*Rule{r}, r.meant...)
}

// approvable fails if r cannot be an allow rule.
func (r *Rule) approvable() error {
	switch {
	case r.effect != nil && !r.effect.approvable():
		return errors.New("only @read, @write, @delete and @fetch can allow: to allow a command, write shell(pattern)")
	case r.effect == nil && r.command.joined != "":
		return fmt.Errorf("the pattern holds %s, but allows one simple command at a time: "+
			"write a rule for each, or quote it", r.command.joined)
	}
	return nil
}

// Applies reports whether any part of the call matches the rule, or might.
func (r *Rule) Applies(c Call) bool {
	s, done := c.subject()
	defer done()
	return (&clause{rules: r.readings(verdict.Deny)}).catches(s).answer != no
}

// Covers reports whether all that the call does matches the rule, as it must
// for an allow rule to approve it.
func (r *Rule) Covers(c Call) bool {
	s, done := c.subject()
	defer done()
	return r.approvable() == nil && s.approvedBy(r.readings(verdict.Allow)).all
}

// selects reports whether the rule names the tool of s closely enough to approve
// it. The name mcp__server is that of all the server's tools.
func (r *Rule) selects(s *subject) bool {
	if r.tool.Match(s.Tool, s.actsAs.Names()) {
		return true
	}
	if rest, ok := strings.CutPrefix(s.Tool, "mcp__"); ok {
		server, _, _ := strings.Cut(rest, "__")
		return r.tool.Match("mcp__"+server, nil)
	}
	if s.Source == "" {
		return false
	}
	selects := func(name string) bool { return r.tool.Match(name, nil) }
	return selects("mcp__"+s.Source) || slices.ContainsFunc(tool.QualifiedNames(s.Source, s.Tool), selects)
}

// namesFamily reports whether the rule names the family of the tool of s, as Read
// does that of Grep. That is enough to catch a call.
func (r *Rule) namesFamily(s *subject) bool {
	names, _ := r.tool.Names()
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.Known.CoveredBy(), name) })
}

func (r *Rule) catchesAll() bool { return r.pattern == "" || r.pattern == "*" }

func (r *Rule) urlsOf(w *written) []string {
	if r.byDomain {
		return w.allURLs()
	}
	return w.URLs
}

// matchURL tries the pattern on a URL's text, or on its host. To catch it, any
// host that it may lead to will do; else all must match.
func (r *Rule) matchURL(url string, how purpose) answer {
	if r.catchesAll() || r.hosts == nil && pattern.Glob(r.pattern, url) {
		return yes
	}
	if how == toCatch {
		glob, url := strings.ToLower(r.pattern), strings.ToLower(url)
		if _, bare, _ := strings.Cut(url, "://"); pattern.Glob(glob, url) || pattern.Glob(glob, bare) {
			return yes
		}
	}
	hosts := effect.Hosts(url)
	matching := 0
	for _, host := range hosts {
		if slices.ContainsFunc(r.hosts, func(pattern string) bool { return matchHost(pattern, host) == yes }) {
			matching++
		}
	}
	return when(matching > 0 && (how == toCatch || matching == len(hosts)))
}

// An answer says whether a rule catches a call. The greater of two wins.
type answer uint8

const (
	no    answer = iota
	weak         // it could, though nothing suggests so
	maybe        // it is undecidable
	yes
)

func when(sure bool) answer {
	if sure {
		return yes
	}
	return no
}

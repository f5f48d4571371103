package rule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/shell"
)

// A Decision is what a policy makes of a call. The greater of two wins.
type Decision uint8

// The decisions, weakest first.
const (
	Pass Decision = iota // no objection, and no approval
	Allow
	Ask
	Deny
)

// String returns the decision's name in lower case.
func (d Decision) String() string {
	if d > Deny {
		return fmt.Sprintf("Decision(%d)", uint8(d))
	}
	return [...]string{"pass", "allow", "ask", "deny"}[d]
}

// A Policy judges calls by three lists of rules. It is safe for concurrent use.
type Policy struct {
	deny, ask, allow []*Rule
	fallback         Decision
	warnings         []error
}

// NewPolicy reads the lists of a policy. The fallback is the decision for a
// call that no rule settles. The error names every rule that does not parse,
// and comes with the policy of the others.
func NewPolicy(deny, ask, allow []string, fallback Decision) (*Policy, error) {
	if fallback > Deny {
		return nil, fmt.Errorf("the default, %v, is unknown", fallback)
	}
	p := &Policy{fallback: fallback}
	var errs []error
	parseList := func(list Decision, texts []string) (rules []*Rule) {
		for i, text := range texts {
			r, err := Parse(text, "")
			if err != nil {
				errs = append(errs, fmt.Errorf("%v[%d] %q: %w", list, i, text, err))
				continue
			}
			if r.warning != nil {
				p.warnings = append(p.warnings, fmt.Errorf("%v[%d]: %w", list, i, r.warning))
			}
			rules = append(rules, r.readings(list)...)
		}
		return rules
	}
	p.deny, p.ask, p.allow = parseList(Deny, deny), parseList(Ask, ask), parseList(Allow, allow)
	return p, errors.Join(errs...)
}

// Warnings returns the [Rule.Warning] of each rule that has one, with its place.
func (p *Policy) Warnings() []error { return p.warnings }

// Judge decides on a call: deny beats ask, and ask beats allow. The reason
// names the rule, and is empty for [Pass]. A call that a deny or ask rule
// might match is at least asked about, and one that cannot be read in full is
// never approved.
func (p *Policy) Judge(c Call) (Decision, string) {
	s := read(c)
	deny, denied := strongest(p.deny, c, s)
	if denied == yes {
		return Deny, "denied by the rule " + deny.text
	}
	ask, asked := strongest(p.ask, c, s)
	if asked == yes {
		return Ask, "the rule " + ask.text + " asks for approval"
	}
	allow := p.allowing(c, s)
	doubted := cmp.Or(deny, ask)
	switch {
	case allow == "" && p.fallback == Deny:
		return Deny, "no rule allows the call, and the default is deny" + s.aside()
	case doubted != nil:
		return Ask, "the rule " + doubted.text + " may apply: " + s.why()
	case allow != "":
		return Allow, "allowed by " + allow
	case p.fallback == Ask:
		return Ask, "no rule allows the call, and the default is ask" + s.aside()
	case p.fallback == Allow && s.doubt == "":
		return Allow, "no rule objects, and the default is allow"
	}
	return Pass, ""
}

// strongest returns the first of the rules that come closest to catching the
// call, or nil if none might.
func strongest(rules []*Rule, c Call, s *subject) (rule *Rule, best answer) {
	for _, r := range rules {
		if !r.selects(c) {
			continue
		}
		if found := r.catches(s); found > best {
			if rule, best = r, found; best == yes {
				break
			}
		}
	}
	return rule, best
}

// allowing names the rules that together allow all of the call, if there are any.
func (p *Policy) allowing(c Call, s *subject) string {
	if s.doubt != "" {
		return ""
	}
	rules := make([]*Rule, 0, 64)
	for _, r := range p.allow {
		if !r.selects(c) {
			continue
		}
		if r.pattern == "" || r.pattern == "*" && s.empty() {
			return "the rule " + r.text
		}
		rules = append(rules, r)
	}
	if s.shell.Effects || s.shell.Redirects {
		return ""
	}

	var used []string
	anyRule := func(rules []*Rule, allows func(*Rule) bool) bool {
		i := slices.IndexFunc(rules, allows)
		if i >= 0 && !slices.Contains(used, rules[i].text) {
			used = append(used, rules[i].text)
		}
		return i >= 0
	}
	outer := make([]*Rule, 0, 4) // the rules that allow the last written command
	for i := range s.commands {
		cmd := &s.commands[i]
		switch cmd.Role {
		case shell.Written:
			outer = outer[:0]
			for _, r := range rules {
				if r.command.allows(cmd) {
					outer = append(outer, r)
				}
			}
			if !anyRule(outer, func(*Rule) bool { return true }) {
				return ""
			}
		case shell.Inner:
			// To allow find * or env * is not to allow whatever they can start.
			if !anyRule(outer, func(r *Rule) bool { return r.command.names(cmd) }) &&
				!anyRule(rules, func(r *Rule) bool { return r.command.allows(cmd) }) {
				return ""
			}
		}
	}
	for i := range s.paths {
		if t := &s.paths[i]; !t.unlikely && !anyRule(rules, func(r *Rule) bool { return r.path.allows(t) }) {
			return ""
		}
	}
	switch len(used) {
	case 0:
		return ""
	case 1:
		return "the rule " + used[0]
	}
	return "the rules " + strings.Join(used, ", ")
}

// why says why a rule might match s.
func (s *subject) why() string {
	switch {
	case s.doubt != "":
		return "the call cannot be read in full, as " + s.doubt
	case s.empty():
		return "the call holds neither a command nor a path to try it on"
	case !s.hasCommand:
		return "its pattern is not a valid glob for a path"
	}
	return "part of the command is only known at run time"
}

// aside returns the doubt about s, if any, to end a reason with.
func (s *subject) aside() string {
	if s.doubt == "" {
		return ""
	}
	return " (" + s.why() + ")"
}

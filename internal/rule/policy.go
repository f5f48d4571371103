package rule

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/limit"
	"github.com/hooks/hooks/internal/text"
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

// A Config is a policy as it is written.
type Config struct {
	Deny, Ask, Allow []string
	Rules            []Spec
	Packs            []string
	Off              []string // ids of rules, and names of packs
	Default          Decision // for a call that no rule settles
	// Own holds the absolute paths of the files that the policy comes from.
	// Whatever it allows, a call that may change one is asked about.
	Own []string
}

// A Policy judges calls by its rules. It is safe for concurrent use.
type Policy struct {
	clauses  [Deny + 1][]*clause // by action
	shadows  []*Policy
	counts   bool
	fallback Decision
	own      []string
	warnings []error
}

// NewPolicy compiles a policy. The error names everything that is wrong, each
// with its place, and comes with the policy of the rest.
func NewPolicy(config Config) (*Policy, error) {
	if config.Default > Deny {
		return nil, fmt.Errorf("the default, %v, is unknown", config.Default)
	}
	p := &Policy{fallback: config.Default, own: config.Own}
	var errs []error
	for action, list := range slices.Backward([][]string{Allow: config.Allow, Ask: config.Ask, Deny: config.Deny}) {
		for i, text := range list {
			errs = append(errs, p.add(Spec{Action: Decision(action), If: text}, fmt.Sprintf("%v[%d]", Decision(action), i), ".if"))
		}
	}
	var ids []string
	for i, spec := range config.Rules {
		place := fmt.Sprintf("rules[%d]", i)
		if spec.ID != "" && slices.Contains(ids, spec.ID) {
			errs = append(errs, fmt.Errorf("%s.id %q is taken: give each rule its own", place, spec.ID))
		}
		ids = append(ids, spec.ID)
		errs = append(errs, p.add(spec, place, ""))
	}
	errs = append(errs, p.addPacks(config.Packs), p.switchOff(config.Off, ids))
	p.partShadows()
	return p, errors.Join(errs...)
}

// add compiles spec. Its problems are given at place, less the field implied.
func (p *Policy) add(spec Spec, place, implied string) error {
	c, warnings, err := newClause(spec)
	placed := func(err error) error { return errors.New(place + strings.TrimPrefix(err.Error(), implied)) }
	for _, warning := range warnings {
		p.warnings = append(p.warnings, placed(warning))
	}
	if err != nil {
		return placed(err)
	}
	p.clauses[spec.Action] = append(p.clauses[spec.Action], c)
	return nil
}

// Warnings returns the [Rule.Warning] of each rule that has one, with its place.
func (p *Policy) Warnings() []error { return p.warnings }

// Specs returns the policy's rules, strongest first and shadows last. They must
// not be changed.
func (p *Policy) Specs() []Spec {
	specs := specsOf(slices.Concat(p.clauses[Deny], p.clauses[Ask], p.clauses[Allow]))
	for _, alone := range p.shadows {
		specs = append(specs, alone.Specs()...)
	}
	return specs
}

func specsOf(clauses []*clause) []Spec {
	specs := make([]Spec, len(clauses))
	for i, c := range clauses {
		specs[i] = c.Spec
	}
	return specs
}

// A Verdict is a decision with its grounds.
type Verdict struct {
	Decision Decision
	// Reason is for the model and the user. It is empty for [Pass].
	Reason string
	// Rule is the id of the rule that decided, or else its text. It is empty
	// if the default did, or if no rule of a pack could be ruled out.
	Rule string
	// Advice is that rule's own reason, which names the safer way.
	Advice string
	// Shadows holds what each shadow rule that fits the call would have decided.
	Shadows []Verdict
}

// A Counter puts the call that is being judged to a limit, and reports whether
// it is past it. A call that does not match can still end a row.
type Counter func(l *limit.Limit, matches bool) (past bool, err error)

// Judge decides on a call: deny beats ask, and ask beats allow. A call that a
// deny or ask rule might match is at least asked about, and one that cannot be
// read in full is never approved.
func (p *Policy) Judge(c Call) Verdict {
	s, done := c.subject()
	defer done()
	v := p.judge(s, c.Count)
	for _, file := range p.own {
		if v.Decision < Ask && p.threatens(s, file) {
			v = Verdict{Decision: Ask, Reason: "the call names " + filepath.Base(file) + ", which holds the hooks themselves"}
		}
	}
	for _, alone := range p.shadows {
		if would := alone.judge(s, c.Count); would.Decision != Pass {
			v.Shadows = append(v.Shadows, would)
		}
	}
	return v
}

// Counts reports whether the policy needs [Call.Count].
func (p *Policy) Counts() bool { return p.counts }

// partShadows makes each shadow rule a policy of its own.
func (p *Policy) partShadows() {
	for action, clauses := range p.clauses {
		p.clauses[action] = slices.DeleteFunc(clauses, func(c *clause) bool {
			if p.counts = p.counts || c.limit != nil; c.Shadow {
				p.shadows = append(p.shadows, &Policy{})
				p.shadows[len(p.shadows)-1].clauses[action] = []*clause{c}
			}
			return c.Shadow
		})
	}
}

func (p *Policy) judge(s *subject, count Counter) Verdict {
	denied := strongest(p.clauses[Deny], s, count, false)
	asked := strongest(p.clauses[Ask], s, count, denied.answer == yes)
	if denied.answer == yes {
		return denied.verdict(s, Deny, "denied by the rule %s")
	}
	if asked.answer == yes {
		return asked.verdict(s, Ask, "the rule %s asks for approval")
	}
	if asked.beats(&denied) {
		denied = asked
	}
	approved, by := p.approval(s)
	switch {
	case !approved.all && p.fallback == Deny:
		return Verdict{Decision: Deny, Reason: "no rule allows the call, and the default is deny" + s.aside(approved)}
	case denied.vague && denied.clause.Lenient:
		const advice = "Write out in full what is to run, so that it can be judged."
		return Verdict{Decision: Ask, Reason: denied.why + ". " + advice, Advice: advice}
	case denied.answer != no:
		return denied.verdict(s, Ask, "the rule %s may apply")
	case approved.all:
		return by
	case p.fallback == Ask:
		return Verdict{Decision: Ask, Reason: "no rule allows the call, and the default is ask" + s.aside(approved)}
	case p.fallback == Allow && s.written().doubt == "":
		return Verdict{Decision: Allow, Reason: "no rule objects, and the default is allow"}
	}
	return Verdict{}
}

// strongest returns the first of the findings that come closest to catching s.
// Once the verdict is settled, it goes on only so that every limit sees the call.
func strongest(clauses []*clause, s *subject, count Counter, settled bool) (best finding) {
	for _, c := range clauses {
		if c.limit == nil && (settled || best.answer == yes) {
			continue
		}
		if f := c.holds(s, count); f.beats(&best) {
			best = f
		}
	}
	return best
}

// name returns what the clause is called where r is the rule that matters.
func (c *clause) name(r *Rule) string {
	if c.ID != "" || c.Where == "" {
		return cmp.Or(c.ID, r.text)
	}
	return r.text + " where " + c.Where
}

func (f *finding) verdict(s *subject, d Decision, format string) Verdict {
	v := Verdict{Decision: d, Rule: f.clause.name(f.rule), Advice: f.clause.Reason}
	v.Reason = fmt.Sprintf(format, v.Rule)
	if f.answer != yes {
		v.Reason += ": " + f.why
	}
	if f.cause != "" {
		v.Reason += " (" + s.brief(f.cause) + ")"
	}
	if v.Advice != "" {
		v.Reason += ". " + v.Advice
	}
	return v
}

func (p *Policy) approval(s *subject) (approval, Verdict) {
	rules := make([]*Rule, 0, 64)
	for _, c := range p.clauses[Allow] {
		rules = append(rules, c.approves(s)...)
	}
	a := s.approvedBy(rules)
	if !a.all {
		return a, Verdict{}
	}
	v := Verdict{Decision: Allow, Reason: "allowed by the rule "}
	if len(a.used) > 1 {
		v.Reason = "allowed by the rules "
	}
	names := make([]string, len(a.used))
	for i, r := range a.used {
		c := p.clauses[Allow][slices.IndexFunc(p.clauses[Allow], func(c *clause) bool { return slices.Contains(c.rules, r) })]
		names[i], v.Advice = c.name(r), cmp.Or(v.Advice, c.Reason)
	}
	if v.Rule, v.Reason = names[0], v.Reason+strings.Join(names, ", "); v.Advice != "" {
		v.Reason += ". " + v.Advice
	}
	return a, v
}

// aside returns why s is not approved, if that is known, to end a reason with.
func (s *subject) aside(a approval) string {
	switch doubt := s.written().doubt; {
	case doubt != "":
		return " (" + unreadable + doubt + ")"
	case a.lacking != "":
		return " (not allowed: " + s.brief(a.lacking) + ")"
	}
	return ""
}

// maxCause bounds what a reason repeats of a call.
const maxCause = 300

// brief returns a part of the call as one short line. It is masked first,
// since half a secret is no longer recognised as one.
func (s *subject) brief(part string) string {
	return text.Printable(text.Ends(strings.Join(strings.Fields(s.Redactor.String(part)), " "), maxCause))
}

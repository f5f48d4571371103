package policy

import (
	"cmp"
	"math/big"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// A Judgement is a verdict with its grounds.
type Judgement struct {
	Verdict verdict.Verdict
	// Reason is for the model and the user. It is empty for [verdict.Pass].
	Reason string
	// Rule is the id of the rule that decided, or else its text. It is empty
	// if the default did, or if no rule of a pack could be ruled out.
	Rule string
	// Advice is that rule's own reason, which names the safer way.
	Advice string

	// Grounds holds all that asks, for [verdict.Ask]. Rule and Advice are those of the first.
	Grounds []Ground
	// Shadows holds what each shadow rule that fits the call would have decided.
	Shadows []Judgement

	// Err says why there is no verdict: a count or the session cannot be read.
	// Verdict is then [verdict.Ask], but no approval may settle it.
	Err error
}

// A Counter reports whether the call that is being judged is past a limit. A call
// that does not match can still end a row. The amount is for a limit on a sum.
type Counter func(l *limit.Limit, matches bool, amount *big.Rat) (past bool, err error)

// Judge decides on a call: deny beats ask, and ask beats allow. A call that a
// deny or ask rule might match is at least asked about, and one that cannot be
// read in full is never approved.
func (p *Policy) Judge(c Call) Judgement {
	s, done := c.subject()
	defer done()
	v := p.judge(s, c.Count)
	if v.Verdict < verdict.Ask && p.secrets != nil {
		s.passed = p
	}
	for _, file := range p.own {
		if v.Verdict == verdict.Deny || !p.threatens(s, file) {
			continue
		}
		reason := "the call names " + filepath.Base(file) + ", which holds the hooks themselves"
		if !slices.ContainsFunc(v.Grounds, func(g Ground) bool { return g.Reason == reason }) {
			v = asking(append(v.Grounds, Ground{Reason: reason, Identity: reason}), v.Err)
		}
	}
	for _, alone := range p.shadows {
		if would := alone.judge(s, c.Count); would.Verdict != verdict.Pass {
			v.Shadows = append(v.Shadows, would)
		}
	}
	return v
}

func (p *Policy) judge(s *subject, count Counter) Judgement {
	var found findings
	for _, c := range p.clauses[verdict.Deny] {
		f := c.holds(s, count)
		if f.answer == yes {
			g := f.ground(s, "denied by the rule %s")
			return Judgement{Verdict: verdict.Deny, Reason: g.Reason, Rule: g.Rule, Advice: g.Advice}
		}
		found.add(f)
	}
	for _, c := range p.asksFor(s) {
		found.add(c.holds(s, count))
	}
	if found.certain != nil {
		return asking(found.grounds(s), found.err)
	}

	approved, by := p.approval(s)
	switch {
	case !approved.all && p.fallback == verdict.Deny:
		return Judgement{
			Verdict: verdict.Deny, Reason: "no rule allows the call, and the default is deny" + s.aside(approved),
		}
	case found.doubtful != nil || found.vague != nil:
		return asking(found.grounds(s), found.err)
	case approved.all:
		return by
	case p.fallback == verdict.Ask:
		const reason = "no rule allows the call, and the default is ask"
		return asking([]Ground{{Reason: reason + s.aside(approved), Identity: reason}}, nil)
	case p.fallback == verdict.Allow && s.written().doubt == "":
		return Judgement{Verdict: verdict.Allow, Reason: "no rule objects, and the default is allow"}
	}
	return Judgement{Verdict: verdict.Pass}
}

// name returns what the clause is called where r is the rule that matters.
func (c *clause) name(r *Rule) string {
	if c.ID != "" || c.Where == "" {
		return cmp.Or(c.ID, r.text)
	}
	return r.text + " where " + c.Where
}

func (p *Policy) approval(s *subject) (approval, Judgement) {
	rules := make([]*Rule, 0, 64)
	for _, c := range p.clauses[verdict.Allow] {
		rules = append(rules, c.approves(s)...)
	}
	a := s.approvedBy(rules)
	if !a.all {
		return a, Judgement{}
	}
	v := Judgement{Verdict: verdict.Allow, Reason: "allowed by the rule "}
	if len(a.used) > 1 {
		v.Reason = "allowed by the rules "
	}
	names := make([]string, len(a.used))
	for i, r := range a.used {
		c := p.clauses[verdict.Allow][slices.IndexFunc(p.clauses[verdict.Allow], func(c *clause) bool {
			return slices.Contains(c.rules, r)
		})]
		names[i], v.Advice = c.name(r), cmp.Or(v.Advice, c.Reason)
	}
	v.Rule = names[0]
	v.Reason += strings.Join(names, ", ")
	if v.Advice != "" {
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
	mask := s.Mask
	if mask == nil {
		mask = redact.New().String
	}
	return text.Printable(text.Ends(strings.Join(strings.Fields(mask(part)), " "), maxCause))
}

package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/verdict"
)

// A Ground is one reason for which a policy asks.
type Ground struct {
	// Rule, Reason and Advice are as in a [Judgement].
	Rule, Reason, Advice string
	// Identity differs for any two rules, so that an answer to one never settles the other.
	Identity string
	// Approval is the rule's, if it has one.
	Approval *Requirement

	clause string // the rule's identity, where that of the ground has more
	packed bool   // the rule is a pack's, whose advice may be reworded
}

const (
	certainFormat = "the rule %s asks for approval"
	doubtFormat   = "the rule %s may apply"
)

// RuleIdentity is like Identity, but is the same for any call that the rule asks about.
func (g Ground) RuleIdentity() string { return cmp.Or(g.clause, g.Identity) }

// Gave reports whether the ground is the one that gave a reason, perhaps in
// another release and so with other words for what matched.
func (g Ground) Gave(reason string) bool {
	if g.Rule == "" {
		return reason == g.Reason
	}
	names := func(format string) bool { return strings.HasPrefix(reason, fmt.Sprintf(format, g.Rule)) }
	return (names(certainFormat) || names(doubtFormat)) && (g.packed || strings.HasSuffix(reason, g.Advice))
}

func asking(grounds []Ground, err error) Judgement {
	reasons := make([]string, len(grounds))
	for i, g := range grounds {
		reasons[i] = g.Reason
	}
	first := grounds[0]
	return Judgement{
		Verdict: verdict.Ask,
		Reason:  JoinReasons(reasons),
		Rule:    first.Rule,
		Advice:  first.Advice,
		Grounds: grounds,
		Err:     err,
	}
}

// AskToo adds a reason to ask to a judgement that is no deny.
func (j *Judgement) AskToo(g Ground) {
	shadows := j.Shadows
	*j = asking(append(j.Grounds, g), j.Err)
	j.Shadows = shadows
}

// JoinReasons returns several reasons as one text.
func JoinReasons(reasons []string) string {
	var b strings.Builder
	for i, reason := range reasons {
		if i < len(reasons)-1 {
			reason = strings.TrimSuffix(reason, ".") + "; "
		}
		b.WriteString(reason)
	}
	return b.String()
}

// findings holds those of a call that make a policy ask.
type findings struct {
	certain, doubtful []finding
	vague             []finding // in doubt only because the call cannot be read
	err               error     // the first state that cannot be read
}

func (fs *findings) add(f finding) {
	switch {
	case f.answer == no:
	case f.answer == yes:
		fs.certain = append(fs.certain, f)
	case f.vague && f.clause.Approval == nil: // one with a requirement needs a ground of its own
		fs.vague = append(fs.vague, f)
	default:
		fs.doubtful = append(fs.doubtful, f)
	}
	fs.err = cmp.Or(fs.err, f.err)
}

func (fs *findings) grounds(s *subject) (grounds []Ground) {
	for _, f := range fs.certain {
		grounds = append(grounds, f.ground(s, certainFormat))
	}
	for _, f := range fs.doubtful {
		grounds = append(grounds, f.ground(s, doubtFormat))
	}
	if fs.vague != nil {
		grounds = append(grounds, vagueGround(s, fs.vague))
	}
	return grounds
}

func (f *finding) ground(s *subject, format string) Ground {
	c := f.clause
	g := Ground{Rule: c.name(f.rule), Advice: c.Reason, Identity: c.fingerprint(), packed: !c.own}
	g.Approval, g.clause = c.Approval, g.Identity
	cause := f.cause
	if scripts := s.withScripts(); scripts != nil {
		places := c.placesCaught(scripts)
		if places != nil || f.fromFile {
			g.Identity += " " + scripts.scriptsDigest()
		}
		cause = scripts.reading().Mask(cause) + f.alsoAt(places)
	}
	g.Reason = fmt.Sprintf(format, g.Rule)
	if f.answer != yes {
		g.Reason += ": " + f.why
	}
	if f.cause != "" {
		g.Reason += " (" + s.brief(cause) + ")"
	}
	g.Reason += s.markCauses(c.where)
	if g.Advice != "" {
		g.Reason += ". " + g.Advice
	}
	return g
}

// vagueGround is one ground for all the rules that an unreadable call might match.
// It names none that is lenient, such as the many of the packs.
func vagueGround(s *subject, vague []finding) Ground {
	var strict []finding
	var identities []string
	for _, f := range vague {
		if !f.clause.Lenient {
			strict = append(strict, f)
			identities = append(identities, f.clause.fingerprint())
		}
	}
	slices.Sort(identities)

	const advice = "Write out in full what is to run, so that it can be judged."
	g := Ground{Reason: vague[0].why + ". " + advice, Advice: advice}
	if strict != nil {
		var others []string
		for _, f := range strict[1:] {
			others = append(others, f.clause.name(f.rule))
		}
		first := strict[0]
		if others != nil {
			first.why += " (so may " + strings.Join(others, ", ") + ")"
		}
		g = first.ground(s, doubtFormat)
	}
	g.Identity, g.clause = fmt.Sprintf("unreadable %q", identities), ""
	return g
}

// fingerprint returns all that the clause says. A pack's rule gets better from
// release to release and is still the same rule, so its id stands for it.
func (c *clause) fingerprint() string {
	if !c.own {
		return c.ID
	}
	limited := *cmp.Or(c.Limit, &limit.Spec{})
	return fmt.Sprintf("%q %v %q %q %q %q %q %v %v",
		c.ID, c.Action, c.If, c.Or, c.Except, c.Where, c.Reason, limited, c.Unvouched) + c.Approval.fingerprint()
}

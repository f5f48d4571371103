package hooks

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/text"
)

// An Ask is one demand for approval: that of a hook, or of one rule of a permission gate.
type Ask struct {
	HookID string `json:"hook_id"`
	Rule   string `json:"rule,omitempty"` // its id, or else its text
	Reason string `json:"reason"`

	// Approval is that of the rule, if it has one.
	Approval *Requirement `json:"approval,omitempty"`
}

// An ask is an [Ask] that waits until all gates have spoken.
type ask struct {
	by     *entry
	result int // its place in the outcome
	policy.Ground
}

func (a ask) equals(b ask) bool { return a.by.ID == b.by.ID && a.Identity == b.Identity }

// gave reports whether a stored reason is that of this ask. A built-in may have
// learned to say more since then.
func (a *ask) gave(reason string) bool {
	switch {
	case a.by.policy != nil:
		return a.Gave(reason)
	case a.by.builtin != "":
		return strings.HasPrefix(a.Reason, reason)
	}
	return a.by.Prompt != "" || a.Reason == reason
}

// addAsks notes what a hook has asked about. The text is masked as the hook's own
// layer would, so that no lower one can hide a part of it from the approver.
func (d *dispatch) addAsks(e *entry, a *answer) {
	grounds := a.grounds
	if grounds == nil {
		grounds = []policy.Ground{{Reason: a.asked, Identity: e.identity(a.asked)}}
	}
	mask := d.snap.views[e.standing()].lazyMask(d.scope, d.args)
	for _, g := range grounds {
		g.Rule = mask(g.Rule)
		g.Reason = text.Head(mask(g.Reason), maxReason)
		g.Advice = mask(g.Advice)
		added := ask{by: e, result: len(d.out.Results) - 1, Ground: g}
		if !slices.ContainsFunc(d.asks, added.equals) {
			d.asks = append(d.asks, added)
		}
	}
}

// identity tells the question of a hook that has no rules from any other under the
// same id. A model words its reason anew each time, so that of a prompt does not count.
func (e *entry) identity(reason string) string {
	if e.Prompt != "" {
		reason = ""
	}
	return fmt.Sprintf("%q", []any{e.Match, e.If, e.Where, e.Command, e.Args, e.URL, e.Prompt, reason})
}

// standing returns the rank that it takes to answer all the asks.
func (d *dispatch) standing() rank {
	highest := d.snap.ownRank()
	for _, a := range d.asks {
		highest = min(highest, a.by.standing())
	}
	return highest
}

// askerView returns that of the highest layer that asks.
func (d *dispatch) askerView() *view {
	highest := d.snap.ownRank()
	for _, a := range d.asks {
		highest = min(highest, a.by.version.rank)
	}
	return &d.snap.views[highest]
}

// A question is an [Approval] with what it takes to keep it.
type question struct {
	Approval
	asks    []ask
	subject string // the arguments or the payload, as JSON; empty if that cannot be had
	keeps   bool   // the store has a say in it

	kept    *approval.Row[KeptAsk] // nil until it is
	waitEnd time.Time              // zero if the call does not wait
	shown   string                 // the subject as it was shown to whoever has answered

	ruleKeys  []string // of an answer for each of the rules
	alwaysKey string
	// The keys of stored version 1 records may leave the rules out. Such a record
	// is for the rules that its reasons name.
	rulelessKey, rulelessAlwaysKey string
}

func (d *dispatch) question() question {
	q := question{asks: d.asks, subject: d.args}
	q.Call = d.c.Tool()
	q.Kind = d.c.Kind
	q.HookID = d.asks[0].by.ID
	q.Call.Scope = d.scope
	q.keeps = d.snap.approvals.on && d.snap.approvals.from <= d.standing()
	if !d.c.tool.present {
		q.subject, _ = rawjson.Marshal(d.c.Payload)
	}

	var reasons, ids, rules []string
	for _, a := range d.asks {
		shown := Ask{HookID: a.by.ID, Rule: a.Rule, Reason: a.Reason, Approval: requirementOf(a.Approval)}
		q.Asks = append(q.Asks, shown)
		q.ruleKeys = append(q.ruleKeys, d.ruleKey(&a))
		ids = append(ids, a.by.ID)
		rules = append(rules, digest.Of(a.by.ID, a.Identity))
		if a.Reason != "" && !slices.Contains(reasons, a.Reason) {
			reasons = append(reasons, a.Reason)
		}
	}
	q.Reason = text.Head(cmp.Or(policy.JoinReasons(reasons), "it gave no reason"), maxReason)
	slices.Sort(ids)
	slices.Sort(rules)

	session, ids := d.scope.SessionID, slices.Compact(ids)
	q.rulelessAlwaysKey = d.callKey(q.subject, ids)
	q.rulelessKey = digest.Of(session, q.rulelessAlwaysKey)
	callKey := q.rulelessAlwaysKey
	if subject := d.withoutDescription(q.subject); subject != q.subject {
		callKey = d.callKey(subject, ids)
	}
	q.alwaysKey = digest.Of(append(rules, callKey)...)
	q.Key = digest.Of(session, q.alwaysKey)
	return q
}

// ruleKey returns a digest of what asks, and of the session in which it does.
func (d *dispatch) ruleKey(a *ask) string {
	s := d.scope
	return digest.Of(string(ForRule), s.SessionID, s.UserEmail, s.WorkspaceID, s.Project, s.Attributes.object,
		a.by.ID, a.RuleIdentity())
}

// callKey returns a digest of the call, in any session, and of the hooks that ask about it.
func (d *dispatch) callKey(subject string, hookIDs []string) string {
	s := d.scope
	call := []string{
		s.AgentID, s.UserEmail, s.WorkspaceID, s.workDir(), s.Project, string(d.c.Kind), d.event,
		d.c.tool.name, d.c.tool.source,
		cmp.Or(digest.Canonical(subject), rand.Text()), // what cannot be written down equals nothing
	}
	if s.Attributes != (Attributes{}) {
		call = append(call, s.Attributes.object)
	}
	return digest.Of(append(call, hookIDs...)...)
}

// withoutDescription returns the subject less what an agent rewords when it repeats
// a call. A server's tool may have a built-in one's name, and is not that tool.
func (d *dispatch) withoutDescription(subject string) string {
	if !d.c.tool.present || d.c.tool.source != "" {
		return subject
	}
	return d.c.toolIn(d.snap.ownView().tools).WithoutDescription(subject)
}

// isShownBy reports whether the record shows every rule that asks.
func (q *question) isShownBy(k *KeptAsk) bool {
	if k.AlwaysKey == q.alwaysKey {
		return true
	}
	if hasRequirement(q.Asks) { // the record is older than that
		return false
	}
	for _, a := range q.asks {
		shows := func(shown Ask) bool { return shown.HookID == a.by.ID && a.gave(shown.Reason) }
		if !slices.ContainsFunc(k.Asks, shows) {
			return false
		}
	}
	return true
}

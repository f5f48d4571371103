package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/approval"
	"github.com/hooks/hooks/internal/digest"
	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/rule"
	"github.com/hooks/hooks/internal/store"
	"github.com/hooks/hooks/internal/text"
)

// An Ask is one demand for approval: that of a hook, or of one rule of a permission gate.
type Ask struct {
	HookID string `json:"hook_id"`
	Rule   string `json:"rule,omitempty"` // its id, or else its text
	Reason string `json:"reason"`
}

// An ask is an [Ask] that waits until all gates have spoken.
type ask struct {
	by     *entry
	result int // its place in the outcome
	rule.Ground
}

// addAsks notes what a hook has asked about. The text is masked as the hook's own
// layer would, so that no lower one can hide a part of it from the approver.
func (d *dispatch) addAsks(e *entry, a *answer) {
	grounds := a.grounds
	if grounds == nil {
		grounds = []rule.Ground{{Reason: a.asked, Identity: e.identity(a.asked)}}
	}
	mask := d.snap.views[e.standing()].lazyMask(d.args)
	for _, g := range grounds {
		g.Rule, g.Reason, g.Advice = mask(g.Rule), text.Head(mask(g.Reason), maxReason), mask(g.Advice)
		if !slices.ContainsFunc(d.asks, func(old ask) bool { return old.by.ID == e.ID && old.Identity == g.Identity }) {
			d.asks = append(d.asks, ask{e, len(d.out.Results) - 1, g})
		}
	}
}

// identity tells the question of a hook that has no rules from that of another
// hook under the same id. Only a built-in is sure to give the same reason twice.
func (e *entry) identity(reason string) string {
	if e.builtin != "" {
		return reason
	}
	return fmt.Sprintf("%q", []any{e.Match, e.If, e.Where, e.Command, e.Args, e.URL, e.Prompt})
}

// standing returns the rank that it takes to answer all the asks.
func (d *dispatch) standing() rank {
	highest := d.snap.ownRank()
	for _, a := range d.asks {
		highest = min(highest, a.by.standing())
	}
	return highest
}

// A question is an [Approval] with what it takes to keep it.
type question struct {
	Approval
	asks    []ask
	subject string // the arguments or the payload, as JSON; empty if that cannot be had
	keeps   bool   // the store has a say in it

	alwaysKey string
	// The keys of stored version 1 records may leave the rules out. Such a record
	// is for the rules that its reasons name.
	rulelessKey, rulelessAlwaysKey string
}

func (d *dispatch) question() question {
	q := question{asks: d.asks, subject: d.args}
	q.Call, q.Kind, q.HookID = d.c.Tool(), d.c.Kind, d.asks[0].by.ID
	q.Call.Scope = d.scope
	q.keeps = d.snap.approvals.on && d.snap.approvals.from <= d.standing()
	if !d.c.tool.present {
		q.subject, _ = rawjson.Marshal(d.c.Payload)
	}

	var reasons, ids, rules []string
	for _, a := range d.asks {
		q.Asks = append(q.Asks, Ask{HookID: a.by.ID, Rule: a.Rule, Reason: a.Reason})
		ids = append(ids, a.by.ID)
		rules = append(rules, digest.Of(a.by.ID, a.Identity))
		if a.Reason != "" && !slices.Contains(reasons, a.Reason) {
			reasons = append(reasons, a.Reason)
		}
	}
	q.Reason = text.Head(cmp.Or(rule.JoinReasons(reasons), "it gave no reason"), maxReason)
	slices.Sort(ids)
	slices.Sort(rules)

	s := d.scope
	call := []string{
		s.AgentID, s.UserEmail, s.WorkspaceID, s.workDir(), s.Project, string(q.Kind), d.event, q.Call.Name, q.Call.Source,
		cmp.Or(digest.Canonical(q.subject), rand.Text()), // what cannot be written down equals nothing
	}
	q.rulelessAlwaysKey = digest.Of(append(call, slices.Compact(ids)...)...)
	q.rulelessKey = digest.Of(s.SessionID, q.rulelessAlwaysKey)
	q.alwaysKey = digest.Of(append(rules, q.rulelessAlwaysKey)...)
	q.Key = digest.Of(s.SessionID, q.alwaysKey)
	return q
}

// isShownBy reports whether the record shows every rule that asks.
func (q *question) isShownBy(k *KeptAsk) bool {
	if k.AlwaysKey == q.alwaysKey {
		return true
	}
	for _, a := range q.asks {
		shows := func(shown Ask) bool { return shown.HookID == a.by.ID && (a.by.policy == nil || a.Gave(shown.Reason)) }
		if !slices.ContainsFunc(k.Asks, shows) {
			return false
		}
	}
	return true
}

// seekApproval settles the asks once, on the final arguments: with the
// permission_request hooks, then with an answer in the store, then with the
// approver. If none of them can, the ask is kept for later.
func (d *dispatch) seekApproval() {
	q := d.question()
	d.out.Approved = d.requestPermission(q.Approval)
	if d.out.Approved || d.block != nil {
		return
	}
	d.key = q.Key
	a, err := d.answer(&q)
	d.clock.Skip() // a person's time is nobody's run time
	d.answered = a
	if a != nil && a.Approved {
		d.out.Approved = true
		return
	}

	why := d.snap.ownView().masker(q.subject).String(q.Reason)
	block := &BlockedError{HookID: q.HookID}
	switch {
	case a == nil:
		block.why, block.cause = ErrNeedsApproval, err
		d.leaveOpen(&q, block, why)
	case a.Reason != "":
		block.Reason = "approval was refused: " + a.Reason + " (the question was: " + why + ")"
	default:
		block.Reason = "approval was refused: " + why
	}
	first := d.asks[0]
	res := &d.out.Results[first.result]
	res.Detail = text.Head(block.Reason, maxDetail)
	d.stop(res, block)
	first.by.tallies[d.stripe].Blocks.Add(1)
}

// leaveOpen hands an ask that nobody has answered to the caller, keeps it for
// later, or both. It says so in block.
func (d *dispatch) leaveOpen(q *question, block *BlockedError, why string) {
	block.Reason = "approval is needed: " + why
	if d.trial {
		return
	}
	prompting := promptingOf(d.ctx)
	switch {
	case prompting == PromptsAlways || !d.snap.approvals.on:
	case !q.keeps:
		block.Reason += ` (it is not kept, as "approvals" is set below the layer that asks)`
	default:
		key, err := d.keep(q)
		if err != nil {
			d.r.warn("an ask cannot be kept", err)
			block.Reason = "approval is needed, and the ask cannot be kept (" + store.Conceal(err).Error() + "): " + why
			break
		}
		d.key, block.Key = key, key
		block.Reason = "approval is needed: ask a person to run `hooks approve " + key + "`, then make exactly this call again: " + why
	}
	// A call that is kept comes again, and must not be counted both times.
	block.HandedOver = prompting != PromptsNever && (block.Key == "" || !d.c.counter.Pending())
}

// answer returns nil if nobody has one. The error is the approver's.
func (d *dispatch) answer(q *question) (*Answer, error) {
	if q.keeps {
		row, err := d.storedAnswer(q)
		if err != nil {
			d.r.warn("nothing is granted, as the answers cannot be read", err)
		} else if row != nil {
			d.key = row.Value.Key // as it is listed, and revoked
			if row.Value.Answer.once() {
				d.grant = row
			}
			return row.Value.Answer, nil
		}
	}
	switch {
	case d.r.approver == nil:
		return nil, nil
	case !d.r.keepAsks:
		return d.askApprover(q)
	}
	a, shared, err := d.r.flights.Do(d.ctx, q.Key, func() (*Answer, error) { return d.askApprover(q) })
	if shared && a != nil && a.Approved && a.once() {
		return &Answer{Reason: "it was given once, and an equal call has used it"}, nil
	}
	return a, err
}

// storedAnswer returns the record that answers q, if there is one. An answer for
// the session comes before one for always.
func (d *dispatch) storedAnswer(q *question) (*approval.Row[KeptAsk], error) {
	asks, answers := d.r.asks(), d.r.answers()
	for _, place := range []struct {
		table approval.Table[KeptAsk]
		key   string
	}{
		{asks, q.Key}, {answers, q.Key}, {asks, q.rulelessKey}, {answers, q.rulelessKey},
		{answers, q.alwaysKey}, {answers, q.rulelessAlwaysKey},
	} {
		row, err := place.table.Get(d.ctx, place.key)
		if err != nil || row != nil && row.Value.Answer != nil && q.isShownBy(&row.Value) {
			return row, err
		}
	}
	return nil, nil
}

// waiting returns the record of q that waits for an answer, or nil.
func (d *dispatch) waiting(q *question) *approval.Row[KeptAsk] {
	for _, key := range []string{q.Key, q.rulelessKey} {
		row, _ := d.r.asks().Get(d.ctx, key) // one that cannot be read waits for nobody
		if row != nil && row.Value.Answer == nil && q.isShownBy(&row.Value) {
			return row
		}
	}
	return nil
}

func (d *dispatch) askApprover(q *question) (*Answer, error) {
	var a Answer
	approver, ctx := d.r.approver, d.ctx
	err := hostcode.Call(func() (err error) {
		a, err = approver(ctx, q.Approval)
		return cmp.Or(err, a.check())
	})
	if err != nil {
		return nil, err
	}
	a = *a.stored(d.snap.views[d.standing()].masker(q.subject))
	if q.keeps && !d.trial {
		if err := d.saveAnswer(ctx, q, a); err != nil {
			d.r.warn("the approver's answer holds for this call only", err)
		}
	}
	return &a, nil
}

// saveAnswer saves what the approver has said, if that is to last, and takes the
// same ask of an earlier try off the list.
func (d *dispatch) saveAnswer(ctx context.Context, q *question, a Answer) (err error) {
	if !a.once() {
		err = d.r.file(ctx, d.toKeep(q).answered(a, d.r.now()))
	}
	if row := d.waiting(q); row != nil && err == nil {
		_, err = row.Take(ctx)
	}
	return err
}

// keep saves the ask, unless it waits already, and returns its key.
func (d *dispatch) keep(q *question) (key string, err error) {
	if q.subject == "" {
		return "", errors.New("its payload cannot be written as JSON")
	}
	if row := d.waiting(q); row != nil {
		return row.Value.Key, nil
	}
	k := d.toKeep(q)
	others, unread, err := d.r.asks().Sweep(d.ctx)
	if err != nil {
		return "", err
	}
	all, inSession := unread, 0
	for _, other := range others {
		if other.Value.Answer == nil {
			all++
		}
		if other.Value.Answer == nil && k.SessionID != "" && other.Value.SessionID == k.SessionID {
			inSession++
		}
	}
	switch {
	case all >= maxAsks:
		return "", fmt.Errorf("there are %d waiting asks already, which is the limit", all)
	case inSession >= maxSessionAsks:
		return "", fmt.Errorf("%d asks of this session wait already, which is the limit", inSession)
	}
	return q.Key, d.r.asks().Add(d.ctx, q.Key, k)
}

// toKeep returns the record of q, as the highest layer that asks would have it.
func (d *dispatch) toKeep(q *question) KeptAsk {
	view := &d.snap.views[d.standing()]
	mask, now := view.masker(q.subject), d.r.now().UTC()
	k := KeptAsk{
		Version: approval.Version, Key: q.Key, AlwaysKey: q.alwaysKey, Time: now, Expires: now.Add(d.askLife()),
		Kind: q.Kind, Event: mask.String(d.event), Tool: mask.String(q.Call.Name), Source: mask.String(q.Call.Source),
		Args: json.RawMessage(mask.JSON(cmp.Or(q.subject, "null"))), Caller: d.scope.stored(view.concealer), Asks: q.Asks,
	}
	if d.c.tool.present {
		k.Effects = effectsOf(rule.Effects(d.c.ruleCall(d.ctx, view.tools)), mask.String)
	}
	return k
}

// askLife returns how long the asks, and an answer to them, last.
func (d *dispatch) askLife() time.Duration {
	lives := make([]time.Duration, len(d.asks))
	for i, a := range d.asks {
		lives[i] = d.snap.approvals.life[a.by.standing()]
	}
	return slices.Min(lives)
}

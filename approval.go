package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/approval"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/digest"
	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/redact"
	"github.com/hooks/hooks/internal/rule"
	"github.com/hooks/hooks/internal/text"
)

// An Approval is the question put to the function given to [WithApprover] or
// [WithApprovals].
type Approval struct {
	Call   ToolCall // with the final arguments; only its Scope is set if the event has no tool
	Kind   Kind
	HookID string // the first hook that asked
	Reason string // of all that asked
	Asks   []Ask

	// Key is the same for the same question: it is a digest of the scope, the
	// tool, its arguments and the hooks that asked.
	Key string
}

// An Ask is one hook's demand for approval.
type Ask struct {
	HookID string `json:"hook_id"`
	Reason string `json:"reason"`
}

// An Answer is a person's decision on an [Approval]. It covers that key alone,
// and never overrides a deny.
type Answer struct {
	Approved bool   `json:"approved"`
	By       string `json:"by,omitempty"`     // for the audit trail
	Reason   string `json:"reason,omitempty"` // that of a refusal goes to the model
	For      Span   `json:"for,omitempty"`
}

// A Span says how long an [Answer] holds.
type Span string

// The spans. The zero value is [ForOnce].
const (
	ForOnce    Span = "once"    // for one call
	ForSession Span = "session" // for equal calls in that session, until it expires
	ForAlways  Span = "always"  // for equal calls in any session, for 90 days
)

// A KeptAsk is an [Approval] in the [Store]: one that waits for an answer, or one
// whose answer still holds. Secrets in it are masked.
type KeptAsk struct {
	Version int       `json:"version"`
	Key     string    `json:"key"`
	Time    time.Time `json:"time"` // when it was asked, or answered
	Expires time.Time `json:"expires"`

	Kind   Kind            `json:"kind"`
	Event  string          `json:"event"`
	Tool   string          `json:"tool,omitempty"`
	Source string          `json:"source,omitempty"`
	Args   json.RawMessage `json:"args"` // the payload, if the event has no tool
	Caller

	// Effects were read before the arguments were masked, so they also show a
	// command that passes for part of a secret.
	Effects []Effect `json:"effects,omitempty"`

	Asks   []Ask   `json:"asks"`
	Answer *Answer `json:"answer,omitempty"` // nil while it waits

	// AlwaysKey is Key without the session.
	AlwaysKey string `json:"always_key"`
}

// A Caller is a [Scope] as it is stored.
type Caller struct {
	SessionID   string `json:"session_id,omitempty"`
	AgentID     string `json:"agent_id,omitempty"`
	UserEmail   string `json:"user_email,omitempty"`
	WorkspaceID string `json:"workspace_id,omitempty"`
	Dir         string `json:"dir,omitempty"`
	Project     string `json:"project,omitempty"`
}

func (s Scope) stored(redactor *redact.Redactor) Caller {
	label := func(s string) string { return text.Ends(redactor.String(s), maxOutput) }
	return Caller{label(s.SessionID), label(s.AgentID), label(s.UserEmail), label(s.WorkspaceID), label(s.workDir()), label(s.Project)}
}

// Bounds on what a looping agent can leave in the store.
const (
	maxAsks        = 500
	maxSessionAsks = 50
	maxAnswers     = 1000
	defaultExpiry  = 24 * time.Hour
	alwaysExpiry   = 90 * 24 * time.Hour
)

func (r *Registry) asks() approval.Table[KeptAsk] {
	return approval.Table[KeptAsk]{Store: r.store, Dir: "asks/", Name: "waiting ask", Max: maxAsks, Now: r.now()}
}

func (r *Registry) answers() approval.Table[KeptAsk] {
	return approval.Table[KeptAsk]{Store: r.store, Dir: "answers/", Name: "answer", Max: maxAnswers, Now: r.now()}
}

// Approvals returns the asks that wait for an answer, oldest first. Those that
// cannot be read are left out, and reported in the error beside the rest.
func (r *Registry) Approvals(ctx context.Context) ([]KeptAsk, error) {
	return r.kept(ctx, (*Registry).asks)
}

// Grants is like [Registry.Approvals], for the answers that hold, refusals included.
func (r *Registry) Grants(ctx context.Context) ([]KeptAsk, error) {
	return r.kept(ctx, (*Registry).answers)
}

func (r *Registry) kept(ctx context.Context, table func(*Registry) approval.Table[KeptAsk]) ([]KeptAsk, error) {
	if err := r.load().closed; err != nil {
		return nil, err
	}
	all, err := table(r).All(ctx)
	slices.SortFunc(all, func(a, b KeptAsk) int { return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Key, b.Key)) })
	return all, err
}

// Answer settles an ask that waits, and returns it with its answer. The first four
// or more digits of its key will do, where they are unambiguous. The next equal call
// goes through, or is told why not, in any process that shares the store. A
// refusal holds until it expires or is revoked.
//
// The error matches [ErrNoAsk] if the key is unknown, has expired or has been answered.
func (r *Registry) Answer(ctx context.Context, key string, a Answer) (KeptAsk, error) {
	if err := cmp.Or(r.load().closed, a.check()); err != nil {
		return KeptAsk{}, err
	}
	row, err := take(ctx, r.asks(), key)
	if err != nil {
		return KeptAsk{}, err
	}
	answered, err := r.saveAnswer(ctx, row, a)
	if err != nil { // so it still waits
		return KeptAsk{}, errors.Join(err, r.asks().Put(context.WithoutCancel(ctx), row.Key, row))
	}
	return answered, nil
}

// Revoke takes back an answer, by its key as [Registry.Grants] lists it, so that the
// next such call is asked about again. Keys and errors are as in [Registry.Answer].
func (r *Registry) Revoke(ctx context.Context, key string) (KeptAsk, error) {
	if err := r.load().closed; err != nil {
		return KeptAsk{}, err
	}
	return take(ctx, r.answers(), key)
}

// take removes the record that a person means. Of two who try, one succeeds.
func take(ctx context.Context, table approval.Table[KeptAsk], key string) (KeptAsk, error) {
	row, err := table.Find(ctx, key, ErrNoAsk)
	if err != nil {
		return KeptAsk{}, err
	}
	if taken, err := table.Take(ctx, row); !taken {
		return KeptAsk{}, cmp.Or(err, fmt.Errorf("%w: somebody else has just settled %s", ErrNoAsk, key))
	}
	return row.Value, nil
}

func (a Answer) check() error {
	if !slices.Contains([]Span{"", ForOnce, ForSession, ForAlways}, a.For) {
		return fmt.Errorf("an answer holds for once, session or always, not for %q", a.For)
	}
	return nil
}

func (a Answer) once() bool { return a.For == "" || a.For == ForOnce }

func (a Answer) stored(redactor *redact.Redactor) *Answer {
	return &Answer{a.Approved, text.Head(redactor.String(a.By), maxEvent), text.Head(redactor.String(a.Reason), maxOutput), cmp.Or(a.For, ForOnce)}
}

func (r *Registry) saveAnswer(ctx context.Context, k KeptAsk, a Answer) (KeptAsk, error) {
	s, answers := r.load(), r.answers()
	key, lasts := k.Key, s.approvals.expiry
	if a.For == ForAlways {
		key, lasts = k.AlwaysKey, alwaysExpiry
	} else if !a.Approved {
		a.For = ForSession
	}
	k.Time, k.Expires, k.Answer = answers.Now.UTC(), answers.Now.Add(lasts).UTC(), a.stored(s.redactor)
	_, err := answers.Sweep(ctx)
	if err == nil {
		err = answers.Put(ctx, key, k)
	}
	if err != nil {
		return k, fmt.Errorf("cannot save the answer: %w", err)
	}
	return k, nil
}

// keeping says which asks are kept, and which answers from the store count.
type keeping struct {
	on     bool
	from   rank // a layer's "approvals" are for the asks of its own hooks, and of those below
	expiry time.Duration
}

func (r *Registry) keeping() keeping {
	k := keeping{on: r.keepAsks}
	for i, l := range r.stack {
		if l.Approvals == nil {
			continue
		}
		if !k.on {
			k.on, k.from = true, rank(i+1)
		}
		if expiry := cmp.Or(l.Approvals.Expire, defaultExpiry); k.expiry == 0 || expiry < k.expiry {
			k.expiry = expiry // a lower layer can only shorten it
		}
	}
	k.expiry = cmp.Or(k.expiry, defaultExpiry)
	return k
}

// An ask is a hook's demand for approval, which waits until all gates have spoken.
type ask struct {
	by     *entry
	result int // its place in the outcome
	reason string
}

// standing returns the rank that it takes to answer all the asks.
func (d *dispatch) standing() rank {
	return slices.MinFunc(d.asks, func(a, b ask) int { return cmp.Compare(a.by.standing(), b.by.standing()) }).by.standing()
}

// seekApproval settles the asks once, on the final arguments: with the
// permission_request hooks, then with an answer in the store, then with the
// approver. If none of them can, the ask is kept for later.
func (d *dispatch) seekApproval() {
	q := d.question()
	if d.out.Approved = d.requestPermission(q.Approval); d.out.Approved || d.block != nil {
		return
	}
	a, err := d.answer(&q)
	d.clock.Skip() // a person's time is nobody's run time
	block := &BlockedError{HookID: q.HookID, Reason: "approval is needed: " + q.Reason, why: ErrNeedsApproval, cause: err}
	if d.key, d.answered = q.Key, a; a != nil && a.Approved {
		d.out.Approved = true
		return
	}
	switch {
	case a != nil && a.Reason != "":
		block.Reason, block.why = "approval was refused: "+a.Reason+" (the question was: "+q.Reason+")", nil
	case a != nil:
		block.Reason, block.why = "approval was refused: "+q.Reason, nil
	case d.trial || !d.snap.approvals.on || approval.Prompts(d.ctx):
	case q.keeps:
		if err := d.keep(&q); err != nil {
			block.Reason = "approval is needed, and the ask cannot be kept (" + err.Error() + "): " + q.Reason
		} else {
			block.Key, block.Reason = q.Key, "approval is needed: ask a person to run `hooks approve "+q.Key+"`, then make exactly this call again: "+q.Reason
		}
	default:
		block.Reason += ` (it is not kept, as "approvals" is set below the layer that asks)`
	}
	first := d.asks[0]
	res := &d.out.Results[first.result]
	res.Detail = text.Head(block.Reason, maxDetail)
	d.stop(res, block)
	first.by.tallies[d.stripe].Blocks.Add(1)
}

// A question is an [Approval] with what it takes to keep it.
type question struct {
	Approval
	subject   string // the arguments or the payload, as JSON; empty if that cannot be had
	alwaysKey string
	keeps     bool // the store has a say in it
}

func (d *dispatch) question() question {
	q := question{Approval: Approval{Call: d.c.Tool(), Kind: d.c.Kind, HookID: d.asks[0].by.ID}, subject: d.args}
	var reasons, ids []string
	for _, a := range d.asks {
		if a.reason != "" && !slices.Contains(reasons, a.reason) {
			reasons = append(reasons, a.reason)
		}
		if !slices.Contains(ids, a.by.ID) { // a recheck may ask again
			q.Asks, ids = append(q.Asks, Ask{a.by.ID, a.reason}), append(ids, a.by.ID)
		}
	}
	q.Call.Scope, q.Reason = d.scope, text.Head(cmp.Or(strings.Join(reasons, "; "), "it gave no reason"), maxReason)
	if !d.c.tool.present {
		q.subject, _ = rawjson.Marshal(d.c.Payload)
	}
	s := d.scope
	q.alwaysKey = digest.Of(append([]string{
		s.AgentID, s.UserEmail, s.WorkspaceID, s.workDir(), s.Project, string(q.Kind), d.event, q.Call.Name, q.Call.Source,
		cmp.Or(digest.Canonical(q.subject), rand.Text()), // what cannot be written down equals nothing
	}, slices.Sorted(slices.Values(ids))...)...)
	q.Key = digest.Of(s.SessionID, q.alwaysKey)
	q.keeps = d.snap.approvals.on && d.snap.approvals.from <= d.standing()
	return q
}

// answer returns nil if nobody has one. The error is the approver's.
func (d *dispatch) answer(q *question) (*Answer, error) {
	if q.keeps {
		if a, err := d.claim(q); err != nil {
			d.r.warn("nothing is granted, as the answers cannot be read", err)
		} else if a != nil {
			return a, nil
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

// claim returns the answer that the store has for q, and uses it up if it is for once.
func (d *dispatch) claim(q *question) (*Answer, error) {
	answers := d.r.answers()
	for _, key := range []string{q.Key, q.alwaysKey} {
		row, err := answers.Get(d.ctx, key)
		if err != nil {
			return nil, err
		}
		if row == nil || row.Value.Answer == nil {
			continue
		}
		ours := true
		if row.Value.Answer.once() && !d.trial {
			ours, err = answers.Take(d.ctx, row)
		}
		if ours || err != nil {
			return row.Value.Answer, err
		}
	}
	return nil, nil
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
	if q.keeps && !d.trial {
		if row, _ := d.r.asks().Get(ctx, q.Key); row != nil { // left by an earlier try, which nobody answered
			_, err = d.r.asks().Take(ctx, row)
		}
		if err == nil && !a.once() {
			_, err = d.r.saveAnswer(ctx, d.toKeep(q), a)
		}
		if err != nil {
			d.r.warn("the approver's answer holds for this call only", err)
		}
	}
	return a.stored(d.snap.redactor), nil
}

// keep saves the ask, unless it waits already.
func (d *dispatch) keep(q *question) error {
	asks, k := d.r.asks(), d.toKeep(q)
	if q.subject == "" {
		return errors.New("its payload cannot be written as JSON")
	}
	if row, _ := asks.Get(d.ctx, q.Key); row != nil {
		return nil
	}
	waiting, err := asks.Sweep(d.ctx)
	if err != nil {
		return err
	}
	if waiting = slices.DeleteFunc(waiting, func(w KeptAsk) bool { return w.SessionID != k.SessionID }); k.SessionID != "" && len(waiting) >= maxSessionAsks {
		return fmt.Errorf("%d asks of this session wait already, which is the limit", len(waiting))
	}
	return asks.Put(d.ctx, q.Key, k)
}

func (d *dispatch) toKeep(q *question) KeptAsk {
	redactor, now := d.snap.redactor, d.r.now().UTC()
	k := KeptAsk{
		Version: approval.Version, Key: q.Key, AlwaysKey: q.alwaysKey, Time: now, Expires: now.Add(d.snap.approvals.expiry),
		Kind: q.Kind, Event: redactor.String(d.event), Tool: redactor.String(q.Call.Name), Source: redactor.String(q.Call.Source),
		Args: json.RawMessage(redactor.JSON(cmp.Or(q.subject, "null"))), Caller: d.scope.stored(redactor), Asks: q.Asks,
	}
	if d.c.tool.present {
		k.Effects = effectsOf(rule.Effects(d.c.ruleCall(d.ctx, d.snap.views[d.standing()].tools)), redactor.String)
	}
	return k
}

// requestPermission runs the permission_request hooks as part of d, and
// reports whether they approved.
func (d *dispatch) requestPermission(q Approval) bool {
	c := &Context{
		Kind: KindPermissionRequest, Event: d.event, Scope: d.scope, tool: d.c.tool,
		Payload: map[string]any{"asked_by": q.HookID, "ask_reason": q.Reason}, Metadata: d.c.Metadata, Vars: d.c.Vars,
	}
	sub := dispatch{ctx: d.ctx, r: d.r, snap: d.snap, kind: kind.PermissionRequest, c: c, clock: d.clock, stripe: d.stripe}
	hooks := d.snap.lookup(kind.PermissionRequest, c)
	if highest := d.standing(); highest < d.snap.ownRank() {
		// From the top down, so that no hook can edit the question before a higher one sees it.
		sub.askers = &highest
		hooks = slices.SortedStableFunc(slices.Values(hooks), func(a, b *entry) int { return cmp.Compare(a.authority(), b.authority()) })
	}
	sub.decide(hooks)

	d.block, d.clock, d.out.Halt = sub.block, sub.clock, sub.out.Halt
	d.out.Results = append(d.out.Results, sub.out.Results...)
	d.out.Feedback, d.out.Notes = append(d.out.Feedback, sub.out.Feedback...), append(d.out.Notes, sub.out.Notes...)
	return sub.out.Approved
}

// cannotApprove returns why the hook's approval of the arguments that it has
// seen is only no objection, or "".
func (d *dispatch) cannotApprove(e *entry, seen string) string {
	asSeen := func(tools dialect.Tools) rule.Call {
		shown := *d.c // the hook may have changed its Context
		shown.tool.args, shown.Scope = seen, d.scope
		return shown.ruleCall(d.ctx, tools)
	}
	covers := func(tools dialect.Tools) bool { return e.rule.Covers(asSeen(tools)) }
	// The aliases of a lower layer must not widen what the hook answers for.
	tools, strict := e.view(d.snap).tools, d.snap.views[min(e.standing(), *cmp.Or(d.askers, &e.version.rank))].tools
	switch name := d.c.tool.name; {
	case d.askers != nil && e.authority() > *d.askers:
		return "the ask comes from a higher layer, or from a hook that the host requires"
	case d.askers != nil && d.c.tool.present && !e.protocol.SelectsTool(name, strict.Lookup(name)):
		return "it matches the tool only through an alias of a lower layer"
	case e.rule != nil && (!covers(tools) || !covers(strict)):
		return "part of the call is outside its rule " + e.If
	case e.where != nil:
		if _, err := e.where.Holds(asSeen(tools)); err != nil {
			return fmt.Sprintf("its condition %s is undecidable, as %v", e.Where, err)
		}
	}
	return ""
}

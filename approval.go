package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/approval"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/kind"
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
	// tool, its arguments, and every hook and rule that asked.
	Key string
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

// asks returns the table in which an ask waits. Its answer is written into it, so
// that no kill can lose one of the two. An answer for once is used up from there.
func (r *Registry) asks() approval.Table[KeptAsk] {
	return approval.Table[KeptAsk]{Store: r.store, Dir: "asks/", Now: r.now()}
}

// answers returns the table to which answers that last are moved.
func (r *Registry) answers() approval.Table[KeptAsk] {
	return approval.Table[KeptAsk]{Store: r.store, Dir: "answers/", Now: r.now()}
}

// asksThat returns the asks that have an answer, or those that have none.
func (r *Registry) asksThat(areAnswered bool) approval.Table[KeptAsk] {
	t := r.asks()
	t.Only = func(k *KeptAsk) bool { return areAnswered == (k.Answer != nil) }
	return t
}

// Approvals returns the asks that wait for an answer, oldest first. Those that
// cannot be read are left out, and reported in the error beside the rest.
func (r *Registry) Approvals(ctx context.Context) ([]KeptAsk, error) {
	if err := r.load().closed; err != nil {
		return nil, err
	}
	waiting, err := r.asksThat(false).All(ctx)
	return oldestFirst(waiting), err
}

// Grants is like [Registry.Approvals], for the answers that hold, refusals included.
func (r *Registry) Grants(ctx context.Context) ([]KeptAsk, error) {
	if err := r.load().closed; err != nil {
		return nil, err
	}
	inPlace, _ := r.asksThat(true).All(ctx) // Approvals reports what cannot be read there
	moved, err := r.answers().All(ctx)
	isCopy := func(a, b KeptAsk) bool { return a.Key == b.Key && a.Time.Equal(b.Time) }
	return slices.CompactFunc(oldestFirst(append(inPlace, moved...)), isCopy), err
}

func oldestFirst(all []KeptAsk) []KeptAsk {
	slices.SortFunc(all, func(a, b KeptAsk) int { return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Key, b.Key)) })
	return all
}

// Answer settles an ask that waits, and returns it with its answer. The first four
// or more digits of its key will do, where they are unambiguous. The next equal call
// goes through, or is told why not, in any process that shares the store. A
// refusal holds until it expires or is revoked.
//
// The error matches [ErrNoAsk] if the key is unknown, has expired or has been answered.
func (r *Registry) Answer(ctx context.Context, key string, a Answer) (KeptAsk, error) {
	s := r.load()
	if err := cmp.Or(s.closed, a.check()); err != nil {
		return KeptAsk{}, err
	}
	rows, err := approval.Find(ctx, key, "waiting ask", ErrNoAsk, r.asks())
	if err != nil {
		return KeptAsk{}, err
	}
	row := rows[0]
	if row.Value.Answer != nil {
		_ = r.moveAnswer(ctx, row) // whoever answered may have been killed halfway
		return KeptAsk{}, fmt.Errorf("%w: no waiting ask has the key %s, as it has been answered", ErrNoAsk, key)
	}
	if a.For == ForAlways { // it must be moved, for other sessions to find it
		if err := r.makeRoom(ctx); err != nil {
			return KeptAsk{}, fmt.Errorf("%w: revoke some, or answer for once or for the session", err)
		}
	}

	mask := s.views[s.standingOf(row.Value.Asks)].concealer
	answered := row.Value.answered(*a.stored(mask), r.now())
	switch changed, err := row.Change(ctx, answered); {
	case err != nil:
		return KeptAsk{}, fmt.Errorf("cannot save the answer: %w", err)
	case !changed:
		return KeptAsk{}, fmt.Errorf("%w: somebody else has just settled %s", ErrNoAsk, key)
	}
	if err := r.moveAnswer(ctx, row); err != nil && a.For == ForAlways {
		return answered, fmt.Errorf("the answer holds only for its session until it is given again: %w", err)
	}
	return answered, nil
}

// standingOf returns the highest rank among the hooks that asked. One that this
// registry does not know is some host's.
func (s *snapshot) standingOf(asks []Ask) rank {
	highest := s.ownRank()
	for _, a := range asks {
		e := s.byID[a.HookID]
		if e == nil {
			return 0
		}
		highest = min(highest, e.standing())
	}
	return highest
}

// answered returns the ask with its answer, which lasts as long as the ask would have.
func (k KeptAsk) answered(a Answer, now time.Time) KeptAsk {
	life := k.Expires.Sub(k.Time)
	if a.For == ForAlways {
		life = alwaysExpiry
	} else if !a.Approved {
		a.For = ForSession
	}
	k.Time, k.Expires, k.Answer = now.UTC(), now.Add(life).UTC(), &a
	return k
}

// moveAnswer moves an answer that lasts from the asks to the answers. Where that
// fails it stays, and holds for its session all the same.
func (r *Registry) moveAnswer(ctx context.Context, row *approval.Row[KeptAsk]) error {
	if row.Value.Answer.once() {
		return nil
	}
	if err := r.file(ctx, row.Value); err != nil {
		return err
	}
	_, _ = row.Take(ctx) // a copy that stays does no harm
	return nil
}

// file saves an answer that lasts.
func (r *Registry) file(ctx context.Context, k KeptAsk) error {
	if err := r.makeRoom(ctx); err != nil {
		return err
	}
	key := k.Key
	if k.Answer.For == ForAlways {
		key = k.AlwaysKey
	}
	return r.answers().Put(ctx, key, k)
}

// makeRoom removes the answers that have expired, and fails if there are still too many.
func (r *Registry) makeRoom(ctx context.Context) error {
	live, unread, err := r.answers().Sweep(ctx)
	if n := len(live) + unread; err == nil && n >= maxAnswers {
		return fmt.Errorf("there are %d answers already, which is the limit", n)
	}
	return err
}

// Revoke takes back an answer, by its key as [Registry.Grants] lists it, so that the
// next such call is asked about again. Keys and errors are as in [Registry.Answer].
func (r *Registry) Revoke(ctx context.Context, key string) (KeptAsk, error) {
	if err := r.load().closed; err != nil {
		return KeptAsk{}, err
	}
	rows, err := approval.Find(ctx, key, "answer", ErrNoAsk, r.asksThat(true), r.answers())
	if err != nil {
		return KeptAsk{}, err
	}
	revoked := false
	for _, row := range rows {
		taken, err := row.Take(ctx)
		if err != nil {
			return KeptAsk{}, err
		}
		revoked = revoked || taken
	}
	if !revoked {
		return KeptAsk{}, fmt.Errorf("%w: somebody else has just settled %s", ErrNoAsk, key)
	}
	return rows[0].Value, nil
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

// keeping says which asks are kept, and which answers from the store count.
type keeping struct {
	on   bool
	from rank            // a layer's "approvals" are for the asks of its own hooks, and of those below
	life []time.Duration // of an ask, by the rank of its hook
}

func (r *Registry) keeping() keeping {
	k := keeping{on: r.keepAsks, life: []time.Duration{defaultExpiry}}
	var shortest time.Duration // among the layers so far
	for i, l := range r.stack {
		if l.Approvals != nil {
			if !k.on {
				k.on, k.from = true, rank(i+1)
			}
			life := cmp.Or(l.Approvals.Expire, defaultExpiry)
			shortest = min(cmp.Or(shortest, life), life)
		}
		k.life = append(k.life, cmp.Or(shortest, defaultExpiry))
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

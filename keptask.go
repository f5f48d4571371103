package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/store"
)

// A KeptAsk is an [Approval] in the [Store]: one that waits for an answer, or one
// whose answer still holds. Secrets in it are masked.
type KeptAsk struct {
	Version int       `json:"version"`
	Key     string    `json:"key"`
	Time    time.Time `json:"time"` // when it was asked, or answered
	Expires time.Time `json:"expires"`

	// WaitsUntil is when the call stops waiting for an answer; zero if none has waited.
	// A later answer is saved all the same, and the agent must make the call again.
	WaitsUntil time.Time `json:"waits_until,omitzero"`
	// NotifyError says which notification hooks have failed. They run again if the call is repeated.
	NotifyError string `json:"notify_error,omitempty"`

	CallID string          `json:"call_id,omitempty"` // of the first of the equal calls
	Kind   Kind            `json:"kind"`
	Event  string          `json:"event"`
	Tool   string          `json:"tool,omitempty"`
	Source string          `json:"source,omitempty"`
	Args   json.RawMessage `json:"args"` // the payload, if the event has no tool
	Caller

	// Masked has the places in Args that hide a secret, as JSON pointers such as "/card/pin".
	Masked []string `json:"masked,omitempty"`

	// RewrittenBy holds the ids of the hooks that have made Args of what the agent sent.
	RewrittenBy []string `json:"rewritten_by,omitempty"`

	// Effects were read before the arguments were masked, so they also show a
	// command that passes for part of a secret.
	Effects []Effect `json:"effects,omitempty"`

	Asks   []Ask   `json:"asks"`
	Votes  []Vote  `json:"votes,omitempty"`  // who has approved so far, where an ask has a [Requirement]
	Answer *Answer `json:"answer,omitempty"` // nil while it waits

	// AlwaysKey is Key without the session.
	AlwaysKey string `json:"always_key"`
	// RuleKeys are those under which an answer [ForRule] is stored.
	RuleKeys []string `json:"rule_keys,omitempty"`
	// Requester has what [Vote.Person] and [Vote.Login] are for the call's own user.
	Requester []string `json:"requester,omitempty"`
}

// Bounds on what is kept.
const (
	maxAnswers    = 1000
	defaultExpiry = 24 * time.Hour
	alwaysExpiry  = 90 * 24 * time.Hour
)

// asks returns the table in which an ask waits. Its answer is written into it, so
// that no kill can lose one of the two. An answer for once is used up from there.
func (r *Registry) asks() approval.Table[KeptAsk] {
	return approval.Table[KeptAsk]{Store: r.store, Dir: store.Asks, Now: r.now(), ByName: true}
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
	slices.SortFunc(all, func(a, b KeptAsk) int {
		return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Key, b.Key))
	})
	return all
}

// keeping says which asks are kept, and which answers from the store count.
type keeping struct {
	on   bool
	from rank            // a layer's "approvals" are for the asks of its own hooks, and of those below
	life []time.Duration // of an ask, by the rank of its hook
	wait time.Duration   // of a call for its answer

	longestWait time.Duration // that a layer has set
}

func (r *Registry) keeping() keeping {
	k := keeping{on: r.keepAsks, wait: r.approvalWait, life: []time.Duration{defaultExpiry}}
	var shortest time.Duration // among the layers so far
	for i, l := range r.stack {
		if l.Approvals == nil && l.Name == "" && r.allBuiltins && !k.on {
			k.on, k.from = true, rank(i+1)
		}
		if l.Approvals != nil {
			if !k.on {
				k.on, k.from = true, rank(i+1)
			}
			life := cmp.Or(l.Approvals.Expire, defaultExpiry)
			shortest = min(cmp.Or(shortest, life), life)
			if wait := l.Approvals.Wait; wait > 0 {
				k.wait = min(cmp.Or(k.wait, wait), wait)
				k.longestWait = max(k.longestWait, wait)
			}
		}
		k.life = append(k.life, cmp.Or(shortest, defaultExpiry))
	}
	return k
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

// keep saves the ask as q.kept, unless it waits already, and then has people notified.
func (d *dispatch) keep(q *question) error {
	if q.subject == "" {
		return errors.New("its payload cannot be written as JSON")
	}
	row, added := d.waiting(q), false
	if row == nil {
		var err error
		if row, added, err = d.r.asks().Admit(d.ctx, &d.r.census, q.Key, d.toKeep(q)); err != nil {
			return err
		}
	}
	isFirstLook := q.kept == nil
	q.kept = row
	k := row.Value
	if k.Answer != nil {
		return nil
	}
	mayNotify := !isRehearsal(d.ctx)
	notifiesAgain := mayNotify && isFirstLook && k.NotifyError != ""
	if notifiesAgain {
		k.NotifyError = ""
	}
	if until := d.r.byRegistryClock(q.waitEnd); until.Sub(k.WaitsUntil) > time.Second {
		k.WaitsUntil = until
	}
	if notifiesAgain || !k.WaitsUntil.Equal(row.Value.WaitsUntil) {
		changed, _ := row.Change(d.ctx, k)       // neither decides anything
		notifiesAgain = notifiesAgain && changed // of equal calls, one does
	}
	if mayNotify && added || notifiesAgain {
		d.r.notify(d.ctx, row, d.scope)
	}
	return nil
}

// toKeep returns the record of q, as the highest layer that asks would have it.
func (d *dispatch) toKeep(q *question) KeptAsk {
	view := &d.snap.views[d.standing()]
	reading, ownReading := &effect.Reading{}, &effect.Reading{}
	if d.c.tool.present {
		call := d.c.ruleCall(d.ctx, view.tools)
		reading = policy.Effects(call)
		call.Widened = nil // a lower layer must not unmask a secret by calling it a command
		ownReading = policy.Effects(call)
	}
	mask, now := view.approverMasker(d.scope, q.subject, ownReading.Effects), d.r.now().UTC()
	k := KeptAsk{
		Version:    approval.PlainVersion,
		Key:        q.Key,
		AlwaysKey:  q.alwaysKey,
		RuleKeys:   q.ruleKeys,
		WaitsUntil: d.r.byRegistryClock(q.waitEnd),
		Time:       now,
		Expires:    now.Add(d.snap.approvals.life[d.standing()]),
		Kind:       q.Kind,
		Event:      mask.String(d.event),
		Tool:       mask.String(q.Call.Name),
		Source:     mask.String(q.Call.Source),
		Args:       json.RawMessage(mask.JSON(cmp.Or(q.subject, "null"))),
		Caller:     d.scope.stored(view.recordRedactor),
		Asks:       q.Asks,
	}
	for _, res := range d.out.Results {
		if res.Rewrote {
			k.RewrittenBy = append(k.RewrittenBy, res.HookID)
		}
	}
	if hasRequirement(q.Asks) {
		k.Version, k.Requester = approval.Version, requesterOf(q.Key, d.scope.UserEmail)
	}
	if string(k.Args) != view.recordRedactor.JSON(cmp.Or(q.subject, "null")) {
		k.Asks = append(slices.Clip(k.Asks), hiddenTwice)
	}
	if d.c.tool.present {
		k.CallID = auditWriter{d, func() *redact.Redactor { return mask }}.callID()
		k.Masked = approval.MaskedPlaces(string(k.Args), q.subject)
		// The statements of a file hold its data. The asks name those that matter.
		k.Effects = slices.DeleteFunc(maskedEffectsOf(reading, mask.String), func(e Effect) bool {
			return e.Place != "" && e.Kind == string(effect.Query)
		})
	}
	return k
}

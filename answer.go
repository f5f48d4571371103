package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/text"
)

// An Answer is a person's decision on an [Approval]. It covers that key alone, unless
// it is [ForRule], and never overrides a deny.
type Answer struct {
	Approved bool     `json:"approved"`
	By       string   `json:"by,omitempty"`     // for the audit trail, and for a [Requirement]
	Roles    []string `json:"roles,omitempty"`  // that person's; those that no requirement names are dropped
	Reason   string   `json:"reason,omitempty"` // that of a refusal goes to the model
	For      Span     `json:"for,omitempty"`

	// Args, if set, is a JSON object that the tool gets in place of the call's arguments,
	// once every gate has judged it. Only an approval for once can have it.
	//
	// Make it from [KeptAsk.Args]. A masked value that is left as it is, in its place,
	// stands for the secret behind it. An edit that changes or moves a mask, or that adds
	// a secret, is refused.
	Args json.RawMessage `json:"args,omitempty"`

	// Votes is set by the registry, to all who have met a [Requirement]. By is the last of them.
	Votes []Vote `json:"votes,omitempty"`
}

// A Span says how long an [Answer] holds.
type Span string

// The spans. The zero value is [ForOnce].
const (
	ForOnce    Span = "once"    // for one call
	ForSession Span = "session" // for equal calls in that session, until it expires
	ForRule    Span = "rule"    // the same, for every call that only these rules ask about
	ForAlways  Span = "always"  // for equal calls in any session, for 90 days
)

func (a Answer) check() error {
	if !slices.Contains([]Span{"", ForOnce, ForSession, ForRule, ForAlways}, a.For) {
		return fmt.Errorf("%w: an answer holds for once, session, rule or always, not for %q", ErrBadAnswer, a.For)
	}
	return nil
}

func (a Answer) once() bool { return a.For == "" || a.For == ForOnce }

// stored returns what is kept of any answer.
func (a Answer) stored(redactor *redact.Redactor) Answer {
	return Answer{
		Approved: a.Approved,
		By:       text.Head(redactor.String(a.By), maxEvent),
		Reason:   text.Head(redactor.String(a.Reason), maxOutput),
		For:      cmp.Or(a.For, ForOnce),
	}
}

// Answer settles an ask that waits, and returns it with its answer. The first four
// or more digits of its key will do, where they are unambiguous. A call that waits for
// it goes on, or else the next equal call does, or is told why not, in any process that
// shares the store. A refusal holds until it expires or is revoked. The other asks that
// the answer covers are taken off the list.
//
// If a [Requirement] takes more people, the ask comes back with no Answer, and with
// this approval among its Votes: see [KeptAsk.Needs].
//
// The error matches [ErrNoAsk] if the key is unknown, has expired or has been answered.
// After [ErrBadAnswer] and [ErrCannotApprove] the ask waits as before.
func (r *Registry) Answer(ctx context.Context, key string, a Answer) (KeptAsk, error) {
	s := r.load()
	if err := cmp.Or(s.closed, a.check()); err != nil {
		return KeptAsk{}, err
	}
	row, err := r.writeAnswer(ctx, s, key, a)
	if err != nil {
		return KeptAsk{}, err
	}
	k := row.Value
	if k.Answer == nil {
		r.auditAnswer(ctx, AuditAnswer, &k, k.Votes[len(k.Votes)-1].answer())
		return k, nil
	}
	r.auditAnswer(ctx, AuditAnswer, &k, k.Answer)
	err = r.moveAnswer(ctx, row)
	if !k.WaitsUntil.IsZero() {
		approval.Ring(ctx, r.store)
	}
	if err != nil && k.Answer.reachesOthers() {
		return k, fmt.Errorf("the answer holds only for this call in its session until it is given again: %w", err)
	}
	return k, nil
}

// writeAnswer writes an answer, or a vote, into its ask.
func (r *Registry) writeAnswer(ctx context.Context, s *snapshot, key string, a Answer,
) (*approval.Row[KeptAsk], error) {
	for range maxVotes {
		rows, err := approval.Find(ctx, key, "waiting ask", ErrNoAsk, r.asks())
		if err != nil {
			return nil, err
		}
		row := rows[0]
		if row.Value.Answer != nil {
			_ = r.moveAnswer(ctx, row) // whoever answered may have been killed halfway
			return nil, fmt.Errorf("%w: no waiting ask has the key %s, as it has been answered", ErrNoAsk, key)
		}
		view := &s.views[s.standingOf(row.Value.Asks)]
		mask := view.recordRedactor
		if a.Args != nil && checkArgs(string(a.Args)) == nil {
			mask = view.masker(Scope(row.Value.Caller), string(a.Args))
		}
		next, err := row.Value.with(a, mask, r.now())
		if err == nil && next.Answer != nil {
			next = next.answered(*next.Answer, r.now())
			err = r.checkReach(ctx, next)
		}
		if err != nil {
			return nil, err
		}
		switch changed, err := row.Change(ctx, next); {
		case err != nil:
			return nil, fmt.Errorf("cannot save the answer: %w", err)
		case changed:
			return row, nil
		}
		key = row.Value.Key // somebody else has come first, perhaps with only a vote
	}
	return nil, errors.New("cannot save the answer, as others keep changing the ask: try again")
}

// reachesOthers reports whether the answer covers asks with other keys.
func (a *Answer) reachesOthers() bool { return a.For == ForAlways || a.For == ForRule }

// checkReach fails for an answer that must be moved for other calls to find it, and cannot be.
func (r *Registry) checkReach(ctx context.Context, k KeptAsk) error {
	if !k.Answer.reachesOthers() {
		return nil
	}
	if k.Answer.For == ForAlways {
		other, _ := r.answers().Get(ctx, k.AlwaysKey) // one that cannot be read is replaced
		if other != nil && other.Value.Answer != nil && other.Value.Answer.Approved != k.Answer.Approved {
			return fmt.Errorf("this call has the opposite answer for always: revoke %s first", other.Value.Key)
		}
	}
	if err := r.makeRoom(ctx); err != nil {
		return fmt.Errorf("%w: revoke some, or answer for once or for the session", err)
	}
	return nil
}

// with returns the ask with what a person has said: as its answer, or as a vote.
func (k KeptAsk) with(given Answer, mask *redact.Redactor, now time.Time) (KeptAsk, error) {
	a := given.stored(mask)
	var err error
	if a.Args, err = k.editOf(given, mask); err == nil && (a.Approved || a.For == ForRule && k.RuleKeys == nil) {
		err = k.checkSpan(a.For)
	}
	if err != nil {
		return k, fmt.Errorf("%w: %w", ErrBadAnswer, err)
	}
	if !a.Approved || !hasRequirement(k.Asks) {
		k.Answer = &a
		return k, nil
	}
	return k.withVote(Vote{
		By: a.By, Roles: given.Roles, Reason: a.Reason, For: a.For, Args: a.Args,
		Time: now.UTC(), Person: personOf(k.Key, given.By), Login: loginOf(k.Key, given.By),
	})
}

func (k KeptAsk) masking() approval.Masking { return approval.NewMasking(string(k.Args), k.Masked) }

// editOf returns the arguments of an answer as they are stored, or nil if they are the call's own.
func (k KeptAsk) editOf(a Answer, mask *redact.Redactor) (json.RawMessage, error) {
	edit := string(a.Args)
	switch {
	case a.Args == nil:
		return nil, nil
	case k.Kind != KindPreTool:
		return nil, errors.New("only the arguments of a tool call can be edited")
	case len(edit) > approval.MaxRecord:
		return nil, fmt.Errorf("the edited arguments take more than %d KiB", approval.MaxRecord>>10)
	}
	if err := checkEdit(edit, k.masking()); err != nil {
		return nil, err
	}
	switch {
	case rawjson.Equal(edit, string(k.Args)):
		return nil, nil
	case !a.Approved:
		return nil, errors.New("a refusal has no arguments: approve the edited call, or give a reason")
	case !a.once():
		return nil, fmt.Errorf("edited arguments are approved for once, and not for %s", a.For)
	}
	return rawjson.AppendCompact(nil, edit), k.masking().CheckSecrets(edit, mask.JSON(edit))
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
	r.auditAnswer(ctx, AuditRevocation, &rows[0].Value, rows[0].Value.Answer)
	return rows[0].Value, nil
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

// spanIn returns how long the answer holds in a session. All who have no id for theirs
// would share a grant for it, so that is one for once.
func (a *Answer) spanIn(sessionID string) Span {
	switch {
	case sessionID != "" || a.For != ForSession && a.For != ForRule:
		return a.For
	case a.Approved:
		return ForOnce
	}
	return ForSession
}

// answered returns the ask with its answer, which lasts as long as the ask would have.
func (k KeptAsk) answered(a Answer, now time.Time) KeptAsk {
	life := k.Expires.Sub(k.Time)
	a.For = a.spanIn(k.SessionID)
	if a.For == ForAlways {
		life = alwaysExpiry
	} else if !a.Approved && a.once() {
		a.For = ForSession
	}
	if a.Args != nil || a.For == ForRule {
		k.Version = approval.Version
	}
	k.Time = now.UTC()
	k.Expires = now.Add(life).UTC()
	k.Answer = &a
	return k
}

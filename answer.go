package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/text"
)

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

func (a Answer) check() error {
	if !slices.Contains([]Span{"", ForOnce, ForSession, ForAlways}, a.For) {
		return fmt.Errorf("an answer holds for once, session or always, not for %q", a.For)
	}
	return nil
}

func (a Answer) once() bool { return a.For == "" || a.For == ForOnce }

func (a Answer) stored(redactor *redact.Redactor) *Answer {
	return &Answer{
		a.Approved, text.Head(redactor.String(a.By), maxEvent),
		text.Head(redactor.String(a.Reason), maxOutput), cmp.Or(a.For, ForOnce),
	}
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
		other, _ := r.answers().Get(ctx, row.Value.AlwaysKey) // one that cannot be read is replaced
		if other != nil && other.Value.Answer != nil && other.Value.Answer.Approved != a.Approved {
			return KeptAsk{}, fmt.Errorf("this call has the opposite answer for always: revoke %s first",
				other.Value.Key)
		}
		if err := r.makeRoom(ctx); err != nil {
			return KeptAsk{}, fmt.Errorf("%w: revoke some, or answer for once or for the session", err)
		}
	}

	mask := s.views[s.standingOf(row.Value.Asks)].recordRedactor
	answered := row.Value.answered(*a.stored(mask), r.now())
	switch changed, err := row.Change(ctx, answered); {
	case err != nil:
		return KeptAsk{}, fmt.Errorf("cannot save the answer: %w", err)
	case !changed:
		return KeptAsk{}, fmt.Errorf("%w: somebody else has just settled %s", ErrNoAsk, key)
	}
	r.auditAnswer(ctx, AuditAnswer, &answered, answered.Answer)
	if err := r.moveAnswer(ctx, row); err != nil && a.For == ForAlways {
		return answered, fmt.Errorf("the answer holds only for its session until it is given again: %w", err)
	}
	return answered, nil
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
	if a.Approved && a.For == ForSession && sessionID == "" {
		return ForOnce
	}
	return a.For
}

// answered returns the ask with its answer, which lasts as long as the ask would have.
func (k KeptAsk) answered(a Answer, now time.Time) KeptAsk {
	life := k.Expires.Sub(k.Time)
	a.For = a.spanIn(k.SessionID)
	if a.For == ForAlways {
		life = alwaysExpiry
	} else if !a.Approved {
		a.For = ForSession
	}
	k.Time = now.UTC()
	k.Expires = now.Add(life).UTC()
	k.Answer = &a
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

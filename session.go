package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/text"
)

// Errors of [Registry.Session] and [Registry.ClearMark].
var (
	ErrNoSession = errors.New("no such session")
	ErrNoMark    = errors.New("no such mark")
)

// A SessionSummary is a session as [Registry.Sessions] lists it.
type SessionSummary struct {
	ID    string        `json:"id"`    // empty for the calls that have none
	Time  time.Time     `json:"time"`  // of its latest call or change
	Calls int           `json:"calls"` // in the audit trail
	Marks []SessionMark `json:"marks,omitempty"`
}

// A Session is what is known of one [Scope.SessionID]. Secrets in it are masked.
type Session struct {
	ID    string        `json:"id"`
	Marks []SessionMark `json:"marks,omitempty"`
	Sums  []SessionSum  `json:"sums,omitempty"`

	// These come from the audit trail, oldest first. They are empty where there is none.
	Calls []AuditEntry `json:"calls,omitempty"`
	Asks  []AuditEntry `json:"asks,omitempty"`  // those of the calls that came to an ask
	Files []string     `json:"files,omitempty"` // that the calls which ran have written or deleted

	// Events are its other lines: answers, revocations, cleared marks and blocks of other events.
	Events []AuditEntry `json:"events,omitempty"`
}

// A SessionMark is a mark that is set, with the event that set it.
type SessionMark struct {
	Name   string    `json:"name"`
	Layer  string    `json:"layer,omitempty"` // that has it, unless it is built in or the registry's own
	Time   time.Time `json:"time"`
	Call   string    `json:"call"` // the tool and the start of its arguments, or the name of another event
	CallID string    `json:"call_id,omitempty"`
	HookID string    `json:"hook_id,omitempty"` // if a Go hook set it
}

// A SessionSum is how far a session has got toward a [Limit] on a sum.
type SessionSum struct {
	HookID string  `json:"hook_id"`
	Rule   string  `json:"rule"` // its id, or else its text
	Sum    string  `json:"sum"`
	Total  float64 `json:"total"`
	Max    float64 `json:"max"`
}

// Sessions returns the sessions that rules remember or the audit trail has, the latest first.
// Those that cannot be read are left out, and reported in the error beside the rest.
func (r *Registry) Sessions(ctx context.Context) ([]SessionSummary, error) {
	s := r.load()
	if s.closed != nil {
		return nil, s.closed
	}
	byID := map[string]SessionSummary{}
	seen := func(id string, at time.Time) SessionSummary {
		summary := byID[id]
		summary.ID = id
		if at.After(summary.Time) {
			summary.Time = at
		}
		return summary
	}
	states, problems := s.memory.store.All(ctx)
	for _, state := range states {
		summary := seen(state.ID, state.Changed)
		summary.Marks = s.marksOf(state)
		byID[state.ID] = summary
	}
	summing, err := r.newCounter().Sessions(ctx)
	problems = append(problems, err)
	for id, at := range summing {
		byID[id] = seen(id, at)
	}
	for calls, err := range r.auditedCalls(ctx) {
		if err != nil {
			problems = append(problems, err)
			break
		}
		summary := seen(calls.ID, calls.Time)
		summary.Calls += calls.Calls
		byID[calls.ID] = summary
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b SessionSummary) int {
		return cmp.Or(b.Time.Compare(a.Time), strings.Compare(a.ID, b.ID))
	}), errors.Join(problems...)
}

// Session returns one session, or [ErrNoSession].
func (r *Registry) Session(ctx context.Context, id string) (Session, error) {
	s := r.load()
	if s.closed != nil {
		return Session{}, s.closed
	}
	state, err := s.memory.store.Get(ctx, id)
	if err != nil {
		return Session{}, err
	}
	found := Session{ID: s.label(id), Marks: s.marksOf(state)}
	if found.Sums, err = r.sumsOf(ctx, s, id); err != nil {
		return Session{}, err
	}
	for call, err := range r.AuditContext(ctx, AuditFilter{Types: AuditTypes(), SessionID: id}) {
		if err != nil {
			return Session{}, err
		}
		switch {
		case id == "" && call.SessionID != "": // to the filter, no id is any
		case call.Type == AuditCall:
			found.Calls = append(found.Calls, call)
		case call.Type != AuditPolicy:
			found.Events = append(found.Events, call)
		}
	}
	slices.Reverse(found.Events)
	slices.Reverse(found.Calls)
	found.Asks = slices.DeleteFunc(slices.Clone(found.Calls), func(call AuditEntry) bool { return call.Key == "" })
	found.Files = s.filesChangedBy(ctx, found.Calls)

	hasSpent := slices.ContainsFunc(found.Sums, func(sum SessionSum) bool { return sum.Total > 0 })
	if state.Version == 0 && found.Calls == nil && found.Events == nil && !hasSpent {
		return Session{}, fmt.Errorf("%w: %.80q has not been seen, or has expired", ErrNoSession, found.ID)
	}
	return found, nil
}

func (s *snapshot) marksOf(state *session.State) (marks []SessionMark) {
	for _, m := range state.Marks {
		if m.Layer == s.ownView().owner {
			m.Layer = ""
		}
		marks = append(marks, SessionMark{m.Name, m.Layer, m.Time, m.Call, m.CallID, m.HookID})
	}
	return marks
}

func (r *Registry) sumsOf(ctx context.Context, s *snapshot, id string) (sums []SessionSum, err error) {
	counter := r.newCounter()
	for _, gate := range s.gates() {
		for rule, l := range gate.policy.SessionSums() {
			total, err := counter.Total(ctx, l, limit.Call{Gate: gate.ID, Session: id})
			if err != nil {
				return nil, err
			}
			sum := SessionSum{HookID: gate.ID, Rule: s.redactor.String(rule), Sum: l.Sum}
			sum.Total, _ = total.Float64()
			sum.Max, _ = l.Max.Float64()
			sums = append(sums, sum)
		}
	}
	return sums, nil
}

func (s *snapshot) filesChangedBy(ctx context.Context, calls []AuditEntry) (files []string) {
	listed := map[string]bool{}
	for _, call := range calls {
		if !call.ran() || !rawjson.IsObject(string(call.Args)) {
			continue
		}
		c := NewToolContext(KindPreTool, call.toolCall())
		for _, e := range policy.Effects(c.ruleCall(ctx, s.ownView().tools)).Effects {
			if (e.Kind == effect.Write || e.Kind == effect.Delete) && !listed[e.Shown()] {
				listed[e.Shown()] = true
				files = append(files, e.Shown())
			}
		}
	}
	return files
}

// ClearMark clears a mark of a session, in every layer, on the word of the person named by.
// It leaves a line in the audit trail if there is one, and clears nothing if that cannot be
// written. It fails with [ErrNoMark] if the mark is not set. No agent should be able to call it.
func (r *Registry) ClearMark(ctx context.Context, sessionID, name, by string) error {
	s := r.load()
	if s.closed != nil {
		return s.closed
	}
	state, err := s.memory.store.Get(ctx, sessionID)
	if err != nil {
		return err
	}
	update := session.Update{ID: sessionID, Label: s.label(sessionID)}
	var set []string
	for _, m := range state.Marks {
		set = append(set, m.Name)
		if m.Name == name {
			update.Change.Clear = append(update.Change.Clear, m.MarkID)
		}
	}
	if update.Change.IsZero() {
		return fmt.Errorf("%w: %.80q is not set in the session %.80q%s",
			ErrNoMark, name, update.Label, text.Suggest(name, set))
	}

	if r.hasTrail(s) { // first, so that no kill leaves a mark cleared with no record
		line := AuditEntry{Type: AuditClearing, Caller: Caller{SessionID: update.Label}, By: s.label(by), Cleared: name}
		if err := r.appendAudit(ctx, s, line); err != nil {
			return fmt.Errorf("the mark stays, as the audit trail cannot be written: %w", err)
		}
	}
	_, err = s.memory.store.Save(ctx, update)
	return err
}

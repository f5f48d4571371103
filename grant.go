package hooks

import (
	"context"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/state/approval"
)

// This file has the answers that last beyond one call.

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

// file saves an answer that lasts, and clears the asks that it covers.
func (r *Registry) file(ctx context.Context, k KeptAsk) error {
	if err := r.makeRoom(ctx); err != nil {
		return err
	}
	keys := []string{k.Key}
	switch k.Answer.For {
	case ForAlways:
		keys = []string{k.AlwaysKey}
	case ForRule:
		keys = k.RuleKeys
	default:
	}
	for _, key := range keys {
		if err := r.answers().Put(ctx, key, k); err != nil {
			return err
		}
	}
	if k.Answer.reachesOthers() {
		r.clearCovered(ctx, k)
	}
	return nil
}

// clearCovered takes the asks that an answer has settled off the list. One that it
// misses does no harm: its call finds the answer all the same.
func (r *Registry) clearCovered(ctx context.Context, answered KeptAsk) {
	rows, _, _ := r.asks().Sweep(ctx)
	anyWaits := false
	for _, row := range rows {
		if row.Value.Answer == nil && r.covers(ctx, answered, row.Value) {
			_, _ = row.Take(ctx)
			anyWaits = anyWaits || !row.Value.WaitsUntil.IsZero()
		}
	}
	if anyWaits {
		approval.Ring(ctx, r.store)
	}
}

// covers reports whether an answer, with those before it, settles another ask.
func (r *Registry) covers(ctx context.Context, answered, other KeptAsk) bool {
	if answered.Answer.For == ForAlways {
		return other.AlwaysKey == answered.AlwaysKey
	}
	if !slices.ContainsFunc(other.RuleKeys, func(key string) bool { return slices.Contains(answered.RuleKeys, key) }) {
		return false
	}
	row, _ := r.answerForRules(ctx, other.RuleKeys)
	return row != nil
}

// answerForRules returns nil unless each of the rules has an answer. Of those, a refusal counts.
func (r *Registry) answerForRules(ctx context.Context, keys []string) (found *approval.Row[KeptAsk], _ error) {
	for _, key := range keys {
		row, err := r.answers().Get(ctx, key)
		if row == nil || row.Value.Answer == nil {
			return nil, err
		}
		if found == nil || !row.Value.Answer.Approved {
			found = row
		}
	}
	return found, nil
}

// makeRoom removes the answers that have expired, and fails if there are still too many.
func (r *Registry) makeRoom(ctx context.Context) error {
	live, unread, err := r.answers().Sweep(ctx)
	if n := len(live) + unread; err == nil && n >= maxAnswers {
		return fmt.Errorf("there are %d answers already, which is the limit", n)
	}
	return err
}

package sensitive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// An Action is what to do about a finding.
type Action string

// The actions.
const (
	Note   Action = "note"
	Ask    Action = "ask"
	Deny   Action = "deny"
	Redact Action = "redact"
)

// A Policy gives an action for each [Level].
type Policy [High + 1]Action

// Check fails on an action that is unknown.
func (p Policy) Check() error {
	for level, action := range p {
		if !slices.Contains([]Action{Note, Ask, Deny, Redact}, action) {
			return fmt.Errorf(`"action.%s" must be note, ask, deny or redact`, Level(level))
		}
	}
	return nil
}

// Apply lists, for each action, what the JSON value raw holds that calls for it:
// labels, never values. Nobody is asked about a dummy. It also returns raw with the levels to redact masked.
// It fails soon after ctx has ended.
func (p Policy) Apply(
	ctx context.Context, r *redact.Redactor, raw string,
) (found map[Action]string, masked string, err error) {
	r = r.Under(redact.NewWatch(ctx))
	findings := find(r, raw, p[High] != Ask)
	if err := r.Watch().Err(); err != nil {
		return nil, "", err
	}
	if len(findings) == 0 {
		return nil, raw, nil
	}
	found = map[Action]string{}
	var levels []Level
	for _, f := range findings {
		action := p[f.Level]
		found[action] = strings.TrimPrefix(fmt.Sprintf("%s, %s (%s)", found[action], f.Label, f.Level), ", ")
		if action == Redact {
			levels = append(levels, f.Level)
		}
	}
	if levels != nil {
		raw = Mask(r, raw, levels...)
	}
	if err := r.Watch().Err(); err != nil {
		return nil, "", err
	}
	return found, raw, nil
}

// Fields returns the keys of the object raw whose values call for the action.
func (p Policy) Fields(ctx context.Context, r *redact.Redactor, raw string, action Action) (keys []string) {
	const most = 3
	for key, value := range rawjson.Members(raw) {
		found, _, _ := p.Apply(ctx, r, "{"+rawjson.Quote(key)+":"+value+"}") // an error finds nothing
		if found[action] != "" {
			keys = append(keys, key)
		}
		if len(keys) == most {
			break
		}
	}
	return keys
}

// ApplyToValue is [Policy.Apply] for the JSON of a Go value, which it does not change.
// What is not masked keeps its type. It refuses a value past [rawjson.MaxSize].
func (p Policy) ApplyToValue(
	ctx context.Context, r *redact.Redactor, v any,
) (found map[Action]string, masked any, err error) {
	if err := redact.CheckSize(v); err != nil {
		return nil, nil, fmt.Errorf("it is %w", err)
	}
	raw, err := rawjson.Marshal(v)
	if err != nil {
		return nil, nil, err
	}
	if len(raw) > rawjson.MaxSize {
		return nil, nil, fmt.Errorf("as JSON it is %w", rawjson.ErrTooLarge)
	}
	if found, raw, err = p.Apply(ctx, r, raw); err != nil || found[Redact] == "" {
		return found, v, err
	}
	masked, err = rawjson.Update(v, raw)
	return found, masked, err
}

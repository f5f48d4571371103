package sensitive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/redact"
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
// labels, never values. It also returns raw with the levels to redact masked.
func (p Policy) Apply(r *redact.Redactor, raw string) (found map[Action]string, masked string) {
	findings := Find(r, raw)
	if len(findings) == 0 {
		return nil, raw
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
	return found, raw
}

package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/verdict"
)

// maxApprovers is the most people that one rule can ask for.
const maxApprovers = 16

// A Requirement says who must approve what a rule asks about, and for how long they may.
type Requirement struct {
	Count   int // 0 stands for 1
	Roles   []string
	NotSelf bool
	For     []string
}

// check returns an error that starts with the field that it is about.
func (r *Requirement) check(action verdict.Verdict) error {
	isBlank := func(role string) bool { return strings.TrimSpace(role) == "" }
	switch {
	case r == nil:
		return nil
	case action != verdict.Ask:
		return errors.New(".approval is for a rule that asks")
	case r.Count < 0 || r.Count > maxApprovers:
		return fmt.Errorf(".approval.count must be from 1 to %d", maxApprovers)
	case r.Roles != nil && len(r.Roles) == 0 || slices.ContainsFunc(r.Roles, isBlank):
		return errors.New(".approval.roles must name roles: leave it out if anybody may approve")
	case r.For != nil && len(r.For) == 0:
		return errors.New(`.approval.for is empty: write ["once"], or leave it out`)
	}
	for _, span := range r.For {
		if !slices.Contains([]string{"once", "session", "rule", "always"}, span) {
			return fmt.Errorf(".approval.for has %q, which is not once, session, rule or always", span)
		}
	}
	return nil
}

// fingerprint returns what r adds to that of its rule.
func (r *Requirement) fingerprint() string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf(" approval %d %q %v %q", max(r.Count, 1), r.Roles, r.NotSelf, r.For)
}

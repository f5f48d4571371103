package hooks

import (
	"context"
	"fmt"
	"slices"
)

// checkMemory finds the settings about sessions that do nothing.
func (s *snapshot) checkMemory() (problems []Problem) {
	hasGoHooks := slices.ContainsFunc(s.entries, func(e *entry) bool { return e.version.runner != nil && !e.Disabled })
	for _, e := range s.memory.readers {
		if e.policy == nil {
			continue
		}
		for _, name := range e.policy.Unset() {
			problems = append(problems, Problem{HookID: e.ID, Note: hasGoHooks, Message: fmt.Sprintf(
				`nothing sets the mark %s, unless a Go hook does: give it a "set", or remove it`, name)})
		}
		for _, rule := range e.policy.Unmet(e.view(s).tools) {
			problems = append(problems, Problem{HookID: e.ID, Message: s.redactor.String(fmt.Sprintf(
				`the rule %s is "unvouched", but no tool that it matches has a target to vouch for: `+
					`make it about @send, @change or @fetch, and declare those arguments under "tools"`, rule))})
		}
	}
	return append(problems, s.checkVouches()...)
}

// checkSessions finds the sessions that cannot be read.
func (s *snapshot) checkSessions() (problems []Problem) {
	if s.memory.readers == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	_, unread := s.memory.store.All(ctx)
	for _, err := range unread {
		message := "the calls that need the state of that session are blocked: " + s.redactor.String(err.Error())
		problems = append(problems, Problem{Message: message, Blocks: true})
	}
	return problems
}

// checkVouches reports "vouches" and labels that do less than they seem to.
func (s *snapshot) checkVouches() (problems []Problem) {
	var unread []string
	for declared := range s.ownView().tools.Declarations() {
		for _, label := range []struct {
			name        string
			given, read bool
		}{
			{"untrusted", declared.Untrusted, s.memory.Untrusted},
			{"private", declared.Private, s.memory.Private},
			{"vouches", declared.Vouches != nil, s.memory.Vouchers},
		} {
			if label.given && !label.read && !slices.Contains(unread, label.name) {
				unread = append(unread, label.name)
				problems = append(problems, Problem{Message: fmt.Sprintf(
					`%q under "tools" has no effect, as no rule reads it: switch on the pack injection`, label.name)})
			}
		}
	}
	for _, e := range s.memory.readers {
		for declared, isLower := range e.view(s).tools.Declarations() {
			if isLower && declared.Vouches != nil && e.needs().Vouchers {
				problems = append(problems, Problem{HookID: e.ID, Note: true, Message: `the "vouches" of a lower ` +
					`layer do not count for its rules: to be asked less, write them in the layer ` + e.layer})
				break
			}
		}
	}
	return problems
}

package hooks

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/runner/proc"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/limit"
)

// A Problem is something that [Registry.Check] found.
type Problem struct {
	HookID  string `json:"hook_id,omitempty"` // empty if it is about the file
	Message string `json:"message"`           // with the fix

	// Blocks is set if the hook will block whatever it is asked about.
	Blocks bool `json:"blocks"`
	// Note is set if the setting is sound, and only does more than it seems to.
	Note bool `json:"note,omitempty"`
	// NeedsHost is set if the entry is sound, and wants a runner or a model
	// that this process has not supplied.
	NeedsHost bool `json:"needs_host"`
}

// Check looks for what would keep an enabled hook from giving a verdict, for
// rules and settings that do not do what they seem to, for stores, layers and state that
// cannot be read, and for files that other users could change. It runs no hook. A
// registry that is closed, or failed to open, has that as a problem.
func (r *Registry) Check() []Problem {
	var problems []Problem
	s := r.load()
	for _, path := range s.files {
		for _, path := range []string{path, filepath.Dir(path)} {
			if err := proc.CheckWriters(path); err != nil {
				problems = append(problems, Problem{Message: err.Error()})
			}
		}
	}
	if s.closed != nil {
		return append(problems, Problem{Message: s.closed.Error(), Blocks: true})
	}
	if s.broken != nil {
		problems = append(problems, Problem{Message: "blocked by layers: " + s.broken.cause.Error(), Blocks: true})
	}
	for _, err := range s.stale {
		problems = append(problems, Problem{
			Message: "the last policy that could be read stays in force: " + s.redactor.String(err.Error()),
		})
	}
	problems = append(problems, r.checkAudit(s)...)
	outages, reached := r.checkStores(s)
	problems = append(problems, outages...)
	if reached {
		problems = append(problems, r.checkState(s)...)
		problems = append(problems, s.checkSessions()...)
	}
	problems = append(problems, r.checkGates(s)...)
	problems = append(problems, r.checkApprovals(s)...)
	problems = append(problems, s.checkMemory()...)
	for _, warning := range s.warnings {
		problems = append(problems, Problem{Message: warning})
	}
	for _, e := range s.entries {
		if e.Disabled {
			continue
		}
		risks, problem := e.check()
		if problem != nil {
			problems = append(problems, Problem{
				HookID: e.ID, Message: s.redactor.String(problem.Error()),
				Blocks: e.failureBlocks, NeedsHost: isUnmet(problem),
			})
		}
		for _, risk := range slices.Concat(e.warnings, risks) {
			problems = append(problems, Problem{HookID: e.ID, Message: s.redactor.String(risk.Error())})
		}
	}
	return problems
}

// check returns what should be fixed in the hook, and why it cannot run at all.
func (e *entry) check() (risks []error, problem error) {
	if x, ok := e.bare().(checker); ok {
		return x.Check()
	}
	return nil, e.problem
}

// checkState reads the counts, asks and answers that the policy has a use for.
func (r *Registry) checkState(s *snapshot) (problems []Problem) {
	ctx, cancel := context.WithTimeout(context.Background(), storePatience)
	defer cancel()
	if s.counts() {
		for _, err := range limit.Check(ctx, r.store) {
			message := "the calls that a limit counts there are blocked: " + s.redactor.String(err.Error())
			problems = append(problems, Problem{Message: message, Blocks: true})
		}
	}
	if !s.approvals.on {
		return problems
	}
	for _, table := range []approval.Table[KeptAsk]{r.asks(), r.answers()} {
		if _, err := table.All(ctx); err != nil {
			problems = append(problems, Problem{
				Message: "what cannot be read grants nothing: " + s.redactor.String(err.Error()),
			})
		}
	}
	return problems
}

// A checker is an executor that depends on more than its entry.
type checker interface {
	// Check returns what should be fixed, and why the hook cannot run at all.
	Check() (risks []error, err error)
}

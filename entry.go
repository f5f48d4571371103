package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/loop/meter"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/runner/vars"
)

// An entry is a hook made ready to run: whatever does not depend on the event
// has been worked out. It never changes, so dispatches share it.
type entry struct {
	declaration
	kind     *kind.Kind
	protocol *dialect.Protocol // holds its "match" and its dialect
	rule     *policy.Rule      // its "if", or nil
	where    *policy.Condition // or nil
	policy   *policy.Policy    // of the permission gate, or nil
	copier   *copier           // of a gate that keeps copies, or nil
	exec     executor          // nil if there is nothing to run
	tallies  []meter.Tally     // one for each stripe of the run log, kept across versions

	// onlyIf spares a built-in the calls that are nothing to it. It may be nil.
	onlyIf func(context.Context, *Context, *view) bool

	always        bool   // it applies wherever the index has it
	dormant       bool   // it is a built-in that is not active
	handler       string // the same for imported hooks that do the same
	parallel      bool
	decides       bool // its answer counts; that of an async hook or a shadow is only recorded
	gates         bool // it gives no verdict once the caller has given up
	outlives      bool // it runs although the caller has given up
	denyBlocks    bool
	failureBlocks bool
}

// An unmet is a problem that lies in the host, not in the entry, so it does
// not keep the entry from being saved.
type unmet string

func (u unmet) Error() string { return string(u) }

func isUnmet(err error) bool { return errors.As(err, new(unmet)) }

// compile never fails: a hook with a problem gets an executor that reports
// it, and applies wherever it cannot be ruled out.
func (r *Registry) compile(decl declaration) *entry {
	e, stored := &entry{declaration: decl}, decl.stored()
	e.kind, _ = kind.Parse(e.Kind) // checked by whoever declared it
	e.warnings = slices.Clip(e.warnings)
	if e.version.runner != nil {
		e.warnings = nil // the file's are about what it has to run
	}
	e.problem = cmp.Or(e.problem, stored.Validate(e.kind), e.compileMatch(), e.compileRule(), r.checkMarks(e))
	switch err := r.vet(&decl); {
	case errors.Is(err, SkipHook):
		e.Disabled = true
	case err != nil:
		e.problem = fmt.Errorf("it is not admitted: %w", err)
	}

	// A job that is handed back cannot wait in the background.
	async := e.Async && (e.Job == nil || r.jobRunner != nil)
	e.setConsequences(!async && !e.Shadow, r.abortOnFailure)
	if e.problem == nil {
		e.exec, e.problem = r.executorFor(e)
	}
	if e.problem != nil {
		// An imported async hook is not meant to decide, broken or not.
		e.exec, async = broken{e.problem}, e.Async && e.protocol.Imported()
		e.setConsequences(!async && !e.Shadow, r.abortOnFailure)
	} else if e.protocol.Imported() && e.version.runner == nil {
		e.handler = e.layer + stored.Handler()
	}
	if e.Shadow && e.exec != nil {
		e.exec = shadow{e.exec}
	}
	if async && e.exec != nil {
		e.exec = &queued{r, e, e.exec}
	}
	e.always = e.protocol.Exact(e.version.toolsDeclared) && !e.readsCall() && e.On == "" && e.onlyIf == nil
	e.parallel = e.Parallel && e.exec != nil
	return e
}

// vet puts a hook to the host's admission, if it needs that.
func (r *Registry) vet(decl *declaration) error {
	if r.admission == nil || decl.vetted || sourceOf(decl.ID) != SourceUser {
		return nil
	}
	h := decl.clone()
	if decl.layer != "" && !shell.HasPlaceholder(h.Dir) {
		h.Dir = vars.Resolve(decl.dir, h.Dir) // the host cannot know where that layer lies
	}
	return hostcode.Call(func() error { return r.admission(h) })
}

// setConsequences works out what follows from the hook's answer, or from its lack.
func (e *entry) setConsequences(decides, abortOnFailure bool) {
	observer := e.kind.Class == kind.Observer
	guardsResult := e.Required && e.kind.HasResult
	e.decides = decides
	e.gates = e.kind.Class == kind.Gate
	e.outlives = observer && e.Job == nil
	switch e.OnFailure {
	case FailureContinue:
		e.failureBlocks = false
	case "":
		e.failureBlocks = decides && (e.gates || guardsResult || e.kind.EndsRun && abortOnFailure)
	default: // a misspelt policy gets the safer meaning
		e.failureBlocks = decides && !e.kind.Stops
	}
	e.denyBlocks = decides &&
		(!observer || e.failureBlocks || guardsResult || e.kind == kind.PostTool && e.protocol.HidesResult)
}

func (e *entry) compileMatch() (err error) {
	var warning error
	if e.protocol, warning, err = dialect.NewProtocol(e.Dialect, e.kind, string(e.On), e.Match); warning != nil {
		e.warnings = append(e.warnings, warning)
	}
	return err
}

func (e *entry) compileRule() (err error) {
	if e.Where != "" && e.kind.TakesTool {
		if e.where, err = policy.ParseCondition(e.Where); err != nil {
			return fmt.Errorf(`"where": %w`, err)
		}
	}
	if e.If == "" || !e.kind.TakesTool {
		return nil
	}
	root := ""
	if e.protocol.Imported() {
		root = vars.Resolve(e.dir, e.Dir)
	}
	if e.rule, err = policy.Parse(e.If, root); err != nil {
		return fmt.Errorf(`"if": %w`, err)
	}
	if warning := e.rule.Warning(); warning != nil {
		e.warnings = append(e.warnings, fmt.Errorf(`"if": %w (a hook takes one rule)`, warning))
	}
	return nil
}

// readsCall reports whether the hook has an "if" or a "where".
func (e *entry) readsCall() bool { return e.rule != nil || e.where != nil }

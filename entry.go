package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/background"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/external"
	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/meter"
	"github.com/hooks/hooks/internal/redact"
	"github.com/hooks/hooks/internal/rule"
	"github.com/hooks/hooks/internal/shell"
	"github.com/hooks/hooks/internal/vars"
)

// A declaration is a hook as a file or a program states it.
type declaration struct {
	Hook
	problem  error          // why it can give no verdict
	warnings []error        // what in it does not do what its author meant
	config   *jsonfile.Node // of a built-in
	version  version

	layer   string // the name of the higher layer that it comes from, or ""
	dir     string // where its relative paths start
	builtin string // the id of the built-in that it is, in whichever layer
	parent  string // the id of the built-in whose settings it shares, on another kind
	vetted  bool   // the host has chosen its layer, so it needs no admission
}

// A version tells whether an entry can be kept when the registry changes,
// and with it the entry's workers.
type version struct {
	text, override string
	files          string // of all layers, which a permission gate guards
	runner         *Runner
	rank           rank
}

// A rank is the place of a layer: 0 for what the host has locked, then 1 for the
// highest policy and so on, down to the registry's own.
type rank int

// lockedLayer is the name of rank 0.
const lockedLayer = "host"

// A view is how the hooks of one rank see a call. No lower layer has a say in it.
type view struct {
	tools     dialect.Tools
	redactor  *redact.Redactor // for secrets
	concealer *redact.Redactor // for what is stored or shown, where card numbers and national ids go too
}

func (e *entry) view(s *snapshot) *view { return &s.views[e.version.rank] }

// standing returns the rank that it takes to answer the hook's asks.
func (e *entry) standing() rank {
	if e.Required && e.builtin == "" {
		return 0
	}
	return e.version.rank
}

// authority returns the highest rank whose asks the hook can answer.
func (e *entry) authority() rank {
	if sourceOf(e.ID) == SourceHost {
		return 0
	}
	return e.version.rank
}

// An entry is a hook made ready to run: whatever does not depend on the event
// has been worked out. It never changes, so dispatches share it.
type entry struct {
	declaration
	kind     *kind.Kind
	protocol *dialect.Protocol // holds its "match" and its dialect
	rule     *rule.Rule        // its "if", or nil
	where    *rule.Condition   // or nil
	policy   *rule.Policy      // of the permission gate, or nil
	exec     executor          // nil if there is nothing to run
	tallies  []meter.Tally     // one for each stripe of the run log, kept across versions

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
	if e.warnings = slices.Clip(e.warnings); e.version.runner != nil {
		e.warnings = nil // the file's are about what it has to run
	}
	e.problem = cmp.Or(e.problem, stored.Validate(e.kind), e.compileMatch(), e.compileRule())
	switch err := r.vet(&decl); {
	case errors.Is(err, SkipHook):
		e.Disabled = true
	case err != nil:
		e.problem = fmt.Errorf("it is not admitted: %w", err)
	}

	// A job that is handed back cannot wait in the background.
	async := e.Async && (e.Job == nil || r.jobRunner != nil)
	e.setStakes(!async && !e.Shadow, r.abortOnFailure)
	if e.problem == nil {
		e.exec, e.problem = r.executorFor(e)
	}
	if e.problem != nil {
		// An imported async hook is not meant to decide, broken or not.
		e.exec, async = broken{e.problem}, e.Async && e.protocol.Imported()
		e.setStakes(!async && !e.Shadow, r.abortOnFailure)
	} else if e.protocol.Imported() && e.version.runner == nil {
		e.handler = e.layer + stored.Handler()
	}
	if e.Shadow && e.exec != nil {
		e.exec = shadow{e.exec}
	}
	if async && e.exec != nil {
		e.exec = &queued{r, e, e.exec}
	}
	_, exact := e.protocol.Names(nil)
	e.always, e.parallel = exact && !e.readsCall() && e.On == "", e.Parallel && e.exec != nil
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

// setStakes works out what follows from the hook's answer, or from its lack.
func (e *entry) setStakes(decides, abortOnFailure bool) {
	observer := e.kind.Class == kind.Observer
	guardsResult := e.Required && e.kind.HasResult
	e.decides, e.gates, e.outlives = decides, e.kind.Class == kind.Gate, observer && e.Job == nil
	switch e.OnFailure {
	case FailureContinue:
		e.failureBlocks = false
	case "":
		e.failureBlocks = decides && (e.gates || guardsResult || e.kind.EndsRun && abortOnFailure)
	default: // a misspelt policy gets the safer meaning
		e.failureBlocks = decides && !e.kind.Stops
	}
	e.denyBlocks = decides && (!observer || e.failureBlocks || guardsResult || e.kind == kind.PostTool && e.protocol.HidesResult)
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
		if e.where, err = rule.ParseCondition(e.Where); err != nil {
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
	if e.rule, err = rule.Parse(e.If, root); err != nil {
		return fmt.Errorf(`"if": %w`, err)
	}
	if warning := e.rule.Warning(); warning != nil {
		e.warnings = append(e.warnings, fmt.Errorf(`"if": %w (a hook takes one rule)`, warning))
	}
	return nil
}

// readsCall reports whether the hook has an "if" or a "where".
func (e *entry) readsCall() bool { return e.rule != nil || e.where != nil }

// executorFor returns nil for a hook that has nothing to run.
func (r *Registry) executorFor(e *entry) (_ executor, err error) {
	var run Runner
	switch {
	case e.version.runner != nil:
		run = *e.version.runner
	case e.builtin != "":
		if run, err = r.builtinRunner(e); run == nil {
			e.dormant = err == nil
			return nil, err
		}
	case e.Type == TypeRunner:
		return nil, unmet("no runner is bound to it: the host must call Bind")
	case e.Job != nil:
		return &jobHook{r: r, e: e, vars: vars.Expander{HookID: e.ID, Warn: r.warn}}, nil
	case e.Command != "" || e.URL != "" || e.Prompt != "":
		return r.newOutsider(e)
	default:
		return nil, nil
	}
	if e.Timeout > 0 || e.Async {
		return timed{run, hostcode.Timeout(cmp.Or(e.Timeout, r.timeout, external.DefaultTimeout))}, nil
	}
	return run, nil
}

// direct returns the executor that does the hook's work, on the caller's goroutine.
func (e *entry) direct() executor {
	if q, ok := e.exec.(*queued); ok {
		return q.exec
	}
	return e.exec
}

// bare returns the executor without what only changes how it is run.
func (e *entry) bare() executor {
	if s, ok := e.direct().(shadow); ok {
		return s.exec
	}
	return e.direct()
}

// retire ends the processes that the hook keeps between calls.
func (e *entry) retire() {
	if x, ok := e.bare().(*outsider); ok {
		x.Retire()
	}
}

func (e *entry) info() Info {
	source := sourceOf(e.ID)
	info := Info{Hook: e.clone(), Source: source, Layer: e.layer, Removable: source != SourceBuiltin && e.layer == "", Executable: e.exec != nil, Problem: e.problem}
	info.Runs, info.Blocks, info.Failures, info.Time = meter.Sum(e.tallies)
	return info
}

// An executor is one way of running a hook. All of them answer as a [Runner]
// does, so the loop cannot tell them apart.
type executor interface {
	execute(ctx context.Context, c *Context) error
}

func (run Runner) execute(ctx context.Context, c *Context) error { return run(ctx, c) }

// invoke runs x and turns its panic into an error.
func invoke(ctx context.Context, x executor, c *Context) (err error) {
	defer hostcode.Contain(&err)
	return x.execute(ctx, c)
}

// broken is the executor of a hook that cannot run.
type broken struct{ problem error }

func (b broken) execute(context.Context, *Context) error { return b.problem }

// skip is the executor of a hook that is passed over, for the reason given.
type skip string

func (why skip) execute(_ context.Context, c *Context) error {
	c.say().skipped = string(why)
	return nil
}

// timed is the executor of a runner that has a deadline. It runs on a copy of
// the event, so that it can be abandoned.
type timed struct {
	run     Runner
	timeout hostcode.Timeout
}

func (t timed) execute(ctx context.Context, c *Context) error {
	f, err := c.fork()
	if err != nil {
		return err
	}
	ctx, cancel := t.timeout.Start(ctx)
	defer cancel()
	finished, err := hostcode.Wait(ctx, func() error { return t.run(ctx, f) })
	if finished {
		c.join(c, f)
	}
	return err
}

// shadow is the executor of a hook that must change nothing. It runs on a copy of
// the event, of which only the answer is kept, for the record.
type shadow struct{ exec executor }

func (s shadow) execute(ctx context.Context, c *Context) error {
	f, err := c.fork()
	if err != nil {
		return err
	}
	args := f.tool.args
	err = invoke(ctx, s.exec, f)
	if f.tool.args != args {
		f.Note("it would have rewritten the arguments")
	}
	c.answer = f.answer
	return err
}

// queued is the executor of an async hook. It hands a copy of the event to the
// background, where the hook runs in a dispatch of its own.
type queued struct {
	r    *Registry
	e    *entry
	exec executor
}

func (q *queued) execute(ctx context.Context, c *Context) error {
	if q.e.Job != nil && ctx.Err() != nil {
		return fmt.Errorf("the job was not started: %w", context.Cause(ctx))
	}
	f, err := c.fork()
	if err != nil {
		return err
	}
	err = q.r.background.Add(ctx, func(ctx context.Context) {
		ctx, stop := hostcode.Until(ctx, q.r.life)
		defer stop()
		e := *q.e
		if e.exec = q.exec; q.r.life.Err() != nil {
			e.exec = broken{ErrClosed} // what still waits at a shutdown never starts
		}
		d := dispatch{ctx: ctx, r: q.r, snap: f.snap, kind: e.kind, c: f, stripe: q.r.log.Stripe()}
		d.event, d.scope, d.args, e.outlives = f.Event, f.Scope, f.tool.args, false
		d.clock.Start(&q.r.epoch)
		d.runOne(&e)
		d.report()
	})
	if errors.Is(err, background.ErrClosed) {
		return ErrClosed
	}
	c.say().later = err == nil
	return err
}

// applies reports whether the hook is to run on the event as it now stands.
func (d *dispatch) applies(e *entry) bool {
	if d.c.recheck && !d.asksAgain(e) {
		return false
	}
	if e.always {
		return true
	}
	fits := d.fits(e) && d.twin(e) == nil
	if e.readsCall() {
		d.clock.Skip() // to read a call is no part of this hook's run, or of the next one's
	}
	return fits
}

func (d *dispatch) fits(e *entry) bool {
	return d.snap.selects(e, d.c) && d.endFits(e) && d.ruleFits(e) && d.whereFits(e)
}

// endFits applies the hook's "on".
func (d *dispatch) endFits(e *entry) bool {
	if d.kind.Class != kind.Observer || e.On != WhenSuccess && e.On != WhenFailure {
		return true
	}
	return d.c.succeeded() == (e.On == WhenSuccess)
}

// ruleFits applies the hook's "if". What cannot be read cannot be ruled out.
func (d *dispatch) ruleFits(e *entry) bool {
	if e.rule == nil || d.argsErr != nil {
		return true
	}
	// An alias in hooks.json must not explain a call away from a required hook.
	return d.c.tool.present && (e.rule.Applies(d.c.ruleCall(d.ctx, e.view(d.snap).tools)) || e.Required && e.rule.Applies(d.c.ruleCall(d.ctx, d.snap.views[0].tools)))
}

// whereFits applies the hook's "where". What is undecidable cannot be ruled out.
func (d *dispatch) whereFits(e *entry) bool {
	if e.where == nil || d.argsErr != nil {
		return true
	}
	holds, err := e.where.Holds(d.c.ruleCall(d.ctx, e.view(d.snap).tools))
	return d.c.tool.present && (holds || err != nil)
}

// twin returns an earlier copy of an imported handler that fits the event too.
// Agents run such a handler once.
func (d *dispatch) twin(e *entry) *entry {
	for _, earlier := range d.snap.twins[e] {
		if !d.trial && d.fits(earlier) {
			return earlier
		}
	}
	return nil
}

// whyNot is applies for people: it returns why the hook is not to run, or "".
func (d *dispatch) whyNot(e *entry) string {
	switch {
	case e.Disabled:
		return "it is disabled"
	case e.dormant:
		return `the built-in is not active: give it a "config" under "overrides"`
	case !d.snap.selects(e, d.c) && d.c.tool.present:
		return fmt.Sprintf("its match %q does not select the tool %q", e.Match, d.c.tool.name)
	case !d.snap.selects(e, d.c):
		return fmt.Sprintf("its match %q does not select %q", e.Match, e.protocol.Subject(d.c.Event, d.c.text))
	case !d.endFits(e):
		return fmt.Sprintf("it runs only on %s", e.On)
	case !d.ruleFits(e):
		return fmt.Sprintf("the call does not fit its rule %s", e.If)
	case !d.whereFits(e):
		return fmt.Sprintf("the call does not meet its condition %s", e.Where)
	case d.twin(e) != nil:
		return "it repeats " + d.twin(e).ID
	}
	return ""
}

// RunHook runs one hook as [Registry.Dispatch] would if there were no other,
// and waits for it even if it is async. An empty c.Kind is the hook's. If the
// hook is disabled or is not for this event, the result is [StatusSkipped] and
// says why. It is for trying a hook, not for guarding an action.
func (r *Registry) RunHook(ctx context.Context, id string, c *Context) (Result, error) {
	d, e, err := r.newTrial(ctx, id, c)
	if err != nil {
		return Result{}, err
	}
	tried := *e
	d.trial, tried.exec = true, e.direct()
	if why := d.whyNot(e); why != "" {
		tried.exec, tried.always, tried.parallel, d.argsErr = skip(why), true, false, nil
	}
	err = d.runEvent([]*entry{&tried})
	return d.out.Results[0], err
}

// Explain returns why the hook would be passed over for the event, or "" if
// it would run. It runs nothing.
func (r *Registry) Explain(id string, c *Context) (string, error) {
	d, e, err := r.newTrial(context.Background(), id, c)
	if err != nil {
		return "", err
	}
	return d.whyNot(e), nil
}

func (r *Registry) newTrial(ctx context.Context, id string, c *Context) (dispatch, *entry, error) {
	s, err := r.current(ctx)
	if err != nil {
		return dispatch{}, nil, err
	}
	e, err := s.find(id)
	if err != nil {
		return dispatch{}, nil, err
	}
	c = cmp.Or(c, &Context{})
	c.Kind = cmp.Or(c.Kind, e.Kind)
	d, err := r.newDispatch(ctx, c)
	if err == nil && c.Kind != e.Kind {
		err = fmt.Errorf("%s is a %s hook, and the event is %s", id, e.Kind, c.Kind)
	}
	if c.tool.present {
		d.argsErr = checkArgs(c.tool.args)
	}
	return d, e, err
}

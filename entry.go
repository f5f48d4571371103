package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/match"
	"github.com/hooks/hooks/internal/rule"
	"github.com/hooks/hooks/internal/text"
)

// A declaration is a hook as a file or a program states it.
type declaration struct {
	Hook
	problem  error          // what was wrong with the statement
	warnings []error        // what in it does not do what its author meant
	config   *jsonfile.Node // of a built-in
	version  version
}

// A version tells whether an entry can be kept when the registry changes,
// and with it the entry's workers.
type version struct {
	text, override string
	runner         *Runner
}

// An entry is a hook made ready to run. It never changes.
type entry struct {
	declaration
	kind    kindIndex
	exec    executor // nil if there is nothing to run
	tallies []tally  // one for each stripe, kept across versions

	always        bool // it is due wherever the index has it
	gates         bool
	outlives      bool // it runs although the caller has given up
	denyBlocks    bool
	failureBlocks bool
	async         bool
	parallel      bool
	dormant       bool // a built-in that is not active

	matcher match.Matcher
	rule    *rule.Rule

	dialect *dialect.Dialect
	event   *dialect.Event  // nil unless the dialect is foreign
	foreign dialect.Matcher // takes the place of matcher then
	handler string          // the same for imported hooks that do the same
}

// An unmet is a problem that lies in the host, not in the entry, so it does
// not keep the entry from being saved.
type unmet string

func (u unmet) Error() string { return string(u) }

// compile never fails: a hook with a problem gets an executor that reports
// it, and applies wherever it cannot be ruled out.
func (r *Registry) compile(decl declaration) *entry {
	e := &entry{declaration: decl}
	e.kind, _ = e.Kind.index() // checked by whoever declared it
	spec := &kinds[e.kind]
	if decl.version.runner != nil {
		e.warnings = nil
	}
	e.problem = cmp.Or(e.problem, e.validate(spec), e.compileDialect(), e.compileMatch(), e.compileRule(spec, r.dir))
	e.gates, e.outlives = spec.class == ClassGate, spec.class == ClassObserver && e.Job == nil
	switch e.OnFailure {
	case FailureContinue:
	case "":
		e.failureBlocks = e.gates || spec.aborts && r.abortOnFailure
	default: // a misspelt policy gets the safer meaning
		e.failureBlocks = !spec.stops
	}
	if e.problem == nil {
		e.async = e.Async && (e.Job == nil || r.jobRunner != nil)
		e.exec, e.problem = r.executorFor(e)
	}
	if e.problem != nil {
		e.exec = broken{e.problem}
		// An imported async hook is not meant to decide, broken or not.
		e.async = e.Async && e.event != nil
	}

	e.denyBlocks = spec.class != ClassObserver || e.failureBlocks || e.kind == postTool && e.dialect.HidesResult
	e.async = e.async && e.exec != nil
	e.parallel = e.Parallel && e.exec != nil
	if e.event != nil && e.problem == nil && e.version.runner == nil {
		e.handler = fmt.Sprintf("%#v", []any{
			e.Dialect, e.Kind, e.On, e.Command, e.Args, e.Shell, e.Dir, e.Env, e.URL, e.Headers, e.Prompt, e.Model, e.Async, e.OnFailure,
		})
	}
	e.always = e.indexed() && e.rule == nil && e.On == ""
	return e
}

// indexed reports whether the index alone tells if the hook matches.
func (e *entry) indexed() bool {
	_, only := e.matcher.Names()
	return e.foreign == nil && (only || e.matcher.All())
}

func (r *Registry) executorFor(e *entry) (executor, error) {
	run := Runner(nil)
	switch {
	case e.version.runner != nil:
		run = *e.version.runner
	case sourceOf(e.ID) == SourceBuiltin:
		var err error
		if run, err = r.builtinRunner(e); run == nil {
			e.dormant = err == nil
			return nil, err
		}
	case e.Type == TypeRunner:
		return nil, unmet("no runner is bound to it: the host must call Bind")
	case e.Job != nil:
		return &jobHook{r: r, e: e, vars: &variables{r: r, hookID: e.ID}}, nil
	case e.Command != "":
		return r.newCommand(e)
	case e.URL != "":
		return r.newEndpoint(e)
	case e.Prompt != "":
		return r.newPrompt(e)
	default:
		return nil, nil
	}
	if e.Timeout > 0 || e.async {
		return timed{run, newDeadline(cmp.Or(e.Timeout, r.timeout, defaultTimeout))}, nil
	}
	return run, nil
}

func (e *entry) compileDialect() error {
	if e.dialect = dialect.Lookup(e.Dialect); e.dialect == nil {
		e.dialect = dialect.Lookup("")
		return fmt.Errorf("unknown dialect %q%s: use one of %s",
			e.Dialect, text.Suggest(e.Dialect, dialect.Names()), strings.Join(dialect.Names(), ", "))
	}
	if e.dialect.Foreign() {
		if e.event = e.dialect.EventFor(string(e.Kind), string(e.On)); e.event == nil {
			return fmt.Errorf(`%s has no event for %s: change "kind" or leave "dialect" out`, e.Dialect, e.Kind)
		}
	}
	return nil
}

func (e *entry) compileMatch() (err error) {
	switch {
	case e.event != nil:
		e.foreign, err = e.dialect.Matcher(text.Plain(e.Match), e.event)
	case e.Dialect == e.dialect.Name && !e.dialect.Foreign():
		// A matcher with a fault must not rule anything out.
		if err = checkToolNames(e.Match); err == nil || !kinds[e.kind].needs {
			e.matcher, err = match.Compile(e.Match)
		}
		if err == nil {
			e.respellMatch()
		}
	}
	if err != nil {
		return fmt.Errorf(`"match": %w`, err)
	}
	return nil
}

// respellMatch makes a match that selects nothing select what it was meant to.
func (e *entry) respellMatch() {
	meant := strings.TrimSpace(text.Plain(e.Match))
	if kinds[e.kind].tool {
		meant = match.Respell(e.Match, func(name string) bool { return dialect.FamilyOf(name) != "" })
	}
	if m, err := match.Compile(meant); err == nil && strings.TrimSpace(meant) != strings.TrimSpace(e.Match) {
		if kinds[e.kind].tool {
			e.matcher = m
		} else if e.matcher, err = match.Compile(e.Match + "|" + meant); err != nil { // an event may have any name
			e.matcher = m
		}
		e.warnings = append(e.warnings, fmt.Errorf(`"match": %+q is read as %q: write that`, e.Match, meant))
	}
}

// checkToolNames refuses a match that was meant for a tool and selects none.
func checkToolNames(pattern string) error {
	for name := range strings.SplitSeq(pattern, "|") {
		name = strings.TrimSpace(name)
		if strings.HasPrefix(strings.ToLower(name), toolPrefix) && !strings.HasPrefix(name[len(toolPrefix):], "*") {
			return fmt.Errorf("%q is an event, and here the tool's name is matched: leave %q out", name, toolPrefix)
		}
		if strings.ContainsAny(name, " ;") && !strings.ContainsAny(name, "[,") {
			return fmt.Errorf(`%q is no tool's name: join names with |, and put a rule under "if"`, name)
		}
	}
	return nil
}

func (e *entry) compileRule(spec *kindSpec, dir string) (err error) {
	if e.If == "" {
		return nil
	}
	if !spec.tool {
		return errors.New(`"if" is a rule about a tool call, and this kind has none: use "match"`)
	}
	root := ""
	if e.event != nil {
		root = resolve(dir, e.Dir)
	}
	if e.rule, err = rule.Parse(e.If, root); err != nil {
		return fmt.Errorf(`"if": %w`, err)
	}
	if warning := e.rule.Warning(); warning != nil {
		e.warnings = append(e.warnings, fmt.Errorf(`"if": %w (a hook takes one rule)`, warning))
	}
	return nil
}

// A retirer is an executor that keeps processes between calls.
type retirer interface{ retire() }

func (e *entry) retire() {
	if x, ok := e.exec.(retirer); ok {
		x.retire()
	}
}

package policy

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/verdict"
)

// A Config is a policy as it is written.
type Config struct {
	Deny, Ask, Allow []string
	Rules            []Spec
	Packs            []string
	Off              []string            // ids of rules, and names of packs
	Except           map[string][]string // further exceptions, by the id of a pack's rule
	Marks            map[string]MarkSpec // by name
	Default          verdict.Verdict     // for a call that no rule settles
	// Own holds the absolute paths of the files that the policy comes from.
	// Whatever it allows, a call that may change one is asked about.
	Own []string
	// Copies holds the directories of copies, which the files pack keeps every call out of.
	Copies []string
}

// A Policy judges calls by its rules. It is safe for concurrent use.
type Policy struct {
	clauses  [verdict.Deny + 1][]*clause // by action
	windows  *builtinPack                // that pack, if it is on and its rules are not among the clauses
	shadows  []*Policy
	counts   bool
	fallback verdict.Verdict
	own      []string
	warnings []error

	marks   []mark
	memory  Memory
	secrets []*clause // the rules of that pack that are on
}

// Default returns the verdict on a call that no rule settles.
func (p *Policy) Default() verdict.Verdict { return max(p.fallback, verdict.Pass) }

// NewPolicy compiles a policy. The error names everything that is wrong, each
// with its place, and comes with the policy of the rest.
func NewPolicy(config Config) (*Policy, error) {
	if config.Default > verdict.Deny {
		return nil, fmt.Errorf("the default, %v, is unknown", config.Default)
	}
	p := &Policy{fallback: config.Default, own: config.Own}
	var errs []error
	lists := [][]string{verdict.Allow: config.Allow, verdict.Ask: config.Ask, verdict.Deny: config.Deny}
	for action, list := range slices.Backward(lists) {
		for i, text := range list {
			errs = append(errs, p.add(Spec{Action: verdict.Verdict(action), If: text},
				fmt.Sprintf("%v[%d]", verdict.Verdict(action), i), ".if"))
		}
	}
	var ids []string
	for i, spec := range config.Rules {
		place := fmt.Sprintf("rules[%d]", i)
		if spec.ID != "" && slices.Contains(ids, spec.ID) {
			errs = append(errs, fmt.Errorf("%s.id %q is taken: give each rule its own", place, spec.ID))
		}
		ids = append(ids, spec.ID)
		errs = append(errs, p.add(spec, place, ""))
	}
	errs = append(errs, p.addPacks(config), p.addMarks(config.Marks))
	p.guardMarks()
	errs = append(errs, p.switchOff(config.Off, ids), p.addExceptions(config.Except), p.planMemory())
	errs = append(errs, p.guardCopies(config.Copies))
	p.partShadows()
	return p, errors.Join(errs...)
}

// add compiles spec. Its problems are given at place, less the field implied.
func (p *Policy) add(spec Spec, place, implied string) error {
	c, warnings, err := newClause(spec)
	for _, warning := range warnings {
		p.warnings = append(p.warnings, &placedError{warning, place, implied})
	}
	if err != nil {
		return &placedError{err, place, implied}
	}
	p.clauses[spec.Action] = append(p.clauses[spec.Action], c)
	return nil
}

// A placedError is an error in a field of the rule at place.
type placedError struct {
	err     error
	place   string
	implied string // the field that need not be named
}

func (e *placedError) Error() string { return e.place + strings.TrimPrefix(e.err.Error(), e.implied) }

func (e *placedError) Unwrap() error { return e.err }

// Warnings returns the [Rule.Warning] of each rule that has one, with its place.
func (p *Policy) Warnings() []error { return p.warnings }

// Specs returns the policy's rules, strongest first and shadows last. They must
// not be changed.
func (p *Policy) Specs() []Spec {
	specs := specsOf(slices.Concat(
		p.clauses[verdict.Deny], p.clauses[verdict.Ask], p.windowsRules(), p.clauses[verdict.Allow]))
	for _, alone := range p.shadows {
		specs = append(specs, alone.Specs()...)
	}
	return specs
}

func specsOf(clauses []*clause) []Spec {
	specs := make([]Spec, len(clauses))
	for i, c := range clauses {
		specs[i] = c.Spec
	}
	return specs
}

// Counts reports whether the policy needs [Call.Count].
func (p *Policy) Counts() bool { return p.counts }

// SessionSums yields the limits on a sum for each session, by the names of their rules.
// A nil policy has none.
func (p *Policy) SessionSums() iter.Seq2[string, *limit.Limit] {
	return func(yield func(string, *limit.Limit) bool) {
		if p == nil {
			return
		}
		for _, part := range append([]*Policy{p}, p.shadows...) {
			for _, c := range slices.Concat(part.clauses[:]...) {
				if c.sum != nil && c.limit.Window == 0 && !yield(c.name(c.rules[0]), c.limit) {
					return
				}
			}
		}
	}
}

// partShadows makes each shadow rule a policy of its own.
func (p *Policy) partShadows() {
	for action, clauses := range p.clauses {
		p.clauses[action] = slices.DeleteFunc(clauses, func(c *clause) bool {
			p.counts = p.counts || c.limit != nil
			if c.Shadow {
				p.shadows = append(p.shadows, &Policy{})
				p.shadows[len(p.shadows)-1].clauses[action] = []*clause{c}
			}
			return c.Shadow
		})
	}
}

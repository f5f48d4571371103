package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// A MarkSpec says which calls set a mark, and which clear it. Either may be empty.
type MarkSpec struct{ Set, Clear string }

// A mark is a [MarkSpec] that is ready to be tried.
type mark struct {
	name       string
	set, clear *clause
}

func (p *Policy) addMarks(specs map[string]MarkSpec) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		spec, place := specs[name], "marks."+name
		compile := func(field, rule string) *clause {
			if rule == "" {
				return nil
			}
			c, warnings, err := newClause(Spec{Action: verdict.Ask, If: rule})
			for _, warning := range warnings {
				p.warnings = append(p.warnings, &placedError{warning, place + field, ".if"})
			}
			if err != nil {
				errs = append(errs, &placedError{err, place + field, ".if"})
			}
			return c
		}
		if err := session.CheckName(name); err != nil {
			errs = append(errs, fmt.Errorf("marks: %w", err))
		}
		if session.IsBuiltin(name) && spec.Clear != "" {
			errs = append(errs, fmt.Errorf(`%s.clear: only a person can clear it, with "hooks session"`, place))
		}
		p.marks = append(p.marks, mark{name, compile(".set", spec.Set), compile(".clear", spec.Clear)})
	}
	return errors.Join(errs...)
}

// Memory says what must be remembered of a session, for rules to be judged.
type Memory struct {
	Untrusted, Private bool // those marks
	OwnMarks           bool
	Vouchers           bool
}

// MemoryFor returns what it takes to read these marks.
func MemoryFor(marks []string) Memory {
	return Memory{
		Untrusted: slices.Contains(marks, session.Untrusted),
		Private:   slices.Contains(marks, session.Private),
		OwnMarks:  slices.ContainsFunc(marks, func(name string) bool { return !session.IsBuiltin(name) }),
	}
}

// And returns what the two need together.
func (m Memory) And(n Memory) Memory {
	return Memory{
		Untrusted: m.Untrusted || n.Untrusted,
		Private:   m.Private || n.Private,
		OwnMarks:  m.OwnMarks || n.OwnMarks,
		Vouchers:  m.Vouchers || n.Vouchers,
	}
}

// Memory returns what the policy needs remembered.
func (p *Policy) Memory() Memory { return p.memory }

// clearRule is the id of the rule that keeps an agent from clearing a mark.
const clearRule = "injection/clear"

// planMemory works out what the rules need of a session, and fails on a mark that is unknown.
func (p *Policy) planMemory() error {
	var errs []error
	declared := p.Marks()
	p.memory = MemoryFor(declared)
	for _, c := range slices.Concat(p.clauses[:]...) {
		named := slices.Concat(c.where.Marks(), c.sum.Marks())
		if err := CheckMarks(named, declared); err != nil {
			errs = append(errs, fmt.Errorf("the rule %s: %w", c.name(c.rules[0]), err))
		}
		p.memory = p.memory.And(MemoryFor(named)).And(Memory{Vouchers: c.Unvouched})
		if !c.own && standsFor("secrets", c.ID) && !c.Shadow {
			p.secrets = append(p.secrets, c)
		}
	}
	return errors.Join(errs...)
}

// guardMarks gives a policy that reads marks the rule of the pack that protects them.
func (p *Policy) guardMarks() {
	readsMarks := func(c *clause) bool { return c.where.Marks() != nil }
	isGuard := func(c *clause) bool { return !c.own && c.ID == clearRule }
	all := slices.Concat(p.clauses[:]...)
	if (p.marks != nil || slices.ContainsFunc(all, readsMarks)) && !slices.ContainsFunc(all, isGuard) {
		p.clauses[verdict.Deny] = append(p.clauses[verdict.Deny], packRulesNamed(clearRule)...)
	}
}

// CheckMarks fails if one of the named marks is neither built in nor declared.
func CheckMarks(named, declared []string) error {
	for _, name := range named {
		if !session.IsBuiltin(name) && !slices.Contains(declared, name) {
			known := append([]string{session.Untrusted, session.Private}, declared...)
			return fmt.Errorf(`session.%s is no mark%s: declare it under "marks" in this layer's permission gate`,
				name, text.Suggest(name, known))
		}
	}
	return nil
}

// Marks returns the names of the marks that the policy declares.
func (p *Policy) Marks() (names []string) {
	for _, m := range p.marks {
		names = append(names, m.name)
	}
	return names
}

// Unset returns the names of the policy's own marks that no call sets.
func (p *Policy) Unset() (names []string) {
	for _, m := range p.marks {
		if m.set == nil && !session.IsBuiltin(m.name) {
			names = append(names, m.name)
		}
	}
	return names
}

// Clears returns the marks that the call clears, or might. Here and in [Policy.Sets],
// what a lower layer declares of the tool does not count.
func (p *Policy) Clears(call Call) (names []string) {
	if p.marks == nil {
		return nil
	}
	s, done := call.subject()
	defer done()
	for _, m := range p.marks {
		if m.clear != nil && m.clear.catchesAsRead(s).answer != no {
			names = append(names, m.name)
		}
	}
	return names
}

// Sets returns the marks that a call surely sets, now that it has ended. One that has
// failed sets only the built-in ones, for which a doubt is enough.
func (p *Policy) Sets(call Call, failed bool) (names []string) {
	if p.marks == nil {
		return nil
	}
	s, done := call.subject()
	defer done()
	for _, m := range p.marks {
		switch {
		case m.set == nil:
		case session.IsBuiltin(m.name) && m.set.catches(s).answer != no,
			!failed && m.set.catchesAsRead(s).answer == yes:
			names = append(names, m.name)
		}
	}
	return names
}

// IsUntrusted reports whether outsiders may have written a part of what the call returns.
func IsUntrusted(call Call) bool {
	s, done := call.subject()
	defer done()
	if s.Known.IsUntrusted(s.Source, s.Tool) || s.Widest().IsUntrusted(s.Source, s.Tool) {
		return true
	}
	reading := s.widest().reading()
	for i := range reading.Effects {
		if e := &reading.Effects[i]; e.Kind == effect.Fetch && !isLoopback(e) {
			return true
		}
	}
	return slices.ContainsFunc(reading.Commands, (*effect.Command).ShowsForge)
}

// IsPrivate reports whether the call returns data that must not leak: its tool is declared
// so, or it reads what the secrets pack asks about. The policy, which may be nil, has a
// say in that if it has the pack on.
func (p *Policy) IsPrivate(call Call) bool {
	s, done := call.subject()
	defer done()
	if declared := s.Widest().Declared; declared != nil && declared.Private {
		return true
	}
	if p != nil && s.passed == p {
		return false
	}
	var rules []*clause
	if p != nil {
		rules = p.secrets
	}
	if rules == nil {
		rules = packRulesNamed("secrets")
	}
	return slices.ContainsFunc(rules, func(c *clause) bool {
		found := c.catches(s).effect
		return found != nil && found.Kind != effect.Write && found.Kind != effect.Delete
	})
}

// A Session is the state of a call's session, as one layer sees it.
type Session struct {
	Reading *session.Reading
	Layer   string
	Cleared []string // the marks that the call itself clears
}

var errNoSession = errors.New("the session cannot be read")

// mark returns the mark if it is set, or else nil.
func (s *subject) mark(name string) (*session.Mark, error) {
	if s.Session.Reading == nil || slices.Contains(s.Session.Cleared, name) {
		return nil, nil
	}
	mark, err := s.Session.Reading.Mark(s.Context, session.ID(s.Session.Layer, name))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoSession, err)
	}
	return mark, nil
}

// markCauses returns what has set the marks that a condition names, to go on a reason with.
func (s *subject) markCauses(c *Condition) string {
	var causes strings.Builder
	for _, name := range c.Marks() {
		if mark, _ := s.mark(name); mark != nil { // an error is in the finding
			fmt.Fprintf(&causes, ". The session is marked %s since %s", name, s.brief(cmp.Or(mark.Call, mark.HookID)))
		}
	}
	return causes.String()
}

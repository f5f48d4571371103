package policy

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// addExceptions loosens the rules of the packs that are on, by their ids.
func (p *Policy) addExceptions(except map[string][]string) error {
	var errs []error
	for _, id := range slices.Sorted(maps.Keys(except)) {
		place := fmt.Sprintf("except[%q]", id)
		if len(packRulesNamed(id)) == 0 {
			errs = append(errs, fmt.Errorf(`%s is no rule of a pack%s: "hooks packs" lists them, `+
				`and a rule of your own has an "except" itself`+text.OrUpgrade, place, text.Suggest(id, builtInIDs())))
			continue
		}
		rules, warnings, err := parseExceptions(except[id])
		for _, warning := range warnings {
			p.warnings = append(p.warnings, &placedError{warning, place, ".except"})
		}
		if err != nil {
			errs = append(errs, &placedError{err, place, ".except"})
		} else if !p.loosen(id, except[id], rules) {
			p.warnings = append(p.warnings,
				fmt.Errorf("%s has no effect, as no such rule is on here: remove it", place))
		}
	}
	return errors.Join(errs...)
}

func parseExceptions(texts []string) (rules []*Rule, warnings []error, err error) {
	c, warnings, err := newClause(Spec{Action: verdict.Ask, If: "*", Except: texts})
	return c.excepts, warnings, err
}

// loosen gives exceptions to the packs' rules that id stands for, and reports whether any is on.
func (p *Policy) loosen(id string, texts []string, rules []*Rule) (found bool) {
	for _, clauses := range p.clauses {
		for i, c := range clauses {
			if !c.own && standsFor(id, c.ID) {
				clauses[i], found = c.with(texts, rules), true
			}
		}
	}
	return found
}

// with returns a copy of c with more exceptions, since all policies share a pack's rules.
func (c *clause) with(texts []string, rules []*Rule) *clause {
	loosened := *c
	loosened.Except = slices.Concat(c.Except, texts)
	loosened.excepts = slices.Concat(c.excepts, rules)
	return &loosened
}

// Exceptions returns, by the ids of the packs' rules, the exceptions under which they
// would let just this call be. It returns none if it finds no such, or if a pack denies
// the call: those rules are for what nobody means.
func (p *Policy) Exceptions(call Call) map[string][]string {
	s, done := call.subject()
	defer done()
	if slices.ContainsFunc(p.own, func(file string) bool { return p.threatens(s, file) }) {
		return nil // that is asked about whatever the rules say
	}
	byRule := map[string][]string{}
	for _, c := range slices.Concat(p.clauses[verdict.Deny], p.asksFor(s)) {
		if c.own || c.catches(s).answer == no {
			continue
		}
		exceptions := c.exceptionsFor(s)
		if exceptions == nil || c.Action == verdict.Deny {
			return nil
		}
		byRule[c.ID] = exceptions
	}
	return byRule
}

// exceptionsFor returns one exception for each effect that c catches, or none.
func (c *clause) exceptionsFor(s *subject) (exceptions []string) {
	const most = 5
	for len(exceptions) <= most {
		found := c.catches(s)
		if found.answer == no {
			return exceptions
		}
		if found.effect == nil {
			return nil
		}
		exception, loosened := c.exceptionFor(s, found.effect)
		if loosened == nil || s.widest().reading().Mask(exception) != exception {
			return nil
		}
		exceptions = append(exceptions, exception)
		c = loosened
	}
	return nil
}

// exceptionFor returns the narrowest exception that covers an effect, and c with it.
func (c *clause) exceptionFor(s *subject, e *placedEffect) (string, *clause) {
	for _, candidate := range candidatesFor(s, e.Effect) {
		rules, warnings, err := parseExceptions([]string{candidate})
		if err != nil || warnings != nil {
			continue
		}
		if loosened := c.with([]string{candidate}, rules); loosened.catches(s).effect != e {
			return candidate, loosened
		}
	}
	return "", nil
}

// candidatesFor returns the rules that may cover an effect and little else, the best
// first. None is about @run, which holds with any further words, or about @read, which
// holds for sending the file too.
func candidatesFor(s *subject, e *effect.Effect) (rules []string) {
	if path := portablePath(e, s.projectDir()); path != "" && e.Kind != effect.Read {
		rules = append(rules, "@"+string(e.Kind)+"("+path+")")
	}
	by := e.By
	for runner := range s.readingOf(e).Runners(e.Place) {
		by = runner // in the end, the one that the call spells out
	}
	if by == nil {
		if path := portablePath(e, s.Dir); path != "" {
			rules = append(rules, s.Tool+"("+path+")")
		}
		return rules
	}
	var words []string
	for _, word := range by.Line {
		if !shell.Known(word) || strings.Contains(word, "*") {
			return rules
		}
		words = append(words, shell.Quote(word))
	}
	return append(rules, "shell("+strings.Join(words, " ")+")")
}

// readingOf returns the reading of the call that has e: its own, or that with what lower layers declare.
func (s *subject) readingOf(e *effect.Effect) *effect.Reading {
	own := s.reading()
	for i := range own.Effects {
		if e == &own.Effects[i] {
			return own
		}
	}
	return s.widest().reading()
}

// portablePath returns the path of an effect from base or the home directory, as a file
// that a team shares must have it, or "".
func portablePath(e *effect.Effect, base string) string {
	if !e.Kind.OnPath() || !shell.Known(e.Target) || strings.ContainsAny(e.Target, `*?[]{}()|"'\`) {
		return ""
	}
	path, base := shell.Clean(e.Target), filepath.ToSlash(base)
	if strings.HasPrefix(base+"/", path+"/") { // it would cover the whole of base
		return ""
	}
	if below, ok := strings.CutPrefix(path, base+"/"); ok {
		return "./" + below
	}
	if below, ok := strings.CutPrefix(path, effect.Home()+"/"); ok {
		return "~/" + below
	}
	return path
}

// Overrides returns the id of a pack's rule that stops even the plainest call which an
// allow rule describes, or "". Call gives that call its directory and its table of tools.
func (p *Policy) Overrides(allow string, call func(tool, args string) Call) string {
	tool, args := plainestCall(allow)
	if tool == "" {
		return ""
	}
	c := call(tool, args)
	s, done := c.subject()
	defer done()
	for _, c := range slices.Concat(p.clauses[verdict.Deny], p.asksFor(s)) {
		if !c.own && c.catches(s).answer == yes {
			return c.ID
		}
	}
	return ""
}

// plainestCall returns a call that a rule describes, with nothing for its stars to stand
// for. The tool is empty if the rule has no pattern to go by.
func plainestCall(rule string) (tool, args string) {
	tool, pattern, err := cut(strings.TrimSpace(rule))
	if err != nil || pattern == "" || strings.ContainsAny(tool, "|*") {
		return "", ""
	}
	tool = strings.TrimPrefix(tool, "@")
	command := strings.ReplaceAll(strings.TrimSuffix(pattern, ":*"), "*", "")
	path := strings.ReplaceAll(strings.ReplaceAll(pattern, "**", "*"), "*", "a")
	switch strings.ToLower(tool) {
	case "shell", "bash":
		return "shell", `{"command":` + rawjson.Quote(command) + "}"
	case "read", "write", "edit":
		return tool, `{"file_path":` + rawjson.Quote(path) + "}"
	}
	return "", ""
}

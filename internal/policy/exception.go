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
				`and a rule of your own has an "except" itself`, place, text.Suggest(id, builtInIDs())))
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

// Exceptions returns narrow exceptions under which the pack's rule with that id would
// let the call be. It returns none for another rule, or if it finds none that works.
func (p *Policy) Exceptions(call Call, id string) (exceptions []string) {
	all := slices.Concat(p.clauses[verdict.Deny], p.clauses[verdict.Ask])
	i := slices.IndexFunc(all, func(c *clause) bool { return !c.own && c.ID == id })
	if i < 0 {
		return nil
	}
	s, done := call.subject()
	defer done()
	const most = 5
	for c := all[i]; len(exceptions) <= most; {
		caught := c.catches(s).effect
		if caught == nil {
			return exceptions
		}
		exception, loosened := c.exceptionFor(s, caught)
		if loosened == nil {
			break
		}
		exceptions, c = append(exceptions, exception), loosened
	}
	return nil
}

// exceptionFor returns the narrowest exception that covers an effect, and c with it.
func (c *clause) exceptionFor(s *subject, e *placedEffect) (string, *clause) {
	for _, candidate := range exceptionsFor(e.Effect, s.projectDir()) {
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

// exceptionsFor returns the rules that may cover an effect, the narrowest first.
func exceptionsFor(e *effect.Effect, project string) (rules []string) {
	isPlain := func(word string) bool { return shell.Known(word) && !strings.ContainsAny(word, "*?[]{}()|\"'\\") }
	if target := e.Target; isPlain(target) && e.Kind != effect.Run && e.Kind != effect.Query {
		if e.Kind.OnPath() {
			target = shell.Clean(target)
		}
		if below, ok := strings.CutPrefix(target, filepath.ToSlash(project)+"/"); ok {
			target = "./" + below
		} else if below, ok := strings.CutPrefix(target, effect.Home()+"/"); ok {
			target = "~/" + below
		}
		rules = append(rules, "@"+string(e.Kind)+"("+target+")")
	}
	if e.By == nil {
		return rules
	}
	words := []string{e.By.Program}
	for _, word := range e.By.Line[1:] {
		if !isPlain(word) || strings.Contains(word, " ") {
			break
		}
		words = append(words, word)
	}
	for n := len(words); n > 0; n-- {
		rules = append(rules, "@run("+strings.Join(words[:n], " ")+")")
	}
	return rules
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
	for _, c := range slices.Concat(p.clauses[verdict.Deny], p.clauses[verdict.Ask]) {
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

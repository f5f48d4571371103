package script

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A Make is a command line of make.
type Make struct {
	Makefiles []string // those that -f names
	Operands  []string // goals and assignments
	Always    bool     // -B: no file is up to date
	Dry       bool     // -n: no recipe runs, though $(shell) does
}

// Make returns what make would run, in order.
func (r Run) Make(command Make) []shell.Excerpt {
	files := command.Makefiles
	if files == nil {
		file, _, ok := r.first(r.Dir, "GNUmakefile", "makefile", "Makefile")
		if !ok {
			return nil
		}
		// Where case is ignored, both names lead to one file, and its usual name has a capital.
		if usual := join(r.Dir, "Makefile"); os.SameFile(r.stat(file), r.stat(usual)) {
			file = usual
		}
		files = []string{file}
	}
	m := &makefile{Run: r, variables: map[string]*variable{}, targets: map[string]*target{}}
	var goals []string
	for _, operand := range command.Operands {
		if a, ok := parseAssignment(operand); ok {
			m.variables[a.name] = &variable{parts: []string{a.value}, fixed: true}
		} else {
			goals = append(goals, operand)
		}
	}
	m.variables["MAKECMDGOALS"] = &variable{parts: goals, expanded: true}
	for _, file := range files {
		m.include(join(r.Dir, file))
	}
	if command.Dry {
		return m.excerpts
	}
	if goals == nil {
		goals = []string{cmp.Or(m.tested("$(.DEFAULT_GOAL)"), m.goal)}
	}
	for _, goal := range goals {
		m.build(goal, command.Always)
	}
	return m.excerpts
}

// build adds the recipes that a target needs, and reports whether it would be made anew.
func (m *makefile) build(name string, always bool) bool {
	t := m.target(name)
	if t.visited || m.depth == maxDepth/2 || !m.spend(headSize/8) {
		return t.remade
	}
	t.visited = true
	m.depth++
	defer func() { m.depth-- }()
	defer m.scope(t.assignments)()

	rules := m.rulesOf(name, t)
	if rules == nil {
		return t.phony
	}
	var prerequisites []string
	for _, r := range rules {
		stem, _ := stemOf(r.pattern, name)
		for _, prerequisite := range withStem(r.prerequisites, stem) {
			t.remade = m.build(prerequisite, always) || t.remade
			prerequisites = append(prerequisites, prerequisite)
		}
		for _, prerequisite := range withStem(r.orderOnly, stem) {
			m.build(prerequisite, always)
		}
	}
	t.remade = t.remade || t.phony || always || m.isStale(name, prerequisites)
	if !t.remade {
		return false
	}
	for _, r := range recipesOf(rules) {
		stem, _ := stemOf(r.pattern, name)
		first := slices.Concat(withStem(r.prerequisites, stem), []string{""})[0]
		all := strings.Join(prerequisites, " ")
		m.with(func() { m.addRecipe(r) }, "@", name, "*", stem, "<", first, "^", all, "+", all, "?", all)
	}
	return true
}

// scope makes the assignments of a target, and returns the function that undoes them.
func (m *makefile) scope(assignments []assignment) (undo func()) {
	outer := map[string]*variable{}
	for _, a := range assignments {
		if _, saved := outer[a.name]; !saved {
			outer[a.name] = m.variables[a.name]
		}
		m.assign(a)
	}
	return func() {
		for name, v := range outer {
			m.variables[name] = v
		}
	}
}

// rulesOf returns a target's own rules, after a pattern rule if none of them has a recipe.
func (m *makefile) rulesOf(name string, t *target) []*rule {
	if t.phony || recipesOf(t.rules) != nil || !m.spend(len(m.patterns)*len(name)) {
		return t.rules
	}
	for _, r := range m.patterns {
		stem, ok := stemOf(r.pattern, name)
		if ok && r.recipe != nil && !slices.ContainsFunc(withStem(r.prerequisites, stem), m.cannotBeMade) {
			return slices.Concat([]*rule{r}, t.rules)
		}
	}
	return t.rules
}

func (m *makefile) cannotBeMade(name string) bool {
	return m.targets[name] == nil && m.stat(join(m.Dir, name)) == nil
}

// recipesOf returns the rules whose recipes run: the last that has one, or each that is written with ::.
func recipesOf(rules []*rule) (running []*rule) {
	for _, r := range rules {
		if r.recipe != nil && !r.double {
			running = nil
		}
		if r.recipe != nil {
			running = append(running, r)
		}
	}
	return running
}

func withStem(names []string, stem string) []string {
	if stem == "" {
		return names
	}
	filled := make([]string, len(names))
	for i, name := range names {
		filled[i] = strings.Replace(name, "%", stem, 1)
	}
	return filled
}

// isStale reports whether a file is missing, or may be older than one that it is made from.
func (m *makefile) isStale(name string, prerequisites []string) bool {
	made := m.stat(join(m.Dir, name))
	return made == nil || slices.ContainsFunc(prerequisites, func(prerequisite string) bool {
		source := m.stat(join(m.Dir, prerequisite))
		return source == nil || source.ModTime().After(made.ModTime())
	})
}

// addRecipe adds each line of a recipe as a script of its own or, under .ONESHELL, all as one.
func (m *makefile) addRecipe(r *rule) {
	var scripts []line
	for _, l := range r.recipe {
		m.at = place{r.file, l.number}
		// A variable that was made with define may hold several lines.
		for _, expanded := range continued(m.expand(l.text)) {
			// What nothing sets, in front of a command, is for a prefix such as @ or sudo.
			if text := strings.TrimLeft(expanded.text, "@+- \t"+unset); text != "" {
				scripts = append(scripts, line{final(text), l.number})
			}
		}
	}
	if m.targets[".ONESHELL"] != nil && scripts != nil {
		scripts = []line{{oneScript(scripts), scripts[0].number}}
	}
	for _, script := range scripts {
		env := m.environment(script.text)
		m.excerpts = append(m.excerpts,
			shell.Excerpt{Path: r.file, Line: script.number, Text: script.text, Dir: m.Dir, Env: env})
	}
}

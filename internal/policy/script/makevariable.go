package script

import (
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A variable is one of make's.
type variable struct {
	parts     []string // of its value; += adds one
	expanded  bool     // the value is final, as with :=
	fixed     bool     // it was given on the command line
	expanding bool
}

// An assignment is NAME = value, with any of make's operators.
type assignment struct {
	name, operator, value       string
	exports, overrides, defines bool
}

// parseAssignment reports whether text is an assignment, or the first line of a define.
func parseAssignment(text string) (a assignment, ok bool) {
	for {
		word, rest := cutWord(text)
		if !slices.Contains([]string{"export", "override", "private", "define"}, word) ||
			rest == "" || strings.ContainsAny(rest[:1], ":=?+") {
			break
		}
		a.exports = a.exports || word == "export"
		a.overrides = a.overrides || word == "override"
		a.defines = a.defines || word == "define"
		text = rest
	}
	equals := indexOutside(text, "=")
	if equals < 0 {
		a.name, a.operator = text, "="
		return a, a.defines
	}
	name := strings.TrimRight(text[:equals], ":?+!")
	a.name = strings.TrimSpace(name)
	a.operator = text[len(name) : equals+1]
	a.value = strings.TrimLeft(text[equals+1:], " \t")
	return a, a.name != "" && indexOutside(a.name, ":; \t") < 0
}

func (m *makefile) assign(a assignment) {
	name := m.expand(a.name)
	old := m.variables[name]
	if a.exports {
		m.exports = append(m.exports, name)
	}
	if old != nil && old.fixed && !a.overrides {
		return
	}
	v := &variable{parts: []string{a.value}}
	switch a.operator {
	case "=":
	case "?=":
		if _, inherited := m.Variable(name); old != nil || inherited {
			return
		}
	case "+=":
		if old == nil {
			break
		}
		if old.expanded {
			a.value = m.expand(a.value)
		}
		v.parts, v.expanded = append(old.parts, a.value), old.expanded //nolint:gocritic // it takes old's place
	case "!=":
		v.parts[0], v.expanded = m.runShell(m.expand(a.value)), true
	default:
		v.parts[0], v.expanded = m.expand(a.value), true
	}
	m.variables[name] = v
}

// with calls do while some variables have other values, given as names and values in turn.
func (m *makefile) with(do func(), pairs ...string) {
	if len(pairs) == 0 {
		do()
		return
	}
	old := m.variables[pairs[0]]
	m.variables[pairs[0]] = &variable{parts: pairs[1:2], expanded: true}
	m.with(do, pairs[2:]...)
	m.variables[pairs[0]] = old
}

// unset stands for a variable that nothing is known to set. The environment may.
const unset = "\x7f"

// expand returns text with its references filled in.
func (m *makefile) expand(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	if m.depth == maxDepth || !m.spend(len(text)) {
		return shell.Unknown
	}
	m.depth++
	defer func() { m.depth-- }()

	var b strings.Builder
	for {
		i := strings.IndexByte(text, '$')
		if i < 0 {
			return b.String() + text
		}
		n := referenceLen(text[i:])
		value := m.reference(text[i+1 : i+n])
		if !m.spend(len(value)) {
			return shell.Unknown
		}
		b.WriteString(text[:i])
		b.WriteString(value)
		text = text[i+n:]
	}
}

// tested is [makefile.expand] for a condition, to which a variable that nothing sets is empty.
func (m *makefile) tested(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(m.expand(text), unset, ""))
}

// final returns expanded text as the shell's reader takes it.
func final(text string) string { return strings.ReplaceAll(text, unset, shell.Unknown) }

// reference returns the value of what follows a $.
func (m *makefile) reference(text string) string {
	switch {
	case text == "$" || text == "":
		return text
	case len(text) < 3:
		return m.value(text)
	}
	text = text[1 : len(text)-1]
	if i := strings.IndexAny(text, " \t"); i > 0 && !strings.ContainsAny(text[:i], "$:") {
		return m.call(text[:i], strings.TrimLeft(text[i:], " \t"))
	}
	name, substitution, _ := strings.Cut(m.expand(text), ":")
	from, to, substitutes := strings.Cut(substitution, "=")
	switch {
	case !substitutes:
		return m.value(name)
	case !strings.Contains(from, "%"):
		from, to = "%"+from, "%"+to
	}
	return m.apply("patsubst", []string{from, to, m.value(name)})
}

func (m *makefile) value(name string) string {
	v := m.variables[name]
	switch {
	case !shell.Known(name) || v != nil && v.expanding:
		return shell.Unknown
	case v == nil:
		return m.inherited(name)
	case v.expanded:
		return strings.Join(v.parts, " ")
	}
	v.expanding = true
	defer func() { v.expanding = false }()
	return m.expand(strings.Join(v.parts, " "))
}

// inherited returns the value of a variable that no file sets.
func (m *makefile) inherited(name string) string {
	switch name {
	case "MAKE":
		return "make"
	case "RM":
		return "rm -f"
	case "CURDIR", "PWD":
		return m.Dir
	case "@D", "<D":
		return path.Dir(m.value(name[:1]))
	case "@F", "<F":
		return path.Base(m.value(name[:1]))
	}
	if value, ok := m.Variable(name); ok {
		return value
	}
	return unset
}

// environment returns the variables that a recipe's shell is given and that its text names.
func (m *makefile) environment(script string) (env []string) {
	all := slices.Contains(m.exports, "") || m.targets[".EXPORT_ALL_VARIABLES"] != nil
	if !m.spend(len(m.variables) + len(m.exports)*8) {
		return nil
	}
	names := strings.Fields(strings.Join(m.exports, " "))
	for name, v := range m.variables {
		if v != nil && (v.fixed || all && strings.Contains(script, name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if m.variables[name] != nil {
			env = append(env, name+"="+final(m.value(name)))
		}
	}
	return env
}

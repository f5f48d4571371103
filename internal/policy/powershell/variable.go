package powershell

import (
	"maps"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// location is the name under which the working directory is kept as a variable. Each of
// its cases is a stack, with the directory in use first.
const location = ""

// A state holds the variables. There is one scope, in which what a block assigns may or
// may not outlast it.
type state struct {
	vars    map[string]value
	changes map[string]change // by the innermost branch, or nil outside of all

	// These find a variable that a loop reads before it assigns it.
	readAt map[string]int
	round  int // counts the rounds of all loops
	since  int // the first round of the innermost loop, or 0
	stale  bool
}

// A change is what a branch has done to a variable.
type change struct {
	before value
	held   value // all that it has held since
}

// get returns all that a variable may hold.
func (r *reader) get(name string) value {
	if v, ok := r.vars[name]; ok {
		return v
	}
	if exported, ok := strings.CutPrefix(name, environment); ok {
		v := anyOf(r.Environment(exported))
		v.shown, v.opaque = []string{exported}, true
		return v
	}
	return r.automatic(name)
}

func (r *reader) variable(name string) value {
	if isFileVariable(name) {
		r.Acts()
		r.Open(r.Locate(r.dirs()[0], name), "${"+name+"}")
		return unknown()
	}
	r.readAt[name] = r.round
	return r.get(name)
}

// isFileVariable reports whether name is that of ${C:\file}, which stands for the file's contents.
func isFileVariable(name string) bool { return len(name) > len("C:") && name[1] == ':' }

func (r *reader) set(name string, v value) {
	if at, read := r.readAt[name]; read && r.since > 0 && at >= r.since {
		r.stale = true
	}
	if r.changes != nil {
		c, changed := r.changes[name]
		if changed {
			c.held = r.paid(c.held.or(v))
		} else {
			c = change{r.get(name), v}
		}
		r.changes[name] = c
	}
	r.vars[name] = v
}

// dirs returns the directories in which the script may be.
func (r *reader) dirs() (dirs []string) {
	for _, stack := range r.variable(location).cases {
		dirs = appendNew(dirs, stack[:1])
	}
	return dirs
}

// local calls run with variables that, if they end with it, get their old values back.
func (r *reader) local(ends bool, locals map[string]value, run func()) {
	outer := map[string]value{}
	for name, v := range locals {
		outer[name] = r.get(name)
		delete(r.readAt, name)
		r.vars[name] = v
	}
	run()
	for name, v := range outer {
		delete(r.readAt, name)
		if ends {
			r.vars[name] = v
			delete(r.changes, name)
		} else {
			r.vars[name] = r.paid(v.or(r.vars[name]))
		}
	}
}

// branches follows pieces of which at most one runs, or if they are exhaustive, exactly
// one. Afterwards a variable may hold what any of them gave it.
func (r *reader) branches(exhaustive bool, runs ...func() value) (out value) {
	outer := r.changes
	merged, counts := map[string]value{}, map[string]int{}
	for i, run := range runs {
		r.changes = map[string]change{}
		v := run()
		if i > 0 {
			v = r.paid(out.or(v))
		}
		out, r.ended = v, ""
		for name, c := range r.changes {
			held := c.held
			if exhaustive {
				held = r.vars[name]
			}
			if counts[name] > 0 {
				held = merged[name].or(held)
			}
			merged[name], r.vars[name] = r.paid(held), c.before
			counts[name]++
		}
	}
	r.changes = outer
	for name, v := range merged {
		if !exhaustive || counts[name] < len(runs) {
			v = r.get(name).or(v)
		}
		r.Spend(nodeCost)
		r.set(name, r.paid(v))
	}
	if !exhaustive {
		out = out.or(value{})
	}
	return out
}

// repeat follows the body of a loop, and does so again if it assigns what it has read.
// It returns all that the rounds output.
func (r *reader) repeat(body func() value) value {
	since, stale := r.since, r.stale
	r.round++
	r.since, r.stale = r.round, false
	out := r.branches(false, body)
	if r.stale {
		out = out.or(r.branches(false, body))
	}
	r.since, r.stale = since, stale || r.stale
	return r.paid(out.flat())
}

func (r *reader) assignment(a *assignment) {
	r.Acts()
	v := r.captured(a.value)
	r.MoveTo(a.line)
	r.Holds(v.items()...)
	switch a.operator {
	case "=":
	case "+=":
		v = r.add(r.eval(a.target), v)
	case "??=":
		v = r.eval(a.target).or(v)
	default:
		v = unknown()
	}
	r.assign(a.target, v, a.source)
}

func (r *reader) assign(target node, v value, source string) {
	switch t := target.(type) {
	case *variable:
		r.assignVariable(t.name, v, source)
	case *cast:
		r.assign(t.of, v, source)
	case *list:
		for _, item := range t.items {
			r.assign(item, v.each(), source)
		}
	case *group:
		for _, inner := range t.body {
			r.assign(inner, v, source)
		}
	case *pipeline:
		r.assign(t.stages[0].node, v, source)
	case *access:
		r.assignMember(t, v, source)
	default:
		r.eval(target)
	}
}

func (r *reader) assignVariable(name string, v value, source string) {
	switch exported, isExported := strings.CutPrefix(name, environment); {
	case isExported:
		r.Export(exported, v.joined(" "), source)
	case isFileVariable(name):
		r.Redirect(r.dirs()[0], shell.Redirect{Target: name, Output: true}, shell.Unknown, source)
		return
	case name == "null":
		return
	case strings.Contains(name, ":"): // an alias or a function
		r.Doubt(renames)
	case name == "psdefaultparametervalues" || name == "ofs":
		r.Doubt("it sets $" + name + ", which changes the arguments of commands")
	}
	r.set(name, v)
}

const renames = "it changes what the name of a command means"

// assignMember follows $a.b = v and $a[b] = v.
func (r *reader) assignMember(a *access, v value, source string) {
	last := len(a.steps) - 1
	r.access(&access{a.of, a.steps[:last], a.span})
	key, known := r.eval(a.steps[last].name).only()
	root, ok := a.of.(*variable)
	if !ok {
		return
	}
	if root.name == "psdefaultparametervalues" && isHarmlessDefault(key) {
		return
	}
	whole := r.get(root.name)
	if whole.fields == nil || last > 0 || !known {
		whole = whole.or(v).or(unknown())
	} else if r.Spend(len(whole.fields) * fieldCost) {
		whole.fields = maps.Clone(whole.fields)
		whole.fields[strings.ToLower(key)] = v
	}
	r.assignVariable(root.name, whole, source)
}

func isHarmlessDefault(key string) bool {
	_, parameter, _ := strings.Cut(strings.ToLower(key), ":")
	return among(parameter, "encoding erroraction verbose progressaction usebasicparsing")
}

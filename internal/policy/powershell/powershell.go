// Package powershell reads PowerShell without running it. It parses a script, works out
// the values that its text decides, and adds the commands that it would run to a
// [shell.Listing], where they have the effects that those of bash have.
//
// A cmdlet is listed by its own name and with the full names of its parameters, however
// it was typed. A call of a .NET method is listed as a command such as [file]::delete.
package powershell

import (
	"path"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// maxCalls bounds the functions and script blocks that call one another.
const maxCalls = 16

// The work of a step, as the bytes that can be parsed in its time.
const (
	nodeCost    = 2
	commandCost = 32
	callCost    = 128
	fieldCost   = 8 // of copying one of a table
)

// A Table knows programs.
type Table interface {
	// Signature returns the parameters of a cmdlet that is named in lower case, or nil.
	Signature(name string) *Signature
	// Knows reports whether a program has a row, or with a word, whether it has that subcommand.
	Knows(program, subcommand string) bool
	// Project returns the root of the repository that a directory is in.
	Project(dir string) string
}

// A Session reads the scripts of one call. A function that one of them defines is known
// to the next, as it is after Import-Module.
type Session struct {
	Table     Table
	functions map[string][]definition
}

// A definition is that of a function.
type definition struct {
	body  *block
	start *shell.Place // of its file, if it stands in one on disk
	file  string
}

// A reader follows one script.
type reader struct {
	*shell.Guest
	*Session
	state
	aliases map[string]value
	unrun   []*block // those that were defined, in order
	ran     map[*block]bool
	calls   int
	outputs bool   // what a statement yields goes to the output of the script
	ended   string // the keyword that keeps the rest of a file's statements from running
}

// Read adds what a script would run to the listing of g.
func (s *Session) Read(g *shell.Guest, script string) {
	b, err := parse(script)
	if err != nil {
		g.DoesNotParse(err)
		if !g.OnDisk() {
			return
		}
		b = salvage(script)
	}
	if strings.Contains(strings.ToLower(script), "#requires") { // which can import a module
		g.Acts()
	}
	if s.functions == nil {
		s.functions = map[string][]definition{}
	}
	r := &reader{Guest: g, Session: s, aliases: map[string]value{}, ran: map[*block]bool{}}
	r.state = state{vars: map[string]value{location: text(g.Dir)}, readAt: map[string]int{}}
	r.bindParams(b, wordArguments(g.Params), true)
	r.outputs = true
	r.statements(b.body, false)
	// What was typed and is never seen to be called may be called in a way that is not followed.
	for i := 0; i < len(r.unrun) && !g.OnDisk(); i++ {
		if b := r.unrun[i]; !r.ran[b] {
			r.invoke(b, nil, unknown(), false)
		}
	}
}

// statements follows a list of statements, and returns what they output if that is wanted.
func (r *reader) statements(body []node, wanted bool) (out value) {
	for _, n := range body {
		if r.ended != "" {
			break
		}
		v := r.eval(n)
		if wanted {
			out = r.paid(out.then(v))
		}
	}
	return out
}

// paid counts the work of making v.
func (r *reader) paid(v value) value {
	items, bytes := v.size()
	texts := items/4 + bytes/16 + len(v.cases)*len(v.cases)/64
	if !r.Spend(texts + len(v.fields)*fieldCost + len(v.blocks) + len(v.shown)) {
		return overflow()
	}
	return v
}

// eval follows n, and returns its value or its output.
func (r *reader) eval(n node) value {
	if n == nil || !r.Spend(nodeCost) {
		return unknown()
	}
	return r.paid(r.valueOf(n))
}

// captured is eval for a value that is used, and not printed.
func (r *reader) captured(n node) value {
	outputs := r.outputs
	r.outputs = false
	defer func() { r.outputs = outputs }()
	return r.eval(n)
}

func (r *reader) valueOf(n node) value {
	switch n := n.(type) {
	case *literal:
		return text(n.text)
	case *template:
		v := text("")
		for _, part := range n.parts {
			v = r.paid(v.plus(r.eval(part)))
		}
		return v
	case *variable:
		return r.variable(n.name)
	case *typeName:
		r.statements(n.args, false)
	case *list:
		v := r.statements(n.items, true)
		v.isList = true
		return v
	case *group:
		return r.statements(n.body, true)
	case *table:
		return r.table(n)
	case *block:
		r.unrun = append(r.unrun, n)
		return value{cases: [][]string{{n.text}}, blocks: []*block{n}}
	case *access:
		return r.access(n)
	case *unary:
		return r.unary(n)
	case *cast:
		return r.cast(n)
	case *chain:
		return r.chain(n)
	case *pipeline:
		return r.pipeline(n)
	default:
		return r.statement(n)
	}
	return unknown()
}

func (r *reader) statement(n node) value {
	switch n := n.(type) {
	case *assignment:
		r.assignment(n)
	case *choice:
		return r.choice(n)
	case *loop:
		return r.loop(n)
	case *function:
		r.Acts()
		r.unrun = append(r.unrun, n.body)
		r.functions[n.name] = append(r.functions[n.name], definition{n.body, r.Start(), r.File})
	case *jump:
		var v value
		if n.value != nil {
			v = r.eval(n.value)
		}
		if r.OnDisk() {
			r.ended = n.keyword
		}
		if n.keyword == "return" {
			return v
		}
	}
	return value{}
}

func (r *reader) table(t *table) value {
	v := text(shell.Unknown)
	v.fields = map[string]value{}
	for i := range t.keys {
		key, known := r.eval(t.keys[i]).only()
		field := r.eval(t.values[i])
		v.fields[strings.ToLower(key)] = field
		v.opaque = v.opaque || !known
		v.shown = appendNew(v.shown, field.shown[:min(len(field.shown), 8)])
		v.shown = v.shown[:min(len(v.shown), maxCases)]
	}
	return v
}

// choice follows each branch. In a file it passes over those that cannot run.
func (r *reader) choice(c *choice) value {
	var runs []func() value
	var absent []string // the files that the conditions so far have found missing
	exhaustive := false
	for i := 0; i < len(c.branches) && !exhaustive; i++ {
		missing := absent
		exhaustive = i == len(c.conditions)
		if !exhaustive && c.conditions[i] != nil {
			condition := r.captured(c.conditions[i])
			holds, known := condition.truth()
			if known && !holds && r.OnDisk() {
				continue
			}
			exhaustive = known && r.OnDisk()
			if t := condition.test; t.exists {
				absent = []string{t.file}
			} else if t.file != "" {
				missing = []string{t.file}
			}
		}
		runs = append(runs, func() (out value) {
			if missing == nil {
				return r.statements(c.branches[i], true)
			}
			r.Absent(missing[0], func() { out = r.statements(c.branches[i], true) })
			return out
		})
	}
	if exhaustive && len(runs) == 1 {
		return runs[0]()
	}
	return r.branches(exhaustive, runs...)
}

func (r *reader) loop(l *loop) value {
	body := func() (out value) {
		for i := 0; i < len(l.body) && r.ended == ""; i++ {
			out = r.paid(out.then(r.eval(l.body[i]).flat()))
		}
		return out
	}
	if l.item == nil {
		return r.repeat(body)
	}
	items := r.captured(l.over).each()
	if items.isNull() {
		if r.OnDisk() {
			return value{}
		}
		items = unknown()
	}
	r.Holds(items.items()...)
	if l.item.name != "_" && !isPlainName(l.item.name) {
		r.Acts()
	}
	var out value
	r.local(l.item.name == "_", map[string]value{l.item.name: items}, func() { out = r.repeat(body) })
	if l.item.name == "_" { // of a switch, one branch is usually meant
		return out.each()
	}
	return out
}

// isPlainName reports whether a variable is the script's own, and steers nothing.
func isPlainName(name string) bool {
	return !strings.Contains(name, ":") && !strings.HasPrefix(name, "ps") && !strings.HasSuffix(name, "preference")
}

// invoke follows a script block or a function. Its parameters are not known unless it is called.
func (r *reader) invoke(b *block, args []argument, input value, called bool) (out value) {
	r.ran[b] = true
	if r.calls == maxCalls {
		r.Doubt(errTooDeep.Error())
	}
	if r.calls == maxCalls || !r.Spend(callCost) {
		return unknown()
	}
	r.calls++
	defer func() { r.calls-- }()
	locals := map[string]value{"args": unknown()}
	if !input.isNull() {
		locals["_"], locals["input"] = input.each(), input
	}
	for _, p := range b.params {
		locals[p.name] = unknown()
	}
	r.local(true, locals, func() {
		r.bindParams(b, args, called && input.isNull())
		r.branches(false, func() value {
			out = r.statements(b.body, true)
			return value{}
		})
	})
	return out
}

// callFunction follows each definition of a function, unless it is calling itself.
func (r *reader) callFunction(name string, args []argument, input value) (out value) {
	definitions := r.functions[name]
	delete(r.functions, name)
	defer func() { r.functions[name] = append(definitions, r.functions[name]...) }()
	for _, d := range definitions {
		if !r.Spend(nodeCost) {
			break
		}
		if d.start == nil {
			out = out.then(r.invoke(d.body, args, input, true))
			continue
		}
		outer := r.File
		r.File = d.file
		r.From(*d.start, func() { out = out.then(r.invoke(d.body, args, input, true)) })
		r.File = outer
	}
	return out
}

// bindParams gives the parameters of b their arguments. If those are all that it gets,
// a parameter that has none has its default.
func (r *reader) bindParams(b *block, args []argument, complete bool) {
	signature := &Signature{Spills: true}
	for _, p := range b.params {
		signature.Parameters = append(signature.Parameters,
			Parameter{Names: []string{p.name}, Switch: p.isSwitch, Positional: !p.isSwitch})
	}
	if !r.Spend(len(b.params) * (1 + len(args)) / 4) {
		return
	}
	bound := signature.bind(args)
	complete = complete && !bound.open
	for _, p := range b.params {
		r.statements(p.attributes, false)
		v, given := bound.values[p.name]
		preset := unknown()
		if p.preset != nil {
			preset = r.eval(p.preset)
		} else if p.isSwitch {
			preset = text(no)
		}
		switch {
		case given:
		case complete:
			v = preset
		default:
			v = preset.or(unknown())
		}
		r.set(p.name, v)
	}
	if complete {
		bound.rest.isList = true
		r.set("args", bound.rest)
	}
}

// automatic returns the value of a variable that PowerShell sets itself.
func (r *reader) automatic(name string) value {
	switch name {
	case "null":
		return value{}
	case "_": // It is empty. In "..." for another PowerShell it was meant to be left for that.
		return value{}.or(text("$_"))
	case "true", "false":
		return boolean(name == "true")
	case "home":
		return text(r.Locate("", "~"))
	case "pwd":
		return anyOf(r.dirs())
	case "profile":
		return text(r.Locate("", "~/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"))
	case "pshome":
		return text("C:/Program Files/PowerShell/7")
	case "pid":
		return text(some)
	}
	switch {
	case r.File == "":
	case name == "psscriptroot":
		return text(path.Dir(r.File))
	case name == "pscommandpath" || name == "myinvocation":
		return text(r.File)
	}
	return unknown()
}

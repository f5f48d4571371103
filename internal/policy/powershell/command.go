package powershell

import (
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A call is a command that is being followed.
type call struct {
	span
	args      []argument
	input     value
	piped     bool
	from      int // how many commands were listed when its pipeline began
	redirects []shell.Redirect
}

func (r *reader) pipeline(p *pipeline) (out value) {
	from := r.Count()
	for i, s := range p.stages {
		r.MoveTo(s.line)
		c := &call{span: s.span, input: out, piped: i > 0, from: from}
		for _, to := range s.redirects {
			for _, target := range r.given(r.captured(to.target)).joined(" ") {
				one := shell.Redirect{Target: target, Appends: to.appends, Output: to.output}
				c.redirects = append(c.redirects, one)
			}
		}
		if cmd, ok := s.node.(*command); ok {
			out = r.command(cmd, c)
		} else {
			out = r.captured(s.node)
			if len(p.stages) > 1 || c.redirects != nil || r.outputs {
				r.print(out, c)
			}
		}
		out = r.redirected(r.paid(out), c)
	}
	return out
}

// print lists an expression that holds variables of the environment as the command that it stands for.
func (r *reader) print(v value, c *call) {
	if v.shown != nil {
		r.list(text("Write-Output").then(v.plain()), c)
		r.reveal(v, c)
	}
}

func (r *reader) reveal(v value, c *call) {
	if slices.ContainsFunc(c.redirects, func(to shell.Redirect) bool { return to.Output }) {
		return
	}
	for _, name := range v.shown {
		r.Reveal(name)
	}
}

// redirected opens the files of c, and returns what is left of its output.
func (r *reader) redirected(out value, c *call) value {
	left := out
	for _, to := range c.redirects {
		printed := shell.Unknown
		if to.Output {
			printed, left = out.asText(), value{}
		}
		for _, dir := range r.dirs() {
			r.Redirect(dir, to, printed, c.source)
		}
	}
	return left
}

// asText returns what a program or a file gets of v. Each of its cases is on lines of its own.
func (v value) asText() string { return strings.Join(v.joined("\n"), "\n") }

// given returns v for a command, which is in doubt if v has passed a limit.
func (r *reader) given(v value) value {
	if v.lost {
		r.Doubt("its variables have too many values")
	}
	return v
}

// list adds a command for each case of words, in each directory that the script may be in.
func (r *reader) list(words value, c *call) {
	r.MoveTo(c.line)
	listed := shell.Call{Source: c.source, Redirects: c.redirects, Input: shell.Stream{Inherited: true}}
	if r.Count() > c.from {
		listed.Fed = shell.Span{From: c.from, To: r.Count()}
	}
	if c.piped {
		listed.Input = shell.Stream{Text: c.input.asText()}
	}
	for _, listed.Dir = range r.dirs() {
		for _, argv := range r.given(words).cases {
			if len(argv) > 0 && r.Spend(commandCost) {
				listed.Words = slices.Clone(argv)
				r.Run(listed)
			}
		}
	}
}

func (r *reader) command(cmd *command, c *call) (out value) {
	name := r.captured(cmd.name)
	if _, inPlace := cmd.name.(*block); !inPlace {
		r.Spells(spelling(cmd), c.source)
	}
	for _, arg := range cmd.args {
		c.args = append(c.args, r.arguments(arg)...)
	}
	if name.blocks != nil {
		return r.runBlocks(name, c.args, c.input)
	}
	for i, one := range r.given(name).joined(" ") {
		v := r.named(one, c)
		if i > 0 {
			v = out.or(v)
		}
		out = r.paid(v)
	}
	return out
}

// runBlocks follows the script blocks that v may be.
func (r *reader) runBlocks(v value, args []argument, input value) (out value) {
	if v.opaque || v.blocks == nil {
		r.RunsUnknown()
	}
	for _, b := range v.blocks {
		out = r.paid(out.then(r.invoke(b, args, input, true)))
	}
	return out
}

// spelling returns the words of a command as they are written, with a wildcard for each
// expansion and with forward slashes.
func spelling(cmd *command) (words []string) {
	var add func(prefix string, n node)
	add = func(prefix string, n node) {
		word := shell.UnknownWords
		switch n := n.(type) {
		case *list:
			for _, item := range n.items {
				add(prefix, item)
				prefix = ""
			}
			return
		case *parameter:
			if n.value != nil {
				add(n.typed(), n.value)
				return
			}
			word = n.typed()
		case *literal:
			word = shell.Globbed(n.text)
		case *block:
			word = n.text
		case *template:
			word = ""
			for _, part := range n.parts {
				if l, ok := part.(*literal); ok {
					word += shell.Globbed(l.text)
				} else {
					word += shell.Unknown
				}
			}
		}
		words = append(words, prefix+strings.ReplaceAll(word, `\`, "/"))
	}
	add("", cmd.name)
	if l, ok := cmd.name.(*literal); ok && l.text == "?" {
		words[0] = l.text
	}
	for _, arg := range cmd.args {
		add("", arg)
	}
	return words
}

func (p *parameter) typed() string {
	if p.colon {
		return "-" + p.name + ":"
	}
	return "-" + p.name
}

// arguments returns what one word of a command stands for.
func (r *reader) arguments(n node) []argument {
	switch n := n.(type) {
	case *parameter:
		named := argument{name: n.name, spelled: true}
		if n.value == nil {
			return []argument{named}
		}
		a := r.arguments(n.value)[0]
		if !n.colon {
			a.glued = true
			return []argument{named, a}
		}
		a.name, a.hasValue = n.name, true
		return []argument{a}
	case *variable:
		if n.splat {
			return splatted(r.variable(n.name))
		}
	case *literal:
		return []argument{{value: text(n.text), bare: n.bare, spelled: true}}
	case *template:
		return []argument{{value: r.captured(n), bare: n.bare}}
	case *list:
		first, _ := n.items[0].(*literal)
		return []argument{{value: r.captured(n), bare: first != nil && first.bare}}
	}
	_, isBlock := n.(*block)
	return []argument{{value: r.captured(n), spelled: isBlock}}
}

// splatted returns the arguments of @name. There is always one.
func splatted(v value) (args []argument) {
	for _, key := range slices.Sorted(maps.Keys(v.fields)) {
		args = append(args, argument{value: v.fields[key], name: key, hasValue: true})
	}
	switch {
	case v.opaque:
		return append(args, argument{value: v, open: true})
	case args != nil:
		return args
	case v.fields == nil && len(v.cases) == 1 && len(v.cases[0]) > 0:
		for _, item := range v.cases[0] {
			args = append(args, argument{value: text(item)})
		}
		return args
	case v.fields != nil:
		return []argument{{}}
	}
	return []argument{{value: v}}
}

// named follows a command by one name, which may be that of an alias, a function, a
// cmdlet or a program. A function may not be defined after all, so what it hides counts too.
func (r *reader) named(name string, c *call) value {
	folded := strings.ToLower(name)
	if module, cmdlet, ok := strings.Cut(folded, `\`); ok && r.Table.Signature(cmdlet) != nil && module != "." {
		folded = cmdlet
	}
	if alias, ok := r.aliases[folded]; ok && r.Spend(commandCost) {
		delete(r.aliases, folded)
		for _, target := range alias.items() {
			r.named(target, c)
		}
		r.aliases[folded] = alias
	}
	_, isFunction := r.functions[folded]
	out := r.builtInOrProgram(name, folded, c)
	if isFunction {
		return r.callFunction(folded, c.args, c.input)
	}
	return out
}

func (r *reader) builtInOrProgram(name, folded string, c *call) value {
	cmdlet := cmdletOf(folded)
	row := strings.ToLower(cmdlet)
	if row == "mkdir" {
		row = "new-item"
	}
	if signature := r.Table.Signature(row); signature != nil {
		args := endedAtDashes(c.args)
		bound := signature.bind(args)
		if !r.prefersProgram(folded, bound, c) {
			return r.cmdlet(cmdlet, signature, bound, c)
		}
	}
	words := text(name)
	if !r.Table.Knows(folded, "") && cmdlet != folded {
		words = text(cmdlet)
	}
	var blocks value
	for _, a := range c.args {
		words = r.paid(a.appendTo(words))
		if a.blocks != nil {
			blocks.blocks = append(blocks.blocks, a.blocks...)
		}
	}
	r.list(words, c)
	// A cmdlet of which nothing is known may run its blocks, on anything.
	if blocks.blocks != nil {
		r.runBlocks(blocks, []argument{{value: unknown(), open: true}}, unknown())
	}
	if isProjectRoot(words) {
		return anyOf(r.dirs()).mapped(func(dir string) []string { return []string{r.Table.Project(dir)} })
	}
	return unknown()
}

func isProjectRoot(words value) bool {
	return len(words.cases) == 1 && slices.Equal(words.cases[0], []string{"git", "rev-parse", "--show-toplevel"})
}

// endedAtDashes returns the arguments as a cmdlet takes them: after -- none is a parameter.
func endedAtDashes(args []argument) []argument {
	at := slices.IndexFunc(args, func(a argument) bool {
		word, _ := a.only()
		return a.bare && word == "--"
	})
	if at < 0 {
		return args
	}
	args = slices.Delete(slices.Clone(args), at, at+1)
	for i := at; i < len(args); i++ {
		if args[i].name != "" {
			args[i] = argument{value: text("-" + args[i].name)}
		}
	}
	return args
}

// prefersProgram reports whether an alias that is also a program's name stands for the
// program. That depends on the system, so it is taken to be whichever the arguments suit.
func (r *reader) prefersProgram(name string, bound *binding, c *call) bool {
	if !among(name, alsoPrograms) {
		return false
	}
	long := false
	for i, a := range c.args {
		word, _ := a.only()
		isSubcommand := i == 0 && word != "" && r.Table.Knows(name, word)
		if isSubcommand || a.name == "" && strings.HasPrefix(word, "-") && word != "--" {
			return true
		}
		long = long || len(a.name) > 2
	}
	return bound.foreign || among(name, "curl wget mv") && !long && !c.piped
}

// appendTo returns words with the argument after them, as a program gets it.
func (a argument) appendTo(words value) value {
	v := a.plain()
	switch {
	case a.open:
		v = text(shell.UnknownWords)
	case a.hasValue:
		v = text("-" + a.name + ":").plus(v)
	case a.name != "":
		v = text("-" + a.name)
	case a.bare:
		v = v.mapped(func(item string) []string { return []string{shell.Globbed(item)} })
	}
	if !a.glued {
		return words.then(v)
	}
	return words.cross(v, func(before, more []string) []string {
		last := len(before) - 1
		return slices.Concat(before[:last], []string{before[last] + strings.Join(more, ",")})
	})
}

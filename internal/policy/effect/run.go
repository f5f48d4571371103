package effect

import (
	"cmp"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// This file takes one command through its row of the table, and gives each word its role.

// Run implements [shell.Follower].
func (r *reader) Run(step *shell.Step) shell.Launch {
	c := parseCommand(step.Words)
	c.Fed = step.Fed
	c.redirected = step.Diverted
	r.Commands = append(r.Commands, c)
	r.connect(c, step)
	isOutermost := !step.Inner || r.source == "" || step.Place != r.step.Place
	r.step = step
	r.by = c
	r.elsewhere = r.elsewhere && step.Inner
	r.dir = step.Dir
	r.launch = shell.Launch{Indirect: true, Env: c.assignments}
	line := strings.Join(step.Words, " ")
	if isOutermost {
		r.outer = c
		r.source = cmp.Or(step.Source, shell.Show(line))
	}
	if len(c.Options) > maxOptions {
		r.doubt("it does too many things")
		return shell.Launch{Unsure: true}
	}
	first := len(r.Effects)
	r.add(Effect{Kind: Run, Target: line})
	if r.host != "" {
		r.inheritDownloads(c)
	}
	switch {
	case c.root != nil && c.root.has("find"):
		r.find(c)
	case c.root != nil:
		r.known(c)
		r.markReplacements(c, r.Effects[first:])
		tasks := r.tasks(c)
		r.launch.Excerpts = append(r.launch.Excerpts, tasks...)
		if c.undecided != nil {
			r.reread(c, step.Dir)
		}
	default:
		r.seek(c.arguments)
	}
	r.readPython(c)
	r.querySubstituted(c)
	r.notePrinted(c)
	r.followArchives(c, first)
	c.dir = r.dir
	if c.AppliesDiff() {
		c.Diff = new(step.Input())
	}
	if r.keepsInput {
		c.Input = step.Input().Text
	}
	if !c.isWrapper() {
		r.guess(c.arguments)
		r.guessOutputs(c)
	}
	if c.host != "" {
		r.passDownloadsOn(c, r.Effects[first:])
	}
	if c.isWrapper() {
		run := c.unwrap(r.items(c))
		c.parseUnknown(c.inner) // for patterns such as @run(sudo rm -r)
		return run
	}
	c.addInner(&r.launch)
	r.launch.Dir = r.dir
	return r.launch
}

// known adds the effects of a command whose program is in the table.
func (r *reader) known(c *Command) {
	r.windows = r.windows || c.IsWindows()
	if c.hasTrait("dry") {
		return
	}
	if !c.isCmdlet() {
		r.addOptionFiles(c)
		r.arguments(c)
	}
	if c.IsWindows() {
		r.windowsEffects(c)
	}
	p := c.mode()
	if len(p.operands) > 0 && p.operands[0].role == roleAny {
		r.seek(c.Line[1:])
	}
	if c.usesInput(p.input) {
		r.feed(r.step.Input(), p.input)
	}
}

// arguments adds the effects of the operands and options of c.
func (r *reader) arguments(c *Command) {
	p, start := c.mode(), r.dir
	for _, o := range c.Options {
		if o.role() == roleDir {
			r.dir = shell.Clean(r.listing.Locate(r.dir, o.Value))
		}
	}
	var sources []string
	var into string
	slots, recursive := c.slots(p), c.hasTrait("tree")
	for i, word := range c.operands {
		s := slotOf(slots, i, len(c.operands))
		s.tree = s.tree || recursive
		if s.role == roleInto {
			into = word
		} else {
			r.use(word, s)
			sources = append(sources, word)
		}
	}
	inside := r.dir
	onlyOperands, onlyOutputs := c.hasTrait("operands"), c.hasTrait("outputs")
	for _, o := range c.Options {
		if o.known == nil {
			continue
		}
		name, _, _ := strings.Cut(o.Names, " ")
		s := cmp.Or(p.option(name), o.known).value
		r.dir = inside
		if onlyOperands || onlyOutputs && s.role != roleWrite {
			r.dir = start
		}
		if s.role == roleInto {
			into = o.Value + "/"
		} else {
			r.use(o.Value, s)
		}
	}
	r.dir = inside
	if into != "" {
		r.copyInto(c, sources, into, recursive || slots[0].tree)
	}
	if p.has("unpacks") && !c.hasTrait("there") {
		r.use(".", slot{role: roleUnpack})
	}
}

// usesInput reports whether c gives its standard input the role in its row. An
// operand or an option may take the place of that input.
func (c *Command) usesInput(as role) bool {
	if as == "" || c.inner != nil || c.hasTrait("first") {
		return false
	}
	return as == roleQuery || as == roleShell || len(c.operands) == 0 || listed(c.operands[0], "- /dev/stdin")
}

// feed gives a program's standard input the role that the table says.
func (r *reader) feed(in shell.Stream, as role) {
	switch {
	case in.Inherited:
	case as == roleQuery:
		r.queryInput(in)
	case in.File != "":
		r.script(in.File, as)
	case as == roleShell || as == rolePatch:
		r.use(in.Text, slot{role: as})
	default:
		r.code(in.Text, as)
	}
}

package effect

import (
	"slices"
	"strings"
)

// An option that the table lacks may take the next word, and one that looks like the
// abbreviation of another may not. Either moves the operands that follow, so such a
// command is also read without the words in question.

// maxUndecided bounds the words of one command that are tried both ways.
const maxUndecided = 6

// noteUndecided is told of the option at index i of the line, which took used of the words after it.
func (c *Command) noteUndecided(i, used int) {
	p, arg := c.program, c.Line[i]
	if i+1 == len(c.Line) || len(c.undecided) == maxUndecided || c.Options == nil || c.root.wraps {
		return
	}
	o, next := &c.Options[len(c.Options)-1], c.Line[i+1]
	beforeSubcommand := p.subcommands != nil && c.operands == nil
	if !p.positional && !beforeSubcommand || isOption(next) || strings.Contains(arg, "=") {
		return
	}
	switch long := arg[1] == '-'; {
	case o.known != nil:
		if long && used > 0 && !listed(arg[2:], o.known.names) {
			c.undecided = append(c.undecided, i)
		}
	case !long && p.has("letters"), strings.HasPrefix(arg, "--no-"), p.subcommand(next) != nil:
	case c.nextRole() == roleScript && strings.Contains(next, "."): // it looks like the script
	case p.positional || slices.ContainsFunc(c.Line[i+2:], func(w string) bool { return p.subcommand(w) != nil }):
		c.undecided = append(c.undecided, i+1)
	}
}

// nextRole returns the role of the next operand, if its place alone tells.
func (c *Command) nextRole() role {
	if slots := c.slots(c.program); len(c.operands) < len(slots) {
		return slots[len(c.operands)].role
	}
	return ""
}

// otherReadings returns c without each run of its undecided words.
func (c *Command) otherReadings() (all []*Command) {
	for from := range c.undecided {
		for to := from + 1; to <= len(c.undecided); to++ {
			line := slices.Clone(c.Line)
			for _, i := range slices.Backward(c.undecided[from:to]) {
				line = slices.Delete(line, i, i+1)
			}
			if other := parseCommand(line); !other.lacksOperands() {
				all = append(all, other)
			}
		}
	}
	return all
}

// lacksOperands reports whether c is a copy with no source, which its program would refuse.
func (c *Command) lacksOperands() bool {
	slots := c.slots(c.mode())
	return len(c.operands) < len(slots) && slots[len(slots)-1].role == roleInto
}

// reread adds what c does if its undecided words are read the other way, starting from dir.
// Those effects are guesses, and raise no doubt.
func (r *reader) reread(c *Command, dir string) {
	doubt, blind := r.Doubt, r.blind
	ownDir := r.dir
	r.seen = map[Effect]bool{}
	for _, e := range slices.Backward(r.Effects) {
		if e.By != c {
			break
		}
		r.seen[Effect{Kind: e.Kind, Target: e.Target, Tree: e.Tree}] = true
	}
	for _, other := range c.otherReadings() {
		r.dir = dir
		r.arguments(other)
		if c.inner == nil {
			other.addInner(&r.launch)
		}
	}
	r.seen = nil
	r.blind = blind
	r.dir = ownDir
	if !r.full() && len(r.Effects) < maxEffects {
		r.Doubt = doubt
	}
}

// isNew reports whether no other reading of the command has e, and notes that this one does.
func (r *reader) isNew(e *Effect) bool {
	key := Effect{Kind: e.Kind, Target: e.Target, Tree: e.Tree}
	seen := r.seen[key]
	r.seen[key] = true
	return !seen
}

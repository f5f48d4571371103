package effect

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A Command is a program's arguments, sorted into words and options.
type Command struct {
	Line    []string // all its words, as given
	Program string   // as [shell.Program] names it
	Base    string   // the same without a version: python for python3.12. For a cmdlet, the program that it is like
	Words   []string // subcommands and operands, in order
	Options []Option
	Fed     shell.Span // the commands of the reading that are piped to it
	Given   []*Command // those whose output is substituted in its words
	// Input is the text on its standard input. It is kept only in a call that holds the mask.
	Input string
	// Diff is its standard input, if it applies a diff.
	Diff *shell.Stream

	dir           string   // in which it runs
	root, program *program // nil if the table has no row; program may be a subcommand
	operands      []string // the end of Words, up to where a script's own arguments start
	arguments     []string // what a script or an unknown program is given
	inner         []string // the command that it runs
	innerRole     role     // how it runs that
	assignments   []string // the NAME=value before that
	undecided     []int    // the words of Line that may be no operand or no option after all
	packed        []string // the directories in the archive that it handles
	client        *Command // itself or one that it runs, if that gives a database text which is not known
	ambiguous     bool     // an operand starts with a wildcard, and may be an option
	redirected    bool     // its output goes to a file
	loads         bool     // it is an export of what a file holds
	consumed      bool     // its output goes to a program that does not show it
	host          string   // where the data that it handles came from
}

// An Option is an option as it was given. The end of options is one, named --.
type Option struct {
	Names string // all that it is known by, without dashes, apart by spaces
	Value string
	known *option
}

// Is reports whether the option is known by name.
func (o *Option) Is(name string) bool {
	return listed(name, o.Names)
}

// HasSubcommands reports whether the table knows subcommands of the program.
func (c *Command) HasSubcommands() bool { return c.root != nil && c.root.subcommands != nil }

// HasRival reports whether Words[at] is a subcommand, and one of names is another
// that could stand in its place.
func (c *Command) HasRival(at int, names []string) bool {
	p := c.root
	for i := 0; i < at && p != nil; i++ {
		p = p.subcommand(c.Words[i])
	}
	if p == nil {
		return false
	}
	sub := p.subcommand(c.Words[at])
	return sub != nil && sub.transparent == nil &&
		slices.ContainsFunc(names, func(name string) bool { return p.subcommand(name) != nil })
}

func parseCommand(argv []string) *Command {
	c := &Command{Line: argv, Program: shell.Program(argv[0])}
	c.Base = baseName(c.Program)
	c.root = lookup(c.Program)
	c.program = c.root
	args := argv[1:]
	switch {
	case c.root == nil:
		c.parseUnknown(args)
	case c.root.windows != nil:
		c.parseWindows(args)
	case c.root.has("find"):
		c.parseFind(args)
	case c.root.has("bundled") && len(args) > 0 && !strings.HasPrefix(args[0], "-"):
		// The letters of tar czf take their values in turn.
		letters, args := args[0], args[1:]
		for _, letter := range letters {
			args = args[c.addOptions("-"+string(letter), args):]
		}
		c.parse(args)
	default:
		c.parse(args)
	}
	return c
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func (c *Command) parse(args []string) {
	ended := false // no more options follow
	for i := 0; i < len(args) && len(c.Options) <= maxOptions; i++ {
		arg := args[i]
		if arg == "--" && !ended {
			ended = true
			c.Options = append(c.Options, Option{Names: "--"})
			continue
		}
		if arg == "-" && !ended && c.root.wraps { // an option, to env and su
			continue
		}
		if isOption(arg) && !ended {
			before := len(c.Options)
			used := c.addOptions(arg, args[i+1:])
			c.noteUndecided(len(c.Line)-len(args)+i, used)
			i += used
			if last := len(c.Options) - 1; last >= before && c.Options[last].role() == roleCommand {
				c.inner = slices.Concat([]string{c.Options[last].Value}, args[i+1:])
				c.innerRole = roleCommand
				return
			}
			continue
		}
		if c.addAssignment(arg) {
			continue
		}
		if sub := c.program.subcommand(arg); sub != nil && c.operands == nil {
			c.program = sub
			c.Words = append(c.Words, arg)
			ended = false
			continue
		}
		if c.takeInner(args[i:]) {
			return
		}
		c.Words = append(c.Words, arg)
		c.operands = append(c.operands, arg)
		c.ambiguous = c.ambiguous || !ended && arg != "" && !shell.Known(arg[:1])
		ended = ended || c.root.has("ordered")
		if slots := c.slots(c.program); len(c.operands) < len(slots) && slots[len(c.operands)].role == roleArguments {
			c.parseUnknown(args[i+1:])
			return
		}
	}
	if c.root.wraps {
		c.takeInner(nil)
	}
}

// addAssignment adds arg if the program takes it as name=value, and reports whether so.
func (c *Command) addAssignment(arg string) bool {
	name, value, ok := strings.Cut(arg, "=")
	if !ok {
		return false
	}
	switch o := c.program.option(name); {
	case o != nil && o.spelled[0] != '-':
		c.Options = append(c.Options, Option{o.names, value, o})
	case c.root.has("assigns"):
		c.assignments = append(c.assignments, arg)
	default:
		return false
	}
	c.Words = append(c.Words, arg)
	return true
}

// takeInner reports whether the rest of the arguments are a command, and keeps them if so.
func (c *Command) takeInner(rest []string) bool {
	if len(c.operands) >= len(c.program.operands) {
		return false
	}
	slots := c.slots(c.mode())
	at := slices.IndexFunc(slots, func(s slot) bool { return s.role.startsCommand() })
	if at < 0 || at > len(c.operands) {
		return false
	}
	c.inner, c.innerRole = rest, slots[at].role
	if at < len(c.operands) { // an option has changed what they are, as in runuser ls -u root /
		c.inner = slices.Concat(c.operands[at:], rest)
	}
	return true
}

func (o *Option) role() role {
	if o.known == nil {
		return ""
	}
	return o.known.value.role
}

// addOptions adds the options in arg, and returns how many of the following
// words they take.
func (c *Command) addOptions(arg string, following []string) int {
	p := c.program
	typed, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	if arg[1] != '-' && len(typed) > 1 &&
		(p.has("words") || p.option(typed) != nil && strings.Contains(","+p.option(typed).spelled, ",-"+typed)) {
		arg = "-" + arg
	}
	var buf [4]shell.Option
	given, used := p.syntax.Append(buf[:0], arg, following)
	for _, g := range given {
		o := Option{Names: g.Name, Value: g.Value, known: p.option(g.Name)}
		if o.known != nil {
			o.Names = o.known.names
		} else if name, negated := strings.CutPrefix(g.Name, "no-"); negated && !c.root.wraps {
			c.Options = slices.DeleteFunc(c.Options, func(earlier Option) bool { return earlier.Is(name) })
		}
		// What looks like an abbreviation may be an option that the table lacks.
		if (arg[1] == '-' || len(given) > 1 && g == given[0] && len(typed) > 3) && !o.Is(typed) {
			o.Names += " " + typed
		}
		c.Options = append(c.Options, o)
		if o.known != nil && o.known.trait == "suffix" && len(following) > 0 && following[0] == "" {
			used = 1
		}
	}
	return used
}

// parseUnknown sorts arguments of which nothing is known: -abc is three
// letters or one name, and no option takes the next word.
func (c *Command) parseUnknown(args []string) {
	c.arguments = args
	for i, arg := range args {
		if arg == "--" {
			c.Options, c.Words = append(c.Options, Option{Names: "--"}), append(c.Words, args[i+1:]...)
			return
		}
		if !isOption(arg) {
			c.Words = append(c.Words, arg)
			continue
		}
		name, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if arg[1] != '-' && len(name) > 1 {
			name += " " + strings.Join(strings.Split(name, ""), " ")
		}
		c.Options = append(c.Options, Option{Names: name, Value: value})
	}
}

func (c *Command) given(name string) bool {
	return slices.ContainsFunc(c.Options, func(o Option) bool { return o.Is(name) })
}

// last returns the last option that the table knows by one of the names, or nil.
func (c *Command) last(names ...string) *Option {
	for i, o := range slices.Backward(c.Options) {
		if o.known != nil && slices.ContainsFunc(names, func(name string) bool { return listed(name, o.known.names) }) {
			return &c.Options[i]
		}
	}
	return nil
}

func (c *Command) hasTrait(trait string) bool {
	return slices.ContainsFunc(c.Options, func(o Option) bool { return o.known != nil && o.known.trait == trait })
}

// slots returns the places of p's operands, less those that an option fills.
func (c *Command) slots(p *program) []slot {
	slots := p.operands
	if len(slots) > 1 && c.hasTrait("first") {
		slots = slots[1:]
	}
	if len(slots) > 1 && c.hasTrait("last") {
		slots = slots[:len(slots)-1]
	}
	return slots
}

// mode returns the row that holds with the options given.
func (c *Command) mode() *program {
	for _, mode := range c.program.modes {
		for name := range strings.SplitSeq(mode.names, " ") {
			if c.given(name) {
				return mode
			}
		}
	}
	return c.program
}

// slotOf returns the place of operand i of n. Those after a slot for many are
// counted from the end.
func slotOf(slots []slot, i, n int) slot {
	many := slices.IndexFunc(slots, func(s slot) bool { return s.many })
	switch after := len(slots) - 1 - many; {
	case many < 0 && i >= len(slots):
		return slot{}
	case many < 0 || i <= many:
		return slots[i]
	case n-i <= after:
		return slots[len(slots)-(n-i)]
	}
	return slots[many]
}

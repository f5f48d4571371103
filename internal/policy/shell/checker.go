package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The places where a value would be evaluated, each with its fix.
const (
	inArithmetic = "in arithmetic or a subscript, where bash runs commands in its value: " +
		"assign it to a variable and check that it is a number first"
	inName     = "where the shell reads a name and may run commands in it: write the name out"
	inScript   = `in text that a shell runs: pass it as an argument, as in sh -c 'echo "$1"' sh VALUE`
	inInput    = "in text that is fed to a shell: pass it as an argument, as in sh -s -- VALUE"
	inProgram  = "where its value would choose what runs: write the program's name out"
	inVariable = "in a variable whose value the shell evaluates: assign it to a plain one"
)

// CheckWords fails if a command that runs with no shell would hand one of its
// placeholders to a shell as code, as sh -c 'echo {name}' does.
func CheckWords(argv []string, programs Programs) error {
	c := checker{script: &Script{}, programs: programs, direct: true}
	masked := make([]string, len(argv))
	for i, word := range argv {
		masked[i] = c.script.mask(strings.ReplaceAll(word, slotMark, ""))
	}
	if c.script.slots != nil {
		c.command(masked, 0)
	}
	return c.err
}

// A checker places the slots of a masked script, and finds the first one whose
// value the shell would evaluate. It follows no value through a variable or a
// file: that leaves authors a way to check a value and then use it.
type checker struct {
	script    *Script
	programs  Programs
	direct    bool                   // no shell reads the outermost command
	holds     map[syntax.Node]string // a piece of text with a slot, for each node above one
	evaluated []string               // variables declared as integers or references
	err       error
}

// refuse records an error if the masked text holds a slot.
func (c *checker) refuse(masked, where string) {
	for at := range c.script.slotsIn(masked) {
		if c.err == nil {
			c.err = fmt.Errorf("{%s} stands %s (if it is no placeholder, write { %[1]s })", at.name, where)
		}
	}
}

func (c *checker) check(file *syntax.File) error {
	c.holds = map[syntax.Node]string{}
	err := walk(file, func(node syntax.Node, above trail) {
		switch n := node.(type) {
		case *syntax.Lit:
			c.leaf(n.Value, n, above)
		case *syntax.SglQuoted:
			c.leaf(n.Value, n, above)
		case *syntax.DeclClause:
			if words := asWritten.declWords(n); hasFlag(words, "in") {
				for _, word := range words[1:] {
					c.evaluated = append(c.evaluated, word[:nameLen(word)])
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return walk(file, c.visit)
}

func (c *checker) leaf(masked string, leaf syntax.Node, above trail) {
	live := false
	for at, before := range c.script.slotsIn(masked) {
		at.place(before, leaf, above)
		live = live || at.live
	}
	if live {
		c.holds[leaf] = masked
		for _, node := range above {
			c.holds[node] = masked
		}
	}
}

func (c *checker) visit(node syntax.Node, above trail) {
	held := c.holds[node]
	if isArithmetic(node, above.up(1)) || testEvaluates(node) {
		c.refuse(held, inArithmetic)
	}
	switch n := node.(type) {
	case *syntax.CallExpr:
		argv := c.words(n.Args)
		if _, timed := above.up(2).(*syntax.TimeClause); timed {
			argv = slices.Insert(argv, 0, "time")
		}
		c.command(argv, 0)
		if input := c.input(n, above); input != "" {
			l := Listing{Follower: wrappersOnly{c.programs}}
			l.outermost(func() { l.simple(argv, "", scope{}) })
			if l.readsCode {
				c.refuse(input, inInput)
			}
		}
	case *syntax.DeclClause:
		words := asWritten.declWords(n)
		for i, a := range n.Args {
			if a.Array == nil && !strings.Contains(words[i+1], slotMark) {
				words[i+1] += c.holds[a]
			}
		}
		c.command(words, 0)
	case *syntax.Assign:
		if n.Name != nil {
			c.assign(n.Name.Value, held)
		}
	case *syntax.WordIter:
		c.refuse(n.Name.Value, inName)
		c.assign(n.Name.Value, held)
	case *syntax.FuncDecl:
		c.refuse(c.holds[n.Name], inName)
	case *syntax.CoprocClause:
		c.refuse(c.holds[n.Name], inName)
	case *syntax.Redirect:
		// Bash expands the word after >& twice, and a delimiter not at all.
		if n.Op == syntax.DplIn || n.Op == syntax.DplOut || n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc {
			c.refuse(c.holds[n.Word], inName)
		}
	}
}

func (c *checker) assign(name, masked string) {
	if isEvaluatedVariable(name) || slices.Contains(c.evaluated, name) {
		c.refuse(masked, inVariable)
	}
}

// words returns args as words that keep their slots, also those inside an
// expansion, whose result may be the value itself.
func (c *checker) words(args []*syntax.Word) []string {
	var argv []string
	for _, w := range args {
		before, held := len(argv), c.holds[w]
		argv, _ = asWritten.appendFields(argv, w)
		for i := before; i < len(argv); i++ {
			switch {
			case held == "":
				argv[i] = strings.ReplaceAll(argv[i], slotMark, "")
			case !Known(argv[i]) && !strings.Contains(argv[i], slotMark):
				_, rest, _ := strings.Cut(held, slotMark)
				number, _, _ := strings.Cut(rest, slotMark)
				end := strings.LastIndexAny(argv[i], Wildcards) + 1
				argv[i] = argv[i][:end] + slotMark + number + slotMark + argv[i][end:]
			}
		}
	}
	return argv
}

// input returns text with a slot whose value may reach node's standard input.
func (c *checker) input(node syntax.Node, above trail) string {
	piped := false // node is inside >(...)
	for _, parent := range slices.Backward(above) {
		switch p := parent.(type) {
		case *syntax.ProcSubst:
			piped = piped || p.Op == syntax.CmdOut
		case *syntax.BinaryCmd:
			if (p.Op == syntax.Pipe || p.Op == syntax.PipeAll) && node == p.Y && c.holds[p.X] != "" {
				return c.holds[p.X]
			}
		case *syntax.Stmt:
			if piped && c.holds[p] != "" {
				return c.holds[p]
			}
			for _, r := range p.Redirs {
				if (isInput(r) || isHere(r)) && c.holds[r] != "" {
					return c.holds[r]
				}
			}
		}
		node = parent
	}
	return ""
}

func (c *checker) command(argv []string, level int) {
	if len(argv) == 0 {
		return
	}
	if level > maxLevels {
		c.refuse(strings.Join(argv, " "), inProgram)
		return
	}
	// A slot may name the program's directory, as in {workspace}/notify.
	if !c.direct {
		c.refuse(Program(argv[0]), inProgram)
		c.builtin(argv)
	}
	run := unwrap(argv, c.programs)
	c.refuse(Program(run.File), inProgram)
	for _, script := range run.Scripts {
		c.refuse(script, inScript)
	}
	for _, word := range run.Env {
		c.assign(word[:nameLen(word)], word)
	}
	switch program := Program(argv[0]); {
	case program == "parallel":
		c.refuse(strings.Join(argv, " "), inScript)
	case c.programs.IsShell(program):
		// A slot among the options could turn into -c.
		for _, word := range argv[1:] {
			if word == "--" || !strings.HasPrefix(word, "-") {
				break
			}
			c.refuse(word, inScript)
		}
	}
	for _, command := range run.Commands {
		c.command(command, level+1)
	}
}

// builtin checks the built-ins that evaluate their arguments.
func (c *checker) builtin(argv []string) {
	program := argv[0]
	for i, word := range argv[1:] {
		// A word that starts with a slot may turn out to be -v.
		afterV := argv[i] == "-v" || strings.HasPrefix(argv[i], slotMark)
		switch {
		case declares(program):
			name, value, _ := strings.Cut(word, "=")
			c.refuse(name, inName)
			c.assign(name, value)
			if hasFlag(argv, "aAin") {
				c.refuse(value, inVariable)
			}
		case program == "test" || program == "[":
			if afterV {
				c.refuse(word, inName)
			}
		case program == "printf":
			if i == 0 && len(argv) > 2 && (strings.HasPrefix(word, slotMark) || strings.HasPrefix(word, "-")) ||
				i == 1 && afterV {
				c.refuse(word, inName)
			}
		case takesNames(argv) || program == "wait" && len(argv) > 2:
			c.refuse(word, inName)
		}
	}
}

// hasFlag reports whether argv has an option with one of the letters.
func hasFlag(argv []string, letters string) bool {
	return slices.ContainsFunc(argv, func(word string) bool {
		return strings.HasPrefix(word, "-") && strings.ContainsAny(word, letters)
	})
}

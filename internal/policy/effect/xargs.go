package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// maxFilled bounds the bytes that filling items into a command may make.
const maxFilled = 1 << 20

var unquoter = strings.NewReplacer(`"`, "", `'`, "", `\`, "")

// xargsCommands returns the command of xargs with the items, or wildcards, where it
// puts its input.
func (c *Command) xargsCommands(items []string) [][]string {
	if c.last("a", "d") != nil {
		items = nil
	}
	commands := [][]string{c.inner}
	replace := c.last("I", "i", "J")
	if replace != nil {
		commands = filled(c.inner, cmp.Or(replace.Value, "{}"), items)
	}
	// A later -L or -n cancels -I.
	if replace == nil || replace.Is("J") || !shell.Known(replace.Value) || c.last("L", "l", "n") != nil {
		words := []string{shell.UnknownWords}
		if items != nil {
			words = strings.Fields(unquoter.Replace(strings.Join(items, " ")))
		}
		for i := range commands {
			commands[i] = slices.Concat(commands[i], words)
		}
	}
	return commands
}

// filled returns a copy of argv for each item, with the item in place of token.
func filled(argv []string, token string, items []string) [][]string {
	if len(items) == 0 || len(items)*(shell.Size(argv)+shell.Size(items)*len(argv)) > maxFilled {
		items = []string{shell.Unknown}
	}
	commands := make([][]string, len(items))
	for i, item := range items {
		for _, word := range argv {
			if strings.Count(word, token)*len(item) > maxFilled {
				item = shell.Unknown
			}
			commands[i] = append(commands[i], strings.ReplaceAll(word, token, item))
		}
	}
	return commands
}

// parallelLaunch reads the plain uses of parallel, which has a language of its own.
func (c *Command) parallelLaunch(items []string) shell.Launch {
	command := c.inner
	if i := slices.Index(command, ":::"); i >= 0 {
		command, items = command[:i], command[i+1:]
	}
	if len(items) == 0 {
		items = []string{shell.Unknown}
	}
	if len(command) == 0 {
		return shell.Launch{Scripts: items, Unsure: true}
	}
	if !strings.Contains(strings.Join(command, " "), "{}") {
		command = append(slices.Clip(command), "{}")
	}
	// What is no shell text is meant as words, which -q makes it.
	script := strings.Join(command, " ")
	if c.last("q") != nil || len(command) > 2 && !shell.Parses(script) {
		return shell.Launch{Commands: filled(command, "{}", items), Unsure: true}
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = shell.Quote(item)
	}
	return shell.Launch{Scripts: slices.Concat(filled([]string{script}, "{}", quoted)...), Unsure: true}
}

package effect

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// Some is a name that stands for some of the files in a directory, where a
// lone star would stand for all.
const Some = shell.GlobOne + shell.Glob

// Deep is an element of a path that stands for any number of directories.
const Deep = shell.Glob + shell.Glob

// parseFind sorts the arguments of find: where it starts, and then an
// expression whose words are kept as options, in order.
func (c *Command) parseFind(args []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name := strings.TrimPrefix(arg, "-")
		switch o := c.root.option(name); {
		case listed(arg, "-H -L -P -E -x"):
		case c.Options == nil && !isOption(arg) && arg != "!" && arg != "(":
			c.Words = append(c.Words, arg)
		case listed(arg, "-exec -execdir -ok -okdir"):
			c.Options = append(c.Options, Option{Names: name})
			for i < len(args) && args[i] != ";" && args[i] != "+" {
				i++
			}
		case o != nil && o.hasValue && i+1 < len(args):
			i++
			c.Options = append(c.Options, Option{o.names, args[i], o})
		default:
			c.Options = append(c.Options, Option{Names: name, known: o})
		}
	}
}

// found returns words that stand for the paths that find would select.
func (c *Command) found() (paths []string) {
	var names []string
	named := false
	narrowed := false
	negated := false
	// Each alternative of the expression selects by name, or some, or all.
	end := func() {
		if !named && narrowed {
			names = append(names, Some)
		} else if !named {
			names = append(names, shell.Glob)
		}
		named, narrowed = false, false
	}
	for _, o := range c.Options {
		switch {
		case o.Is("o") || o.Is("or"):
			end()
		case o.Is("name") && !negated:
			names, named = append(names, shell.Pattern(o.Value)), true
		case o.known != nil && o.known.trait == "test" && !negated:
			narrowed = true
		}
		negated = o.Is("!") || o.Is("not")
	}
	end()
	starts := c.Words
	if starts == nil {
		starts = []string{"."}
	}
	if len(starts)*len(names) > maxGlobs {
		return []string{shell.Unknown}
	}
	for _, start := range starts {
		for _, name := range names {
			paths = append(paths, strings.TrimSuffix(start, "/")+"/"+Deep+"/"+name)
		}
	}
	return slices.Compact(paths)
}

func (r *reader) find(c *Command) {
	for _, o := range c.Options {
		if o.known != nil {
			r.use(o.Value, o.known.value)
		}
	}
	if c.given("delete") {
		for _, path := range c.found() {
			r.file(path, Effect{Kind: Delete, Tree: true})
		}
	}
}

// findLaunch returns the commands of -exec and its like, with the items in place of {}.
func findLaunch(args, items []string) shell.Launch {
	var l shell.Launch
	start := -1 // of the command that is being read
	for i, arg := range args {
		ends := arg == ";" || arg == "+" && i > 0 && args[i-1] == "{}"
		switch {
		case start >= 0 && ends:
			if i > start {
				l.Commands = append(l.Commands, filled(args[start:i], "{}", items)...)
			}
			start = -1
		case listed(arg, "-exec -execdir -ok -okdir"):
			if start < 0 {
				start = i + 1
			} else {
				l.Unsure = true // a wildcard may have ended the command before
			}
		case ends || shell.Unquoted(arg):
			l.Unsure = true // a wildcard may hold the -exec
		}
	}
	if start >= 0 && start < len(args) {
		l.Commands = append(l.Commands, filled(args[start:], "{}", items)...)
	}
	return l
}

package effect

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/powershell"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/store"
)

// parseCmdlet sorts the words of a cmdlet, all of which are the values of parameters. Those of
// parameters that need no name, and paths, are its Words too.
func (c *Command) parseCmdlet(args []string) {
	signature := c.root.windows.signature
	place := -1 // the parameter that took the last word with no name
	for i := 0; i < len(args) && len(c.Options) <= maxOptions; i++ {
		var at int
		o := Option{Value: args[i]}
		if isOption(args[i]) {
			name, value, attached := strings.Cut(args[i][1:], ":")
			at, _ = signature.Find(name)
			o = Option{Names: strings.ToLower(name), Value: value}
			if at >= 0 && !attached && !signature.Parameters[at].Switch && i+1 < len(args) {
				i++
				o.Value = args[i]
			}
		} else {
			place += slices.IndexFunc(signature.Parameters[place+1:], isPositional) + 1
			at = place
		}
		if at >= 0 {
			o.known = &c.root.options[at]
			o.Names = o.known.names
		}
		if o.Is("path") || o.Is("literalpath") || o.Is("destination") {
			o.Value = strings.ReplaceAll(o.Value, `\`, "/")
		}
		if o.Names == "" || o.Is("literalpath") || at >= 0 && signature.Parameters[at].Positional {
			c.Words = append(c.Words, o.Value)
		}
		if o.Names != "" {
			c.Options = append(c.Options, o)
		}
	}
	if c.root.has("addresses") {
		c.operands = c.values("to", "cc", "bcc")
	}
	c.noteKind()
}

func isPositional(p powershell.Parameter) bool { return p.Positional }

func abbreviates(typed, name string) bool { return strings.HasPrefix(name, typed) }

// noteKind finds the program that c is like where that depends on its arguments.
func (c *Command) noteKind() {
	isEnvironment := func(word string) bool { return powershell.Provider(word) == "env" && !shell.Known(itemOf(word)) }
	switch kind := strings.ToLower(c.value("itemtype")); {
	case c.showsItems() && slices.ContainsFunc(c.Words, isEnvironment):
		c.Base = "env"
	case kind == "":
	case abbreviates(kind, "directory"):
		c.Base = "mkdir"
	case !abbreviates(kind, "file"):
		c.Base = "ln"
	}
}

func (c *Command) showsItems() bool { return listed(c.Program, "get-childitem get-item get-content") }

// ListsEnvironment reports whether c is a cmdlet that outputs the variables of the environment.
func (c *Command) ListsEnvironment() bool { return c.Base == "env" && c.isCmdlet() }

// NamesVariables reports whether c prints the variables of the environment that its words name.
func (c *Command) NamesVariables() bool { return c.Program == "printenv" || c.showsItems() }

// itemOf returns PATH for env:PATH, and a wildcard for the drive itself.
func itemOf(word string) string {
	return shell.Globbed(cmp.Or(strings.TrimLeft(word[strings.LastIndex(word, ":")+1:], "/"), "*"))
}

// value returns that of a parameter that is named in lower case.
func (c *Command) value(name string) string {
	if o := c.last(name); o != nil {
		return o.Value
	}
	return ""
}

// cmdlet adds the effects of the parameters of c.
func (r *reader) cmdlet(c *Command) {
	var sources []string
	tree := c.hasTrait("tree")
	narrowing := c.narrowing()
	for _, o := range c.Options {
		if o.known == nil {
			continue
		}
		s, isPath := o.known.value, o.Is("path") || o.Is("literalpath")
		s.tree = s.tree || tree
		switch provider := powershell.Provider(o.Value); {
		case provider == "env" && isPath && c.showsItems():
			r.Reveal(itemOf(o.Value))
		case provider != "" && s.role != roleURL || s.role == roleInto:
		case o.Is("inputobject") && c.Program == "select-string" && isFullPath(o.Value):
			r.use(o.Value, slot{role: roleRead})
		case !isPath:
			r.use(o.Value, s)
		case s.role != "":
			if c.empties() {
				s.role = roleEmpty
			}
			for _, word := range r.named(c, &o, narrowing) {
				r.use(word, s)
				sources = append(sources, word)
			}
		}
	}
	r.destination(c, sources)
}

// empties reports whether c writes nothing in place of what a file holds.
func (c *Command) empties() bool {
	values := c.values("value")
	return c.Program == "set-content" && values != nil && strings.TrimSpace(strings.Join(values, "")) == ""
}

// isFullPath reports whether a word that came down a pipeline is a file, and not a line of text.
func isFullPath(word string) bool {
	return strings.HasPrefix(word, "/") || shell.OnDrive(word) || strings.HasPrefix(word, shell.Unknown+"/")
}

// destination adds what c does with the files that it has taken.
func (r *reader) destination(c *Command, sources []string) {
	switch into := c.value("destination"); {
	case c.Program == "new-item" && sources == nil:
		r.file(c.value("name"), Effect{Kind: Write})
	case c.Program == "new-item" && c.Base == "ln":
		r.file(c.value("value"), Effect{Kind: Read})
	case sources == nil || powershell.Provider(into) != "":
	case c.Program == "rename-item":
		for _, source := range sources {
			r.file(path.Dir(source)+"/"+path.Base(strings.ReplaceAll(c.value("newname"), `\`, "/")),
				Effect{Kind: Write, Tree: true})
		}
	case c.Program == "copy-item" || c.Program == "move-item":
		r.copyInto(c, sources, cmp.Or(into, "."), c.hasTrait("tree") || c.Program == "move-item")
	case c.Program == "expand-archive" && !c.given("destinationpath"):
		r.use(".", slot{role: roleUnpack})
	}
}

// narrowing returns the names to which -Include, -Filter or -Exclude keep a cmdlet, or nil.
func (c *Command) narrowing() (names []string) {
	given := c.values("include")
	if given == nil {
		given = c.values("filter")
	}
	for _, name := range given[:min(len(given), maxGlobs+1)] {
		names = append(names, shell.Globbed(name))
	}
	if names == nil && c.given("exclude") {
		return []string{Some}
	}
	return names
}

// named returns words for the files that the value of -Path or -LiteralPath names.
func (r *reader) named(c *Command, o *Option, narrowing []string) (words []string) {
	word := o.Value
	switch {
	case r.full():
		return nil
	case c.Program == "new-item" && c.given("name"):
		return []string{word + "/" + c.value("name")}
	case c.Program == "new-item":
		return []string{word}
	case !o.Is("literalpath"):
		words = r.bracketed(word)
		word = shell.Pattern(shell.Globbed(word))
	}
	dir, name := path.Split(word)
	deletes := c.Program == "remove-item"
	below := ""
	switch {
	case narrowing == nil:
		return append(append(words, word), r.dotFiles(word)...)
	case name == shell.Glob && deletes && c.hasTrait("tree") && !c.given("filter"):
		below = dir + Deep + "/"
	case name == shell.Glob:
		below = dir
	case deletes && c.hasTrait("tree") && shell.Known(name) && !c.given("filter") && !r.isFile(word):
		below = word + "/" + Deep + "/"
	case deletes && !c.hasTrait("tree") && shell.Known(word) && !r.isFile(word):
		return nil // it is a directory, whose contents only -Recurse reaches
	default:
		return append(append(words, word), r.dotFiles(word)...)
	}
	for _, name := range narrowing {
		words = append(append(words, below+name), r.dotFiles(below+name)...)
	}
	return words
}

// bracketed returns word if a file has that very name, as app/[id] may. One that came
// down a pipeline is no pattern.
func (r *reader) bracketed(word string) []string {
	if strings.Contains(word, "[") && shell.Known(word) && r.exists(word) {
		return []string{word}
	}
	return nil
}

func (r *reader) isFile(word string) bool {
	located := r.listing.Locate(r.dir, word)
	if strings.HasPrefix(located, "//") { // to look at a share would contact its host
		return true
	}
	info, err := os.Lstat(located)
	return err == nil && !info.IsDir()
}

// dotFiles returns the files with a dot first that a wildcard names, since on Windows it
// does not pass over those.
func (r *reader) dotFiles(word string) (files []string) {
	dir, name := path.Split(word)
	located := r.listing.Locate(r.dir, strings.Replace(dir, Deep+"/", "", 1))
	if !strings.HasPrefix(name, shell.Glob) && !strings.HasPrefix(name, shell.GlobOne) || name == Some ||
		!shell.Known(located) || strings.HasPrefix(located, "//") || r.used().globs > maxGlobs {
		return nil
	}
	// A search of a whole tree is judged as grep -r is, by the directory that it names.
	if strings.Contains(dir, Deep) && r.by.Program == "select-string" {
		return nil
	}
	entries, _ := os.ReadDir(located) // a cmdlet that cannot list it finds no file either
	skipsDirs := r.by.PrintsInput() && !strings.Contains(dir, Deep)
	// To read all files is to read their directory, which says nothing against the hooks' own state.
	skipsState := name == shell.Glob && listed(r.by.Program, "copy-item compress-archive get-filehash get-content")
	for _, entry := range entries {
		if skipsDirs && entry.IsDir() || skipsState && entry.Name() == store.StateDir {
			continue
		}
		matches, _ := path.Match(strings.ToLower(shell.Show(name)), strings.ToLower(entry.Name()))
		if matches && entry.Name()[0] == '.' && entry.Name() != ".git" { // which git hides
			files = append(files, strings.TrimSuffix(located, "/")+"/"+entry.Name())
		}
	}
	return files
}

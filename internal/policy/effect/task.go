package effect

import (
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/script"
	"github.com/hooks/hooks/internal/policy/shell"
)

// tasks returns what c runs from a Makefile, a justfile or a package.json.
func (r *reader) tasks(c *Command) []shell.Excerpt {
	if !c.root.has("tasks") && !c.hasTrait("task") || c.given("help") || c.given("version") || r.repeatsItself() {
		return nil
	}
	run := script.Run{Files: r.scripts(), Dir: r.dir, Variable: r.step.Variable}
	switch {
	case c.root.has("make"):
		return run.Make(c.asMake())
	case c.hasTrait("dry"):
		return nil
	case c.root.has("just"):
		return r.recipes(run.Just(c.asJust()))
	}
	if file := c.bareScript(); file != "" {
		r.script(file, roleCode)
		return nil
	}
	p := run.Package()
	switch {
	case p == nil:
		return nil
	case c.root.has("scripts"):
		return c.namedScripts(p)
	case c.root.has("workspaces"):
		return c.workspaceScripts(run, p)
	}
	return c.packageScripts(run, p)
}

// recipes returns those that are for a shell, and reads those whose #! line names another language.
func (r *reader) recipes(all []shell.Excerpt) (forShell []shell.Excerpt) {
	for _, x := range all {
		interpreter := shell.InterpreterOf(x.Text)
		if interpreter == nil || r.IsShell(shell.Program(interpreter[0])) {
			forShell = append(forShell, x)
		} else if p := parseCommand(interpreter).program; p != nil && (p.input == roleCode || p.input == rolePerl) {
			r.codeExcerpt(x, p.input)
		}
	}
	return forShell
}

// bareScript returns the file that bun or deno is given in place of a subcommand, or "".
func (c *Command) bareScript() string {
	if c.program != c.root || !listed(c.Program, "bun deno") || len(c.operands) == 0 {
		return ""
	}
	if !listed(path.Ext(c.operands[0]), ".js .mjs .cjs .jsx .ts .mts .cts .tsx") {
		return ""
	}
	return c.operands[0]
}

// values returns the value of each option that is known by one of the names.
func (c *Command) values(names ...string) (values []string) {
	for _, o := range c.Options {
		if slices.ContainsFunc(names, o.Is) {
			values = append(values, o.Value)
		}
	}
	return values
}

func (c *Command) asMake() script.Make {
	isCount := func(word string) bool { return strings.Trim(word, "0123456789") == "" } // as in -j 4
	return script.Make{
		Makefiles: c.values("file"),
		Operands:  slices.DeleteFunc(slices.Clone(c.operands), isCount),
		Always:    c.given("always-make"),
		Dry:       c.hasTrait("dry"),
	}
}

func (c *Command) asJust() script.Just {
	command := script.Just{Operands: slices.Clone(c.operands)}
	for _, file := range c.values("justfile") {
		command.Justfile = file
	}
	for _, dir := range c.values("working-directory") {
		command.Dir = dir
	}
	// The value of --set NAME VALUE is taken for an operand.
	for i, name := range c.values("set") {
		if i < len(command.Operands) {
			command.Operands[i] = name + "=" + command.Operands[i]
		}
	}
	return command
}

// namedScripts is for the programs that run several scripts, as run-s clean build:* does.
func (c *Command) namedScripts(p *script.Package) (excerpts []shell.Excerpt) {
	for _, operand := range c.operands {
		if manager, name, _ := strings.Cut(operand, ":"); listed(manager, "npm pnpm yarn bun") {
			operand = name
		} else if c.Program == "concurrently" { // any other is a command
			continue
		}
		glob, _, _ := strings.Cut(shell.Show(operand), " ")
		for _, name := range p.Matching(glob) {
			excerpts = append(excerpts, p.Lifecycle(name)...)
		}
	}
	return excerpts
}

// workspaceScripts is for the programs that run scripts in each package, as turbo run build does.
func (c *Command) workspaceScripts(run script.Run, root *script.Package) (excerpts []shell.Excerpt) {
	for _, p := range run.Workspaces(root, c.values("filter")) {
		for _, name := range c.operands {
			excerpts = append(excerpts, p.Lifecycle(name)...)
		}
	}
	return excerpts
}

// packageScripts is for a package manager.
func (c *Command) packageScripts(run script.Run, root *script.Package) (excerpts []shell.Excerpt) {
	words, selectors := c.Words, c.values("filter", "workspace")
	inWorkspaces := slices.ContainsFunc(selectors, func(s string) bool { return s != "" })
	if !inWorkspaces {
		selectors = nil
		inWorkspaces = c.given("recursive") || c.given("workspaces") || c.given("ws")
	}
	switch {
	case c.given("global") || c.inner != nil:
		return nil
	case c.Program == "npm" && slices.Contains(c.values("workspace"), ""): // the table leaves the value of -w NAME
		words, selectors = withoutWorkspaces(c.Line, words)
		inWorkspaces = true
	case len(words) > 2 && words[0] == "workspace":
		words, selectors = words[2:], words[1:2]
		inWorkspaces = true
	case len(words) > 2 && words[0] == "workspaces":
		words = slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "foreach" })
		inWorkspaces = true
	}
	packages := []*script.Package{root}
	if inWorkspaces {
		packages = run.Workspaces(root, selectors)
	}
	for _, p := range packages {
		excerpts = append(excerpts, c.scriptsOf(p, words)...)
	}
	return excerpts
}

// withoutWorkspaces takes the word after each -w out of words.
func withoutWorkspaces(line, words []string) (rest, workspaces []string) {
	for i, word := range line[:len(line)-1] {
		if word == "-w" || word == "--workspace" {
			workspaces = append(workspaces, line[i+1])
		}
	}
	isWorkspace := func(word string) bool { return slices.Contains(workspaces, word) }
	return slices.DeleteFunc(slices.Clone(words), isWorkspace), workspaces
}

// scriptsOf returns the scripts that a package manager runs for its words.
func (c *Command) scriptsOf(p *script.Package, words []string) []shell.Excerpt {
	if c.hasTrait("task") { // node --run
		name := c.values("run")[0]
		return p.Script(name, c.argumentsAfter(name)...)
	}
	verb := ""
	if len(words) > 0 {
		verb = words[0]
	}
	switch {
	case listed(verb, "run run-script rum urn task") && len(words) > 1:
		return c.lifecycle(p, words[1])
	case listed(verb, "test t tst") && c.Program != "bun":
		return c.lifecycle(p, "test")
	case listed(verb, "start stop restart"):
		return c.lifecycle(p, verb)
	case c.given("ignore-scripts"):
	case listed(verb, "install i ci") && len(words) == 1 || verb == "" && c.Program == "yarn" && c.Options == nil:
		return slices.Concat(p.Lifecycle("install"), p.Lifecycle("prepare"))
	case listed(verb, "pack publish"):
		return slices.Concat(p.Script("pre"+verb+"Only"), p.Script("prepare"), p.Lifecycle(verb))
	case verb == "version" && len(words) > 1:
		return p.Lifecycle(verb)
	}
	// All but npm take the name of a script for a command, unless they have one of that name.
	if c.Program != "npm" && p.Has(verb) && c.root.subcommand(verb) == nil {
		return c.lifecycle(p, verb)
	}
	return nil
}

func (c *Command) lifecycle(p *script.Package, name string) []shell.Excerpt {
	if c.given("ignore-scripts") {
		return p.Script(name, c.argumentsAfter(name)...)
	}
	return p.Lifecycle(name, c.argumentsAfter(name)...)
}

// argumentsAfter returns what the script of that name is given. Npm keeps the options
// before a -- for itself.
func (c *Command) argumentsAfter(name string) []string {
	at := slices.Index(c.Line, name)
	if at < 0 {
		return nil
	}
	own, passed := c.Line[at+1:], []string(nil)
	if i := slices.Index(own, "--"); i >= 0 {
		own, passed = own[:i], own[i+1:]
	}
	if c.Program == "npm" {
		_, workspaces := withoutWorkspaces(c.Line, nil)
		own = slices.DeleteFunc(slices.Clone(own), func(word string) bool {
			return isOption(word) || slices.Contains(workspaces, word)
		})
	}
	return slices.Concat(own, passed)
}

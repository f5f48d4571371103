package powershell

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/batch"
	"github.com/hooks/hooks/internal/policy/shell"
)

// This file follows the cmdlets that are part of the language: those that run code, change
// the state of the shell, or output paths that the next command acts on. What a cmdlet does
// to files and hosts is in the table of programs.

// cmdlet lists a cmdlet, follows it, and returns its output.
func (r *reader) cmdlet(name string, s *Signature, b *binding, c *call) value {
	folded := strings.ToLower(name)
	if folded == "mkdir" {
		b.add(Parameter{Names: []string{"ItemType"}}, text("Directory"))
		name, folded = "New-Item", "new-item"
	}
	for _, p := range s.Parameters {
		key := strings.ToLower(p.Names[0])
		switch {
		case p.Piped && c.piped && !b.has(key) && !b.has("literal"+key):
			b.add(p, r.given(c.input).plain())
		case b.open && key == "recurse" && !b.has(key):
			b.add(p, text(yes))
		}
	}
	r.delayed(s, b, c)
	r.list(text(name).then(b.words(s)), c)
	out := r.output(folded, b, c)
	for _, key := range []string{"outvariable", "pipelinevariable", "variable"} {
		if b.has(key) && (key != "variable" || folded == "tee-object") {
			r.setVariables(b.values[key], out.or(out.each()), c)
		}
	}
	return out
}

// delayed works out the paths that are given as script blocks, as in Rename-Item -NewName { }.
func (r *reader) delayed(s *Signature, b *binding, c *call) {
	for _, key := range []string{"path", "literalpath", "destination", "newname"} {
		if v := b.values[key]; v.blocks != nil && !s.Spills {
			b.values[key] = r.runBlocks(v, nil, c.input).each()
		}
	}
}

func (r *reader) output(name string, b *binding, c *call) value {
	switch name {
	case "invoke-expression":
		return r.evaluate(b.values["command"], b.spelled && !c.piped)
	case "invoke-command", "start-job", "start-threadjob":
		return r.invokeCommand(b, c)
	case "foreach-object":
		return r.forEach(b, c)
	case "start-process":
		r.startProcess(b, c)
	case "invoke-item":
		r.runScripts(b.first("path", "literalpath"), nil, c)
	case "import-module":
		r.runScripts(b.values["name"], nil, c)
	case "new-object":
		return r.newObject(b, c)
	case "set-alias", "new-alias":
		r.setAlias(b)
	case "import-alias", "invoke-history", "new-psdrive":
		r.Doubt(renames)
	case "set-variable", "new-variable", "clear-variable", "remove-variable":
		r.setVariables(b.values["name"], b.values["value"], c)
	case "set-location", "push-location", "pop-location":
		r.changeLocation(name, b.first("path", "literalpath"))
	case "set-content", "add-content", "out-file", "tee-object", "new-item", "set-item":
		return r.store(name, b, c)
	case "write-output", "write-host", "write-warning", "write-error", "write-information":
		printed := b.first("inputobject", "object", "message").then(c.input)
		r.reveal(b.first("inputobject", "object", "message"), c)
		if name == "write-output" {
			return printed
		}
	default:
		return r.result(name, b, c)
	}
	return value{}
}

// result returns the output of a cmdlet that leaves the state of the shell alone.
func (r *reader) result(name string, b *binding, c *call) value {
	paths := b.first("path", "literalpath")
	r.runGivenBlocks(b, c)
	switch name {
	case "get-childitem":
		return r.children(paths, b)
	case "get-item", "resolve-path", "convert-path":
		return r.located(paths)
	case "get-location":
		return anyOf(r.dirs())
	case "join-path":
		return joinPaths(paths, b.values["childpath"].then(b.values["additionalchildpath"]))
	case "split-path":
		return splitPath(paths, b)
	case "test-path":
		v := unknown()
		if file, ok := r.located(paths).only(); ok && len(b.order) == 1 {
			v.test = fileTest{file, true}
		}
		return v
	case "get-content":
		if file, ok := r.located(paths).only(); ok {
			if stored, ok := r.Stored(file); ok {
				return text(stored)
			}
		}
	case "new-temporaryfile":
		return anyOf(r.Environment("TEMP")).plus(text("/tmp" + some))
	case "get-command", "get-process", "get-service":
		if names := b.values["name"]; !names.isNull() {
			return names.plain()
		} else if name == "get-process" && len(b.order) == 0 {
			return text(everyProcess)
		}
	case "get-date", "get-random", "new-guid":
		if !c.piped && !b.has("inputobject") {
			return text(some)
		}
	case "where-object", "select-object":
		if b.values["filterscript"].opaque { // it may be a block that an earlier call defined
			r.Acts()
		}
		return r.selected(b, c)
	case "sort-object", "get-unique", "out-string":
		return c.input
	case "out-null", "out-host", "remove-item", "copy-item", "move-item", "start-sleep", "write-verbose", "write-debug":
		if !b.has("passthru") {
			return value{}
		}
	}
	return unknown()
}

// everyProcess stands for all processes by one that is sure to be among them.
const everyProcess = "pwsh" + shell.Glob

// runGivenBlocks follows the blocks that a cmdlet is given, on what comes down the pipeline.
func (r *reader) runGivenBlocks(b *binding, c *call) {
	all := value{blocks: b.rest.blocks}
	for _, p := range b.order {
		all.blocks = appendNew(all.blocks, b.values[strings.ToLower(p.Names[0])].blocks)
	}
	if all.blocks == nil {
		return
	}
	input := c.input
	if input.isNull() {
		input = unknown()
	}
	r.repeat(func() value { return r.runBlocks(all, nil, input) })
}

// evaluate follows text that is run as a script, in the scope of this one.
func (r *reader) evaluate(scripts value, spelled bool) (out value) {
	r.Below(spelled, func() {
		var runs []func() value
		for _, script := range r.given(scripts).joined("\n") {
			if b := r.compile(script); b != nil {
				runs = append(runs, func() value { return r.statements(b.body, true) })
			}
		}
		if len(runs) == 0 {
			out = unknown()
			return
		}
		out = r.branches(true, runs...)
	})
	return out
}

// compile parses text that the script has put together, and returns nil if that cannot be done.
func (r *reader) compile(script string) *block {
	if !r.Evaluates(script) {
		return nil
	}
	b, err := parse(script)
	if err != nil {
		r.DoesNotParse(err)
		return nil
	}
	return b
}

func (r *reader) invokeCommand(b *binding, c *call) value {
	var args []argument
	for _, item := range b.values["argumentlist"].items() {
		args = append(args, argument{value: text(item), open: !shell.Known(item)})
	}
	r.runScripts(b.values["filepath"], b.values["argumentlist"].items(), c)
	code := b.values["scriptblock"]
	if code.blocks != nil { // it may have come after the name of a computer
		code.opaque = code.opaque && len(code.cases) > len(code.blocks)
	}
	if b.has("initializationscript") {
		r.runBlocks(b.values["initializationscript"], nil, value{})
	}
	if !b.has("scriptblock") {
		return unknown()
	}
	return r.runBlocks(code, args, c.input)
}

func (r *reader) forEach(b *binding, c *call) value {
	items := c.input.then(b.values["inputobject"])
	if items.isNull() {
		items = unknown()
	}
	code := b.values["begin"].then(b.values["process"]).then(b.values["parallel"]).then(b.values["end"])
	if code.blocks != nil || code.opaque {
		return r.repeat(func() value { return r.runBlocks(code, nil, items) })
	}
	// It is given the name of a property or of a method, and perhaps that method's arguments.
	words := b.values["membername"].then(code).then(b.values["argumentlist"]).items()
	if len(words) == 0 || !shell.Known(words[0]) {
		r.RunsUnknown()
		return unknown()
	}
	name := strings.ToLower(words[0])
	if v, ok := property(items, name); ok {
		return v
	}
	var args []value
	for _, word := range words[1:] {
		args = append(args, text(word))
	}
	return r.callMethod(items.each(), name, args, c.span)
}

// selected returns what Where-Object or Select-Object leaves of paths: some, and no longer all.
func (r *reader) selected(b *binding, c *call) value {
	out := c.input.mapped(func(item string) []string {
		if dir, name := path.Split(item); name == shell.Glob {
			item = dir + some
		} else if item == everyProcess {
			item = shell.Unknown
		}
		return []string{item}
	})
	if !b.has("expandproperty") {
		return out
	}
	name, _ := b.values["expandproperty"].only()
	if !b.has("first") && !b.has("last") && !b.has("skip") {
		out = c.input
	}
	v, _ := property(out, strings.ToLower(name))
	return v
}

func (r *reader) startProcess(b *binding, c *call) {
	program, args := b.values["filepath"], b.values["argumentlist"]
	words := program.plain().cross(args, func(program, args []string) []string {
		all := []string{strings.Join(program, " ")}
		for _, word := range batch.Arguments(all[0], strings.Join(args, " ")) {
			all = append(all, shell.Globbed(word))
		}
		return all
	})
	if strings.Contains(strings.Join(program.items(), ""), "://") {
		return // it opens a page
	}
	r.Below(b.spelled, func() {
		r.local(true, map[string]value{location: r.get(location)}, func() {
			if b.has("workingdirectory") {
				r.changeLocation("set-location", b.values["workingdirectory"])
			}
			for _, argv := range words.cases {
				r.Spells(argv, c.source)
			}
			for _, argv := range words.cases {
				if !strings.ContainsAny(argv[0], `\/`) && among(strings.ToLower(path.Ext(argv[0])), ".exe .msi") {
					argv[0] = "./" + argv[0] // it looks there first
				}
			}
			r.list(words, &call{span: c.span, from: r.Count()})
		})
	})
}

// runScripts follows those of files that are scripts.
func (r *reader) runScripts(files value, args []string, c *call) {
	for _, file := range r.located(files).items() {
		if among(strings.ToLower(path.Ext(file)), ".ps1 .psm1 .cmd .bat .exe") {
			words := value{cases: [][]string{slices.Concat([]string{file}, args)}}
			r.Below(true, func() { r.list(words, &call{span: c.span, from: r.Count()}) })
		}
	}
}

func (r *reader) newObject(b *binding, c *call) value {
	r.Acts()
	name, _ := b.values["typename"].only()
	args := b.values["argumentlist"]
	if !args.isNull() {
		r.method("["+shortType(name)+"]::new", []value{args}, c.span)
	}
	if among(shortType(name), "fileinfo directoryinfo") {
		return args
	}
	return unknown()
}

func (r *reader) setAlias(b *binding) {
	r.Acts()
	name, known := b.values["name"].only()
	if !known {
		r.Doubt(renames)
	}
	name = strings.ToLower(name)
	r.aliases[name] = r.paid(r.aliases[name].then(b.values["value"]))
}

func (r *reader) setVariables(names, v value, c *call) {
	r.Acts()
	for _, name := range names.items() {
		if !shell.Known(name) || strings.ContainsAny(name, "*?[") {
			r.Doubt("it sets a variable whose name is only known at run time")
		}
		// It may be one of another scope, so the old value may still hold.
		name = variableName(strings.TrimPrefix(name, "+"))
		if _, isSet := r.vars[name]; isSet {
			r.assignVariable(name, r.get(name).or(v), c.source)
		} else {
			r.assignVariable(name, v, c.source)
		}
	}
}

func (r *reader) changeLocation(name string, to value) {
	if name == "set-location" && to.isNull() {
		to = text("~")
	}
	if slices.ContainsFunc(to.items(), func(dir string) bool { return Provider(dir) != "" }) {
		r.Doubt("it changes to a drive that holds no files")
	}
	stacks := r.get(location).cross(to, func(stack, to []string) []string {
		switch {
		case name == "pop-location" && len(stack) > 1:
			return stack[1:]
		case name == "pop-location":
			return stack
		}
		dir := stack[0]
		if len(to) > 0 && among(to[0], "- +") {
			dir = shell.Unknown
		} else if len(to) > 0 {
			dir = r.Locate(dir, shell.Globbed(to[0]))
		}
		if name == "push-location" {
			return slices.Concat([]string{dir}, stack)
		}
		return slices.Concat([]string{dir}, stack[1:])
	})
	r.set(location, r.given(r.paid(stacks)).plain())
}

// Provider returns env for env:PATH and hklm for HKLM:\Software, and "" for the path of a file.
func Provider(word string) string {
	name, _, ok := strings.Cut(word, ":")
	name = strings.ToLower(name[strings.LastIndexAny(name, `\/`)+1:])
	if ok && among(name, "env environment alias function variable cert wsman hklm hkcu hkcr hku hkcc registry") {
		return strings.TrimSuffix(name, "ironment")
	}
	return ""
}

// store remembers what a cmdlet writes, in case the file is run, and returns its output.
func (r *reader) store(name string, b *binding, c *call) value {
	contents := b.first("value", "inputobject")
	targets := b.first("path", "filepath", "literalpath")
	if b.has("name") && b.has("path") {
		targets = joinPaths(targets, b.values["name"])
	} else if b.has("name") {
		targets = b.values["name"]
	}
	for _, target := range targets.items() {
		_, item, _ := strings.Cut(target, ":")
		item = strings.TrimLeft(item, `:\/`)
		switch Provider(target) {
		case "":
		case "env":
			r.assignVariable(environment+strings.ToUpper(item), contents, c.source)
		case "variable":
			r.setVariables(text(item), contents, c)
		case "alias", "function":
			r.Doubt(renames)
		}
	}
	located := r.located(targets)
	for _, file := range located.items() {
		if !contents.isNull() && !b.has("itemtype") {
			r.Store(file, contents.asText(), name == "add-content" || b.on("append"))
		}
	}
	switch name {
	case "tee-object":
		return contents
	case "new-item":
		return located
	}
	return value{}
}

// located returns the full paths that a cmdlet outputs for some that it is given.
func (r *reader) located(paths value) value {
	dirs := r.dirs()
	return paths.mapped(func(item string) (all []string) {
		if Provider(item) != "" {
			return []string{item}
		}
		for _, dir := range dirs {
			all = appendNew(all, []string{r.Locate(dir, shell.Globbed(item))})
		}
		return all
	})
}

// children returns words that stand for the paths that Get-ChildItem would output.
func (r *reader) children(paths value, b *binding) value {
	if paths.isNull() {
		paths = text(".")
	}
	names := b.first("include", "filter").items()
	switch {
	case names != nil:
	case b.has("exclude") || b.has("attributes") || b.has("hidden"):
		names = []string{some}
	default:
		names = []string{shell.Glob}
	}
	below := "/"
	if b.on("recurse") || b.has("depth") {
		below += deep + "/"
	}
	return r.located(paths).mapped(func(item string) (found []string) {
		dir, name := path.Split(item)
		switch {
		case Provider(item) != "":
			return []string{item + "/" + shell.Glob}
		case isPattern(name) && (name != shell.Glob || len(names) == 1 && names[0] == shell.Glob):
			return []string{strings.TrimSuffix(dir, "/") + below + name}
		case name == shell.Glob:
			item = dir
		case r.isFile(item):
			return []string{item}
		case below != "/" && path.Ext(name) != "" && names[0] == shell.Glob: // it may be a name to search for
			found = append(found, strings.TrimSuffix(dir, "/")+below+name)
		}
		for _, name := range names {
			found = append(found, strings.TrimSuffix(item, "/")+below+shell.Globbed(name))
		}
		return found
	})
}

func (r *reader) isFile(file string) bool {
	if !shell.Known(file) || !r.Spend(commandCost*4) {
		return false
	}
	info, err := os.Stat(file)
	return err == nil && !info.IsDir()
}

func joinPaths(parents, children value) value {
	return parents.plain().cross(children.plain(), func(parents, children []string) (all []string) {
		if len(parents)*shell.Size(children) > maxText/maxCases {
			return []string{shell.Unknown}
		}
		for _, parent := range parents {
			all = append(all, strings.TrimRight(parent, `\/`)+"/"+strings.TrimLeft(strings.Join(children, "/"), `\/`))
		}
		return all
	})
}

func splitPath(paths value, b *binding) value {
	part := "directoryname"
	switch {
	case b.has("leaf"):
		part = "name"
	case len(b.order) > 1 && !b.has("parent"):
		return unknown()
	}
	v, _ := property(paths, part)
	return v
}

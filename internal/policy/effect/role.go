package effect

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A role is what a program does with a word. The table explains each.
type role string

const (
	roleText           role = "TEXT"
	roleRead           role = "READ"
	roleWrite          role = "WRITE"
	roleEdit           role = "EDIT"
	roleEmpty          role = "EMPTY"
	roleVariable       role = "VARIABLE"
	roleDelete         role = "DELETE"
	roleMove           role = "MOVE"
	roleInto           role = "INTO"
	roleUnpack         role = "UNPACK"
	roleTracked        role = "TRACKED"
	roleRevision       role = "REVISION"
	roleData           role = "DATA"
	roleGlob           role = "GLOB"
	roleAny            role = "ANY"
	roleDir            role = "DIR"
	roleURL            role = "URL"
	roleSave           role = "SAVE"
	roleRemote         role = "REMOTE"
	roleSocket         role = "SOCKET"
	roleScript         role = "SCRIPT"
	roleArguments      role = "ARGS"
	roleCommand        role = "COMMAND"
	roleJoined         role = "JOINED"
	roleShellArguments role = "SHELLARGS"
	roleSplit          role = "SPLIT"
	roleShell          role = "SHELL"
	roleConfig         role = "CONFIG"
	roleCode           role = "CODE"
	rolePerl           role = "PERL"
	roleAwk            role = "AWK"
	roleSed            role = "SED"
	rolePatch          role = "PATCH"
	roleQuery          role = "QUERY"
)

// startsCommand reports whether the word and all that follow are something to run.
func (r role) startsCommand() bool {
	return r == roleCommand || r == roleJoined || r == roleShellArguments
}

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

// use adds the effects of one word.
func (r *reader) use(word string, s slot) {
	if (s.role == roleRead || s.role == roleMove) && r.remote(word) {
		return
	}
	switch s.role {
	case roleRead:
		r.file(word, Effect{Kind: Read, Tree: s.tree})
	case roleWrite:
		r.file(word, Effect{Kind: Write, Tree: s.tree})
	case roleEdit:
		r.file(word, Effect{Kind: Read})
		r.file(word, Effect{Kind: Write})
	case roleEmpty:
		r.file(word, Effect{Kind: Delete, Through: true})
	case roleVariable:
		r.Reveal(word)
	case roleDelete:
		r.file(word, Effect{Kind: Delete, Tree: s.tree})
	case roleMove:
		r.file(word, Effect{Kind: Read, Tree: true})
		r.file(word, Effect{Kind: Write, Tree: true, Moved: true})
	case roleUnpack:
		r.file(word+"/"+Some, Effect{Kind: Write, Guessed: true})
	case roleTracked:
		if r.by.given("--") || word != Some && r.exists(word) { // git prints such a word for a branch
			r.file(word, Effect{Kind: Write, Tree: true})
		}
	case roleRevision:
		if colon := strings.LastIndex(word, ":"); colon >= 0 || !r.by.hasTrait("names") {
			r.file(word[colon+1:], Effect{Kind: Read})
		}
	case roleGlob:
		r.glob(word)
	case roleSed:
		r.sed(word)
	case roleData:
		i := strings.IndexAny(word, "@<")
		if i == 0 || i > 0 && (word[i-1] == '=' || !strings.ContainsAny(word[:i], "={ ")) {
			name, _, _ := strings.Cut(word[i+1:], ";")
			r.file(name, Effect{Kind: Read})
		}
	case roleURL:
		r.url(word, false)
	case roleSave:
		r.url(word, false)
		name, _, _ := strings.Cut(strings.ReplaceAll(word, shell.GlobOne, "?"), "?")
		r.file("./"+path.Base(name), Effect{Kind: Write})
	case roleRemote:
		if isRemote(word) {
			r.url(word, false)
		}
	case roleSocket:
		r.socket(word)
	case roleScript:
		r.script(word, r.by.program.input)
	case roleShell:
		r.launch.Scripts = append(r.launch.Scripts, word)
	case roleConfig:
		r.gitConfig(word)
	case roleCode, rolePerl, roleAwk:
		r.code(word, s.role)
	case rolePatch:
		for _, p := range patched(word) {
			r.file(p.Name, Effect{Kind: p.Kind, Moved: p.Moved, Replaces: p.Replaces})
		}
	case roleQuery:
		r.query(word)
	}
}

// glob adds the files that a search is narrowed to.
func (r *reader) glob(pattern string) {
	if strings.HasPrefix(pattern, "!") {
		return
	}
	names, ok := shell.Braces(pattern)
	if !ok {
		r.doubt("its braces expand to too many words")
	}
	for _, name := range names {
		r.file(shell.Pattern(name), Effect{Kind: Read})
	}
}

func (r *reader) exists(word string) bool {
	if !shell.Known(word) || r.full() {
		return !strings.ContainsAny(word, shell.Variables)
	}
	_, err := os.Lstat(r.listing.Locate(r.dir, word))
	return err == nil
}

// isRemote reports whether word is a URL, or host:path as scp reads it.
func isRemote(word string) bool {
	before, _, ok := strings.Cut(word, ":")
	return ok && len(before) > 1 && !strings.Contains(before, "/")
}

// remote adds the host of word, if the program copies between machines and
// word is on another one.
func (r *reader) remote(word string) bool {
	if r.by == nil || r.by.program == nil || !r.by.program.has("remote") || !isRemote(word) {
		return false
	}
	r.url(word, false)
	return true
}

// copyInto adds the writes of a copy or a move. Where into may or may not be a
// directory, both readings count.
func (r *reader) copyInto(c *Command, sources []string, into string, tree bool) {
	if r.remote(into) || r.full() {
		return
	}
	info, err := os.Stat(r.listing.Locate(r.dir, into))
	isDir := strings.HasSuffix(into, "/") || into == "~" || len(sources) > 1 || err == nil && info.IsDir()
	mayBeDir := isDir || err != nil && r.mayBecomeDir(into)
	if !isDir && slices.Equal(sources, []string{"/dev/null"}) {
		r.use(into, slot{role: roleEmpty})
	} else if !isDir {
		r.file(into, Effect{Kind: Write, Tree: tree})
	}
	for _, source := range r.expanded(sources) {
		name := path.Base(source[strings.LastIndex(source, ":")+1:])
		contents := name == "." || name == ".." || strings.HasSuffix(source, "/") && c.program.has("contents")
		if contents {
			name = ""
		}
		if c.hasTrait("purge") {
			r.file(into+"/"+name, Effect{Kind: Delete, Tree: true})
		}
		if mayBeDir {
			r.file(into+"/"+cmp.Or(name, Some), Effect{Kind: Write, Tree: tree, Guessed: !isDir})
		}
	}
}

// mayBecomeDir reports whether a path that is not there may be a directory by the time
// it is used. One that is named like a file is taken for one, unless the call makes it.
func (r *reader) mayBecomeDir(word string) bool {
	extension := path.Ext(strings.TrimPrefix(path.Base(word), "."))
	if len(extension) <= len(".d") || !shell.Known(word) {
		return true
	}
	target := shell.Clean(r.listing.Locate(r.dir, word))
	return slices.ContainsFunc(r.Effects, func(e Effect) bool {
		return e.Kind == Write && e.By != r.by && strings.HasPrefix(shell.Clean(e.Target), target)
	})
}

// expanded replaces each word that ends in a glob with the files it names now,
// since it is their names that a copy gets.
func (r *reader) expanded(words []string) (files []string) {
	for _, word := range words {
		dir, name := path.Split(word)
		if shell.Known(name) || strings.ContainsAny(name, shell.Variables) || r.full() {
			files = append(files, word)
			continue
		}
		before := len(files)
		entries, _ := os.ReadDir(r.listing.Locate(r.dir, dir))
		for _, entry := range entries {
			if ok, _ := path.Match(shell.Show(name), entry.Name()); ok && (entry.Name()[0] != '.' || name[0] == '.') {
				files = append(files, dir+entry.Name())
			}
		}
		if len(files) == before || len(files) > maxPaths/10 {
			files = append(files[:before], dir+Some)
		}
	}
	return files
}

// script adds the effects of a file that is run as code in a language.
func (r *reader) script(word string, language role) {
	if strings.Contains(word, "://") {
		r.url(word, false)
		r.Execute("")
		return
	}
	r.file(word, Effect{Kind: Read})
	located := r.listing.Locate(r.dir, word)
	r.Execute(located)
	if text, ok := r.step.Written(located); ok && language != "" {
		r.feed(shell.Stream{Text: text}, language)
	}
	if _, replaced := r.step.Replaced(located); !replaced && r.seen == nil && !r.by.hasTrait("parses") {
		r.readFile(located, language)
	}
}

// guess adds what a program that is not known may do with its arguments.
func (r *reader) guess(arguments []string) {
	for _, word := range arguments {
		if _, value, ok := strings.Cut(word, "="); ok && !strings.Contains(word[:len(word)-len(value)], "/") {
			word = value
		}
		switch {
		case isOption(word) || strings.ContainsAny(word, " \n") && (!shell.Known(word) || !r.exists(word)): // prose
		case strings.Contains(word, "://"):
			r.url(word, true)
		default:
			r.file(strings.TrimPrefix(word, "@"), Effect{Kind: Read, Guessed: true})
		}
	}
}

// gitConfig adds what git runs because of a setting name=value.
func (r *reader) gitConfig(setting string) {
	name, value, _ := strings.Cut(setting, "=")
	name = strings.ToLower(name)
	alias, isAlias := strings.CutPrefix(name, "alias.")
	script, isScript := strings.CutPrefix(value, "!")
	switch {
	case isAlias:
		if !isScript {
			script = "git " + script
		}
		for i, word := range r.step.Words {
			if strings.EqualFold(word, alias) {
				script += " " + shell.Join(r.step.Words[i+1:])
				break
			}
		}
	case !isScript && !listed(name,
		"core.sshcommand core.pager core.editor core.fsmonitor sequence.editor diff.external"):
		return
	}
	r.launch.Scripts = append(r.launch.Scripts, script)
}

// socket adds the effects of one of socat's addresses.
func (r *reader) socket(address string) {
	kind, rest, _ := strings.Cut(address, ":")
	rest, _, _ = strings.Cut(rest, ",")
	switch kind = strings.ToLower(kind); {
	case listed(kind, "exec system shell"):
		r.launch.Scripts, r.launch.Hidden = append(r.launch.Scripts, cmp.Or(rest, "sh")), true
	case listed(kind, "file open gopen"):
		r.file(rest, Effect{Kind: Read})
	case strings.HasPrefix(kind, "tcp") || strings.HasPrefix(kind, "udp") || strings.Contains(kind, "ssl"):
		r.url(rest, false)
	case rest == "":
		r.file(address, Effect{Kind: Read, Guessed: true})
	}
}

package shell

import (
	"os"
	"path"
	"slices"
	"strings"
)

// This file lets the readers of other shells add to a listing. They know their own syntax
// and variables. What a command goes on to run is followed here, as for bash, so the
// shells nest in one another.

// A Language is that of a shell.
type Language uint8

// The languages.
const (
	Bash Language = iota
	PowerShell
	Cmd
)

// languageOf returns the language that a file's name implies, and otherwise fallback.
func languageOf(file string, fallback Language) Language {
	switch strings.ToLower(path.Ext(file)) {
	case ".ps1", ".psm1":
		return PowerShell
	case ".cmd", ".bat":
		return Cmd
	}
	return fallback
}

// A Guest is a listing, as the reader of one script in another language sees it.
type Guest struct {
	Language Language
	Dir      string   // where the script starts
	File     string   // that holds it, if one does
	Params   []string // the arguments of that file

	l *Listing
	s scope
}

// A Call is a command that a [Guest] runs.
type Call struct {
	Words     []string
	Dir       string
	Source    string
	Fed       Span
	Input     Stream
	Redirects []Redirect
}

// A Redirect sends what a command prints to a file.
type Redirect struct {
	Target  string
	Appends bool
	Output  bool // it takes the command's output, and not only its errors
}

// AddScriptIn lists the commands of a script in any language.
func (l *Listing) AddScriptIn(language Language, text string) {
	if language == Bash {
		l.AddScript(text)
		return
	}
	if hasControl(strings.ReplaceAll(text, "\r", "")) || !Known(text) {
		l.doubt("it holds a control character")
	}
	l.outermost(func() { l.script(text, scope{language: language}) })
}

// host has the follower read a script in the language of s.
func (l *Listing) host(text string, s scope) {
	g := &Guest{Language: s.language, Dir: l.choose(workDir), File: s.file, l: l}
	g.s = s.like(scope{}) // what it hands on, as to GIT_PAGER, is for bash
	if s.file != "" && len(l.launched) > 0 {
		g.Params = l.launched[1:]
	}
	l.Foreign = true
	defer l.speak(l.speak(s.language))
	l.isolated(func() { l.Follower.Interpret(g, text) })
}

// speak makes language that of the paths that are located, and returns the one before.
func (l *Listing) speak(language Language) (before Language) {
	before, l.language = l.language, language
	return before
}

// IsForeign reports whether the script that is being read is in PowerShell or cmd.
func (l *Listing) IsForeign() bool { return l.language != Bash }

// Spend reports whether n more bytes may be read. If not, the call is in doubt.
func (g *Guest) Spend(n int) bool { return g.l.spend(n, g.s) }

// Doubt says why the commands that were found may not be all.
func (g *Guest) Doubt(why string) { g.l.doubt(why) }

// DoesNotParse is [Guest.Doubt] for the error of a parser.
func (g *Guest) DoesNotParse(err error) { g.l.doubt(unparsed + err.Error()) }

// RunsUnknown says that the script runs code that is only known at run time.
func (g *Guest) RunsUnknown() {
	g.l.unknownCode()
	g.l.Follower.Execute("")
}

// Acts says that the script does more than to run its commands, so that no rule on
// commands approves it.
func (g *Guest) Acts() { g.l.Effects = g.l.Effects || !g.s.indirect }

// Holds adds words that are no command's arguments to [Listing.Data].
func (g *Guest) Holds(words ...string) { g.l.Data = append(g.l.Data, words...) }

// Count returns how many commands are listed.
func (g *Guest) Count() int { return len(g.l.Commands) }

// Locate is [Listing.Locate], and cleans the path.
func (g *Guest) Locate(dir, word string) string { return Clean(g.l.Locate(dir, word)) }

// Start returns the first line of the file on disk that is being read, or nil.
func (g *Guest) Start() *Place { return g.s.start }

// OnDisk reports whether a file on disk is being read, or what one runs.
func (g *Guest) OnDisk() bool { return g.l.place != nil }

// MoveTo notes the line of the script, counted from 1, that is being read.
func (g *Guest) MoveTo(line int) {
	if g.s.start == nil {
		return
	}
	at := *g.s.start
	at.Line += line - 1
	if at != *g.l.place {
		g.l.place = &at
	}
}

// From calls read for code that stands in another file, as a function of a module does.
func (g *Guest) From(start Place, read func()) {
	outer := g.s
	g.s = g.s.inFile(start)
	g.l.Within(start, read)
	g.s = outer
}

// Below calls read for what the last command runs. If that was not spelled out, it is
// no part of [Listing.Written], and no rule approves the call.
func (g *Guest) Below(spelled bool, read func()) {
	outer := g.s
	g.s = g.s.below()
	if !spelled && !g.s.indirect {
		g.l.unclear(unknownScript)
		g.s.indirect = true
	}
	if g.Spend(scriptCost) {
		read()
	}
	g.s = outer
}

// Evaluates says that text is about to be read as a script, and reports whether any of it is known.
func (g *Guest) Evaluates(text string) bool {
	if strings.Trim(text, Wildcards+" \n") == "" && !Known(text) {
		g.RunsUnknown()
		return false
	}
	if !Known(text) {
		g.l.unsure(unknownScript)
	}
	return g.Spend(len(text))
}

// Spells adds a command to [Listing.Written], with a wildcard for each expansion.
func (g *Guest) Spells(words []string, source string) {
	g.l.addWritten(Command{Words: words, Source: source, Language: g.Language}, nil, g.s)
}

// Run lists a command, and what that runs in its turn.
func (g *Guest) Run(c Call) {
	l := g.l
	programs := g.programs(c.Dir, strings.ReplaceAll(c.Words[0], `\`, "/"))
	l.isolated(func() {
		l.bind(workDir, c.Dir)
		f := l.top()
		f.fed, f.input = c.Fed, &c.Input
		for _, r := range c.Redirects {
			f.outputs = append(slices.Clip(f.outputs), strings.ReplaceAll(r.Target, `\`, "/"))
			f.diverted = f.diverted || r.Output
			if !isNowhere(r.Target) {
				f.files = append(slices.Clip(f.files), l.Locate(c.Dir, r.Target))
			}
		}
		for _, program := range programs {
			l.each(func() { l.command(slices.Concat([]string{program}, c.Words[1:]), c.Source, g.s) })
		}
	})
}

// programs returns what a word in a program's place may stand for. A script needs no
// extension, cmd looks for it in the working directory first, and npm.cmd is npm.
func (g *Guest) programs(dir, word string) []string {
	extension, hasDir := path.Ext(word), strings.Contains(word, "/")
	isThere := func(file string) bool {
		located := g.l.Locate(dir, file)
		if _, written := g.l.written(located); written {
			return true
		}
		if !Known(located) || strings.HasPrefix(located, "//") || !g.Spend(lookupCost) {
			return false
		}
		_, err := os.Lstat(located)
		return err == nil
	}
	local := word
	if !hasDir {
		local = "./" + word
	}
	switch looks := hasDir || g.Language == Cmd; {
	case extension == "" && looks:
		for _, script := range []string{local + ".ps1", local + ".bat", local + ".cmd"} {
			if (g.Language != Cmd || languageOf(script, Bash) == Cmd) && isThere(script) {
				return []string{word, script}
			}
		}
	case looks && strings.EqualFold(extension, ".exe"):
		return []string{local}
	case !among(strings.ToLower(extension), ".ps1 .cmd .bat .com"):
	case !hasDir && looks && isThere(local):
		return []string{local}
	case !hasDir && looks: // the call may yet download it
		return []string{local, strings.TrimSuffix(word, extension)}
	case !hasDir || OnDrive(word) && !strings.HasPrefix(word, g.l.Dir):
		return []string{word, path.Base(strings.TrimSuffix(word, extension))}
	}
	return []string{word}
}

// lookupCost is how many bytes can be parsed in the time that it takes to look for a file.
const lookupCost = 64

func isNowhere(target string) bool {
	return among(strings.ToLower(target), "nul nul: /dev/null") || target == ""
}

// Redirect opens the file of r, to which a statement prints text.
func (g *Guest) Redirect(dir string, r Redirect, text, source string) {
	if isNowhere(r.Target) {
		return
	}
	file, access := g.l.Locate(dir, r.Target), Replaces
	switch {
	case r.Appends || g.l.ifAbsent(dir, file):
		access = Writes
	case r.Output && strings.TrimSpace(text) == "":
		access = Empties
	}
	g.Holds(r.Target)
	g.l.Redirects = g.l.Redirects || !g.s.indirect
	g.l.Follower.Open(file, access, source)
	g.Store(file, text, r.Appends)
}

// Open notes that a statement takes its input from a file.
func (g *Guest) Open(file, source string) { g.l.Follower.Open(file, Reads, source) }

// Store remembers what is written to a file, in case that is run.
func (g *Guest) Store(file, text string, appends bool) {
	var before string
	if appends {
		var written bool
		if before, written = g.l.read(file); !written {
			g.l.state.markAppended(Clean(file))
		}
	}
	if g.Spend(len(text) / copyDiscount) {
		g.l.write(file, before+text+"\n")
	}
}

// Stored returns what the call has written to a file so far.
func (g *Guest) Stored(file string) (text string, ok bool) { return g.l.read(file) }

// Absent calls read for commands that run only where a test found no such file.
func (g *Guest) Absent(file string, read func()) {
	g.l.absent = append(g.l.absent, file)
	read()
	g.l.absent = g.l.absent[:len(g.l.absent)-1]
}

// Reveal says that the last command prints a variable of the environment.
func (g *Guest) Reveal(name string) { g.l.Follower.Reveal(name) }

// Export gives a variable of the environment one of some values. The shells that the
// script starts see these beside those that it had.
func (g *Guest) Export(name string, values []string, source string) {
	l := g.l
	g.Acts()
	g.Holds(values...)
	if isCodeVariable(name) {
		l.doubt("it sets " + name + ", which a shell runs")
	}
	if !isName(name) {
		return
	}
	l.assign(name, slices.DeleteFunc(g.Environment(name), func(value string) bool { return value == Unknown })...)
	for _, value := range values {
		l.set(name, value, source, g.s)
	}
	l.commitNow()
}

// Environment returns what a variable, named in upper case, may hold as the script starts.
func (g *Guest) Environment(name string) []string {
	switch {
	case !isName(name):
	case g.l.state.vars[name] != nil:
		return g.l.values(name)
	case among(name, "HOME TMPDIR XDG_CONFIG_HOME XDG_CACHE_HOME"):
		return []string{g.l.inherited(name)}
	}
	return []string{g.l.windowsVariable(name)}
}

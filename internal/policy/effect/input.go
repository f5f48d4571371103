package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/policy/sql"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/tool/patch"
)

// A Call is a tool call.
type Call struct {
	Tool   string
	Source string     // the MCP server that has it, if that is given apart
	Known  *tool.Tool // its row; if nil, that of the built-in table
	Args   string     // JSON that passed rawjson.Check
	Dir    string     // the directory that the call runs in
	Roots  []string   // other directories from which the tool may resolve a relative path

	Destructive bool // its provider says that the tool may destroy something
}

// An Input holds the commands, paths and URLs of a call, as they are written.
type Input struct {
	Known     bool // the tool is in the table
	Described bool // it is known or declared

	Dir     string // the call's, clean and absolute
	WorkDir string // where its arguments say that it runs, seen from Dir
	Paths   []Path
	URLs    []string
	// GuessedURLs are those of a tool that is not known to open them.
	GuessedURLs []string
	Code        []string
	Queries     []string
	// HasCommand is set if there is a command, though it may be empty.
	HasCommand bool
	// Unfound is a path that names no file in or below Dir, and that the tool
	// goes on to search for in any other directory that it was given.
	Unfound string
	// Doubt says why these may not be all.
	Doubt string

	commands []commandLine
	targets  []Effect // that a declared tool sends to or changes
	hints    tool.Hints
	dialect  *sql.Dialect   // of Queries, if the name of the tool tells it
	masked   bool           // the arguments hold the mask
	language shell.Language // of the commands that are scripts
	// These are about the argument that is being added.
	guessed  bool // no row or declaration gives its use
	replaces bool // the tool writes the whole of a file

	searched int // directory entries, read so far
}

// A Path is a file that a tool's arguments name.
type Path struct {
	Name                 string
	Kind                 Kind
	Tree, Moved, Guessed bool // as in an [Effect]
	Replaces             bool // as in an [Effect]
	Glob                 bool // the tool expands wildcards in it
	Unlikely             bool // a second reading of a path that is listed anyway
}

// A commandLine is a script, or the words of a command that needs no shell.
type commandLine struct {
	script string
	words  []string
}

// AddCommands adds the call's commands to l.
func (in *Input) AddCommands(l *shell.Listing) {
	for _, c := range in.commands {
		if c.words != nil {
			l.AddWords(c.words)
		} else {
			l.AddScriptIn(in.language, c.script)
		}
	}
}

// Input sorts the arguments of c by what its tool does with them.
func (c Call) Input() *Input {
	in := &Input{Dir: c.Dir, masked: redact.HasMask(c.Args)}
	if dir, err := filepath.Abs(c.Dir); err == nil {
		in.Dir = dir
	}
	t := c.Known
	if t == nil {
		t = tool.Builtin(c.Tool)
	}
	in.Known = t.Known()
	in.language = languageOf(t, c)
	in.Described = in.Known || t.Declared != nil
	declared := slices.DeleteFunc(t.Declared.Arguments(c.Args), in.addTargets)
	if t.Declared != nil && t.Declared.Send != nil {
		in.addSentLinks(c.Args)
	}
	row := t
	if !in.Known {
		t = tool.Guess(c.Source, c.Tool)
	}
	in.addDeclared(t, in.addByRow(t, c.Args, declared))
	in.addHints(c, row)
	in.addFromRoots(c.Roots)
	if len(in.Paths) > maxPaths {
		in.Paths, in.Doubt = in.Paths[:maxPaths], "it names too many paths"
	}
	return in
}

// addByRow adds the arguments that the row t names. An argument that is declared to
// have the same use is added only once: the declared ones that remain are returned.
func (in *Input) addByRow(t *tool.Tool, args string, declared []tool.Argument) []tool.Argument {
	in.guessed = !in.Known
	in.replaces = replacesFile(t, args)
	var globs []string
	for a := range t.Arguments(args) {
		if a.Use == tool.UseWriteOrFind && rawjson.Field(args, "old_string") == `""` {
			a.Use = tool.UseWrite // it makes a new file
		}
		if i := slices.Index(declared[:min(len(declared), maxRepeats)], a); i >= 0 {
			if in.guessed {
				continue
			}
			declared[i] = declared[0]
			declared = declared[1:]
		}
		switch {
		case a.Use == tool.UseCommand:
			in.addCommand(a.Value, a.Within)
		case a.Use == tool.UseGlob:
			globs = append(globs, in.strings(a.Value)...)
		case in.guessed && (a.Use == tool.UseFetch || a.Use == tool.UseResource || a.Use == tool.UseDir):
			if value, ok := rawjson.String(a.Value); ok {
				in.add(t, a.Use, value)
			}
		default:
			for _, value := range in.strings(a.Value) {
				in.add(t, a.Use, value)
			}
		}
	}
	if text, ok := rawjson.String(strings.TrimSpace(args)); ok && t.Family == tool.Patch {
		in.add(t, tool.UsePatch, text)
	}
	in.addGlobs(t, globs)
	return declared
}

// maxRepeats bounds the search for an argument that is added twice, which does no harm.
const maxRepeats = 16

// addDeclared adds the arguments that a host or a layer declares.
func (in *Input) addDeclared(t *tool.Tool, declared []tool.Argument) {
	in.guessed = false
	in.replaces = true // nothing says that the tool keeps a part of the file
	for _, a := range declared {
		if a.Use != tool.UseCommand {
			for _, value := range in.strings(a.Value) {
				in.add(t, a.Use, value)
			}
			continue
		}
		in.addCommand(a.Value, a.Within)
		if a.Value[0] == '[' {
			for _, script := range in.strings(a.Value) {
				in.addScript(script)
			}
		}
	}
}

func (in *Input) add(t *tool.Tool, use tool.Use, value string) {
	switch use {
	case tool.UseDir:
		if in.WorkDir != "" && value != in.WorkDir {
			in.Doubt = "it names two working directories"
		}
		in.WorkDir = value
	case tool.UseCode:
		in.Code = append(in.Code, value)
	case tool.UseFetch:
		in.addURL(value)
	case tool.UseQuery:
		in.Queries = append(in.Queries, value)
	case tool.UseResource:
		in.addResource(t, value)
	case tool.UseFetchLinks:
		in.addLinks(value)
	case tool.UsePatch:
		for _, p := range patched(value) {
			in.addPath(t, p)
		}
	case tool.UseRead:
		in.addPath(t, Path{Name: value, Kind: Read})
	case tool.UseSearch:
		in.addPath(t, Path{Name: value, Kind: Read, Tree: true})
	case tool.UseWrite:
		in.addPath(t, Path{Name: value, Kind: Write, Replaces: in.replaces})
	case tool.UseWriteOrFind:
		in.addPath(t, Path{Name: value, Kind: Write})
		in.addSearched(t, value)
	case tool.UseMove:
		in.addPath(t, Path{Name: value, Kind: Write, Tree: true, Moved: true})
	case tool.UseDelete:
		in.addPath(t, Path{Name: value, Kind: Delete})
	case tool.UseCommand, tool.UseGlob, tool.UseSend, tool.UseChange: // these are not one string each
	}
}

// addResource adds an MCP resource that is a file or a web page. A server may take a
// URI with no scheme for a path.
func (in *Input) addResource(t *tool.Tool, uri string) {
	scheme, _, hasScheme := strings.Cut(strings.TrimSpace(uri), ":")
	switch {
	case listed(strings.ToLower(scheme), "file http https"):
		in.addURL(uri)
	case !hasScheme && !in.guessed && uri != "":
		in.addPath(t, Path{Name: uri, Kind: Read})
	}
}

func (in *Input) addURL(url string) {
	switch {
	case url == "":
	case in.guessed:
		in.GuessedURLs = append(in.GuessedURLs, url)
	default:
		in.URLs = append(in.URLs, url)
	}
}

// addLinks adds the URLs in prose.
func (in *Input) addLinks(prose string) {
	for word := range strings.FieldsSeq(prose) {
		i := strings.Index(strings.ToLower(word), "http")
		if i >= 0 && i < len(word) && strings.Contains(word, "://") {
			in.addURL(strings.TrimRight(word[i:], `.,;)>]"'`))
		}
	}
}

func (in *Input) addPath(t *tool.Tool, p Path) {
	if len(p.Name) > MaxPathLen || !shell.Known(p.Name) {
		in.Doubt = "a path in it is too long or holds a NUL or other control character"
		return
	}
	p.Guessed = in.guessed
	if !t.CorrectsPaths {
		in.Paths = append(in.Paths, p)
		return
	}
	for _, p.Name = range respellings(p.Name) {
		in.Paths = append(in.Paths, p)
	}
}

// addGlobs adds the files that globs select below the paths so far.
func (in *Input) addGlobs(t *tool.Tool, globs []string) {
	below := "."
	if len(in.Paths) > 0 {
		below = in.Paths[0].Name
	}
	for _, glob := range globs {
		if strings.HasPrefix(glob, "!") {
			continue
		}
		names, ok := shell.Braces(glob)
		if !ok {
			in.Doubt = "its braces expand to too many words"
		}
		for _, name := range names {
			if !filepath.IsAbs(name) && !strings.HasPrefix(name, "~") && below != "." {
				name = below + "/" + name
			}
			in.addPath(t, Path{Name: name, Kind: Read, Tree: true, Glob: true})
		}
	}
}

// patched returns the files that a patch adds, changes, moves or deletes.
func patched(text string) (paths []Path) {
	files := patch.Parse(text)
	for i, file := range files {
		p := Path{Name: file.Path, Kind: Write, Moved: i+1 < len(files) && files[i+1].Op == patch.MoveTo}
		p.Replaces = file.Op == patch.Add || file.Op == patch.MoveTo
		if file.Op == patch.Delete {
			p.Kind = Delete
		}
		paths = append(paths, p)
	}
	return paths
}

// strings decodes a string or a list of strings.
func (in *Input) strings(raw string) []string {
	const notText = "a command, path, URL or query in it is neither a string nor a list of strings"
	if s, ok := rawjson.String(raw); ok {
		return []string{s}
	}
	if raw[0] != '[' {
		in.Doubt = notText
	}
	var list []string
	for element := range rawjson.Elements(raw) {
		if element[0] != '"' {
			in.Doubt = notText
		}
		list = append(list, rawjson.Text(element))
	}
	return list
}

// addCommand reads a script or a list. Tools differ in what they make of a
// list, so every likely reading is added.
func (in *Input) addCommand(raw, args string) {
	in.HasCommand = true
	if script, ok := rawjson.String(raw); ok {
		in.addScript(script)
		in.addContinued(script, args)
		return
	}
	words := in.strings(raw)
	if len(words) == 0 {
		return
	}
	in.commands = append(in.commands, commandLine{words: words})
	in.addContinued(shell.Join(words), args)
	if strings.ContainsAny(words[0], " \t\n;&|$`") {
		for _, script := range words {
			in.addScript(script)
		}
	} else if slices.ContainsFunc(words, shell.IsOperator) {
		in.addScript(strings.Join(words, " "))
	}
}

func (in *Input) addScript(script string) {
	in.commands = append(in.commands, commandLine{script: script})
}

// addContinued adds script with the arguments that the call gives apart from
// it, as a list of words or as more shell text.
func (in *Input) addContinued(script, args string) {
	for key, raw := range rawjson.Members(args) {
		if !shell.IsArgumentsKey(key) {
			continue
		}
		more, _ := rawjson.String(raw)
		if raw[0] == '[' {
			more = shell.Join(in.strings(raw))
		}
		if more != "" {
			in.addScript(script + " " + more)
		}
	}
}

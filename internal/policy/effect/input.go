package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/tool/patch"
)

// A Call is a tool call.
type Call struct {
	Tool  string
	Known *tool.Tool // its row; if nil, that of the built-in table
	Args  string     // JSON that passed rawjson.Check
	Dir   string     // the directory that the call runs in
}

// An Input holds the commands, paths and URLs of a call, as they are written.
type Input struct {
	Known bool // the tool is in the table

	Dir     string // the call's, clean and absolute
	WorkDir string // where its arguments say that it runs, seen from Dir
	Paths   []Path
	URLs    []string
	Code    []string
	// HasCommand is set if there is a command, though it may be empty.
	HasCommand bool
	// Unfound is a path that names no file in or below Dir, and that the tool
	// goes on to search for in any other directory that it was given.
	Unfound string
	// Doubt says why these may not be all.
	Doubt string

	commands []commandLine
	masked   bool // the arguments hold the mask
	replaces bool // the tool writes the whole of a file
	searched int  // directory entries, read so far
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
			l.AddScript(c.script)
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
	if !in.Known {
		t = tool.Guess(c.Tool)
	}
	in.replaces = replacesFile(t, c.Args)
	var globs []string
	for use, raw := range t.Arguments(c.Args) {
		if use == tool.UseWriteOrFind && rawjson.Field(c.Args, "old_string") == `""` {
			use = tool.UseWrite // it makes a new file
		}
		switch {
		case use == tool.UseCommand:
			in.addCommand(raw, c.Args)
		case use == tool.UseGlob:
			globs = append(globs, in.strings(raw)...)
		case !in.Known && (use == tool.UseFetch || use == tool.UseDir):
			if value, ok := rawjson.String(raw); ok {
				in.add(t, use, value)
			}
		default:
			for _, value := range in.strings(raw) {
				in.add(t, use, value)
			}
		}
	}
	if text, ok := rawjson.String(strings.TrimSpace(c.Args)); ok && t.Family == tool.Patch {
		in.add(t, tool.UsePatch, text)
	}
	in.addGlobs(t, globs)
	if len(in.Paths) > maxPaths {
		in.Paths, in.Doubt = in.Paths[:maxPaths], "it names too many paths"
	}
	return in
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
		if value != "" {
			in.URLs = append(in.URLs, value)
		}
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
	case tool.UseCommand, tool.UseGlob: // [Call.Input] reads these itself
	}
}

// addLinks adds the URLs in prose.
func (in *Input) addLinks(prose string) {
	for word := range strings.FieldsSeq(prose) {
		i := strings.Index(strings.ToLower(word), "http")
		if i >= 0 && i < len(word) && strings.Contains(word, "://") {
			in.URLs = append(in.URLs, strings.TrimRight(word[i:], `.,;)>]"'`))
		}
	}
}

func (in *Input) addPath(t *tool.Tool, p Path) {
	if len(p.Name) > MaxPathLen || !shell.Known(p.Name) {
		in.Doubt = "a path in it is too long or holds a NUL or other control character"
		return
	}
	p.Guessed = !in.Known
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
	const notText = "a command or path in it is neither a string nor a list of strings"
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

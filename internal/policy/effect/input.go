package effect

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool/patch"
)

// A Call is a tool call.
type Call struct {
	Tool    string
	Aliases []string // other names of the tool, folded; the first is its family's
	Args    string   // JSON that passed rawjson.Check
	Dir     string   // the directory that the call runs in

	// The keys that hold commands and paths, besides those of the tool's row.
	// All are read in any case.
	CommandKeys, PathKeys []string
}

// An Input holds the commands, paths and URLs of a call, as they are written.
type Input struct {
	Known bool   // the tool is in the table
	Like  string // the tool whose deny and ask rules cover it too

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
	searched int // directory entries, read so far
}

// A Path is a file that a tool's arguments name.
type Path struct {
	Name                 string
	Kind                 Kind
	Tree, Moved, Guessed bool // as in an [Effect]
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
	in := &Input{Dir: c.Dir}
	if dir, err := filepath.Abs(c.Dir); err == nil {
		in.Dir = dir
	}
	t := c.row(in)
	var globs []string
	for key, raw := range rawjson.Members(c.Args) {
		switch use := c.use(t, key); {
		case raw == "null" || use == "":
		case use == "shell":
			in.addCommand(raw, c.Args)
		case use == "bare" && rawjson.Field(c.Args, "old_string") == `""`: // which makes a new file
			for _, path := range in.strings(raw) {
				in.add(t, "write", path)
			}
		case use == "glob":
			globs = append(globs, in.strings(raw)...)
		case use == "url" && raw[0] == '{':
			in.add(t, use, rawjson.Text(rawjson.Field(raw, "url")))
		case use == "write" && key == "replacements": // VS Code's list of edits
			for edit := range rawjson.Elements(raw) {
				for _, path := range in.strings(cmp.Or(rawjson.Field(edit, "filePath"), edit)) {
					in.add(t, use, path)
				}
			}
		case !in.Known && (use == "url" || use == "dir"):
			if value, ok := rawjson.String(raw); ok {
				in.add(t, use, value)
			}
		default:
			for _, value := range in.strings(raw) {
				in.add(t, use, value)
			}
		}
	}
	if text, ok := rawjson.String(strings.TrimSpace(c.Args)); ok && t.like == "apply_patch" {
		in.add(t, "patch", text)
	}
	in.addGlobs(t, globs)
	if len(in.Paths) > maxPaths {
		in.Paths, in.Doubt = in.Paths[:maxPaths], "it names too many paths"
	}
	return in
}

// row returns the row of c's tool. An MCP server's tool that is named like a
// known one probably does the same.
func (c Call) row(in *Input) *tool {
	t := toolNamed(c.Tool)
	if len(c.Aliases) > 0 {
		if family := toolNamed(c.Aliases[0]); t == nil || family != nil && family.like != t.like {
			t = family
		}
	}
	if t != nil {
		in.Known, in.Like = true, t.like
		return t
	}
	if i := strings.LastIndex(c.Tool, "__"); i >= 0 {
		if t = toolNamed(c.Tool[i+2:]); t != nil {
			return &tool{keys: t.keys + " " + usualKeys}
		}
	}
	return &tool{keys: usualKeys}
}

// use returns what the argument key is to the tool t.
func (c Call) use(t *tool, key string) string {
	same := func(name string) bool { return strings.EqualFold(name, key) }
	switch use := useOf(key, t.keys); {
	case use != "":
		return use
	case slices.ContainsFunc(c.CommandKeys, same):
		return cmp.Or(useOf("command", t.keys), "shell")
	case slices.ContainsFunc(c.PathKeys, same):
		return cmp.Or(useOf("path", t.keys), "read")
	case t.like == "shell" && (same("path") || same("file_path")):
		return "read"
	}
	return ""
}

func (in *Input) add(t *tool, use, value string) {
	switch use {
	case "dir":
		if in.WorkDir != "" && value != in.WorkDir {
			in.Doubt = "it names two working directories"
		}
		in.WorkDir = value
	case "code":
		in.Code = append(in.Code, value)
	case "url":
		if value != "" {
			in.URLs = append(in.URLs, value)
		}
	case "urls":
		for word := range strings.FieldsSeq(value) {
			if i := strings.Index(strings.ToLower(word), "http"); i >= 0 && i < len(word) && strings.Contains(word, "://") {
				in.URLs = append(in.URLs, strings.TrimRight(word[i:], `.,;)>]"'`))
			}
		}
	case "patch":
		for _, p := range patched(value) {
			in.addPath(t, p)
		}
	case "search":
		in.addPath(t, Path{Name: value, Kind: Read, Tree: true})
	case "move":
		in.addPath(t, Path{Name: value, Kind: Write, Tree: true, Moved: true})
	case "bare":
		in.addPath(t, Path{Name: value, Kind: Write})
		in.addSearched(t, value)
	default:
		in.addPath(t, Path{Name: value, Kind: Kind(use)})
	}
}

func (in *Input) addPath(t *tool, p Path) {
	if len(p.Name) > MaxPathLen || !shell.Known(p.Name) {
		in.Doubt = "a path in it is too long or holds a NUL or other control character"
		return
	}
	p.Guessed = !in.Known
	if !t.respells {
		in.Paths = append(in.Paths, p)
		return
	}
	for _, p.Name = range respellings(p.Name) {
		in.Paths = append(in.Paths, p)
	}
}

// addGlobs adds the files that globs select below the paths so far.
func (in *Input) addGlobs(t *tool, globs []string) {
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

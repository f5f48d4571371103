package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/tool/patch"
)

const applyPatch = "apply_patch"

// A spelling is one of an agent's names for the tool of a family.
type spelling struct {
	family tool.Family
	name   string
	also   []string          // names by which a matcher selects it too
	keys   map[string]string // the usual key → the agent's, where they differ
}

func (s spelling) key(usual string) string { return cmp.Or(s.keys[usual], usual) }

// selects reports whether a hook with matcher m is for a tool that acts as one
// of the family, by the agent's name for it or by the host's.
func (d *Dialect) selects(m Matcher, name string, family tool.Family) bool {
	if d.only != nil && !d.only(name, family) {
		return false
	}
	_, ok := d.spell(m, name, family)
	return ok || d.matching.commands
}

// spell returns the name under which the hook expects the tool.
func (d *Dialect) spell(m Matcher, name string, family tool.Family) (s spelling, selected bool) {
	for _, own := range d.spellings {
		if own.family != family {
			continue
		}
		if m(own.name) || slices.ContainsFunc(own.also, m) {
			return own, true
		}
		if s.name == "" {
			s = own
		}
	}
	if s.name == "" {
		s.name = d.mcpName(name)
	}
	if family == tool.Subagent && !m(name) {
		if i := slices.IndexFunc(d.subagent, m); i >= 0 {
			return spelling{name: d.subagent[i]}, true
		}
	}
	return s, m(s.name) || m(name)
}

// family returns the family as whose tool an imported hook is shown the call, or "".
func (t *ToolUse) family() tool.Family { return t.Known.ActsAs(t.Args) }

// mcpName spells the tool of an MCP server as the agent does.
func (d *Dialect) mcpName(name string) string {
	for _, joint := range []string{"__", "_"} {
		rest, isMCP := strings.CutPrefix(name, "mcp"+joint)
		if server, own, ok := strings.Cut(rest, joint); isMCP && ok {
			return fmt.Sprintf(d.mcpFormat, server, own)
		}
	}
	return name
}

// A view is a tool call as an agent would show it, and the way back.
type view struct {
	name, args string
	origins    map[string]origin // by the key that is shown
	oneWay     bool              // a rewrite of it has no meaning for the real tool
}

type origin struct{ key, value, shown string }

func (d *Dialect) view(c *Call) (view, error) {
	t := c.Tool
	s, _ := d.spell(c.Matcher, t.Name, t.family())
	v := view{name: s.name, args: t.Args}
	switch {
	case s.family == "" || !rawjson.IsObject(t.Args) && !holdsText(t.Args):
		return v, nil
	case !rawjson.IsObject(t.Args):
		return v, fmt.Errorf("the arguments of %s are not an object, which is all that the hook reads", t.Name)
	}

	var args rawjson.Object
	v.origins = map[string]origin{}
	hasText := false
	for key, value := range rawjson.Members(t.Args) {
		hasText = hasText || holdsText(value)
		usual := t.Known.UsualKey(key)
		if usual == "" {
			args.Raw(key, value)
			continue
		}
		o := origin{key: key, value: value, shown: value}
		switch path, isText := rawjson.String(value); {
		case usual == "command":
			more := t.moreWords()
			if s.family == tool.Shell && more != "" && holdsText(value) && value[0] != '{' {
				o.shown, v.oneWay = rawjson.Quote(commandLine(value, more)), true
			} else if value[0] == '[' {
				o.shown = rawjson.Quote(commandLine(value))
			}
		case usual == "file_path" && d.absolute && isText && path != "":
			o.shown = rawjson.Quote(absolute(path, c.Cwd))
		}
		usual = s.key(usual)
		if other, twice := v.origins[usual]; twice {
			return v, fmt.Errorf("the arguments hold both %q and %q, and the hook reads only one: send one",
				other.key, key)
		}
		v.origins[usual] = o
		args.Raw(usual, o.shown)
	}

	// A guard that finds nothing where it looks lets the call through.
	need := s.key("file_path")
	if s.family == tool.Shell || s.family == tool.Patch {
		need = s.key("command")
	}
	switch o, ok := v.origins[need]; {
	case !ok && hasText:
		return v, fmt.Errorf(`the arguments of %s have no key that stands for %q: declare it under "aliases"`,
			t.Name, need)
	case hasText && o.shown[0] != '"':
		return v, fmt.Errorf("the argument %q of %s is not one text, which is all that the hook reads", o.key, t.Name)
	}

	field := func(key string) string { return rawjson.Text(v.origins[s.key(key)].shown) }
	switch {
	case s.name == applyPatch && s.family != tool.Patch:
		v.oneWay = true
		args.String("command", writePatch(s.family, field))
	case s.name != applyPatch && s.family == tool.Patch:
		v.oneWay = true
		if err := s.readPatch(&args, field("command"), c.Cwd); err != nil {
			return v, err
		}
	}
	v.args = string(args.Bytes())
	return v, rawjson.Check(v.args)
}

// holdsText reports whether a JSON value has a string or a key in it.
func holdsText(value string) bool { return strings.Contains(value, `"`) }

// absolute spells a path as Claude does before a hook sees it.
func absolute(path, dir string) string {
	path, _ = text.ExpandHome(path) // with no home, the ~ stays
	switch {
	case strings.HasPrefix(path, "~"):
		return path // cleaning could take away the home that it names
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// moreWords returns the rest of a command, for a tool that takes the program
// and its arguments apart.
func (t *ToolUse) moreWords() string {
	for key, value := range rawjson.Members(t.Args) {
		key = text.Fold(key)
		if shell.IsArgumentsKey(key) && t.Known.UsualKey(key) == "" && holdsText(value) && value != `""` {
			return value
		}
	}
	return ""
}

// commandLine joins JSON values, each shell text or a list of words.
func commandLine(values ...string) string {
	var words, line []string
	for _, value := range values {
		if value[0] != '[' {
			words, line = append(words, rawjson.Text(value)), append(line, rawjson.Text(value))
			continue
		}
		for word := range rawjson.Elements(value) {
			words, line = append(words, rawjson.Text(word)), append(line, shell.Quote(rawjson.Text(word)))
		}
	}
	// The script of ["bash", "-lc", script] is the command that guards look for.
	if len(words) == 3 && isShell(words[0]) && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return strings.Join(line, " ")
}

// isShell knows only the system's own: ./bash may be any program.
func isShell(program string) bool {
	return slices.ContainsFunc([]string{"sh", "bash", "zsh"}, func(name string) bool {
		return program == name || program == "/bin/"+name || program == "/usr/bin/"+name
	})
}

// RestoreArgs turns a hook's rewrite into arguments for the real tool.
func (d *Dialect) RestoreArgs(c *Call, rewrite string) (string, error) {
	if !d.Foreign() || c.Tool == nil || rawjson.Check(rewrite) != nil {
		return rewrite, nil // the caller's own check will say what is wrong
	}
	v, err := d.view(c)
	if err != nil {
		return "", err
	}
	if v.oneWay {
		return "", fmt.Errorf("a rewrite of %s cannot be applied to %s", v.name, c.Tool.Name)
	}
	var args rawjson.Object
	put := func(key, value string) {
		o, mapped := v.origins[key]
		switch {
		case !mapped:
			args.Raw(key, value)
		case rawjson.Text(value) == rawjson.Text(o.shown):
			args.Raw(o.key, o.value)
		case o.value[0] == '[' && value[0] == '"':
			args.Raw(o.key, `["bash","-c",`+value+"]")
		default:
			args.Raw(o.key, value)
		}
	}
	if d.MergesArgs {
		for key, value := range rawjson.Members(v.args) {
			if rawjson.Field(rewrite, key) == "" {
				put(key, value)
			}
		}
	}
	for key, value := range rawjson.Members(rewrite) {
		put(key, value)
	}
	return string(args.Bytes()), nil
}

// writePatch shows a write or an edit as the patch that would do the same.
func writePatch(f tool.Family, field func(key string) string) string {
	if f == tool.Edit {
		return patch.File{
			Op:      patch.Update,
			Path:    field("file_path"),
			Removed: field("old_string"),
			Added:   field("new_string"),
		}.String()
	}
	return patch.File{Op: patch.Add, Path: field("file_path"), Added: field("content")}.String()
}

// readPatch shows a patch as the write or edit of one file.
func (s spelling) readPatch(args *rawjson.Object, text, dir string) error {
	files := patch.Parse(text)
	if len(files) != 1 {
		return errors.New("the hook judges one file at a time: send a patch that names exactly one")
	}
	file := files[0]
	if !filepath.IsAbs(file.Path) {
		file.Path = filepath.Join(dir, file.Path)
	}
	args.String(s.key("file_path"), filepath.Clean(file.Path))
	args.String(s.key("content"), file.Added)
	args.String(s.key("old_string"), file.Removed)
	args.String(s.key("new_string"), file.Added)
	return nil
}

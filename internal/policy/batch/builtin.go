package batch

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// builtins holds the commands that cmd runs itself.
const builtins = "assoc break call cd chdir cls color copy date del dir echo endlocal erase exit ftype goto md " +
	"mkdir mklink move path pause popd prompt pushd rd ren rename rmdir set setlocal shift start time title type " +
	"ver verify vol"

// rowOf returns the name under which the table of programs knows what a command does.
// Some of cmd's names mean something else to bash.
func rowOf(name string) string {
	switch name {
	case "erase":
		return "del"
	case "rmdir":
		return "rd"
	case "rename":
		return "ren"
	case "md":
		return "mkdir"
	case "type":
		return "cat"
	case "find":
		return "findstr"
	case "del", "rd", "ren", "mkdir", "copy", "move", "mklink", "echo", "dir", "set":
		return name
	}
	if among(name, builtins) {
		return ":"
	}
	return name
}

// cutName returns the program of a command. One of cmd's own needs no space after it, as in cd.. or del/q.
func cutName(text string) (name, rest string, builtin bool) {
	rest = strings.TrimLeftFunc(text, func(c rune) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' })
	name = strings.ToLower(text[:len(text)-len(rest)])
	word, after := cutWord(text, delimiters)
	isFile := among(strings.ToLower(path.Ext(word)), ".exe .cmd .bat .com")
	if among(name, builtins) && !isFile && (rest == "" || strings.IndexByte(delimiters+`/\.:("`, rest[0]) >= 0) {
		return name, rest, true
	}
	if program, option, ok := strings.Cut(word, "/"); ok && strings.EqualFold(program, name) && len(option) == 1 {
		return program, rest, false // as in cmd/c
	}
	return word, after, false
}

func (r *reader) command(text string, p *part) {
	name, rest, builtin := cutName(text)
	args := Arguments(name, rest)
	if builtin && name != "start" {
		args = words(rest)
	}
	if name == "" {
		r.open(p, shell.Unknown)
		return
	}
	written := []string{name}
	for i := range args {
		args[i] = shell.Globbed(args[i])
		written = append(written, strings.ReplaceAll(args[i], `\`, "/"))
	}
	r.Spells(written, p.source)
	row := name
	if builtin || strings.EqualFold(name, "find") {
		row = rowOf(strings.ToLower(name))
	}
	for _, dir := range r.dirs {
		c := shell.Call{Dir: dir, Source: p.source, Fed: r.fed, Input: shell.Stream{Text: r.printed}}
		c.Words, c.Redirects = slices.Concat([]string{row}, args), p.redirects
		if row == "del" {
			c.Words = slices.Concat([]string{row}, r.deleted(dir, args))
		}
		if p.input != "" {
			c.Input = shell.Stream{File: r.Locate(dir, p.input)}
		}
		r.Run(c)
	}
	r.printed = shell.Unknown
	switch {
	case row == "cat" && len(args) == 1 && strings.EqualFold(args[0], "nul"):
		r.printed = ""
	case shell.IsDrive(name):
		r.dirs = r.either(r.dirs, []string{strings.ToUpper(name)})
	case builtin:
		r.builtin(name, rest, args, p)
	}
	r.open(p, r.printed)
}

// open adds the redirections of a command that prints text.
func (r *reader) open(p *part, text string) {
	for _, dir := range r.dirs {
		if p.input != "" {
			r.Open(r.Locate(dir, p.input), p.source)
		}
		for _, to := range p.redirects {
			for _, to.Target = range r.withItems(to.Target) {
				r.Redirect(dir, to, text, p.source)
			}
		}
	}
}

// deleted returns the arguments of del with what they reach. A directory stands for the
// files in it, and with /s a name is deleted at any depth.
func (r *reader) deleted(dir string, args []string) (reached []string) {
	recursive := slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "/") && strings.Contains(strings.ToLower(arg)+"/", "/s/")
	})
	for _, arg := range args {
		parent, name := path.Split(strings.ReplaceAll(arg, `\`, "/"))
		switch {
		case strings.HasPrefix(arg, "/") && len(name) <= len("a:h"):
		case recursive && (!shell.Known(name) || path.Ext(name) != "" && strings.Trim(name, ".") != ""):
			arg = parent + deep + name
		case !recursive && r.isDir(dir, arg):
			arg += "/" + shell.Glob
		}
		reached = append(reached, arg)
	}
	return reached
}

func (r *reader) isDir(dir, word string) bool {
	file := r.Locate(dir, word)
	if !r.Spend(partCost) || strings.HasPrefix(word, `\\`) { // to look at a share is to contact its host
		return false
	}
	info, err := os.Stat(file)
	return err == nil && info.IsDir()
}

// builtin notes what one of cmd's own commands does to its state, and what it runs.
func (r *reader) builtin(name, rest string, args []string, p *part) {
	switch name {
	case "echo":
		r.printed = rest[min(1, len(rest)):]
		if len(p.redirects) == 0 {
			r.reveal(p)
		}
	case "break":
		r.printed = ""
	case "cd", "chdir", "pushd":
		if name == "pushd" {
			r.stack = append(r.stack, r.dirs)
		}
		r.changeDir(strings.TrimSpace(rest))
	case "popd":
		if last := len(r.stack) - 1; last >= 0 {
			r.dirs, r.stack = r.either(r.dirs, r.stack[last]), r.stack[:last]
		}
	case "set":
		r.set(strings.TrimLeft(rest, " \t"), p.source)
	case "path":
		r.set("PATH="+strings.TrimLeft(rest, delimiters), p.source)
	case "goto", "shift":
		r.jumps = true
	case "call":
		r.Below(true, func() { r.apart(rest) }) // its variables are expanded a second time
		r.jumps = r.jumps || len(args) > 0 && strings.HasPrefix(args[0], ":")
	case "start":
		r.Below(true, func() { r.start(rest, p) })
	}
}

// reveal names the variables of the environment that an echo on this line may print.
func (r *reader) reveal(p *part) {
	if shell.Known(p.text) {
		return
	}
	for _, name := range r.foreign {
		r.Reveal(name)
	}
}

func (r *reader) changeDir(to string) {
	if hasWord(to, "/d") {
		to = strings.TrimSpace(to[len("/d"):])
	}
	if to = strings.ReplaceAll(to, `"`, ""); to == "" {
		return
	}
	dirs := make([]string, len(r.dirs))
	for i, dir := range r.dirs {
		dirs[i] = r.Locate(dir, to)
	}
	r.dirs = r.either(r.dirs, dirs)
}

func (r *reader) set(s, source string) {
	computed := hasWord(s, "/a") || hasWord(s, "/p")
	if computed {
		s = strings.TrimLeft(s[len("/a"):], " \t")
	}
	if inner, quoted := strings.CutPrefix(s, `"`); quoted {
		s = inner
		if last := strings.LastIndexByte(inner, '"'); last >= 0 {
			s = inner[:last]
		}
	}
	name, value, assigns := strings.Cut(s, "=")
	if !assigns {
		r.Reveal(name)
		return
	}
	if computed {
		value = shell.Unknown
	}
	name = strings.ToUpper(name)
	r.vars[name] = r.either(r.values(name), []string{value})
	r.Export(name, []string{value}, source)
}

// start follows the command of start, which comes after a title in quotes and switches.
func (r *reader) start(rest string, p *part) {
	inner := *r
	inner.optional = false
	for titled := false; ; {
		rest = strings.TrimLeft(rest, " \t")
		word, after := cutWord(rest, " \t")
		switch {
		case strings.HasPrefix(rest, `"`) && !titled:
			titled = true
		case strings.EqualFold(word, "/d"):
			word, after = cutWord(after, " \t")
			inner.changeDir(word)
		case !strings.HasPrefix(rest, "/"):
			if !strings.Contains(word, "://") {
				inner.command(rest, &part{source: p.source})
			}
			return
		}
		rest = after
	}
}

package effect

import (
	_ "embed" // for the table
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/batch"
	"github.com/hooks/hooks/internal/policy/powershell"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// windowsTable goes on where [table] ends.
//
//go:embed windows.txt
var windowsTable string

// A windowsRow is what a row of windows.txt has beside that of any program.
type windowsRow struct {
	like      string                // the program whose rules hold for it too
	signature *powershell.Signature // of a cmdlet, with a parameter for each option
}

// finishWindowsRow works out the rest of a program from windows.txt.
func (p *program) finishWindowsRow() {
	p.windows = &windowsRow{}
	for trait := range strings.FieldsSeq(p.traits) {
		if like, ok := strings.CutPrefix(trait, "like:"); ok {
			p.windows.like = like
		}
	}
	if !p.has("cmdlet") {
		return
	}
	p.options = append(p.options, lookup("[cmdlet]").options...)
	p.windows.signature = &powershell.Signature{}
	for i := range p.options {
		o := &p.options[i]
		o.names = strings.ToLower(o.names)
		parameter := powershell.Parameter{
			Switch:     !o.hasValue,
			Positional: o.trait == "placed" || o.trait == "piped",
			Piped:      o.trait == "fed" || o.trait == "piped",
			Lenient:    o.trait == "dry" || o.trait == "keep",
		}
		for name := range strings.SplitSeq(o.spelled, ",") {
			if !strings.HasPrefix(name, "--") {
				parameter.Names = append(parameter.Names, name[1:])
			}
		}
		p.windows.signature.Parameters = append(p.windows.signature.Parameters, parameter)
	}
}

// languageOf returns the language in which a call of t gives its command.
func languageOf(t *tool.Tool, c Call) shell.Language {
	if t.Family != tool.Shell {
		return shell.Bash
	}
	if t.PowerShell {
		return shell.PowerShell
	}
	if !tool.UsesSystemShell(c.Tool) {
		return shell.Bash
	}
	switch chosen, _ := rawjson.String(rawjson.Field(c.Args, "shell")); shell.Program(chosen) {
	case "pwsh", "powershell":
		return shell.PowerShell
	case "cmd":
		return shell.Cmd
	case "":
		if runtime.GOOS == "windows" {
			return shell.PowerShell
		}
	}
	return shell.Bash
}

// Interpret implements [shell.Follower].
func (r *reader) Interpret(g *shell.Guest, text string) {
	if g.Language == shell.Cmd {
		batch.Read(g, text)
		return
	}
	if r.session == nil {
		r.session = &powershell.Session{Table: windowsPrograms{r}}
	}
	r.session.Read(g, text)
}

// windowsPrograms is the table of programs, as the reader of PowerShell needs it.
type windowsPrograms struct{ *reader }

func (windowsPrograms) Signature(name string) *powershell.Signature {
	if p := lookup(name); p != nil && p.windows != nil {
		return p.windows.signature
	}
	return nil
}

func (windowsPrograms) Knows(program, subcommand string) bool {
	p := lookup(program)
	return p != nil && (subcommand == "" || p.subcommand(strings.ToLower(subcommand)) != nil)
}

func (w windowsPrograms) Project(dir string) string { return w.projectOf(dir) }

// IsWindows reports whether c is a cmdlet, a method of .NET or a program of Windows. Its
// options are named in lower case.
func (c *Command) IsWindows() bool { return c.root != nil && c.root.windows != nil }

func (c *Command) isCmdlet() bool { return c.IsWindows() && c.root.windows.signature != nil }

// OnWindows reports whether the call may do anything that is particular to Windows.
func (r *Reading) OnWindows() bool {
	return runtime.GOOS == "windows" || r.Listing.Foreign || r.windows
}

func (c *Command) parseWindows(args []string) {
	if like := c.root.windows.like; like != "" {
		c.Base = like
	}
	switch {
	case c.isCmdlet():
		c.parseCmdlet(args)
	case c.root.has("slashes"):
		c.parseSlashes(args)
	case c.root.has("method"):
		c.Words, c.operands = args, args
	case c.root.has("powershell") || c.root.has("cmd"):
		c.Words = args
	default:
		c.parse(args)
	}
}

// parseSlashes sorts arguments such as /s/q and /fs:ntfs. An option is among the words
// too, so that a pattern can spell it with its slash.
func (c *Command) parseSlashes(args []string) {
	for i := 0; i < len(args) && len(c.Options) <= maxOptions; i++ {
		arg := strings.ReplaceAll(args[i], `\`, "/")
		if !c.isSwitch(args[i]) {
			c.Words = append(c.Words, arg)
			if sub := c.program.subcommand(strings.ToLower(arg)); sub != nil && c.operands == nil {
				c.program = sub
			} else {
				c.operands = append(c.operands, arg)
			}
			continue
		}
		for rest := strings.TrimLeft(args[i], "/-"); rest != ""; {
			end := strings.IndexAny(rest+"/", "/:")
			o := Option{Names: strings.ToLower(shell.Show(rest[:end]))}
			c.Words = append(c.Words, "/"+o.Names)
			if value, attached := strings.CutPrefix(rest[end:], ":"); attached {
				o.Value, rest = value, ""
			} else {
				rest = strings.TrimLeft(rest[end:], "/")
			}
			if o.known = c.program.option(o.Names); o.known != nil {
				o.Names = o.known.names
			}
			if o.known != nil && o.known.hasValue && !o.known.optional && o.Value == "" && i+1 < len(args) {
				i++
				o.Value = args[i]
			}
			c.Options = append(c.Options, o)
		}
	}
}

// isSwitch tells an option from a path that starts with a slash, as one in WSL does.
func (c *Command) isSwitch(arg string) bool {
	name := strings.TrimLeft(arg, "/-")
	if name == "" || name == arg {
		return false
	}
	if arg[0] == '-' { // which cmd's own commands take for a name
		return !listed(c.Program, "del rd copy move ren mklink")
	}
	names, _, hasValue := strings.Cut(name, ":")
	takesPaths := slices.ContainsFunc(c.program.operands, func(s slot) bool { return s.role != roleText })
	return !takesPaths || hasValue || !slices.ContainsFunc(strings.Split(names, "/"), func(name string) bool {
		return len(name) > len("xo") && c.program.option(strings.ToLower(name)) == nil
	})
}

// windowsEffects adds the effects that the roles in the row of c do not give.
func (r *reader) windowsEffects(c *Command) {
	switch {
	case c.isCmdlet():
		r.cmdlet(c)
	case c.Program == "ren" && len(c.operands) == 2:
		r.file(path.Dir(c.operands[0])+"/"+c.operands[1], Effect{Kind: Write, Tree: true})
	case c.Program == "copy" && len(c.operands) == 1:
		r.copyInto(c, c.operands, "./", false)
	case c.Program == "takeown" && c.hasTrait("tree") && c.last("f") != nil:
		r.file(c.last("f").Value, Effect{Kind: Write, Tree: true})
	case c.root.has("powershell"):
		r.file(powershell.Invocation(c.Line[1:]).File, Effect{Kind: Read})
	case listed(c.Program, "mshta msiexec regsvr32") && c.host != "", c.Program == "[assembly]::load":
		r.Execute("")
	}
}

// share adds the host of a path such as \\host\share, which Windows contacts.
func (r *reader) share(located string) {
	rest, isShare := strings.CutPrefix(located, "//")
	if host, _, _ := strings.Cut(rest, "/"); isShare && r.listing.IsForeign() && !strings.HasPrefix(host, "wsl") {
		r.fetch(strings.ToLower(host), false)
	}
}

package exposure

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// A Call is a tool call that has been read.
type Call struct {
	*effect.Reading
	Tool *tool.Tool
	Args string // JSON
}

// MayLinger reports whether the call runs a program that may not end at once.
func (c Call) MayLinger() bool {
	const brief = "cd ls pwd git find fd wc true test [ env printenv set export source . which stat file date"
	return slices.ContainsFunc(c.Commands, func(cmd *effect.Command) bool {
		if cmd.Program == "tail" {
			return has(cmd, "f", "F", "follow")
		}
		return !cmd.PrintsInput() && !cmd.Wraps() && !slices.Contains(strings.Fields(brief), cmd.Program)
	})
}

func (c Call) sources() []source {
	sources := c.ofDeclaration()
	switch {
	case c.Tool.Search != nil:
		sources = append(sources, c.ofSearchTool()...)
	case c.Tool.Family == tool.Read:
		sources = append(sources, c.ofReadTool()...)
	}
	for i := range c.Commands {
		sources = append(sources, c.ofCommand(i)...)
	}
	return sources
}

// args returns the texts of those arguments that the call has.
func (c Call) args(keys ...string) (texts []string) {
	for _, key := range keys {
		if raw := rawjson.Field(c.Args, key); raw != "" && raw != "null" {
			texts = append(texts, rawjson.Text(raw))
		}
	}
	return texts
}

// texts decodes a JSON string, or a list of them.
func texts(raw string) (list []string) {
	if raw[0] != '[' {
		return []string{rawjson.Text(raw)}
	}
	for element := range rawjson.Elements(raw) {
		list = append(list, rawjson.Text(element))
	}
	return list
}

// ofDeclaration returns the files that the tool is declared to read. It may show all of each.
func (c Call) ofDeclaration() (sources []source) {
	for _, argument := range c.Tool.Declared.Arguments(c.Args) {
		if argument.Use != tool.UseRead {
			continue
		}
		for _, name := range texts(argument.Value) {
			sources = append(sources, source{files: selection{path: c.Listing.Locate(c.Listing.Dir, name)}})
		}
	}
	return sources
}

func (c Call) ofReadTool() (sources []source) {
	// Some tools count an offset from 0, and some from 1.
	first := number(c.args("offset", "start_line", "startLine"))
	last := cmp.Or(number(c.args("end_line", "endLine")), math.MaxInt)
	if limit := number(c.args("limit")); limit > 0 && limit < math.MaxInt-first {
		last = first + limit
	}
	for _, e := range c.Effects {
		if e.Kind == effect.Read {
			files := selection{path: e.Target, tree: e.Tree}
			sources = append(sources, source{files: files, filters: []filter{between(first, last)}})
		}
	}
	return sources
}

func (c Call) ofSearchTool() (sources []source) {
	if mode := c.args("output_mode"); mode != nil && mode[0] != "content" {
		return nil
	}
	around := number(c.args("-C", "context"))
	s := search{
		patterns:    c.args("pattern", "query"),
		ignoresCase: true, // as some of these tools do unasked
		before:      max(around, number(c.args("-B", "before"))),
		after:       max(around, number(c.args("-A", "after"))),
	}
	if slices.Contains(c.args("isRegexp"), "false") && s.patterns != nil {
		s.patterns = []string{regexp.QuoteMeta(s.patterns[0])}
	}
	var filters []filter
	if f := s.filter(); f != nil {
		filters = append(filters, f)
	}

	var roots []string
	for argument := range c.Tool.Arguments(c.Args) {
		if argument.Use == tool.UseSearch {
			roots = append(roots, texts(argument.Value)...)
		}
	}
	if roots == nil {
		roots = []string{"."}
	}
	files := selection{tree: true}
	files.narrow(c.args(c.Tool.Glob...))
	for _, root := range roots {
		files.path = c.Listing.Locate(c.Listing.Dir, root)
		sources = append(sources, source{files: files, filters: filters})
	}
	return sources
}

// narrow adds globs of the files to search. One that starts with ! names those to leave out.
func (s *selection) narrow(globs []string) {
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(shell.Show(glob), "!")
		names, _ := shell.Braces(glob) // past its limits, the glob narrows nothing
		switch {
		case glob == "":
		case excludes && !strings.Contains(glob, "/"): // only names are compared, so a path would leave out too much
			s.exclude = append(s.exclude, names...)
		case !excludes:
			s.include = append(s.include, names...)
		}
	}
}

// ofCommand returns what command i reads that ends up in the call's output.
func (c Call) ofCommand(i int) (sources []source) {
	cmd := c.Commands[i]
	if !cmd.PrintsInput() && !printsEnvironment(cmd) && !cmd.NamesVariables() {
		return nil
	}
	filters, shown := c.follow(i)
	if !shown {
		return nil
	}
	if printsEnvironment(cmd) {
		return c.ofEnvironment(filters)
	}
	for _, e := range c.Effects {
		isRedirected := e.By == nil && redirects(e.Source, c.Listing.Commands[i].Source)
		switch {
		case e.By != cmd && !isRedirected:
		case e.Kind == effect.Print:
			named := search{patterns: []string{`^(export )?` + regexp.QuoteMeta(e.Target) + `=`}}.filter()
			if named != nil {
				sources = append(sources, c.ofEnvironment([]filter{named})...)
			}
		case e.Kind == effect.Read:
			sources = append(sources, source{files: selectionOf(cmd, e.Target, e.Tree), filters: filters})
		}
	}
	if searchesHere(cmd) {
		sources = append(sources, source{files: selectionOf(cmd, c.Listing.Dir, true), filters: filters})
	}
	return sources
}

// redirects reports whether a statement is the command with a redirection after it.
func redirects(statement, command string) bool {
	rest, ok := strings.CutPrefix(statement, command)
	return ok && command != "" && strings.HasPrefix(strings.TrimLeft(rest, " \t0123456789"), "<")
}

// searchesHere reports whether cmd searches the working directory, for want of another.
func searchesHere(cmd *effect.Command) bool {
	paths := len(cmd.Operands())
	if !has(cmd, "e", "f") {
		paths--
	}
	isRecursive := searchesTree(cmd) || searches(cmd) && has(cmd, "r")
	return isRecursive && paths <= 0 && cmd.Fed.From == cmd.Fed.To
}

func selectionOf(cmd *effect.Command, path string, tree bool) selection {
	s := selection{path: path, tree: tree || searchesTree(cmd)}
	s.skipsHidden = searchesTree(cmd) && cmd.Program != "ack" && !has(cmd, "hidden", "u", ".")
	s.narrow(values(cmd, "include", "g"))
	for _, glob := range values(cmd, "exclude", "exclude-dir") {
		s.narrow([]string{"!" + glob})
	}
	return s
}

func printsEnvironment(cmd *effect.Command) bool {
	if cmd.ListsEnvironment() {
		return true
	}
	switch cmd.Program {
	case "env", "printenv", "export", "declare", "typeset":
		return !cmd.Wraps() && len(cmd.Operands()) == 0 && !has(cmd, "i", "f", "F")
	case "set":
		return len(cmd.Line) == 1
	}
	return false
}

// ofEnvironment returns the environment, and the files that the call loads into it.
func (c Call) ofEnvironment(filters []filter) []source {
	sources := []source{{environment: true, filters: filters}}
	for _, cmd := range c.Commands {
		if (cmd.Program == "source" || cmd.Program == ".") && len(cmd.Line) > 1 {
			files := selection{path: c.Listing.Locate(c.Listing.Dir, cmd.Line[1])}
			sources = append(sources, source{files: files, filters: filters})
		}
	}
	return sources
}

// follow goes down the pipeline from command i. It returns the filters up to the
// first that is not known, and whether any text comes out at the end.
func (c Call) follow(i int) (filters []filter, shown bool) {
	known := true
	for j, last := i, i; j < len(c.Commands); j++ {
		cmd := c.Commands[j]
		if j > i && (last < cmd.Fed.From || last >= cmd.Fed.To || cmd.Wraps()) {
			continue
		}
		last = j
		if j > i && !cmd.PrintsInput() || printsNoLines(cmd) || c.isDiverted(j) {
			return nil, false
		}
		f := filterOf(cmd)
		known = known && (f != nil || printsEnvironment(cmd))
		if known && f != nil {
			filters = append(filters, f)
		}
	}
	return filters, true
}

// isDiverted reports whether the output of command i goes to a file, or into the
// words of a command that does not print them.
func (c Call) isDiverted(i int) bool {
	return c.Listing.Commands[i].Diverted ||
		slices.ContainsFunc(c.Commands[:i], func(outer *effect.Command) bool {
			return slices.Contains(outer.Given, c.Commands[i]) && !outer.PrintsInput()
		})
}

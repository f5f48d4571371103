package effect

import (
	"cmp"
	_ "embed" // for the table
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/policy/shell"
)

// table is explained at its top. It is indexed on first use, and a program's
// rows are read when it is first seen, since a process may judge one call.
//
//go:embed programs.txt
var table string

var index struct {
	once     sync.Once
	programs map[string]*entry
}

// An entry holds the rows of one program.
type entry struct {
	windows bool // it is from windows.txt
	rows    []string
	once    sync.Once
	program *program
}

// Preload indexes the table, as the first lookup would.
func Preload() { index.once.Do(indexTable) }

// lookup returns what the table knows of a program, or nil.
func lookup(name string) *program {
	Preload()
	e := index.programs[name]
	if e == nil {
		if e = index.programs[baseName(name)]; e == nil {
			return nil
		}
	}
	e.once.Do(func() {
		e.program = parseRows(e.rows)
		if e.windows {
			e.program.finishWindowsRow()
		}
	})
	return e.program
}

// baseName returns python for python3.12, and the name of the family for mkfs.ext4 or a
// credential helper.
func baseName(name string) string {
	for _, family := range [...]string{"mkfs.", "docker-credential-", "git-credential-"} {
		if strings.HasPrefix(name, family) {
			return family[:len(family)-1]
		}
	}
	base := strings.TrimRightFunc(name, func(r rune) bool { return r == '.' || '0' <= r && r <= '9' })
	return cmp.Or(base, name)
}

func indexTable() {
	index.programs = make(map[string]*entry, 1536)
	indexRows(table, false)
	indexRows(windowsTable, true)
}

func indexRows(rows string, windows bool) {
	var e *entry
	for row := range strings.SplitSeq(rows, "\n") {
		switch {
		case row == "" || row[0] == '#' || row[0] == ' ':
		case row[0] == '&':
			e.rows = append(e.rows, row)
		default:
			e = &entry{rows: []string{row}, windows: windows}
			names, _, _ := strings.Cut(row, ": ")
			for name := range strings.SplitSeq(names, "|") {
				index.programs[name] = e
			}
		}
	}
}

// A program says what the words of a command mean. So does each of its
// subcommands, and each of its modes: a mode holds where an option is given.
type program struct {
	names    string // apart by spaces
	options  []option
	operands []slot
	traits   string // apart by spaces
	input    role
	prints   string
	windows  *windowsRow // nil for a row of programs.txt

	// The traits that are asked of every command.
	wraps, packs, environ bool
	// positional is set if what is done to an operand depends on its place.
	positional bool
	// transparent is the row that a subcommand with the trait of that name belongs to.
	transparent *program

	syntax      shell.Syntax
	subcommands []subcommand
	modes       []*program
}

// A subcommand is read when it is first seen: a call has one of the dozens that git has.
type subcommand struct {
	names   string // apart by spaces
	program func() *program
}

// An option of a program. One with no dashes is written name=value, as in dd.
type option struct {
	names    string // without dashes, apart by spaces
	spelled  string // as in the table
	value    slot
	hasValue bool
	optional bool // the value counts only if it is attached
	trait    string
}

// A slot is the place of an operand or of an option's value.
type slot struct {
	role role
	tree bool
	many bool
}

func parseSlot(text string) (s slot) {
	text, s.many = strings.CutSuffix(text, "...")
	text, s.tree = strings.CutSuffix(text, "/")
	s.role = role(text)
	return s
}

func parseRows(rows []string) *program {
	_, spec, _ := strings.Cut(rows[0], ": ")
	root := parseSpec(spec, nil)
	for _, row := range rows[1:] {
		head, spec, _ := strings.Cut(row, ": ")
		words, parent := strings.Fields(strings.ReplaceAll(head[1:], "|", ",")), root
		for _, word := range words[:len(words)-1] {
			name, _, _ := strings.Cut(word, ",")
			parent = parent.subcommand(name)
		}
		last := words[len(words)-1]
		names := optionNames(last)
		read := func() *program {
			p := parseSpec(spec, parent)
			p.names = names
			return p
		}
		if last[0] == '-' {
			parent.modes = append(parent.modes, read())
		} else {
			parent.subcommands = append(parent.subcommands, subcommand{names: names, program: sync.OnceValue(read)})
		}
	}
	return root
}

// optionNames turns -f,--force into "f force".
func optionNames(spelled string) string {
	if !strings.Contains(spelled, ",") {
		return strings.TrimLeft(spelled, "-")
	}
	names := strings.Split(spelled, ",")
	for i, name := range names {
		names[i] = strings.TrimLeft(name, "-")
	}
	return strings.Join(names, " ")
}

func parseSpec(spec string, parent *program) *program {
	p := &program{}
	for token := range strings.FieldsSeq(spec) {
		switch {
		case token[0] == '+':
			p.traits += " " + token[1:]
		case token[0] == '<':
			p.input = role(token[1:])
		case token[0] == '>':
			p.prints = token[1:]
		case token[0] == '-' || strings.Contains(token, "="):
			var o option
			var value string
			token, o.trait, _ = strings.Cut(token, ":")
			o.spelled, value, o.hasValue = strings.Cut(token, "=")
			value, o.optional = strings.CutPrefix(value, "?")
			o.names, o.value = optionNames(o.spelled), parseSlot(value)
			p.options = append(p.options, o)
		default:
			p.operands = append(p.operands, parseSlot(token))
		}
	}
	p.packs = p.has("packs")
	p.environ = p.has("environ") || parent != nil && parent.environ
	p.positional = slices.ContainsFunc(p.operands, func(s slot) bool {
		return !s.many && s.role != roleText && !s.role.startsCommand()
	})
	if p.has("transparent") {
		p.transparent = parent
	}
	if parent == nil {
		p.syntax = syntaxOf(p.options)
		p.wraps = p.has("wrapper")
		return p
	}
	p.traits += parent.traits
	if p.options == nil {
		p.options, p.syntax = parent.options, parent.syntax
		return p
	}
	// A subcommand's own options hide its program's of the same name.
	own := len(p.options)
	for _, o := range parent.options {
		name, _, _ := strings.Cut(o.names, " ")
		if !slices.ContainsFunc(p.options[:own], func(mine option) bool { return listed(name, mine.names) }) {
			p.options = append(p.options, o)
		}
	}
	p.syntax = syntaxOf(p.options)
	return p
}

func syntaxOf(options []option) shell.Syntax {
	var short strings.Builder
	var long []string
	for _, o := range options {
		for name := range strings.SplitSeq(o.names, " ") {
			switch {
			case o.spelled[0] != '-':
			case len(name) > 1 && o.hasValue && !o.optional:
				long = append(long, name+"=")
			case len(name) > 1:
				long = append(long, name)
			case o.optional:
				short.WriteString(name + "::")
			case o.hasValue:
				short.WriteString(name + ":")
			}
		}
	}
	slices.SortStableFunc(long, func(a, b string) int {
		return len(strings.TrimSuffix(a, "=")) - len(strings.TrimSuffix(b, "="))
	})
	return shell.Syntax{Short: short.String(), Long: strings.Join(long, " ")}
}

func (p *program) has(trait string) bool { return listed(trait, p.traits) }

func (p *program) subcommand(name string) *program {
	for _, sub := range p.subcommands {
		if listed(name, sub.names) {
			return sub.program()
		}
	}
	if p.transparent != nil {
		return p.transparent.subcommand(name)
	}
	return nil
}

func (p *program) option(name string) *option {
	for i := range p.options {
		if o := &p.options[i]; listed(name, o.names) {
			return o
		}
	}
	return nil
}

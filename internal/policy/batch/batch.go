// Package batch reads the language of Windows' cmd without running it, as far as agents
// and build scripts use it. It goes through the lines in order and follows no goto, so
// every line counts as one that may run.
package batch

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hooks/hooks/internal/policy/shell"
)

const (
	maxLine   = 8191 // bytes, as in cmd itself
	maxValues = 64   // of one variable, and the ways to expand one line
	partCost  = 32   // bytes that can be parsed for the work of listing a command
)

// A reader follows one script.
type reader struct {
	*shell.Guest
	cutter
	vars  map[string][]string // by name in upper case: all that each may hold
	items map[byte][]string   // the same for the variables of loops
	dirs  []string
	stack [][]string // of pushd

	optional bool // the command that is being read may not run
	jumps    bool // a goto has made that so for all that follow
	fed      shell.Span
	printed  string   // by the last command
	foreign  []string // the variables on this line that the script has not set
}

// Read adds what a script would run to the listing of g.
func Read(g *shell.Guest, text string) {
	r := &reader{Guest: g, vars: map[string][]string{}, items: map[byte][]string{}, dirs: []string{g.Dir}}
	r.script(strings.TrimPrefix(text, "\ufeff"))
}

func (r *reader) script(text string) {
	lines := strings.Split(strings.ReplaceAll(text, "\r", ""), "\n")
	for i := 0; i < len(lines) && r.Spend(1); i++ {
		r.MoveTo(i + 1)
		line := lines[i]
		for isContinued(line) && i+1 < len(lines) && len(line) <= maxLine {
			i++
			line = line[:len(line)-1] + lines[i]
			r.Spend(len(line) / 16)
		}
		if len(line) > maxLine {
			r.Doubt("a line in it is too long")
			continue
		}
		r.line(line)
	}
}

func isContinued(line string) bool {
	carets := len(line) - len(strings.TrimRight(line, "^"))
	return carets%2 == 1 && strings.Count(line, `"`)%2 == 0 && !hasWord(strings.TrimLeft(line, " \t@"), "rem")
}

// line reads a line once for each way to expand it.
func (r *reader) line(line string) {
	depth := r.depth
	r.foreign = nil
	expansions := r.expansions(r.withParams(line), '%')
	for _, expanded := range expansions {
		r.depth = depth
		parts := r.cut(expanded)
		conditional := len(expansions) > 1
		for i := range parts {
			p := &parts[i]
			conditional = conditional || hasWord(p.text, "if") || hasWord(p.text, "for")
			r.optional = conditional || p.optional || r.jumps
			if !p.piped {
				r.fed.From, r.printed = r.Count(), shell.Unknown
			}
			r.fed.To = r.Count()
			r.part(p, expanded == line)
		}
	}
}

// withParams fills in %1, %* and the like, and in a file makes one percent sign of two.
func (r *reader) withParams(line string) string {
	if r.File == "" {
		return line
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(line, "%")
		b.WriteString(before)
		modifiers, rest := cutModifiers(after, unicode.IsDigit)
		name, _, closed := strings.Cut(after, "%")
		switch {
		case !found || b.Len() > maxLine*2:
			return b.String() + after
		case strings.HasPrefix(after, "%"):
			b.WriteString("%")
			line = after[1:]
		case strings.HasPrefix(after, "*"):
			b.WriteString(commandLine(r.Params))
			line = after[1:]
		case rest != "" && unicode.IsDigit(rune(rest[0])):
			b.WriteString(modified(r.param(int(rest[0]-'0')), modifiers))
			line = rest[1:]
		case closed:
			b.WriteString("%" + name + "%")
			line = after[len(name)+1:]
		default:
			line = after
		}
	}
}

func (r *reader) param(n int) string {
	switch {
	case n == 0:
		return r.File
	case r.jumps: // it may be one of a subroutine
		return shell.Unknown
	case n <= len(r.Params):
		return r.Params[n-1]
	}
	return shell.Unknown
}

// cutModifiers cuts the ~dp of %~dp0 from the variable, which fits isName.
func cutModifiers(s string, isName func(rune) bool) (modifiers, rest string) {
	if !strings.HasPrefix(s, "~") {
		return "", s
	}
	letters := len(s[1:]) - len(strings.TrimLeft(s[1:], "fdpnxsatz"))
	for n := min(letters, 9) + 1; n > 0; n-- {
		if n < len(s) && isName(rune(s[n])) {
			return s[:n], s[n:]
		}
	}
	return "", s
}

func modified(file, modifiers string) string {
	slashed := strings.ReplaceAll(file, `\`, "/")
	switch modifiers {
	case "", "~", "~f", "~dpnx":
		return file
	case "~dp":
		return path.Dir(slashed) + "/"
	case "~nx":
		return path.Base(slashed)
	case "~n":
		return strings.TrimSuffix(path.Base(slashed), path.Ext(slashed))
	}
	return shell.Unknown
}

// expansions returns line for each combination of the values of its variables.
func (r *reader) expansions(line string, mark byte) (all []string) {
	for n := 0; r.Spend(len(line)); n++ {
		combinations, size := 1, 0
		picked := map[string]string{}
		all = append(all, expand(line, mark, func(name string) (string, bool) {
			if _, ok := picked[name]; !ok {
				values := r.values(name)
				if values == nil {
					return "", false
				}
				picked[name] = values[n/combinations%len(values)]
				combinations = min(combinations*len(values), maxValues+1)
			}
			if size += len(picked[name]); size > maxLine {
				r.Doubt("a line in it is too long")
				return shell.Unknown, true
			}
			return picked[name], true
		}))
		if combinations > maxValues {
			r.Doubt("its variables have too many values")
		}
		if !r.Spend(size) || n+1 >= combinations || combinations > maxValues {
			break
		}
	}
	return all
}

// values returns all that a variable may hold, or nil if name is no variable's.
func (r *reader) values(name string) []string {
	isOdd := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("_()-.#$", c)
	}
	switch values := r.vars[name]; {
	case values != nil:
		return values
	case strings.ContainsFunc(name, isOdd):
		return nil
	case name == "CD":
		return r.dirs
	}
	r.foreign = append(r.foreign, name)
	return r.Environment(name)
}

// part follows one command. It is spelled out if its line has no variable.
func (r *reader) part(p *part, spelled bool) {
	if !spelled {
		r.Acts()
	}
	for _, text := range r.expansions(p.text, '!') {
		r.statement(text, p)
	}
}

// statement passes over if, else and for, and follows the command behind them.
func (r *reader) statement(text string, p *part) {
	for r.Spend(partCost) {
		text = strings.TrimLeft(text, delimiters+"@")
		switch {
		case hasWord(text, "if"):
			text = afterCondition(text[len("if"):])
		case hasWord(text, "else"):
			text, r.optional = text[len("else"):], true
		case hasWord(text, "for"):
			text = r.loop(text[len("for"):])
		default:
			for _, filled := range r.withItems(text) {
				r.command(filled, p)
			}
			return
		}
	}
}

// afterCondition returns the command of an if.
func afterCondition(s string) string {
	word, rest := cutWord(s, " \t=")
	for strings.EqualFold(word, "/i") || strings.EqualFold(word, "not") {
		word, rest = cutWord(rest, " \t=")
	}
	rest = strings.TrimLeft(rest, " \t")
	if operand, compares := strings.CutPrefix(rest, "=="); compares {
		rest = operand
	} else if !among(strings.ToLower(word), "exist defined errorlevel cmdextversion") {
		_, rest = cutWord(rest, " \t") // equ and its like
	}
	_, rest = cutWord(rest, " \t")
	return rest
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// loop gives the variable of a for its items, and returns the command after do.
func (r *reader) loop(s string) string {
	r.Acts()
	options, s, _ := strings.Cut(s, "%")
	name, s, _ := strings.Cut(s, "(")
	quoted := false
	end := strings.IndexFunc(s, func(c rune) bool {
		quoted = quoted != (c == '"')
		return !quoted && c == ')'
	})
	name = strings.TrimLeft(name, "%")
	body := strings.TrimLeft(s[end+1:], " \t")
	if name == "" || end < 0 || !hasWord(body, "do") {
		r.Doubt("it does not parse: a for has no set or no do on its line")
		return ""
	}
	r.items[name[0]] = r.itemsOf(words(options), strings.TrimSpace(s[:end]))
	return body[len("do"):]
}

func (r *reader) itemsOf(options []string, set string) (items []string) {
	has := func(option string) int {
		return slices.IndexFunc(options, func(o string) bool { return strings.EqualFold(o, option) })
	}
	switch {
	case has("/l") >= 0:
		return []string{shell.GlobOne + shell.Glob}
	case has("/f") >= 0 && len(set) > 1 && strings.ContainsAny(set[:1], "'`"):
		r.Below(false, func() { r.apart(set[1 : len(set)-1]) })
		return []string{shell.Unknown}
	case has("/f") >= 0:
		for _, file := range words(set) {
			r.Open(r.Locate(r.dirs[0], file), set)
		}
		return []string{shell.Unknown}
	}
	below := ""
	if at := has("/r"); at >= 0 {
		below = "./" + deep
		if at+1 < len(options) && !strings.HasPrefix(options[at+1], "/") {
			below = options[at+1] + "/" + deep
		}
	}
	for _, item := range words(set) {
		items = append(items, below+item)
	}
	return items
}

// deep stands for any number of directories.
const deep = shell.Glob + shell.Glob + "/"

// apart reads a line that a new cmd runs.
func (r *reader) apart(line string) {
	inner := *r
	inner.cutter, inner.jumps = cutter{}, true
	inner.line(line)
}

// withItems returns text for each item of the loops whose variables it has.
func (r *reader) withItems(text string) []string {
	texts := []string{text}
	for name := byte('!'); name <= '~' && len(r.items) > 0 && strings.Contains(text, "%"); name++ {
		if r.items[name] == nil || withItem(text, name, "") == text {
			continue
		}
		var filled []string
		for _, one := range texts {
			for _, item := range r.items[name] {
				if len(filled) == maxValues*4 || !r.Spend(len(one)+strings.Count(one, "%")*len(item)) {
					r.Doubt("its variables have too many values")
					return filled
				}
				filled = append(filled, withItem(one, name, item))
			}
		}
		texts = filled
	}
	return texts
}

func withItem(text string, name byte, item string) string {
	pieces := strings.Split(text, "%")
	for i, piece := range pieces[1:] {
		modifiers, rest := cutModifiers(piece, func(c rune) bool { return c == rune(name) })
		if rest != "" && rest[0] == name {
			pieces[i+1] = modified(item, modifiers) + rest[1:]
		} else {
			pieces[i+1] = "%" + piece
		}
	}
	return strings.Join(pieces, "")
}

// either returns what a variable may hold once it is given values.
func (r *reader) either(before, values []string) []string {
	if !r.optional {
		before = nil
	}
	all := slices.Concat(values, before)
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) > maxValues {
		r.Doubt("its variables have too many values")
		return []string{shell.Unknown}
	}
	return all
}

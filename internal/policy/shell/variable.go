package shell

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxValues       = 256 // of one variable; with more, it is unknown
	maxBindings     = 16  // assignments that may each be the one in force
	maxCombinations = 256 // of the values that one command reads
	// maxCombinationsInFile is lower, so that one command leaves some budget for the next.
	maxCombinationsInFile = 64
)

// The directories are kept as variables, under names that no script can use.
const (
	workDir   = "."
	pushedDir = ".."
)

// A state is what a followed shell would hold.
type state struct {
	vars     map[string][]binding // oldest first
	arrays   map[string]bool
	files    map[string]string // by clean path: what was redirected there
	appended map[string]bool   // those of files that keep what they held before
	scripts  []string          // the texts so far
	choices  []choice
	nesting  int // of substitutions and pipes whose output is being worked out

	// These are for files on disk.
	functions map[string]*function
	traps     []trap
	testing   bool // a condition is being decided
}

func (s *state) markArray(name string) {
	if s.arrays == nil {
		s.arrays = map[string]bool{}
	}
	s.arrays[name] = true
}

func (s *state) markAppended(path string) {
	if s.appended == nil {
		s.appended = map[string]bool{}
	}
	s.appended[path] = true
}

// An assignment gives a variable one of some values.
type assignment struct {
	name   string
	values []string
}

// A binding is an assignment that has taken effect.
type binding struct {
	values        []string
	shell, region mark
}

// assign adds values that name may have once the top frame ends. Until then
// its words are still being read, and see the old value.
func (l *Listing) assign(name string, values ...string) {
	f := l.top()
	i := slices.IndexFunc(f.assigns, func(a assignment) bool { return a.name == name })
	switch {
	case i >= 0:
		f.assigns[i].values = union(f.assigns[i].values, values)
	case len(f.assigns) < maxValues:
		f.assigns = append(f.assigns, assignment{name, union(nil, values)})
	default:
		l.doubt(errTooLong.Error())
	}
}

func union(values, more []string) []string {
	for _, value := range more {
		if len(values) == maxValues {
			values[maxValues-1] = Unknown
			break
		}
		values = appendNew(values, value)
	}
	return values
}

func (l *Listing) commitNow() {
	l.commit(l.top().assigns)
	l.top().assigns = nil
}

func (l *Listing) commit(assigns []assignment) {
	for _, a := range assigns {
		shell := l.top().shell
		if f := l.top().function; f > shell && slices.Contains(l.stack[f].locals, a.name) {
			shell = f
		}
		b := binding{a.values, l.mark(shell), l.mark(max(shell, l.top().region))}
		earlier := slices.DeleteFunc(l.state.vars[a.name], func(old binding) bool {
			return old.region == b.region || !l.inside(old.shell)
		})
		if len(earlier) >= maxBindings {
			earlier = []binding{{[]string{Unknown}, l.mark(0), l.mark(0)}}
		}
		if l.state.vars == nil {
			l.state.vars = map[string][]binding{}
		}
		l.state.vars[a.name] = append(earlier, b)
	}
}

// values returns all that the variable may hold here.
func (l *Listing) values(name string) (values []string) {
	for _, b := range slices.Backward(l.state.vars[name]) {
		if !l.inside(b.shell) {
			continue
		}
		if !l.spend(len(values)*len(b.values), scope{}) {
			return []string{Unknown}
		}
		values = union(values, b.values)
		if !l.inside(b.region) {
			continue
		}
		// In a loop or a function, an assignment further on may come first.
		if len(values) == 0 || l.top().repeats > b.region.depth && l.reassigned(name) {
			values = union(values, []string{Unknown})
		}
		return values
	}
	return append(values, l.inherited(name))
}

func (l *Listing) reassigned(name string) bool {
	if !isName(name) {
		return false
	}
	n := 0
	for _, text := range l.state.scripts {
		if !l.spend(len(text)/64+1, scope{}) {
			return true
		}
		n += strings.Count(text, name+"=")
	}
	return n > 1
}

// inherited returns what a variable holds before a script sets it. The
// script's environment is not this process's, so few are known.
func (l *Listing) inherited(name string) string {
	switch name {
	case workDir:
		return cmp.Or(l.Dir, Unknown)
	case "PWD":
		return l.choose(workDir)
	case "HOME":
		return l.home()
	case "XDG_CONFIG_HOME":
		return l.home() + "/.config"
	case "XDG_STATE_HOME":
		return l.home() + "/.local/state"
	case "XDG_CACHE_HOME":
		return l.home() + "/.cache"
	case "TMPDIR":
		return filepath.ToSlash(os.TempDir())
	case "SHELL", "BASH":
		return "/bin/sh"
	case "PYTHON", "NODE", "GO", "CARGO", "MAKE", "CC", "CXX", "EDITOR", "PAGER":
		return strings.ToLower(name) // by convention, a build of that program
	case "IFS":
		return " "
	case "$", "!", "?", "#", "RANDOM":
		return GlobOne + Glob // digits, which neither split nor leave a directory
	}
	if l.state.testing && l.isFlag(name) {
		return ""
	}
	return Unknown
}

// A choice is the value that a variable has in one round of [Listing.each].
type choice struct {
	name   string
	values []string // the first is the one
}

// each calls do once for every combination of the values that it chooses.
func (l *Listing) each(do func()) {
	outer := l.state.choices
	defer func() { l.state.choices = outer }()
	l.state.choices = nil
	for range l.maxRounds() {
		do()
		c := l.state.choices
		for len(c) > 0 && len(c[len(c)-1].values) == 1 {
			c = c[:len(c)-1]
		}
		if len(c) == 0 || !l.spend(4*maxValues, scope{}) {
			return
		}
		c[len(c)-1].values = c[len(c)-1].values[1:]
		l.state.choices = c
	}
	l.doubt("its variables have too many values")
}

func (l *Listing) maxRounds() int {
	if l.place != nil {
		return maxCombinationsInFile
	}
	return maxCombinations
}

// choose returns the value of a variable in this round.
func (l *Listing) choose(name string) string {
	if l.state.vars[name] == nil {
		return l.inherited(name)
	}
	values := l.values(name)
	// A file guards against an empty value in more ways than can be followed.
	if l.place != nil && !l.state.testing && len(values) > 1 {
		values = slices.DeleteFunc(values, func(value string) bool { return value == "" })
	}
	if len(values) == 1 {
		return values[0]
	}
	for _, c := range l.state.choices {
		if c.name == name && slices.Contains(values, c.values[0]) {
			return c.values[0]
		}
	}
	l.state.choices = append(l.state.choices, choice{name, values})
	return values[0]
}

// expand is the [expander] of a followed script.
func (l *Listing) expand(part syntax.WordPart) (value string, known bool) {
	switch p := part.(type) {
	case *syntax.ParamExp:
		value = l.parameterValue(p)
	case *syntax.CmdSubst:
		value = strings.TrimRight(l.output(p.Stmts, inheritedInput).text(), "\n")
	case *syntax.ProcSubst:
		return l.substituteFile(p), true
	case *syntax.ArithmExp:
		value = GlobOne + Glob
	default:
		return "", false
	}
	return value, value != Unknown && l.spend(len(value), scope{})
}

func (l *Listing) parameterValue(p *syntax.ParamExp) string {
	if p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil {
		return Unknown
	}
	name := p.Param.Value
	if name == "*" && p.Exp == nil && l.place != nil {
		return strings.Join(l.arguments(), " ")
	}
	if name == "@" || l.state.arrays[name] {
		return l.listValue(p)
	}
	value := l.choose(name)
	if p.Exp == nil {
		return value
	}
	word := expander(l.expand).value(p.Exp.Word)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		// A variable that the script does not set is taken to be unset.
		if value == "" || value == Unknown && l.state.vars[name] == nil {
			return word
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if l.place != nil && value == "" {
			return Unknown // the script ends here
		}
		return value
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if Known(word) && !strings.ContainsAny(word, "*?[") {
			return strings.TrimSuffix(value, word)
		}
		if word == "/*" && p.Exp.Op == syntax.RemSmallSuffix && Known(value) && strings.Contains(value, "/") {
			dir, _ := path.Split(value)
			return strings.TrimSuffix(dir, "/")
		}
	}
	return Unknown
}

// listValue returns all the words of "$@" or "${array[@]}".
func (l *Listing) listValue(p *syntax.ParamExp) string {
	index, _ := p.Index.(*syntax.Word)
	if p.Exp != nil || p.Param.Value != "@" && (index == nil || index.Lit() != "@") {
		return Unknown
	}
	return strings.Join(l.values(p.Param.Value), fieldBreak)
}

package script

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A makefile is what make would know after reading its files.
type makefile struct {
	Run
	variables map[string]*variable
	exports   []string // names; "" stands for all
	targets   map[string]*target
	patterns  []*rule // those whose target has a %
	goal      string  // the first target

	at       place // of the text that is being expanded
	depth    int
	excerpts []shell.Excerpt
}

// A place is a line of one of its files.
type place struct {
	file string
	line int
}

// A target is all that the rules say about one name.
type target struct {
	rules       []*rule
	assignments []assignment
	phony       bool
	visited     bool
	remade      bool
}

// A rule is one line of targets and prerequisites, with its recipe.
type rule struct {
	pattern       string // of the targets, in a pattern rule
	prerequisites []string
	orderOnly     []string
	double        bool // it is written with ::
	file          string
	recipe        []line
}

func (m *makefile) target(name string) *target {
	name = strings.TrimPrefix(name, "./")
	if m.targets[name] == nil {
		m.targets[name] = &target{}
	}
	return m.targets[name]
}

// A makeParser reads one file of a makefile.
type makeParser struct {
	*makefile
	file       string
	lines      []line  // those that are left
	rules      []*rule // that the next line of a recipe belongs to
	conditions []condition
}

// A condition is an ifeq or its like that has not ended.
type condition struct {
	skips   bool // this branch does not hold
	settled bool // it or an earlier one surely does
	unknown bool // that cannot be decided
}

func (m *makefile) include(file string) {
	text, ok := m.Read(file)
	if !ok || m.depth == maxDepth {
		return
	}
	m.depth++
	defer func() { m.depth-- }()
	m.assign(assignment{name: "MAKEFILE_LIST", operator: "+=", value: file})
	m.parseLines(file, continued(text))
}

// eval reads text as if it stood on the line that is being expanded, as $(eval) does.
func (m *makefile) eval(text string) {
	at := m.at
	lines := continued(text)
	for i := range lines {
		lines[i].number = at.line
	}
	m.parseLines(at.file, lines)
	m.at = at
}

func (m *makefile) parseLines(file string, lines []line) {
	p := &makeParser{makefile: m, file: file, lines: lines}
	for len(p.lines) > 0 {
		next := p.lines[0]
		p.lines = p.lines[1:]
		m.at = place{file, next.number}
		p.parse(next)
	}
}

func (p *makeParser) parse(l line) {
	prefix := p.recipePrefix()
	if recipe, ok := strings.CutPrefix(l.text, prefix); ok && p.rules != nil {
		p.addRecipe(line{strings.ReplaceAll(recipe, "\\\n"+prefix, "\\\n"), l.number})
		return
	}
	text := strings.TrimSpace(withoutComment(oneLine(l.text)))
	word, rest := cutWord(text)
	if text == "" || p.parseCondition(word, rest) {
		return
	}
	if a, ok := parseAssignment(text); ok {
		p.parseValue(a)
		return
	}
	if p.skips() {
		return
	}
	p.rules = nil
	switch word {
	case "include", "-include", "sinclude":
		for _, name := range strings.Fields(p.expand(rest)) {
			for _, file := range p.glob(join(p.Dir, name)) {
				p.include(file)
			}
		}
	case "export":
		p.exports = append(p.exports, p.expand(rest))
	case "unexport", "undefine", "vpath":
	default:
		p.parseRule(text, l.number)
	}
}

// recipePrefix returns what the lines of a recipe start with.
func (m *makefile) recipePrefix() string {
	if v := m.variables[".RECIPEPREFIX"]; v != nil && len(v.parts) > 0 && v.parts[0] != "" {
		return v.parts[0][:1]
	}
	return "\t"
}

// parseValue takes an assignment, and for a define the lines up to its endef.
func (p *makeParser) parseValue(a assignment) {
	var body []string
	for a.defines && len(p.lines) > 0 {
		text := p.lines[0].text
		p.lines = p.lines[1:]
		if word, _ := cutWord(strings.TrimSpace(text)); word == "endef" {
			a.value = strings.Join(body, "\n")
			break
		}
		body = append(body, text)
	}
	if p.skips() {
		return
	}
	p.rules = nil
	if slices.ContainsFunc(p.conditions, func(c condition) bool { return c.unknown }) {
		a.operator, a.value = "=", shell.Unknown
	}
	p.assign(a)
}

func (p *makeParser) skips() bool {
	return slices.ContainsFunc(p.conditions, func(c condition) bool { return c.skips })
}

// parseCondition reports whether a line is a directive such as ifeq, else or endif.
func (p *makeParser) parseCondition(word, rest string) bool {
	last := len(p.conditions) - 1
	switch word {
	case "ifeq", "ifneq", "ifdef", "ifndef":
		if last == maxDepth {
			p.lines = nil
		}
		c := condition{skips: true, settled: true}
		if !p.skips() {
			c = p.decide(word, rest)
		}
		p.conditions = append(p.conditions, c)
	case "else":
		if last >= 0 {
			p.conditions[last] = p.otherwise(p.conditions[last], rest)
		}
	case "endif":
		p.conditions = p.conditions[:max(last, 0)]
	default:
		return false
	}
	return true
}

// otherwise returns the branch after c, which may have a test of its own.
func (p *makeParser) otherwise(c condition, test string) condition {
	next := condition{settled: true}
	switch {
	case c.settled:
		next.skips = true
	case test != "":
		next = p.decide(cutWord(test))
	}
	next.unknown = next.unknown || c.unknown
	return next
}

// decide takes a variable that nothing sets to be empty, as it usually is.
func (p *makeParser) decide(directive, test string) condition {
	var x, y string
	if strings.HasSuffix(directive, "def") {
		x = p.tested("$(" + test + ")")
	} else if operands := operandsOf(test); len(operands) == 2 {
		x, y = p.tested(operands[0]), p.tested(operands[1])
	}
	if !shell.Known(x + y) {
		return condition{unknown: true}
	}
	holds := (x == y) == (directive == "ifeq" || directive == "ifndef")
	return condition{skips: !holds, settled: holds}
}

// operandsOf returns the two sides of (a,b) or "a" "b".
func operandsOf(test string) []string {
	if inner, ok := strings.CutPrefix(test, "("); ok {
		return splitArguments(strings.TrimSuffix(inner, ")"), 2)
	}
	words, _ := shell.SplitLenient(test) // without two words the test has no operands
	return words
}

func (p *makeParser) parseRule(text string, number int) {
	colon := indexOutside(text, ":")
	if colon < 0 {
		p.expand(text) // it may call $(shell)
		return
	}
	names := strings.Fields(p.expand(strings.TrimSuffix(text[:colon], "&")))
	rest, double := strings.CutPrefix(text[colon+1:], ":")
	recipe := ""
	if a, ok := parseAssignment(strings.TrimSpace(rest)); ok && !a.defines {
		for _, name := range names {
			p.target(name).assignments = append(p.target(name).assignments, a)
		}
		return
	}
	if i := indexOutside(rest, ";"); i >= 0 {
		rest, recipe = rest[:i], rest[i+1:]
	}
	p.addRules(names, p.expand(rest), double)
	if recipe != "" {
		p.addRecipe(line{recipe, number})
	}
}

func (p *makeParser) addRules(names []string, prerequisites string, double bool) {
	pattern, after, isStatic := strings.Cut(prerequisites, ":")
	if isStatic {
		prerequisites = after
	}
	normal, orderOnly, _ := strings.Cut(prerequisites, "|")
	shared := &rule{prerequisites: strings.Fields(normal), orderOnly: strings.Fields(orderOnly), file: p.file}
	shared.double = double
	if isStatic {
		shared.pattern = strings.TrimSpace(pattern)
	}
	p.rules = []*rule{shared}
	for _, name := range names {
		switch {
		case name == ".PHONY":
			for _, phony := range shared.prerequisites {
				p.target(phony).phony = true
			}
		case strings.Contains(name, "%"):
			own := *shared
			own.pattern = name
			p.patterns, p.rules = append(p.patterns, &own), append(p.rules, &own)
		default:
			p.target(name).rules = append(p.target(name).rules, shared)
			if p.goal == "" && (name[0] != '.' || strings.Contains(name, "/")) {
				p.goal = name
			}
		}
	}
}

func (p *makeParser) addRecipe(l line) {
	if p.skips() || !p.spend(len(p.rules)*headSize/16) {
		return
	}
	for _, r := range p.rules {
		r.recipe = append(r.recipe, l)
	}
}

// oneLine joins a line that is continued, as make does outside a recipe.
func oneLine(text string) string {
	pieces := strings.Split(text, "\\\n")
	for i, piece := range pieces {
		pieces[i] = strings.TrimSpace(piece)
	}
	return strings.Join(pieces, " ")
}

func withoutComment(text string) string {
	text = strings.ReplaceAll(text, `\#`, "\r") // which no script has
	if i := indexOutside(text, "#"); i >= 0 {
		text = text[:i]
	}
	return strings.ReplaceAll(text, "\r", "#")
}

// cutWord returns the first word of a text, and what follows the blanks after it.
func cutWord(text string) (word, rest string) {
	i := strings.IndexAny(text, " \t(")
	if i < 0 {
		return text, ""
	}
	return text[:i], strings.TrimSpace(text[i:])
}

// indexOutside returns the index of the first of chars that is in no $(...), or -1.
func indexOutside(text, chars string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '$' {
			i += referenceLen(text[i:]) - 1
		} else if strings.IndexByte(chars, text[i]) >= 0 {
			return i
		}
	}
	return -1
}

// referenceLen returns the length of the $x, $(...) or ${...} that text starts with.
func referenceLen(text string) int {
	if len(text) < 2 || text[1] != '(' && text[1] != '{' {
		return min(len(text), 2)
	}
	opener, closer := text[1], byte(')')
	if opener == '{' {
		closer = '}'
	}
	for i, depth := 1, 0; i < len(text); i++ {
		switch text[i] {
		case opener:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

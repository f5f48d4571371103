package script

import (
	"path"
	"runtime"
	"slices"
	"strings"
)

// A justfile is one with those that it imports.
type justfile struct {
	Run
	variables map[string]*justVariable
	recipes   map[string]*recipe
	aliases   map[string]string
	modules   map[string][]string // by name: the paths that the file may have
	first     *recipe

	exportsAll bool // set export
	positional bool // set positional-arguments
	depth      int
}

// A justVariable has its expression in tokens until its value is needed.
type justVariable struct {
	expression []string
	value      string
	exported   bool
}

// A recipe is one of just's.
type recipe struct {
	file          string
	parameters    []parameter
	before, after []dependency
	body          []line
	attributes    []string // their tokens
}

func (r *recipe) has(attribute string) bool { return slices.Contains(r.attributes, attribute) }

// isForHere reports whether an attribute says that the recipe is for this system.
func (r *recipe) isForHere() bool {
	system := strings.Replace(runtime.GOOS, "darwin", "macos", 1)
	return r.has(system) || system != "windows" && r.has("unix")
}

type parameter struct {
	name     string
	fallback []string // an expression
	many     bool
	exported bool
}

type dependency struct {
	name      string
	arguments []string // expressions, one after the other
}

func (r Run) justfile(file string) *justfile {
	j := &justfile{
		Run:       r,
		variables: map[string]*justVariable{},
		recipes:   map[string]*recipe{},
		aliases:   map[string]string{},
		modules:   map[string][]string{},
	}
	j.include(file)
	return j
}

func (j *justfile) include(file string) {
	text, ok := j.Read(file)
	if !ok || j.depth == maxDepth {
		return
	}
	j.depth++
	defer func() { j.depth-- }()

	var current *recipe
	var attributes, imports []string
	for _, l := range continued(text) {
		trimmed := strings.TrimSpace(l.text)
		switch {
		case trimmed == "" || l.text[0] == '#':
		case l.text[0] == ' ' || l.text[0] == '\t':
			if current != nil {
				current.body = append(current.body, l)
			}
		case l.text[0] == '[':
			attributes = append(attributes, justTokens(trimmed)...)
		case strings.HasPrefix(trimmed, "import ") || strings.HasPrefix(trimmed, "import? "):
			tokens := justTokens(trimmed)
			imports = append(imports, join(path.Dir(file), unquote(tokens[len(tokens)-1])))
		default:
			current = j.parseItem(justTokens(oneLine(l.text)), file, attributes)
			attributes = nil
		}
	}
	for _, imported := range imports {
		j.include(imported)
	}
}

// parseItem reads a line that is not indented. It returns the recipe that it starts, if any.
func (j *justfile) parseItem(tokens []string, file string, attributes []string) *recipe {
	t := &tokenStream{tokens: tokens}
	first := t.next()
	switch {
	case t.accept(":="):
		j.define(first, t.tokens, false)
	case first == "export" && t.peekAt(1) == ":=":
		j.define(t.peekAt(0), t.tokens[2:], true)
	case first == "alias" && t.peekAt(1) == ":=":
		j.aliases[t.peekAt(0)] = t.peekAt(2)
	case first == "set" && t.peekAt(1) != ":" && t.peekAt(0) != ":":
		j.set(t.next(), t.peekAt(1), path.Dir(file))
	case first == "mod" && t.peekAt(0) != ":":
		t.accept("?")
		j.addModule(t.next(), unquote(t.next()), path.Dir(file))
	case first == "@":
		return j.addRecipe(t.next(), t, &recipe{file: file, attributes: attributes})
	default:
		return j.addRecipe(first, t, &recipe{file: file, attributes: attributes})
	}
	return nil
}

func (j *justfile) define(name string, expression []string, exported bool) {
	if j.variables[name] == nil {
		j.variables[name] = &justVariable{expression: expression, exported: exported}
	}
}

func (j *justfile) set(name, value, dir string) {
	switch name {
	case "export":
		j.exportsAll = value != "false"
	case "positional-arguments":
		j.positional = value != "false"
	case "working-directory":
		j.Dir = join(dir, unquote(value))
	}
}

func (j *justfile) addModule(name, given, dir string) {
	paths := []string{name + ".just", name + "/mod.just", name + "/justfile"}
	if given != "" {
		paths = []string{given, given + "/mod.just", given + "/justfile"}
	}
	for i, p := range paths {
		paths[i] = join(dir, p)
	}
	j.modules[name] = paths
}

// addRecipe reads the parameters and the dependencies of r.
func (j *justfile) addRecipe(name string, t *tokenStream, r *recipe) *recipe {
	for len(t.tokens) > 0 && !t.accept(":") {
		var p parameter
		p.many = t.accept("+") || t.accept("*")
		p.exported = t.accept("$")
		p.name = t.next()
		if t.accept("=") {
			p.fallback = t.operand()
		}
		r.parameters = append(r.parameters, p)
	}
	list := &r.before
	for len(t.tokens) > 0 {
		switch operand := t.operandOrGroup(); {
		case operand[0] == "&&":
			list = &r.after
		case operand[0] == "(" && len(operand) > 2:
			*list = append(*list, dependency{operand[1], operand[2 : len(operand)-1]})
		default:
			*list = append(*list, dependency{name: operand[0]})
		}
	}
	if j.recipes[name] == nil || r.isForHere() {
		j.recipes[name] = r
	}
	if j.first == nil || r.has("default") {
		j.first = r
	}
	return r
}

package script

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A Just is a command line of just.
type Just struct {
	Justfile string   // if an option names it
	Dir      string   // the same, for where its recipes run
	Operands []string // assignments, then recipes with their arguments
}

// Just returns what just would run, in order.
func (r Run) Just(command Just) []shell.Excerpt {
	file := join(r.Dir, command.Justfile)
	if command.Justfile == "" {
		var ok bool
		if file, _, ok = r.find(r.Dir, "justfile", "Justfile", ".justfile", "JUSTFILE"); !ok {
			return nil
		}
	}
	dir := path.Dir(file)
	if command.Dir != "" {
		dir = join(r.Dir, command.Dir)
	}
	return r.just(file, dir, command.Operands)
}

// just follows the words of a command line in a justfile whose recipes run in dir.
func (r Run) just(file, dir string, words []string) []shell.Excerpt {
	inside := r
	inside.Dir = dir
	run := &justRun{justfile: inside.justfile(file), calledIn: r.Dir, done: map[string]bool{}}
	for len(words) > 0 && strings.Contains(words[0], "=") {
		name, value, _ := strings.Cut(words[0], "=")
		exported := run.variables[name] != nil && run.variables[name].exported
		run.variables[name] = &justVariable{value: value, exported: exported}
		words = words[1:]
	}
	if len(words) == 0 && run.first != nil {
		run.add("", run.first, nil)
	}
	for len(words) > 0 {
		name, inner, isPath := strings.Cut(words[0], "::")
		words = words[1:]
		if isPath {
			words = slices.Concat([]string{inner}, words)
		}
		if module, _, ok := r.first(r.Dir, run.modules[name]...); ok {
			return append(run.excerpts, r.just(module, path.Dir(module), words)...)
		}
		found := run.recipes[cmp.Or(run.aliases[name], name)]
		if found == nil {
			break
		}
		n := min(len(found.parameters), len(words))
		if n > 0 && found.parameters[n-1].many {
			n = len(words)
		}
		run.add(name, found, words[:n])
		words = words[n:]
	}
	return run.excerpts
}

// A justRun collects what recipes run.
type justRun struct {
	*justfile
	calledIn string          // the directory
	done     map[string]bool // by name and arguments
	excerpts []shell.Excerpt
}

// add adds a recipe with its dependencies, unless it has run with these arguments.
func (j *justRun) add(name string, r *recipe, args []string) {
	key := shell.Join(slices.Concat([]string{name}, args))
	if r == nil || j.done[key] || j.depth == maxDepth/2 || !j.spend(len(key)+headSize/8) {
		return
	}
	j.done[key] = true
	j.depth++
	defer func() { j.depth-- }()

	s := justScope{j.justfile, map[string]string{}}
	for i, p := range r.parameters {
		switch {
		case i < len(args) && p.many:
			s.arguments[p.name] = strings.Join(args[i:], " ")
		case i < len(args):
			s.arguments[p.name] = args[i]
		case p.many && p.fallback == nil:
			s.arguments[p.name] = ""
		default:
			s.arguments[p.name] = s.operand(p.fallback)
		}
	}
	for _, d := range r.before {
		j.add(d.name, j.recipes[d.name], s.list(d.arguments))
	}
	x := shell.Excerpt{Path: r.file, Dir: j.dirOf(r), Env: s.exported(r)}
	if j.positional || r.has("positional-arguments") {
		x.Params = slices.Concat([]string{name}, args)
	}
	for _, script := range s.scripts(r) {
		x.Line, x.Text = script.number, script.text
		j.excerpts = append(j.excerpts, x)
	}
	for _, d := range r.after {
		j.add(d.name, j.recipes[d.name], s.list(d.arguments))
	}
}

// dirOf returns where a recipe runs.
func (j *justRun) dirOf(r *recipe) string {
	if r.has("no-cd") {
		return j.calledIn
	}
	if at := slices.Index(r.attributes, "working-directory"); at >= 0 && at+2 < len(r.attributes) {
		return join(j.Dir, unquote(r.attributes[at+2])) // after a colon or a parenthesis
	}
	return j.Dir
}

// scripts returns each line of a recipe, or all of them as one if the first has a #!.
func (s justScope) scripts(r *recipe) (scripts []line) {
	if r.body == nil {
		return nil
	}
	first := strings.TrimLeft(r.body[0].text, " \t")
	indent := strings.TrimSuffix(r.body[0].text, first)
	isWhole := strings.HasPrefix(first, "#!") || r.has("script")
	for _, l := range r.body {
		if !s.spend(len(l.text)) {
			return nil
		}
		l.text = s.interpolate(strings.TrimPrefix(l.text, indent))
		if !isWhole {
			l.text = strings.TrimLeft(l.text, "@-")
		}
		scripts = append(scripts, l)
	}
	if !isWhole {
		return scripts
	}
	return []line{{oneScript(scripts), scripts[0].number}}
}

// exported returns the variables that a recipe's shell is given.
func (s justScope) exported(r *recipe) (env []string) {
	if !s.spend(len(s.variables) * 8) {
		return nil
	}
	for name, v := range s.variables {
		if v.exported || s.exportsAll {
			env = append(env, name+"="+s.value(name))
		}
	}
	for _, p := range r.parameters {
		if p.exported || s.exportsAll {
			env = append(env, p.name+"="+s.arguments[p.name])
		}
	}
	return env
}

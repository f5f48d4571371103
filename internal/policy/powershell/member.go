package powershell

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// access follows properties, indexes and the calls of .NET methods.
func (r *reader) access(a *access) value {
	v := r.captured(a.of)
	owner, _ := a.of.(*typeName)
	for i, s := range a.steps {
		key := r.captured(s.name)
		name, known := key.only()
		name = strings.ToLower(name)
		args := make([]value, len(s.args))
		for j, arg := range s.args {
			args[j] = r.captured(arg)
		}
		switch {
		case s.index:
			v = element(v, key)
		case !s.called && v.fields != nil:
			v = field(v, name, known)
		case !s.called && s.static && name == "directoryseparatorchar":
			v = text("/")
		case !s.called:
			v, _ = property(v, name)
		case !known || s.static && (owner == nil || i > 0):
			r.Doubt("a method that it calls is only known at run time")
			v = unknown()
		case s.static:
			v = r.callStatic(owner.name, name, args, a.span)
		default:
			r.noteChange(a.of, name, args)
			v = r.callMethod(v, name, args, a.span)
		}
		v = r.paid(v)
	}
	return v
}

// noteChange follows a method that changes the list or the table in a variable.
func (r *reader) noteChange(of node, method string, args []value) {
	v, ok := of.(*variable)
	if !ok || !among(method, "add addrange insert push enqueue append set_item setvalue remove removeat clear") {
		return
	}
	whole := r.get(v.name)
	changed := whole
	for _, arg := range args {
		changed = changed.then(arg)
	}
	if whole.fields != nil || !among(method, "add addrange") {
		changed = changed.or(unknown())
		changed.fields = nil // a switch that was on may be gone
		for _, field := range whole.fields {
			changed.lost = changed.lost || field.lost
		}
	}
	r.assignVariable(v.name, changed, "")
}

// property returns a property of v, and whether it is one that is followed. Files,
// directories and commands are all kept as their paths.
func property(v value, name string) (_ value, ok bool) {
	part := func(cut func(string) string) value {
		return v.mapped(func(item string) []string {
			item = strings.ReplaceAll(item, `\`, "/")
			if strings.ContainsAny(path.Base(item), shell.Variables) {
				return []string{shell.Unknown}
			}
			return []string{cut(item)}
		})
	}
	switch name {
	case "fullname", "path", "pspath", "providerpath", "source", "definition", "mycommand",
		"currentuserallhosts", "currentusercurrenthost", "allusersallhosts":
		return v.plain(), true
	case "id", "processname": // a process is kept as its name
		return v.plain(), true
	case "name":
		return part(path.Base), true
	case "basename":
		return part(func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }), true
	case "directory", "directoryname", "parent":
		return part(parent), true
	case "guid", "ticks", "length", "count":
		return text(some), true
	}
	return derived(v), false
}

func parent(file string) string {
	dir := path.Dir(strings.TrimSuffix(file, "/"))
	if path.Base(dir) == deep {
		return dir + "/" + some
	}
	return dir
}

// plainMethods holds those that only work out a value, whatever they are called on.
const plainMethods = "tostring trim trimstart trimend tolower toupper tolowerinvariant toupperinvariant split " +
	"substring contains containskey startswith endswith indexof lastindexof padleft padright equals gettype " +
	"adddays addhours addminutes where foreach"

func (r *reader) callMethod(of value, name string, args []value, at span) value {
	if !among(name, plainMethods) {
		r.Acts()
	}
	var first value
	if len(args) > 0 {
		first = args[0]
	}
	switch name {
	case "invoke", "invokereturnasis", "invokewithcontext", "begininvoke", "invokemember":
		return r.runBlocks(of, positional(args), value{})
	case "getnewclosure":
		return of
	case "foreach":
		return r.repeat(func() value { return r.runBlocks(first, nil, of) })
	case "where":
		r.repeat(func() value { return r.runBlocks(first, nil, of) })
		return r.selected(&binding{}, &call{input: of})
	case "invokescript", "addscript":
		return r.evaluate(first, false)
	case "newscriptblock":
		return r.blocksOf(first)
	case "expandstring":
		return r.evaluate(text("@\"\n").plus(first).plus(text("\n\"@")), false)
	case "addcommand", "create", "shellexecute":
		r.RunsUnknown()
	case "run", "exec": // of WScript.Shell
		r.method("cmd", []value{text("/c"), first}, at)
	case "getstring":
		return first.mapped(func(item string) []string { return []string{printable(item)} })
	case "tostring", "trim", "tolower", "tolowerinvariant":
		if len(args) == 0 {
			return of.mapped(func(item string) []string { return []string{strings.TrimSpace(item)} })
		}
	case "replace":
		if v, ok := replaced(of, args); ok {
			return v
		}
	default:
		r.method("."+name, slices.Concat([]value{of}, args), at)
	}
	r.runCallbacks(args)
	return derived(of)
}

func (r *reader) runCallbacks(args []value) {
	for _, arg := range args {
		if arg.blocks != nil {
			r.runBlocks(value{blocks: arg.blocks}, []argument{{value: unknown(), open: true}}, unknown())
		}
	}
}

func replaced(of value, args []value) (_ value, ok bool) {
	if len(args) != 2 {
		return of, false
	}
	old, oldKnown := args[0].only()
	replacement, known := args[1].only()
	if _, bytes := of.size(); !oldKnown || !known || old == "" || bytes*len(replacement) > maxText {
		return of, false
	}
	return of.mapped(func(item string) []string { return []string{strings.ReplaceAll(item, old, replacement)} }), true
}

func positional(values []value) []argument {
	args := make([]argument, len(values))
	for i, v := range values {
		args[i].value = v
	}
	return args
}

// blocksOf returns the script blocks that are made from text.
func (r *reader) blocksOf(scripts value) value {
	v := scripts.plain()
	for _, script := range r.given(scripts).joined("\n") {
		if b := r.compile(script); b != nil {
			v.blocks = append(v.blocks, b)
			r.unrun = append(r.unrun, b)
		}
	}
	return v
}

func (r *reader) callStatic(owner, name string, args []value, at span) value {
	if !among(owner, "math path string datetime guid regex") {
		r.Acts()
	}
	var first, rest value
	for i, arg := range args {
		if i == 0 {
			first = arg
		} else {
			rest = r.paid(rest.then(arg))
		}
	}
	switch method := "[" + owner + "]::" + name; method {
	case "[scriptblock]::create":
		return r.blocksOf(first)
	case "[process]::start":
		b := &binding{values: map[string]value{"filepath": first, "argumentlist": rest}}
		r.startProcess(b, &call{span: at})
	case "[path]::combine", "[path]::join":
		return combined(args)
	case "[path]::getfullpath", "[fileinfo]::new", "[directoryinfo]::new":
		return r.located(first)
	case "[path]::getdirectoryname":
		v, _ := property(first, "directoryname")
		return v
	case "[path]::gettemppath":
		return anyOf(r.Environment("TEMP")).plus(text("/"))
	case "[path]::gettempfilename":
		return anyOf(r.Environment("TEMP")).plus(text("/tmp" + some))
	case "[path]::getrandomfilename", "[guid]::newguid":
		return text(some)
	case "[convert]::frombase64string":
		return first.mapped(func(item string) []string { return []string{decoded(item)} })
	case "[environment]::getfolderpath":
		return r.folder(first)
	case "[environment]::getenvironmentvariable":
		if variable, ok := first.only(); ok {
			return r.variable(environment + strings.ToUpper(variable))
		}
	case "[environment]::getenvironmentvariables":
		r.method("Get-ChildItem", []value{text("env:")}, at)
	case "[environment]::setenvironmentvariable":
		if variable, ok := first.only(); ok && len(args) > 1 {
			r.assignVariable(environment+strings.ToUpper(variable), args[1], at.source)
		}
		r.method(method, args, at)
	default:
		r.method(method, args, at)
		r.runCallbacks(args)
	}
	return derived(args...)
}

// combined joins paths, of which one that is absolute starts anew.
func combined(parts []value) (v value) {
	for _, part := range parts {
		v = v.cross(part, func(a, b []string) []string {
			next := strings.ReplaceAll(strings.Join(b, "/"), `\`, "/")
			if len(a) == 0 || strings.HasPrefix(next, "/") || shell.OnDrive(next) {
				return []string{next}
			}
			return []string{strings.TrimRight(a[0], `\/`) + "/" + next}
		})
	}
	return v.plain()
}

func (r *reader) folder(name value) value {
	folder, _ := name.only()
	switch folder = strings.ToLower(folder); folder {
	case "userprofile", "programfiles":
		return anyOf(r.Environment(strings.ToUpper(folder)))
	case "applicationdata":
		return anyOf(r.Environment("APPDATA"))
	case "localapplicationdata":
		return anyOf(r.Environment("LOCALAPPDATA"))
	case "desktop":
		return text(r.Locate("", "~/Desktop"))
	case "mydocuments", "personal":
		return text(r.Locate("", "~/Documents"))
	case "startup":
		return text(r.Locate("", "~/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup"))
	}
	return unknown()
}

// method lists a call of a method as a command, if the table knows it. A relative path
// is taken from where PowerShell started, since that is the directory of its process.
func (r *reader) method(name string, args []value, at span) {
	if !r.Table.Knows(strings.ToLower(name), "") {
		return
	}
	words := text(name)
	for _, arg := range args {
		if arg.isNull() {
			arg = text("")
		}
		words = r.paid(words.then(arg.plain()))
	}
	r.local(true, map[string]value{location: r.get(location).or(text(r.Dir))}, func() {
		r.list(words, &call{span: at, from: r.Count()})
	})
}

// decoded returns the bytes that Base64 stands for, as text. Those of UTF-16 are narrowed.
func decoded(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	if err != nil {
		return shell.Unknown
	}
	if len(data) > 1 && data[1] == 0 {
		return fromUTF16(data)
	}
	return printable(string(data))
}

// printable returns s, unless it has a character that could pass for a wildcard.
func printable(s string) string {
	if strings.ContainsFunc(s, func(c rune) bool { return character(int(c)) == shell.Unknown }) {
		return shell.Unknown
	}
	return s
}

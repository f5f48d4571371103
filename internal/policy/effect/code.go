package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// This file reads the plain cases of code in other languages: a well-known
// function that is called with literal text. All of them are read alike.

// A function is a row of the table of functions.
type function struct {
	names string
	first slot // its first argument, or the path that it is a method of
	sure  bool // the name means nothing else, so an unknown argument counts
}

var functions = [...]function{
	{"system popen execSync shell_exec passthru proc_open getoutput getstatusoutput", slot{role: roleShell}, true},
	{
		"exec run call check_call check_output Popen spawn spawnSync execFile execFileSync execvp execv",
		slot{role: roleShell}, false,
	},
	{
		"rmtree rm_rf rm_r remove_tree remove_dir remove_entry rmSync rmdirSync removeSync " +
			"rimraf rimrafSync rimraf.sync emptyDirSync",
		slot{role: roleDelete, tree: true}, true,
	},
	{"rm rmdir removedirs", slot{role: roleDelete, tree: true}, false},
	{"unlink unlinkSync os.remove File.delete truncate truncateSync", slot{role: roleDelete}, false},
	{"rename renameSync shutil.move os.replace", slot{role: roleMove}, false},
	{
		"writeFile writeFileSync appendFile appendFileSync createWriteStream file_put_contents write_text " +
			"write_bytes File.write chmod chmodSync",
		slot{role: roleWrite}, false,
	},
	{
		"open fopen readFile readFileSync createReadStream file_get_contents readfile read_text read_bytes " +
			"File.read IO.read readlines readTextFile dotenv_values copy copyfile copyFileSync",
		slot{role: roleRead}, false,
	},
	{
		"urlopen urlretrieve fetch requests.get requests.post requests.put http.get https.get connect " +
			"create_connection fsockopen",
		slot{role: roleURL}, false,
	},
	{"execute executescript exec_driver_sql query raw $executeRawUnsafe", slot{role: roleQuery}, false},
}

// code adds the effects of code in a language other than the shell's.
func (r *reader) code(code string, language role) {
	if strings.Trim(code, shell.Variables+" \n") == "" && !shell.Known(code) && language != roleAwk {
		r.doubt("it gives an interpreter code that is only known at run time")
		r.Execute("")
		return
	}
	if !r.inFile() {
		r.Code = append(r.Code, code)
	}
	s := newSnippet(code, language)
	if r.elsewhere && s.usesEnviron() {
		r.add(Effect{Kind: Print, Target: printsEnviron})
	}
	if s.runsDecoded() {
		r.doubt("it runs code that it first decodes")
	}
	for i := range s.tokens {
		r.token(s, i, language)
	}
}

// token adds the effects of what starts at token i.
func (r *reader) token(s *snippet, i int, language role) {
	t, next := s.tokens[i], s.at(i+1)
	switch {
	case t.isString && language == roleAwk:
		r.awkString(s, i)
	case !t.isName():
	case s.marksUnknown && s.rebinds(i):
		delete(s.names, t.text)
	case s.marksUnknown && t.is("chdir") && next.is("("):
		dir := cmp.Or(strings.Join(s.arguments(i + 2)[0], "/"), shell.Unknown)
		r.dir = shell.Clean(r.listing.Locate(r.dir, dir))
	case s.marksUnknown && next.is("=") && (s.at(i-1).is("(") || s.at(i-1).is(",")): // it names an argument
	case next.is("=") && !s.at(i+2).is("="):
		s.names[t.text] = s.arguments(i + 2)[0]
	case t.is("dup2") || !s.at(i-1).is(".") && !s.at(i+2).isString &&
		(t.is("eval") || t.is("exec") && next.is("(")):
		r.Execute("")
	case next.is("("):
		r.call(s, i, s.arguments(i+2))
	case next.isString && language == rolePerl:
		r.call(s, i, s.arguments(i+1))
	}
}

// awkString adds what awk does with the string at token i: a file after
// getline < or print >, or a command beside |.
func (r *reader) awkString(s *snippet, i int) {
	switch text, before := s.tokens[i].text, s.at(i-1); {
	case before.is("<") && (s.at(i-2).is("getline") || s.at(i-3).is("getline")):
		r.file(text, Effect{Kind: Read})
	case before.is(">") && strings.ContainsAny(text, "./"):
		r.file(text, Effect{Kind: Write, Guessed: true})
	case before.is("|") && !s.at(i-2).is("|"), s.at(i+1).is("|") && s.at(i+2).is("getline"):
		r.launch.Scripts, r.launch.Hidden = append(r.launch.Scripts, text), true
	}
}

// call adds the effects of the function at token i.
func (r *reader) call(s *snippet, i int, args [][]string) {
	name, module := s.at(i).text, s.at(i-2).text
	if s.at(i - 5).is("require") {
		module = s.at(i - 3).text
	}
	qualified := module + "." + name
	row := slices.IndexFunc(functions[:], func(f function) bool {
		return listed(name, f.names) || listed(qualified, f.names)
	})
	if row < 0 || s.at(i-1).is("def") || s.at(i-1).is("function") || qualified == "platform.system" {
		return
	}
	f := functions[row]
	if f.first.role == roleQuery {
		r.queryInCode(s, args[0])
		return
	}
	if path := s.receiver(i); path != nil && f.first.role != roleShell && f.first.role != roleURL {
		args = slices.Insert(args, 0, path)
	}
	if args[0] == nil {
		if !f.sure {
			return
		}
		args[0] = []string{shell.Unknown}
	}
	target := strings.Join(args[0], "/")
	switch {
	case f.first.role == roleShell:
		// A method of this name may belong to anything, such as a regexp.
		likely := f.sure || !s.at(i-1).is(".") || listed(s.at(i-2).text, "subprocess sp os pty child_process cp") ||
			s.at(i-2).is(")") && s.at(i-5).is("require")
		if likely {
			r.spawn(s, i, args, f.sure)
		}
	case strings.Contains(target, "://"):
		r.url(strings.Join(args[0], ""), false)
	case strings.HasSuffix(name, "open") && len(args) > 1 && len(args[1]) == 1 && len(args[1][0]) <= 3 &&
		strings.ContainsAny(args[1][0], "wax+>"):
		r.file(target, Effect{Kind: Write, Replaces: strings.Contains(args[1][0], "w") || args[1][0] == ">"})
	case f.first.role == roleWrite:
		r.file(target, Effect{Kind: Write, Replaces: !listed(name, "appendFile appendFileSync chmod chmodSync")})
	case f.first.role != roleURL || strings.Contains(target, "."):
		r.use(target, f.first)
	}
}

// spawn adds the command that the function at token i starts: shell text, a list of
// words, or a program and then a list.
func (r *reader) spawn(s *snippet, i int, args [][]string, sure bool) {
	first, others := args[0], args[1:]
	var dir []string
	if at := s.keyword(i+2, "cwd"); at >= 0 {
		dir = s.arguments(at + 2)[0]
		if dir == nil && s.marksUnknown {
			dir = []string{shell.Unknown}
		}
		others = s.part(i+2, at).arguments(0)[1:]
	}
	script := strings.Join(first, "")
	if !strings.Contains(first[0], " ") {
		script = shell.Join(slices.Concat(first, slices.Concat(others...)))
	}
	if dir != nil {
		script = shell.Join([]string{"cd", strings.Join(dir, "/")}) + "; " + script
	}
	// A function named run or call may be the script's own, and be given prose.
	program, _, _ := strings.Cut(first[0], " ")
	if sure || program == first[0] || lookup(shell.Program(program)) != nil {
		r.launch.Scripts, r.launch.Hidden = append(r.launch.Scripts, script), true
	}
}

package effect

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// This file reads the plain cases of code in other languages: a well-known
// function that is called with literal text. All of them are read alike.

// maxArgumentTokens bounds how far one call's arguments are read.
const maxArgumentTokens = 64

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

// A token is a name, a string's value, or one other character.
type token struct {
	text     string
	isString bool
	offset   int // of a name, in the code
}

func (t token) is(text string) bool { return !t.isString && t.text == text }

func (t token) isName() bool { return !t.isString && isNameByte(t.text[0]) }

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// tokenize cuts code into tokens. In Perl and its kin, backquotes run a
// command, and are given as a call of system.
func tokenize(code string, language role) (tokens []token) {
	size := len(code)
	for code != "" {
		n := 1
		switch c := code[0]; {
		case c == ' ' || c == '\t':
		case c == '#' || strings.HasPrefix(code, "// ") || strings.HasPrefix(code, "//") && startsLine(tokens):
			comment, _, _ := strings.Cut(code, "\n")
			n = len(comment)
		case strings.HasPrefix(code, "/*") && startsLine(tokens):
			comment, _, _ := strings.Cut(code, "*/")
			n = len(comment)
		case c == '`' && language == rolePerl:
			var text string
			text, n = cutString(code)
			tokens = append(tokens, token{text: "system", offset: size - len(code)},
				token{text: "("}, token{text: text, isString: true}, token{text: ")"})
		case c == '"' || c == '`' || c == '\'' && language != roleAwk:
			var text string
			text, n = cutString(code)
			tokens = append(tokens, token{text: text, isString: true})
		default:
			for isNameByte(c) && n < len(code) && isNameByte(code[n]) {
				n++
			}
			tokens = append(tokens, token{text: code[:n], offset: size - len(code)})
		}
		code = code[n:]
	}
	return tokens
}

func startsLine(before []token) bool { return len(before) == 0 || before[len(before)-1].is("\n") }

// cutString returns the value and the length of the string that code starts with.
func cutString(code string) (value string, n int) {
	quote := code[:1]
	if strings.HasPrefix(code, quote+quote+quote) {
		quote = code[:3]
	}
	for i := len(quote); i < len(code); i++ {
		if code[i] == '\\' {
			i++
		} else if strings.HasPrefix(code[i:], quote) {
			return unescapeC(strings.ReplaceAll(code[len(quote):i], `\`+quote, quote)), i + len(quote)
		}
	}
	return "", len(code)
}

// A snippet is code in tokens, with the names that it has given plain values.
type snippet struct {
	tokens []token
	names  map[string][]string
	// marksUnknown is set if a name with no plain value stands for any text, where
	// it would otherwise be left out.
	marksUnknown bool
	inMemory     *bool // see [snippet.usesMemory]
}

func newSnippet(code string, language role) *snippet {
	return &snippet{tokens: tokenize(code, language), names: map[string][]string{}}
}

func (s *snippet) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{text: "\n"}
	}
	return s.tokens[i]
}

// arguments returns the literal pieces of each argument from token i on.
func (s *snippet) arguments(i int) (args [][]string) {
	args = [][]string{nil}
	for depth, end := 0, i+maxArgumentTokens; i < min(end, len(s.tokens)); i++ {
		last := &args[len(args)-1]
		switch t := s.tokens[i]; {
		case t.isString && t.text == "HOME", !t.isString && listed(t.text, "homedir home HOME"):
			*last = append(*last, "~")
		case t.isString && !s.at(i-2).is("require"):
			*last = append(*last, t.text)
		case t.is("(") || t.is("[") || t.is("{"):
			depth++
		case t.is(")") || t.is("]") || t.is("}"):
			depth--
			if depth < 0 {
				return args
			}
		case depth == 0 && (t.is(";") || t.is("\n")):
			return args
		case depth == 0 && t.is(","):
			args = append(args, nil)
		case s.marksUnknown && s.isUnknownValue(i):
			*last = append(*last, shell.Unknown)
		case len(*last) < maxArgumentTokens:
			*last = append(*last, s.names[t.text]...)
		}
	}
	return args
}

// isUnknownValue reports whether token i is a variable with no plain value, or a call
// that is given nothing.
func (s *snippet) isUnknownValue(i int) bool {
	t, next := s.tokens[i], s.at(i+1)
	isKeyword := next.is("=") || next.is(":") || s.at(i-1).is("=") || s.at(i-1).is(":") || listed(t.text, "new await")
	leadsOn := next.is(".") || next.is("[") || next.isString || next.is("(") && !s.at(i+2).is(")")
	return t.isName() && s.names[t.text] == nil && !isKeyword && !leadsOn
}

// receiver returns the path of the object whose method is at token i, as in
// Path("a").unlink().
func (s *snippet) receiver(i int) []string {
	if !s.at(i - 1).is(".") {
		return nil
	}
	if s.at(i - 2).isName() {
		return s.names[s.at(i-2).text]
	}
	for j := i - 2; j >= max(0, i-maxArgumentTokens) && !s.at(j).is("\n") && !s.at(j).is(";"); j-- {
		if s.at(j).is("Path") {
			part := &snippet{tokens: s.tokens[j:i], names: s.names, marksUnknown: s.marksUnknown}
			return part.arguments(0)[0]
		}
	}
	return nil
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
			r.spawn(args[0], args[1:], f.sure)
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

// spawn adds the command that a function starts: shell text, a list of words,
// or a program and then a list.
func (r *reader) spawn(first []string, others [][]string, sure bool) {
	script := strings.Join(first, "")
	if !strings.Contains(first[0], " ") {
		script = shell.Join(slices.Concat(first, slices.Concat(others...)))
	}
	// A function named run or call may be the script's own, and be given prose.
	program, _, _ := strings.Cut(first[0], " ")
	if sure || program == first[0] || lookup(shell.Program(program)) != nil {
		r.launch.Scripts, r.launch.Hidden = append(r.launch.Scripts, script), true
	}
}

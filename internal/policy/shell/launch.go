package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A launch is what a command has run in its turn.
type launch struct {
	commands [][]string // started with no shell
	scripts  []string   // given to a shell as text
	file     string     // given to a shell by name
	stdin    bool       // a shell reads its script from standard input
	unsure   bool       // the above may not be all

	params  []string // $0, $1 and so on of the scripts or the file
	dir     string   // where they start, if elsewhere
	renames bool     // a program's name may come to mean another
}

// launchOf returns what the command argv runs, one level down. The items are
// what xargs would read or find would find, and nil if that is not known.
func launchOf(argv, items []string) launch {
	program, args := Program(argv[0]), argv[1:]
	if isShell(program) {
		return shellLaunch(args)
	}
	switch program {
	case "source", ".":
		if _, rest, _ := (wrapper{short: "p:"}).cut(args); len(rest) > 0 {
			return fileLaunch(rest[0])
		}
	case "trap":
		if opts, rest, _ := (wrapper{}).cut(args); len(rest) > 0 && len(opts) == 0 && args[0] != "-" && (len(rest) > 1 || splits(rest[0])) {
			return launch{scripts: rest[:1]}
		}
	case "alias":
		var l launch
		for _, arg := range args {
			// The words that follow an alias where it is used are not seen here.
			if _, script, ok := strings.Cut(arg, "="); ok || !Known(arg) {
				l.scripts, l.unsure = append(l.scripts, script), true
			}
		}
		return l
	case "mapfile", "readarray", "compgen":
		opts, _, _ := wrapper{short: "A:C:c:d:F:G:n:O:o:P:S:s:u:W:X:"}.cut(args)
		if o, ok := opts.find("C"); ok {
			return launch{scripts: []string{o.Value + ` "$@"`}}
		}
		return launch{unsure: opts.has("W")}
	case "hash", "enable": // these can give a program another name
		opts, _, _ := wrapper{}.cut(args)
		return launch{renames: opts.has("p f")}
	case "parallel":
		return parallelLaunch(args, items)
	case "find", "gfind":
		return findLaunch(args, items)
	}
	if w, ok := wrapperOf(program); ok {
		return w.launch(program, args, items)
	}
	return launch{}
}

func isShell(program string) bool {
	switch program {
	case "sh", "bash", "rbash", "dash", "ash", "zsh", "ksh", "mksh", "yash", "fish", "csh", "tcsh":
		return true
	}
	return false
}

func (w wrapper) launch(program string, args, items []string) launch {
	opts, command, unsure := w.cut(args)
	l := launch{unsure: unsure}
	if opts.has(w.inert) || opts.has("help version") {
		return l
	}
	for _, o := range opts {
		if among(o.Name, w.script) {
			l.scripts = append(l.scripts, o.Value)
		}
	}
	if o, ok := opts.find(w.chdir); ok {
		l.dir = o.Value
	}
	switch program {
	case "ssh":
		l.dir = "~"
	case "env", "genv":
		// -S has quoting and variables of its own, close to a shell's.
		if o, ok := opts.find("S split-string"); ok {
			return launch{scripts: []string{"env " + o.Value + " " + Join(command)}, unsure: true}
		}
	case "xargs", "gxargs":
		l.commands = xargsCommands(opts, command, items)
		return l
	case "su", "runuser":
		// With -u the first operand is the program. Otherwise the words after
		// it go to the user's shell.
		if opts.has("u user") {
			w.operands = 0
			_, command, _ = w.cut(args)
		} else if len(command) > 0 {
			command = slices.Concat([]string{"sh"}, command)
		}
	}
	switch {
	case len(command) == 0:
		l.stdin = l.scripts == nil && (w.login == "*" || opts.has(w.login))
	case w.joins && !opts.has("exec") && (program != "watch" || !opts.has("x")):
		l.scripts = append(l.scripts, strings.Join(command, " "))
	default:
		l.commands = [][]string{command}
	}
	return l
}

// xargsCommands returns command with the items, or holes, where xargs puts its
// input.
func xargsCommands(opts options, command, items []string) [][]string {
	if len(command) == 0 {
		return nil
	}
	if opts.has("a arg-file d delimiter") {
		items = nil
	}
	commands := [][]string{command}
	o, replaces := opts.find("I i J replace")
	if replaces {
		commands = filled(command, cmp.Or(o.Value, "{}"), items)
	}
	// A later -L or -n cancels -I.
	if !replaces || o.Name == "J" || !Known(o.Value) || opts.has("L l n max-args max-lines") {
		words := []string{holeMany}
		if items != nil {
			words = strings.Fields(unquoter().Replace(strings.Join(items, " ")))
		}
		for i := range commands {
			commands[i] = slices.Concat(commands[i], words)
		}
	}
	return commands
}

func unquoter() *strings.Replacer { return strings.NewReplacer(`"`, "", `'`, "", `\`, "") }

// filled returns a copy of argv for each item, with the item in place of token.
func filled(argv []string, token string, items []string) [][]string {
	if items == nil || len(items)*(size(argv)+size(items)*len(argv)) > maxText {
		items = []string{holeOne}
	}
	commands := make([][]string, len(items))
	for i, item := range items {
		for _, word := range argv {
			if strings.Count(word, token)*len(item) > maxText {
				item = holeOne
			}
			commands[i] = append(commands[i], strings.ReplaceAll(word, token, item))
		}
	}
	return commands
}

// parallelLaunch reads the plain uses of parallel, which has a language of its
// own.
func parallelLaunch(args, items []string) launch {
	if i := slices.Index(args, ":::"); i >= 0 {
		args, items = args[:i], args[i+1:]
	}
	opts, command, _ := wrapper{
		short: "a:I:j:L:N:n:P:S:", long: "arg-file= colsep= delay= halt= joblog= jobs= results= sshlogin= timeout=",
	}.cut(args)
	if len(items) == 0 {
		items = []string{holeOne}
	}
	if len(command) == 0 {
		return launch{scripts: items, unsure: true}
	}
	if !strings.Contains(strings.Join(command, " "), "{}") {
		command = append(slices.Clip(command), "{}")
	}
	// What is no shell text is meant as words, which -q makes it.
	script := strings.Join(command, " ")
	if _, err := parse(script); err != nil && len(command) > 2 || opts.has("q quote") {
		return launch{commands: filled(command, "{}", items), unsure: true}
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = Quote(item)
	}
	return launch{scripts: slices.Concat(filled([]string{script}, "{}", quoted)...), unsure: true}
}

// shellLaunch reads the arguments of a shell. Its script is the first operand,
// wherever among the options -c stands.
func shellLaunch(args []string) launch {
	var inline, stdin bool
	i := 0
	for ; i < len(args); i++ {
		arg := args[i]
		if arg == "-" || arg == "--" {
			i++
			break
		}
		if arg == "" || arg[0] != '-' && arg[0] != '+' {
			break
		}
		if script, ok := strings.CutPrefix(arg, "--command="); ok {
			return launch{scripts: []string{script}}
		}
		switch {
		case arg == "--version" || arg == "--help":
			return launch{}
		case arg == "--rcfile" || arg == "--init-file":
			i++
		case arg == "--command":
			inline = true
		case !strings.HasPrefix(arg, "--"):
			inline = inline || strings.Contains(arg, "c")
			stdin = stdin || strings.Contains(arg, "s")
			i += strings.Count(arg, "o") + strings.Count(arg, "O")
		}
	}
	i = min(i, len(args))
	var l launch
	switch {
	case inline:
		l.scripts, l.params = args[i:min(i+1, len(args))], args[min(i+1, len(args)):]
	case stdin || i == len(args):
		l.stdin = true
	default:
		l = fileLaunch(args[i])
		l.params = args[i:]
	}
	l.unsure = l.unsure || slices.ContainsFunc(args[:i], func(arg string) bool { return !Known(arg) })
	return l
}

// fileLaunch describes a shell that is given the file name.
func fileLaunch(name string) launch {
	if name == "/dev/stdin" || name == "/dev/fd/0" {
		return launch{stdin: true}
	}
	return launch{file: name, unsure: isStream(name)}
}

// isStream reports whether the file name may be a pipe that the script fills.
func isStream(name string) bool {
	return !Known(name) || strings.Contains(name, "/fd/") || strings.HasSuffix(name, "stdin") ||
		strings.Contains(name, "/dev/tcp/")
}

func findLaunch(args, items []string) launch {
	var l launch
	start := -1 // of the command that is being read
	for i, arg := range args {
		ends := arg == ";" || arg == "+" && i > 0 && args[i-1] == "{}"
		switch {
		case start >= 0 && ends:
			if i > start {
				l.commands = append(l.commands, filled(args[start:i], "{}", items)...)
			}
			start = -1
		case among(arg, "-exec -execdir -ok -okdir"):
			if start < 0 {
				start = i + 1
			} else {
				l.unsure = true // a hole may have ended the command before
			}
		case ends || strings.Contains(arg, holeMany):
			l.unsure = true // a hole may hold the -exec
		}
	}
	if start >= 0 && start < len(args) {
		l.commands = append(l.commands, filled(args[start:], "{}", items)...)
	}
	return l
}

// withoutGitOptions returns git push for git -C dir push, or nil if argv is
// no such command.
func withoutGitOptions(argv []string) []string {
	if len(argv) < 3 || !strings.HasPrefix(argv[1], "-") || Program(argv[0]) != "git" {
		return nil
	}
	git := wrapper{short: "C:c:", long: "attr-source= config-env= git-dir= namespace= super-prefix= work-tree="}
	_, rest, unsure := git.cut(argv[1:])
	if unsure {
		return slices.Concat(argv[:1], []string{holeMany}, rest)
	}
	return slices.Concat(argv[:1], rest)
}

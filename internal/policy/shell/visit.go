package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// visit lists what one node of the script text contributes, and reports whether
// those below it matter.
func (l *Listing) visit(node syntax.Node, above trail, text string, s scope) bool {
	if _, plain := node.(*syntax.Lit); plain {
		return false // it was read with its word
	}
	l.enter(node, s.depth+len(above))
	if l.work > maxWork || l.place != nil && !l.runs(node, text, s) {
		return false
	}
	l.follow(node, text, s)
	switch n := node.(type) {
	case *syntax.Stmt:
		l.noteOutputs(n, text, s)
	case *syntax.CallExpr:
		l.call(n, above, text, s)
	case *syntax.DeclClause:
		l.simple(asWritten.declWords(n), source(text, n), s)
	case *syntax.TestClause:
		l.simple([]string{"[[", UnknownWords, "]]"}, source(text, n), s)
	case *syntax.LetClause:
		l.simple([]string{"let", UnknownWords}, source(text, n), s)
	case *syntax.ArithmCmd, *syntax.CStyleLoop:
		l.evaluates, l.Effects = true, true
	case *syntax.ArithmExp:
		l.evaluates = true
	case *syntax.BinaryArithm:
		op := n.Op.String()
		l.Effects = l.Effects || strings.HasSuffix(op, "=") && !among(op, "== != <= >=")
	case *syntax.UnaryArithm:
		l.Effects = l.Effects || n.Op == syntax.Inc || n.Op == syntax.Dec
	case *syntax.BinaryTest, *syntax.UnaryTest:
		l.evaluates = l.evaluates || testEvaluates(n)
	case *syntax.FuncDecl:
		l.Effects = true
	case *syntax.CoprocClause:
		l.Effects = true
		if n.Name != nil { // the parser takes the program of a pipeline for a name
			l.doubt(unknownProgram)
		}
	case *syntax.Assign:
		l.Effects = true
		l.evaluates = l.evaluates || n.Index != nil || n.Name != nil && isEvaluatedVariable(n.Name.Value)
		l.data(value(n.Value))
		if n.Name != nil && isCodeVariable(n.Name.Value) {
			l.doubt("it sets " + n.Name.Value + ", which a shell runs")
		}
	case *syntax.ArrayElem:
		l.evaluates = l.evaluates || n.Index != nil
		if n.Value != nil {
			l.data(l.fields(nil, s, n.Value)...)
		}
	case *syntax.WordIter:
		// The variables that steer programs, such as PATH, are in upper case.
		l.Effects = l.Effects || n.Name.Value == strings.ToUpper(n.Name.Value)
		l.data(l.fields(nil, s, n.Items...)...)
	case *syntax.Redirect:
		l.redirect(n, s)
	case *syntax.ParamExp:
		l.parameter(n)
	case *syntax.ExtGlob:
		if strings.ContainsAny(n.Pattern.Value, "`<>\"'\\") || hasSubstitution(n.Pattern.Value) {
			l.doubt("a pattern in it may hold a command")
		}
	case *syntax.Word:
		switch above.up(1).(type) {
		case *syntax.CallExpr, *syntax.Redirect:
		default:
			l.noteDormant(value(n))
		}
	case *syntax.SglQuoted:
		l.singleQuotes(n, above)
	}
	return true
}

func (l *Listing) call(n *syntax.CallExpr, above trail, text string, s scope) {
	if len(n.Args) == 0 {
		return
	}
	// To sh, time is a program with options of its own.
	var prefix []string
	if _, timed := above.up(2).(*syntax.TimeClause); timed {
		prefix = []string{"time"}
	}
	var stdin *syntax.Redirect
	if stmt, ok := above.up(1).(*syntax.Stmt); ok {
		for _, r := range stmt.Redirs {
			if isInput(r) {
				stdin = r
			}
			// To sh, a &>file b is two commands.
			if (r.Op == syntax.RdrAll || r.Op == syntax.AppAll) && n.Args[len(n.Args)-1].Pos().After(r.OpPos) {
				l.unsure("bash and sh read it differently")
			}
		}
	}
	// $(cat <<END ...) is a way to quote text.
	_, captured := above.up(2).(*syntax.CmdSubst)
	quotes := captured && len(n.Args) == 1 && n.Args[0].Lit() == "cat" && stdin != nil && isHere(stdin)
	written := Command{Words: l.fields(slices.Grow(prefix, len(n.Args)), s, n.Args...), Source: source(text, n)}
	if !quotes {
		l.addWritten(written, stdin, s)
	}
	l.followCall(n, prefix, written, s)
}

// simple lists a command whose words are taken as they are written.
func (l *Listing) simple(argv []string, source string, s scope) {
	l.addWritten(Command{Words: argv, Source: source}, nil, s)
	l.command(argv, source, s)
}

// fields appends what words expand to, for as long as the budget lasts.
func (l *Listing) fields(dst []string, s scope, words ...*syntax.Word) []string {
	return l.expanded(asWritten, dst, s, words...)
}

func (l *Listing) expanded(x expander, dst []string, s scope, words ...*syntax.Word) []string {
	for _, w := range words {
		before, ok := len(dst), false
		if dst, ok = x.appendFields(dst, w); !ok {
			l.doubt("its braces expand to too many words")
		}
		if len(dst) != before+1 && !l.spend(Size(dst[before:]), s) {
			break
		}
	}
	return dst
}

func (l *Listing) data(words ...string) {
	for _, word := range words {
		if word != "" {
			l.Data = append(l.Data, word)
			l.noteDormant(word)
		}
	}
}

func (l *Listing) redirect(r *syntax.Redirect, s scope) {
	if r.N != nil && !isNumber(r.N.Value) {
		l.Effects, l.evaluates = true, true // {name}>file sets name
	}
	if isHere(r) {
		l.data(asWritten.hereText(r))
		return
	}
	for _, target := range l.targets(asWritten, r, s) {
		// Bash expands the name in >&name twice.
		if duplicates(r) && (strings.ContainsAny(target, "$`(") || !Known(target)) {
			l.doubt("the shell may evaluate the target of a redirection in it")
		}
		l.data(target)
		// Bash itself connects to /dev/tcp/host/port.
		reads := r.Op == syntax.RdrIn && Known(target) && !strings.HasPrefix(target, "/dev/")
		_, piped := r.Word.Parts[0].(*syntax.ProcSubst)
		l.Redirects = l.Redirects || !reads && target != "/dev/null" && (!piped || len(r.Word.Parts) > 1)
	}
}

func (l *Listing) parameter(p *syntax.ParamExp) {
	l.evaluates = l.evaluates || p.Index != nil || p.Slice != nil || p.Excl
	if p.Exp == nil {
		return
	}
	switch p.Exp.Op {
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		l.Effects = true
	case syntax.OtherParamOps:
		if value(p.Exp.Word) == "P" {
			l.doubt("it expands a variable as a prompt, which runs commands")
		}
	}
	word := value(p.Exp.Word)
	l.data(word)
	if strings.Contains(word, "<(") || strings.Contains(word, ">(") {
		l.doubt("the shell may evaluate a quoted command in it")
	}
}

func (l *Listing) singleQuotes(q *syntax.SglQuoted, above trail) {
	// Where sh has no $'...', the quote ends at the \'.
	if q.Dollar && strings.Contains(q.Value, "'") {
		l.unsure("bash and sh read it differently")
	}
	// In arithmetic and in "${a:-'...'}", single quotes protect nothing.
	_, inParameter := above.up(2).(*syntax.ParamExp)
	if (inParameter || isArithmetic(above.up(1), above.up(2))) && hasSubstitution(q.Value) {
		l.doubt("the shell may evaluate a quoted command in it")
	}
}

// declWords returns the words of export, declare and their like.
func (x expander) declWords(d *syntax.DeclClause) []string {
	words := []string{d.Variant.Value}
	for _, a := range d.Args {
		switch {
		case a.Name == nil:
			words = append(words, x.value(a.Value))
		case a.Naked:
			words = append(words, a.Name.Value)
		case a.Array != nil:
			words = append(words, a.Name.Value+"="+Unknown)
		default:
			words = append(words, a.Name.Value+"="+x.value(a.Value))
		}
	}
	return words
}

// isArithmetic reports whether parent evaluates child as a number.
func isArithmetic(child, parent syntax.Node) bool {
	is := func(x syntax.ArithmExpr) bool { return x != nil && syntax.Node(x) == child }
	switch p := parent.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop,
		*syntax.BinaryArithm, *syntax.UnaryArithm, *syntax.ParenArithm:
		return true
	case *syntax.ParamExp:
		return is(p.Index) || p.Slice != nil && (is(p.Slice.Offset) || is(p.Slice.Length))
	case *syntax.Assign:
		return is(p.Index)
	case *syntax.ArrayElem:
		return is(p.Index)
	}
	return false
}

// testEvaluates reports whether node is a test in [[ ]] that reads its
// operands as numbers or names.
func testEvaluates(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.BinaryTest:
		return among(n.Op.String(), "-eq -ne -lt -le -gt -ge")
	case *syntax.UnaryTest:
		return n.Op == syntax.TsVarSet || n.Op == syntax.TsRefVar
	}
	return false
}

// isCodeVariable reports whether a shell runs what the variable holds.
func isCodeVariable(name string) bool {
	return among(name, "BASH_ENV BASH_ALIASES BASH_CMDS PROMPT_COMMAND PS0 PS4")
}

// isEvaluatedVariable is like isCodeVariable, but counts bash's integers too.
func isEvaluatedVariable(name string) bool {
	return isCodeVariable(name) || among(name, "HISTCMD OPTIND RANDOM SECONDS SRANDOM")
}

func duplicates(r *syntax.Redirect) bool { return r.Op == syntax.DplIn || r.Op == syntax.DplOut }

// isDescriptor reports whether the target of r is no file, as in 2>&1.
func isDescriptor(r *syntax.Redirect, target string) bool {
	return duplicates(r) && (target == "-" || isNumber(strings.TrimSuffix(target, "-")))
}

func isHere(r *syntax.Redirect) bool {
	return r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
}

// isInput reports whether r redirects standard input.
func isInput(r *syntax.Redirect) bool {
	if r.N != nil {
		return strings.Trim(r.N.Value, "0") == ""
	}
	return isHere(r) || r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut || r.Op == syntax.DplIn
}

// source returns node as it is typed in text.
func source(text string, node syntax.Node) string {
	start, end := node.Pos().Offset(), node.End().Offset()
	if start > end || end > uint(len(text)) {
		return ""
	}
	return text[start:end]
}

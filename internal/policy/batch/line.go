package batch

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hooks/hooks/internal/policy/shell"
)

// Split cuts a command line into arguments, as programs on Windows do.
func Split(line string) (words []string) {
	var word strings.Builder
	var quoted, started bool
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			run := len(line[i:]) - len(strings.TrimLeft(line[i:], `\`))
			i += run - 1
			if !strings.HasPrefix(line[i+1:], `"`) {
				word.WriteString(line[i+1-run : i+1])
				break
			}
			word.WriteString(strings.Repeat(`\`, run/2))
			if run%2 == 1 {
				word.WriteByte('"')
				i++
			}
		case c == '"' && quoted && strings.HasPrefix(line[i+1:], `"`):
			word.WriteByte('"')
			i++
		case c == '"':
			quoted = !quoted
		case quoted || c != ' ' && c != '\t':
			word.WriteByte(c)
		default:
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
			continue
		}
		started = true
	}
	if started {
		words = append(words, word.String())
	}
	return words
}

// Invocation reads the arguments of cmd. Git Bash needs //c for /c.
func Invocation(args []string) shell.Launch {
	run := shell.Launch{Language: shell.Cmd}
	for i, arg := range args {
		if !shell.Known(arg[:min(len(arg), 1)]) {
			run.Scripts = []string{unquoted(commandLine(args[i:]))}
			return run
		}
		// Switches may follow one another, and the command the last, with no space between.
		for rest := arg; strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "-"); {
			rest = strings.TrimLeft(rest, "/-")
			if rest != "" && strings.ContainsAny(rest[:1], "cCkKrR") {
				words := slices.Concat(strings.Fields(rest[1:]), args[i+1:])
				run.Scripts = []string{unquoted(commandLine(words))}
				return run
			}
			rest = strings.TrimLeftFunc(rest, func(c rune) bool { return c != '/' })
		}
	}
	run.Stdin = !slices.ContainsFunc(args, func(arg string) bool { return shell.Show(arg) == "/?" })
	return run
}

// Arguments is [Split] for a known program. Cmd takes the rest of its line as it is.
func Arguments(program, line string) []string {
	at := strings.Index(strings.Map(lowerASCII, line), "/c")
	if shell.Program(program) != "cmd" || at < 0 || !utf8.ValidString(line) {
		return Split(line)
	}
	return append(Split(line[:at]), "/c", unquoted(strings.TrimLeft(line[at+len("/c"):], " \t")))
}

func lowerASCII(c rune) rune {
	if 'A' <= c && c <= 'Z' {
		return c | 0x20
	}
	return c
}

// commandLine returns the line that a program gets when it is given words.
func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if strings.ContainsAny(word, " \t") {
			quoted[i] = `"` + word + `"`
		}
	}
	return strings.Join(quoted, " ")
}

// unquoted returns what cmd runs of the text after /c. It takes the first and the last
// quote away, unless they are around the path of a program.
func unquoted(line string) string {
	rest, startsQuoted := strings.CutPrefix(line, `"`)
	last := strings.LastIndexByte(rest, '"')
	if !startsQuoted || last < 0 || strings.Count(line, `"`) == 2 && isProgramPath(rest[:last]) {
		return line
	}
	return rest[:last] + rest[last+1:]
}

func isProgramPath(s string) bool {
	s = strings.ToLower(s)
	isProgram := func(name string) bool {
		return strings.HasSuffix(name, ".exe") || strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
	}
	first, _, _ := strings.Cut(s, " ")
	return isProgram(s) && !isProgram(first) && strings.Count(s, ":") == 1 && strings.Index(s, ":") == 1 &&
		!strings.ContainsAny(s, "&<>@^|")
}

// Unexpanded returns line with a wildcard for each %NAME%.
func Unexpanded(line string) string {
	return expand(line, '%', func(string) (string, bool) { return shell.Unknown, true })
}

// expand replaces each name between two marks, for which lookUp has a value.
func expand(line string, mark byte, lookUp func(name string) (string, bool)) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(line, string(mark))
		name, rest, closed := strings.Cut(after, string(mark))
		if !found || !closed {
			return b.String() + line
		}
		b.WriteString(before)
		if value, ok := valueOf(name, lookUp); ok {
			b.WriteString(value)
			line = rest
		} else {
			b.WriteByte(mark)
			line = after
		}
	}
}

// valueOf looks a variable up. What %NAME:a=b% or %NAME:~1% makes of it is not known.
func valueOf(reference string, lookUp func(name string) (string, bool)) (string, bool) {
	name, edit, edited := strings.Cut(reference, ":")
	if name == "" || edited && !strings.ContainsAny(edit, "=~") {
		return "", false
	}
	value, ok := lookUp(strings.ToUpper(name))
	if edited {
		return shell.Unknown, ok
	}
	return value, ok
}

// A part is one simple command of a line.
type part struct {
	text      string // with its quotes, and less its carets and redirections
	source    string
	piped     bool // the part before it feeds it
	optional  bool // it runs only if the one before succeeds or fails, or it stands in brackets
	redirects []shell.Redirect
	input     string // the file that it reads
}

// A cutter cuts lines into parts. It knows of brackets no more than where they end a command.
type cutter struct {
	depth int // of the brackets that are open, also from earlier lines

	rest  string
	parts []part
}

func (c *cutter) cut(line string) []part {
	c.rest, c.parts = line, nil
	var next part
	for c.rest != "" {
		next.optional = next.optional || c.depth > 0
		c.part(next)
		next = part{}
		switch {
		case c.take("&&"), c.take("||"):
			next.optional = true
		case c.take("|"):
			next.piped = true
		case c.take(")"):
			c.depth = max(0, c.depth-1)
		case c.take("("):
			c.depth++
		default:
			c.take("&")
		}
	}
	return c.parts
}

func (c *cutter) take(s string) (ok bool) {
	c.rest, ok = strings.CutPrefix(c.rest, s)
	return ok
}

// delimiters end a word of cmd's own commands.
const delimiters = " \t,;="

// part reads up to an operator, or to a bracket that opens or closes a block.
func (c *cutter) part(p part) {
	c.rest = strings.TrimLeft(c.rest, delimiters+"@")
	start := c.rest
	if hasWord(c.rest, "rem") || strings.HasPrefix(c.rest, ":") {
		c.rest = ""
		return
	}
	var b strings.Builder
	var quoted, inSet bool // inSet is for the brackets of for ... in (set)
	mayOpen := hasWord(c.rest, "if") || hasWord(c.rest, "for") || hasWord(c.rest, "else")
scan:
	for c.rest != "" {
		switch ch := c.rest[0]; {
		case ch == '"':
			quoted = !quoted
		case quoted:
		case ch == '^' && len(c.rest) > 1:
			c.rest = c.rest[1:]
		case ch == '(' && mayOpen && endsInWord(b.String(), "in"):
			inSet = true
		case inSet:
			inSet = ch != ')'
		case ch == '&' || ch == '|' || ch == ')' && (c.depth > 0 || b.Len() == 0):
			break scan
		case ch == '(' && (b.Len() == 0 || mayOpen && (endsInWord(b.String(), "") || endsInWord(b.String(), "else") ||
			endsInWord(b.String(), "do"))):
			break scan
		case ch == '>' || ch == '<' || '0' <= ch && ch <= '9' && strings.HasPrefix(c.rest[1:], ">") &&
			(b.Len() == 0 || endsInWord(b.String(), "")):
			c.redirect(&p)
			continue
		}
		b.WriteByte(c.rest[0])
		c.rest = c.rest[1:]
	}
	p.text, p.source = b.String(), strings.TrimSpace(start[:len(start)-len(c.rest)])
	if p.source != "" {
		c.parts = append(c.parts, p)
	}
}

func (c *cutter) redirect(p *part) {
	reads := c.rest[0] == '<'
	r := shell.Redirect{Output: c.rest[0] == '>' || c.rest[0] == '1'}
	c.rest = strings.TrimLeft(c.rest, "0123456789")[1:]
	r.Appends = c.take(">")
	if c.take("&") {
		c.rest = strings.TrimLeft(c.rest, "0123456789")
		return
	}
	r.Target, c.rest = cutWord(c.rest, delimiters+"&|<>)")
	r.Target = strings.ReplaceAll(r.Target, "^", "")
	if reads {
		p.input = r.Target
	} else {
		p.redirects = append(p.redirects, r)
	}
}

// cutWord returns the first word of s without its quotes, and what follows it.
func cutWord(s, ends string) (word, rest string) {
	s = strings.TrimLeft(s, " \t")
	quoted := false
	end := strings.IndexFunc(s, func(c rune) bool {
		quoted = quoted != (c == '"')
		return !quoted && strings.ContainsRune(ends, c)
	})
	if end < 0 {
		end = len(s)
	}
	return strings.ReplaceAll(s[:end], `"`, ""), s[end:]
}

// words cuts the arguments of one of cmd's own commands, to which a backslash is no escape.
func words(s string) (all []string) {
	for s = strings.TrimLeft(s, delimiters); s != ""; s = strings.TrimLeft(s, delimiters) {
		var word string
		word, s = cutWord(s, delimiters)
		all = append(all, word)
	}
	return all
}

// hasWord reports whether s starts with word, in any case, and a delimiter.
func hasWord(s, word string) bool {
	return len(s) >= len(word) && strings.EqualFold(s[:len(word)], word) &&
		(len(s) == len(word) || strings.IndexByte(delimiters+"(/", s[len(word)]) >= 0)
}

// endsInWord reports whether s ends in word and perhaps a space, or for no word, in a space.
func endsInWord(s, word string) bool {
	if word == "" {
		return strings.HasSuffix(s, " ") || strings.HasSuffix(s, "\t") || strings.HasSuffix(s, `"`)
	}
	s = s[max(0, len(s)-32):]
	last := strings.Fields(s)
	return len(last) > 0 && strings.EqualFold(last[len(last)-1], word)
}

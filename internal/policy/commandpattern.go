package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/shell"
)

// wordBreak joins words where a space inside a word must not pass for the gap
// between two. Arguments are UTF-8, so none holds this byte.
const wordBreak = "\xff"

// A command is a simple command in the forms in which patterns catch it.
type command struct {
	*shell.Command
	origin  string // the text in the script that runs it, if any
	program string // as shell.Program names it
	line    string // the program and the arguments, joined by spaces
	pathed  string // the same with the program's path, if it has one
	open    bool   // whether line has wildcards
	head    string // what line starts with, whatever fills its wildcards
	tail    string // and what it ends with
}

func newCommand(c *shell.Command, origin string) command {
	cmd := command{Command: c, origin: origin, program: shell.Program(c.Words[0]), line: strings.Join(c.Words, " ")}
	args := cmd.line[len(c.Words[0]):]
	if cmd.program != c.Words[0] {
		cmd.line = cmd.program + args
	}
	if strings.Contains(c.Words[0], "/") {
		cmd.pathed = path.Clean(c.Words[0]) + args
	}
	if !shell.Known(cmd.line) {
		// A wildcard may come to nothing, and take a space with it.
		cmd.open = true
		cmd.head = strings.TrimSuffix(cmd.line[:strings.IndexAny(cmd.line, shell.Wildcards)], " ")
		cmd.tail = cmd.line[strings.LastIndexAny(cmd.line, shell.Wildcards)+1:]
	}
	return cmd
}

// mayMatch reports whether glob matches some text that starts and ends as c does.
func (c *command) mayMatch(glob string) bool {
	first, _, starred := strings.Cut(glob, "*")
	last := glob[strings.LastIndexByte(glob, '*')+1:]
	return (strings.HasPrefix(first, c.head) || starred && strings.HasPrefix(c.head, first)) &&
		(strings.HasSuffix(last, c.tail) || starred && strings.HasSuffix(c.tail, last))
}

// appendGlobs appends the glob for words joined by sep. A star that is the
// last word may stand for no word at all, which takes a second glob.
func appendGlobs(globs, words []string, sep string) []string {
	globs = append(globs, strings.Join(words, sep))
	if last := len(words) - 1; last > 0 && words[last] == "*" {
		return appendGlobs(globs, words[:last], sep)
	}
	return globs
}

func matchAny(globs []string, s string) bool {
	for _, glob := range globs {
		if pattern.Star(glob, s) {
			return true
		}
	}
	return false
}

// A commandPattern is a pattern read as one simple command.
type commandPattern struct {
	text    string
	words   []string
	start   []string // the words before the first that has a star
	program string   // the only program that can match, if there is one
	wide    []string // for command.line and command.pathed
	narrow  []string // for the words as written, joined by wordBreak
	typed   []string // for the source, if the pattern has syntax that words lose

	// slashed is the pattern for PowerShell and cmd, if it has backslashes. To those they are no escapes.
	slashed *commandPattern

	// A pattern with a pipe or a redirection is read as that too.
	last    *commandPattern // the command at its end
	feeder  *commandPattern // what must be piped to that
	outputs []string        // where that must write
	joined  string          // the operator, if it stands as a word of its own
}

func parseCommandPattern(text string) (p commandPattern, err error) {
	p.text = text
	for _, field := range strings.Fields(unquoted(text)) {
		if field == "&&" || field == "||" || field == ";" {
			return p, fmt.Errorf("the pattern holds %s, but is tried on one simple command at a time: "+
				"write a rule for each, or quote it", field)
		}
		if shell.IsOperator(field) {
			p.joined = field
		}
	}
	if strings.Contains(text, `\`) {
		if slashed, err := parseCommandPattern(strings.ReplaceAll(text, `\`, "/")); err == nil {
			p.slashed = &slashed
		}
	}
	p.add(text)
	p.start = p.words
	if i := slices.IndexFunc(p.words, func(word string) bool { return strings.Contains(word, "*") }); i >= 0 {
		p.start = p.words[:i]
	}
	if prefix, ok := strings.CutSuffix(text, ":*"); ok && prefix != "" {
		p.add(prefix + " *")
	}
	return p, p.addJoined(text)
}

// addJoined reads text as a pipe or a redirection, if it may be one.
func (p *commandPattern) addJoined(text string) error {
	at := strings.LastIndexAny(unquoted(text), "|>")
	if at < 0 {
		return nil
	}
	before, after := strings.TrimSpace(strings.TrimRight(text[:at], "|>")), strings.TrimSpace(text[at+1:])
	if after == "" || before == "" && text[at] == '|' {
		if p.joined != "" {
			return fmt.Errorf("the pattern has nothing on one side of %s: write * for any command or file", p.joined)
		}
		return nil
	}
	head, err := parseCommandPattern(cmp.Or(before, "*"))
	if err != nil {
		return err
	}
	if text[at] == '>' {
		p.last, p.outputs = &head, appendGlobs(nil, []string{strings.TrimPrefix(after, "./")}, "")
		return nil
	}
	tail, err := parseCommandPattern(after)
	p.last, p.feeder = &tail, &head
	return err
}

// add adds one spelling of the pattern.
func (p *commandPattern) add(text string) {
	words, err := shell.SplitLenient(text)
	if err != nil || len(words) == 0 { // a path such as it's.txt
		words = strings.Fields(text)
	}
	p.words = words
	p.narrow = appendGlobs(p.narrow, words, wordBreak)
	if strings.ContainsAny(text, "$`") || strings.Contains(words[0], "=") {
		p.typed = appendGlobs(p.typed, strings.Fields(text), " ")
	}

	words = slices.Clone(words)
	switch program := shell.Program(words[0]); {
	case !strings.Contains(words[0], "*"):
		words[0] = program
		if len(p.wide) == 0 && !strings.Contains(program, " ") {
			p.program = program
		}
	case strings.Contains(words[0], "/"):
		words[0] = path.Clean(words[0])
	default:
		// The star may reach into the arguments, where case counts.
		p.wide = appendGlobs(p.wide, words, " ")
		words[0] = program
	}
	p.wide = appendGlobs(p.wide, words, " ")
}

// catches reports whether c, one of all, matches.
func (p *commandPattern) catches(c *command, all []command) answer {
	if p.slashed != nil && c.Language != shell.Bash {
		p = p.slashed
	}
	found := p.catchesAlone(c)
	if p.last == nil || found == yes {
		return found
	}
	last, joined := p.last.catches(c, all), no
	for i := c.Fed.From; p.feeder != nil && last != no && i < c.Fed.To && joined != yes; i++ {
		joined = max(joined, p.feeder.catches(&all[i], all))
	}
	for _, file := range c.Outputs {
		file = path.Clean(file)
		joined = max(joined, when(matchAny(p.outputs, file)))
		if p.outputs != nil && !shell.Known(file) && overlap(strings.ReplaceAll(p.outputs[0], "*", shell.Glob), file) {
			joined = max(joined, maybe)
		}
	}
	if p.joined != "" {
		found = no // no wildcard of one command stands for an operator
	}
	return max(found, min(last, joined))
}

// catchesAlone reports whether c matches, however its program is spelled.
func (p *commandPattern) catchesAlone(c *command) answer {
	if matchAny(p.typed, c.Source) {
		return yes
	}
	if p.program != "" && p.program != c.program {
		return no
	}
	if matchAny(p.wide, c.line) || c.pathed != "" && matchAny(p.wide, c.pathed) {
		return yes
	}
	if c.Language != shell.Bash && p.catchesAnyCase(c) {
		return yes
	}
	if c.open && slices.ContainsFunc(p.wide, c.mayMatch) {
		return maybe
	}
	return no
}

// catchesAnyCase reports whether c matches in any case, and with either slash.
func (p *commandPattern) catchesAnyCase(c *command) bool {
	line := strings.ToLower(strings.ReplaceAll(c.line, `\`, "/"))
	return slices.ContainsFunc(p.wide, func(glob string) bool { return pattern.Star(strings.ToLower(glob), line) })
}

// allows reports whether c matches as it is written.
func (p *commandPattern) allows(c *shell.Command) bool {
	if p.text == "*" || c.Source == p.text {
		return true
	}
	if p.slashed != nil && c.Language != shell.Bash {
		p = p.slashed
	}
	if !p.sharesWords(c.Words) {
		return false
	}
	// The star of ./scripts/* must not lead out of the directory.
	if strings.Contains(c.Words[0], "..") && c.Words[0] != p.words[0] {
		return false
	}
	return matchAny(p.narrow, strings.Join(c.Words, wordBreak)) && p.keepsToPaths(c.Words[1:])
}

// sharesWords reports whether words start with those before the pattern's first
// star. That rules out most rules at little cost.
func (p *commandPattern) sharesWords(words []string) bool {
	// Rules differ most in their last word, as git log does from git status.
	for i := len(p.start) - 1; i >= 0; i-- {
		if i >= len(words) || words[i] != p.start[i] {
			return false
		}
	}
	return true
}

// keepsToPaths reports whether each star in a path of the pattern stands for
// no more than paths below it: neither .. nor a further operand.
func (p *commandPattern) keepsToPaths(args []string) bool {
	if len(p.words) == 0 {
		return true
	}
	for i, word := range p.words[1:] {
		if !strings.Contains(word, "/") || !strings.Contains(word, "*") || strings.Contains(word, " ") {
			continue
		}
		matches := func(arg string) bool { return pattern.Star(word, arg) }
		after := p.words[i+2:]
		first := slices.IndexFunc(args, matches)
		if first < 0 {
			return false
		}
		end := max(first+1, len(args)-len(after))
		if slices.ContainsFunc(after, func(word string) bool { return strings.Contains(word, "*") }) {
			end = first + 1
		}
		for _, arg := range args[first:end] {
			if !matches(arg) || strings.ContainsAny(arg, shell.Variables) || climbs(arg) > climbs(word) {
				return false
			}
		}
		args = args[end:]
	}
	return true
}

// climbs counts the elements of a path that are .., or a glob for it.
func climbs(word string) (n int) {
	for part := range strings.SplitSeq(word, "/") {
		if strings.HasPrefix(part, ".") && overlap(part, "..") {
			n++
		}
	}
	return n
}

// names reports whether the pattern spells out c's program after its own, as
// sudo apt * does that of apt update.
func (p *commandPattern) names(c *shell.Command) bool {
	return slices.ContainsFunc(p.words[1:], func(word string) bool {
		return slices.Contains(strings.Fields(word), c.Words[0])
	})
}

// unquoted returns text up to its first quote.
func unquoted(text string) string {
	if i := strings.IndexAny(text, `'"`); i >= 0 {
		return text[:i]
	}
	return text
}

package effect

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// addOptionFiles gives c the options in the files that it names for them, as curl -K does.
func (r *reader) addOptionFiles(c *Command) {
	var read []string
	typed := len(c.Options)
	// The options grow meanwhile, as one file may name another.
	for i := 0; i < len(c.Options); i++ {
		o := c.Options[i]
		if _, query, ok := strings.Cut(o.Value, "?"); ok && i >= typed && o.role() == roleURL {
			r.scripts().Conceal(query) // people keep a URL in such a file for the key in it
		}
		if o.known == nil || o.known.trait != "options" || slices.Contains(read, o.Value) {
			continue
		}
		read = append(read, o.Value)
		for line := range strings.Lines(r.optionText(o.Value)) {
			if words := optionWords(line); words != nil && shell.Known(words[0]) {
				c.Options = append(c.Options, parseCommand(append([]string{c.Line[0]}, words...)).Options...)
			}
			if len(c.Options) > maxOptions {
				r.doubt("it does too many things")
				return
			}
		}
	}
}

func (r *reader) optionText(file string) string {
	in := shell.Stream{File: r.listing.Locate(r.dir, file)}
	if listed(file, "- /dev/stdin") {
		in = r.step.Input()
	}
	if in.File == "" {
		return in.Text
	}
	text, _ := r.Load(in.File) // one that is not there has no options
	if text == shell.Unknown {
		r.doubt("its file of options is only made at run time")
	}
	return text
}

// optionWords returns a line such as `upload-file = "a b"` as it would stand in the command.
func optionWords(line string) []string {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return nil
	}
	separators := " \t"
	if line[0] != '-' { // only such a name may have = or : after it
		line, separators = "--"+line, " \t=:"
	}
	end := strings.IndexAny(line, separators)
	if end < 0 {
		return []string{line}
	}
	name, value := line[:end], strings.TrimLeft(line[end:], separators)
	if !strings.HasPrefix(value, `"`) {
		value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t", " "), " ")
		return []string{name, value}
	}
	return []string{name, unquoteOption(value[1:])}
}

// unquoteOption returns the text before the closing quote, where a backslash keeps the next byte.
func unquoteOption(rest string) string {
	var value []byte
	for i := 0; i < len(rest) && rest[i] != '"'; i++ {
		if rest[i] == '\\' && i+1 < len(rest) {
			i++
		}
		value = append(value, rest[i])
	}
	return string(value)
}

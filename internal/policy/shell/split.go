// Package shell reads shell text without running it. It splits a command into
// words, fills in placeholders so that no value is ever read as code, and
// lists the programs that a script would start.
package shell

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/google/shlex"
)

// Split splits a command that runs with no shell into words, by POSIX
// quoting. A # is an ordinary character. An unquoted character that only a
// shell could act on is an error, since it would reach the program as text.
func Split(command string) ([]string, error) { return split(command, true) }

// SplitLenient splits as Python's shlex.split does: shell syntax is ordinary
// text, and in double quotes a backslash escapes only itself and the quote.
func SplitLenient(command string) ([]string, error) { return split(command, false) }

// split escapes what shlex would drop, which is a word that starts with # and
// any backslash in double quotes, and leaves the splitting to it.
func split(command string, posix bool) ([]string, error) {
	if !utf8.ValidString(command) {
		return nil, errors.New("the command is not UTF-8: save the file as UTF-8")
	}
	escapable := `"\`
	if posix {
		escapable = "\"\\$`"
	}
	var b strings.Builder
	var quote byte
	start, end := len(command)-len(strings.TrimLeft(command, blanks)), len(strings.TrimRight(command, blanks))
	for i := start; i < len(command); i++ {
		switch c := command[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
		case c == '\\':
			i++
			if i == len(command) {
				return nil, errors.New(`the command ends in a backslash: double it or remove it`)
			}
			if posix && command[i] == '\n' {
				continue
			}
			if quote != 0 && strings.IndexByte(escapable, command[i]) < 0 {
				b.WriteByte('\\')
			}
			b.WriteByte('\\')
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '#':
			b.WriteByte('\\')
		case posix && i < end && strings.IndexByte(";&|<>$`\n", c) >= 0:
			return nil, fmt.Errorf(`the command has an unquoted %q but runs with no shell: set "shell": `+
				`true, or quote it`, string(c))
		}
		b.WriteByte(command[i])
	}
	if quote != 0 {
		return nil, fmt.Errorf("the command has an unclosed quote: add the closing %c", quote)
	}
	return shlex.Split(b.String())
}

const blanks = " \t\r\n"

// Quote returns word as one word of a POSIX shell, in quotes only if it needs
// them. It is as safe in a program's place as in an argument's.
func Quote(word string) string {
	special := func(r rune) bool {
		return r >= utf8.RuneSelf || !isNameByte(byte(r)) && !strings.ContainsRune("@%+=:,./-", r)
	}
	name, _, assigns := strings.Cut(word, "=")
	assigns = assigns && (name == "" || isName(strings.TrimSuffix(name, "+")))
	if word != "" && !assigns && !isKeyword(word) && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Join returns words as a shell command, each quoted by [Quote].
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

func isKeyword(word string) bool {
	return among(word, "case coproc do done elif else esac fi for function if in select then time until while")
}

// among reports whether word is in a list that is separated by spaces.
func among(word, list string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

// IsArgumentsKey reports whether key, in any case, is one under which a tool
// takes the arguments of a command apart from its program.
func IsArgumentsKey(key string) bool {
	return strings.EqualFold(key, "args") || strings.EqualFold(key, "arguments") || strings.EqualFold(key, "argv")
}

// IsOperator reports whether word joins or redirects commands.
func IsOperator(word string) bool { return among(word, "| || && ; > >>") }

package script

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// arities holds the number of arguments of those functions of make that are read.
var arities = [...]string{
	1: "strip sort firstword lastword dir notdir basename abspath realpath wildcard shell",
	2: "findstring filter filter-out word addprefix addsuffix",
	3: "subst patsubst if foreach",
}

// splitArguments cuts text at up to n-1 commas that are in no brackets.
func splitArguments(text string, n int) (args []string) {
	start, depth := 0, 0
	for i := 0; i < len(text) && len(args) < n-1; i++ {
		switch c := text[i]; {
		case c == '(' || c == '{':
			depth++
		case c == ')' || c == '}':
			depth--
		case c == ',' && depth == 0:
			args, start = append(args, text[start:i]), i+1
		}
	}
	return append(args, text[start:])
}

// call returns the value of a function, or a wildcard.
func (m *makefile) call(name, arguments string) string {
	const most = 10
	arity := slices.IndexFunc(arities[:], func(names string) bool {
		return slices.Contains(strings.Fields(names), name)
	})
	switch {
	case name == "call":
		return m.callVariable(splitArguments(arguments, most))
	case name == "or" || name == "and":
		return m.logic(name == "and", splitArguments(arguments, most))
	case name == "info" || name == "warning" || name == "error":
		return ""
	case name == "eval":
		m.eval(m.expand(arguments))
		return ""
	case arity < 0:
		return shell.Unknown
	}
	args := splitArguments(arguments, arity)
	args = append(args, make([]string, arity-len(args))...)
	switch name {
	case "if":
		return m.choose(m.tested(args[0]), args[1], args[2])
	case "foreach":
		return m.foreach(m.tested(args[0]), m.expand(args[1]), args[2])
	case "shell":
		return m.runShell(m.expand(args[0]))
	}
	for i, arg := range args {
		args[i] = m.expand(arg)
	}
	return m.apply(name, args)
}

// runShell notes a command whose output is a value, and returns what is known of that.
func (m *makefile) runShell(script string) string {
	if strings.TrimSpace(script) == "pwd" {
		return m.Dir
	}
	m.excerpts = append(m.excerpts, shell.Excerpt{Path: m.at.file, Line: m.at.line, Text: final(script), Dir: m.Dir})
	return shell.Unknown
}

func (m *makefile) callVariable(args []string) (value string) {
	var pairs []string
	for i, arg := range args[1:] {
		pairs = append(pairs, strconv.Itoa(i+1), m.expand(arg))
	}
	name := m.tested(args[0])
	m.with(func() { value = m.value(name) }, pairs...)
	return value
}

func (m *makefile) logic(all bool, args []string) (value string) {
	for _, arg := range args {
		if value = m.tested(arg); !shell.Known(value) || (value == "") == all {
			break
		}
	}
	return value
}

func (m *makefile) choose(test, then, otherwise string) string {
	switch {
	case !shell.Known(test):
		return shell.Unknown
	case test != "":
		return m.expand(then)
	}
	return m.expand(otherwise)
}

func (m *makefile) foreach(name, list, body string) string {
	var values []string
	for word := range strings.FieldsSeq(list) {
		if !m.spend(len(body)) {
			return shell.Unknown
		}
		m.with(func() { values = append(values, m.expand(body)) }, name, word)
	}
	return strings.Join(values, " ")
}

// apply returns the value of a function of text.
func (m *makefile) apply(name string, args []string) string {
	first, list := args[0], args[len(args)-1]
	words := strings.Fields(list)
	if len(args) > 1 && !m.spend(len(first+args[1])*len(words)) || name == "subst" && first == "" {
		return shell.Unknown
	}
	switch name {
	case "strip", "sort":
		return strings.Join(words, " ")
	case "subst":
		if !m.spend(strings.Count(list, first) * len(args[1])) {
			return shell.Unknown
		}
		return strings.ReplaceAll(list, first, args[1])
	case "findstring":
		if !strings.Contains(list, first) {
			return wildcardsIn(first + list)
		}
		return first
	case "firstword":
		return strings.Join(words[:min(1, len(words))], "")
	case "lastword":
		return strings.Join(words[max(0, len(words)-1):], "")
	case "word":
		if n, err := strconv.Atoi(strings.TrimSpace(first)); err == nil && n > 0 && n <= len(words) {
			return words[n-1]
		}
		return wildcardsIn(first + list)
	}
	for i, word := range words {
		words[i] = m.applyToWord(name, args, word)
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// wildcardsIn returns a wildcard if text has one, and else nothing.
func wildcardsIn(text string) string {
	if shell.Known(text) {
		return ""
	}
	return shell.Unknown
}

// applyToWord returns what a function makes of one word of its last argument.
func (m *makefile) applyToWord(name string, args []string, word string) string {
	switch name {
	case "addprefix":
		return args[0] + word
	case "addsuffix":
		return word + args[0]
	}
	if !shell.Known(word) || strings.Contains(word, unset) && !strings.HasPrefix(name, "filter") {
		return wildcardsIn(word) + unset
	}
	switch name {
	case "patsubst":
		if stem, ok := stemOf(strings.TrimSpace(args[0]), word); ok {
			return strings.Replace(strings.TrimSpace(args[1]), "%", stem, 1)
		}
	case "filter", "filter-out":
		matches := slices.ContainsFunc(strings.Fields(args[0]), func(pattern string) bool {
			_, ok := stemOf(pattern, word)
			return ok
		})
		if matches != (name == "filter") {
			return wildcardsIn(args[0])
		}
	case "dir":
		return strings.TrimSuffix(path.Dir(word), "/") + "/"
	case "notdir":
		return word[strings.LastIndexByte(word, '/')+1:]
	case "basename":
		return strings.TrimSuffix(word, path.Ext(word))
	case "abspath", "realpath":
		return join(m.Dir, word)
	case "wildcard": // a glob is left to the shell's reader
		if !strings.ContainsAny(word, "*?[~") && m.stat(join(m.Dir, word)) == nil {
			return ""
		}
	}
	return word
}

// stemOf returns what the % of a pattern stands for in word.
func stemOf(pattern, word string) (stem string, ok bool) {
	prefix, suffix, hasStem := strings.Cut(pattern, "%")
	if !hasStem {
		return "", pattern == word
	}
	if stem, ok = strings.CutPrefix(word, prefix); !ok {
		return "", false
	}
	return strings.CutSuffix(stem, suffix)
}

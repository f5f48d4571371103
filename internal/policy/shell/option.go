package shell

import (
	"slices"
	"strings"
)

// A Syntax says which options of a program take a value.
type Syntax struct {
	// Short holds the letters that do, as getopt has them: "u:i::".
	Short string
	// Long holds names apart by spaces, with a final = on those that do. A
	// name comes before the longer ones that start with it, since a long
	// option may be abbreviated.
	Long string
}

// An Option is named without its dashes.
type Option struct{ Name, Value string }

// Append appends the options in arg, which starts with a dash. The last one
// may take its value from the words that follow: used says how many it took.
func (s Syntax) Append(opts []Option, arg string, following []string) (_ []Option, used int) {
	opts, hungry := s.split(opts, arg)
	if !hungry || len(following) == 0 {
		return opts, 0
	}
	opts[len(opts)-1].Value = following[0]
	return opts, 1
}

// Cut returns the options at the start of args, and the words after them.
func (s Syntax) Cut(args []string) (opts []Option, rest []string) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if args[0] == "--" {
			return opts, args[1:]
		}
		var used int
		opts, used = s.Append(opts, args[0], args[1:])
		args = args[1+used:]
	}
	return opts, args
}

func (s Syntax) split(opts []Option, arg string) (_ []Option, hungry bool) {
	if long, ok := strings.CutPrefix(arg, "--"); ok {
		name, value, attached := strings.Cut(long, "=")
		for full := range strings.FieldsSeq(s.Long) {
			if strings.HasPrefix(full, name) {
				name, hungry = strings.CutSuffix(full, "=")
				break
			}
		}
		return append(opts, Option{name, value}), hungry && !attached
	}
	for i := 1; i < len(arg); i++ {
		letter := arg[i : i+1]
		if strings.Contains(s.Short, letter+":") {
			return append(opts, Option{letter, arg[i+1:]}), i+1 == len(arg) && !strings.Contains(s.Short, letter+"::")
		}
		opts = append(opts, Option{Name: letter})
	}
	return opts, false
}

type options []Option

// find returns the last of the options that is in the list names.
func (opts options) find(names string) (Option, bool) {
	for _, o := range slices.Backward(opts) {
		if among(o.Name, names) {
			return o, true
		}
	}
	return Option{}, false
}

func (opts options) has(names string) bool {
	_, ok := opts.find(names)
	return ok
}

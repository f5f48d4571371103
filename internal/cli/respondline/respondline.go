// Package respondline reads and writes the command line of "hooks respond".
// The command must make what it can of a wrong one, and install must know its
// own again, so both use this reader.
package respondline

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// A Line is the words after the program's name.
type Line struct {
	Agent, Event, File string
	Deadline           time.Duration
	FailOpen, Help     bool
	Portable           bool // File starts at the project's root
	Discover           bool // File is the user's, above that of each project
	Shared             bool // File is meant to lie outside the project, so install must not take it for stale
}

// Parse reports whether words call respond. If they do so wrongly, err says
// how, and the line holds all that could be read.
func Parse(words []string) (l Line, ok bool, err error) {
	for i := 0; i < len(words); i++ {
		flag, value, inline := strings.Cut(words[i], "=")
		if strings.HasPrefix(words[i], "-f") && len(words[i]) > 2 && flag != "-f" {
			flag = "-f"
			value = words[i][2:]
			inline = true
		}
		if flag == "--agent" || flag == "--file" || flag == "-f" || flag == "--deadline" {
			if !inline && i+1 < len(words) {
				i++
				value = words[i]
			}
			if value == "" {
				err = cmp.Or(err, fmt.Errorf("%s needs a value", flag))
			}
		}
		switch {
		case flag == "--agent":
			l.Agent = value
		case flag == "--file" || flag == "-f":
			l.File = value
		case flag == "--deadline":
			if l.Deadline, _ = time.ParseDuration(value); l.Deadline <= 0 {
				l.Deadline, err = 0, cmp.Or(err, fmt.Errorf("--deadline must be a duration such as 10s, not %q", value))
			}
		case words[i] == "--fail-open":
			l.FailOpen = true
		case words[i] == "--portable":
			l.Portable = true
		case words[i] == "--discover":
			l.Discover = true
		case words[i] == "--shared":
			l.Shared = true
		case words[i] == "--help" || words[i] == "-h":
			l.Help = true
		case strings.HasPrefix(flag, "-"):
			err = cmp.Or(err, fmt.Errorf("unknown flag %s", flag))
		case !ok && words[i] != "respond":
			return Line{}, false, nil
		case !ok:
			ok = true
		case l.Event == "":
			l.Event = words[i]
		default:
			err = cmp.Or(err, fmt.Errorf("unexpected argument %q", words[i]))
		}
	}
	return l, ok, err
}

// Words is the inverse of [Parse].
func (l Line) Words() []string {
	words := []string{"respond", "--agent", l.Agent, "--file", l.File}
	if l.Portable {
		words = append(words, "--portable")
	}
	if l.Discover {
		words = append(words, "--discover")
	}
	if l.Shared {
		words = append(words, "--shared")
	}
	if l.Deadline > 0 {
		words = append(words, "--deadline", l.Deadline.String())
	}
	if l.FailOpen {
		words = append(words, "--fail-open")
	}
	if l.Event != "" {
		words = append(words, l.Event)
	}
	return words
}

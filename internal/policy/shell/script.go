package shell

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Script is shell text with placeholders. It is safe for concurrent use.
type Script struct {
	text  string
	slots []slot // one for each placeholder, in order
}

// A slot says how one placeholder becomes a reference to a variable.
type slot struct {
	name          string
	live          bool   // false in a comment or after a backslash
	before, after string // the quotes that go around the reference
	obstacle      string // where it stands, if no reference works there
}

// ParseScript prepares text for [Script.Render]. It fails if a placeholder
// stands where the shell would evaluate its value. Text with no placeholders
// is not parsed, and so never fails.
func ParseScript(text string, programs Programs) (*Script, error) {
	s := &Script{text: text}
	masked := s.mask(text)
	if s.slots == nil {
		return s, nil
	}
	if hasControl(text) {
		return nil, errors.New("the command has placeholders and a carriage return or other control " +
			"character: remove it")
	}
	c := checker{script: s, programs: programs}
	file, err := parse(masked)
	if err == nil {
		err = c.check(file)
	}
	if err != nil {
		return nil, fmt.Errorf("the command has placeholders but does not parse as bash (%w): "+
			"fix it, or move it to a file and pass them as arguments", err)
	}
	if c.err != nil {
		return nil, c.err
	}
	return s, nil
}

// mask adds a slot for each placeholder of text, and puts the slot's number in
// its place, as text that means nothing to a shell.
func (s *Script) mask(text string) string {
	return replace(text, func(name string) string {
		s.slots = append(s.slots, slot{name: name})
		return slotMark + strconv.Itoa(len(s.slots)-1) + slotMark
	})
}

// slotsIn yields the slots in a piece of masked text, with the text between
// each and the one before it.
func (s *Script) slotsIn(masked string) iter.Seq2[*slot, string] {
	return func(yield func(*slot, string) bool) {
		pieces := strings.Split(masked, slotMark)
		for i := 1; i < len(pieces); i += 2 {
			n, err := strconv.Atoi(pieces[i])
			if err == nil && uint(n) < uint(len(s.slots)) && !yield(&s.slots[n], pieces[i-1]) {
				return
			}
		}
	}
}

// Render returns the script with each placeholder that vars knows turned into
// a quoted reference to HOOK_VAR_<NAME>, and the NAME=value pairs that those
// need. No value enters the text. Unknown names stay as typed and are returned.
func (s *Script) Render(vars map[string]string) (text string, env []string, unknown []string, err error) {
	var used []string
	next := 0
	text = replace(s.text, func(name string) string {
		at := s.slots[next]
		next++
		if !at.live {
			return "{" + name + "}"
		}
		if _, ok := vars[name]; !ok {
			unknown = appendNew(unknown, name)
			return "{" + name + "}"
		}
		if at.obstacle != "" && err == nil {
			err = fmt.Errorf("{%s} cannot be filled in %s", name, at.obstacle)
		}
		used = appendNew(used, name)
		return at.before + "${" + variable(name) + "}" + at.after
	})
	if err != nil {
		return "", nil, nil, err
	}
	for i, name := range used {
		if j := slices.IndexFunc(used, func(other string) bool { return strings.EqualFold(other, name) }); j < i {
			return "", nil, nil, fmt.Errorf("{%s} and {%s} would both travel as %s: rename one",
				used[j], name, variable(name))
		}
		if strings.Contains(vars[name], "\x00") {
			return "", nil, nil, fmt.Errorf("the value of {%s} holds a NUL byte, which no environment can carry: "+
				"read it from stdin", name)
		}
		env = append(env, variable(name)+"="+vars[name])
	}
	return text, env, unknown, nil
}

func variable(name string) string { return "HOOK_VAR_" + strings.ToUpper(name) }

// place works out the quoting of a slot that follows the text before in leaf.
func (at *slot) place(before string, leaf syntax.Node, above trail) {
	escaped := (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
	at.live = true
	if q, ok := leaf.(*syntax.SglQuoted); ok {
		at.before, at.after = `'"`, `"'`
		escaped = escaped && q.Dollar
		if q.Dollar {
			at.after = `"$'`
		}
		if _, ok := above.up(2).(*syntax.ParamExp); ok {
			at.obstacle = "single quotes inside ${...}: drop the quotes"
		}
	} else if r, ok := above.up(2).(*syntax.Redirect); ok && r.Hdoc == above.up(1) {
		if isVerbatim(r) {
			at.obstacle = "a here-document with a quoted delimiter: drop the quotes around the delimiter"
		}
	} else if _, ok := above.up(1).(*syntax.ExtGlob); ok {
		at.obstacle = "an extended glob: assign it to a variable first"
	} else if _, ok := above.up(1).(*syntax.DblQuoted); !ok {
		at.before = `"`
		at.after = `"`
		at.live = !escaped
	}
	// The backslash stood for itself before a brace, and must go on doing so.
	if escaped {
		at.before = `\` + at.before
	}
	if strings.HasSuffix(before, `\`) && slices.ContainsFunc(above, isBackquotes) {
		at.obstacle = "backquotes after a backslash: write $(...)"
	}
}

func isBackquotes(node syntax.Node) bool {
	c, ok := node.(*syntax.CmdSubst)
	return ok && c.Backquotes
}

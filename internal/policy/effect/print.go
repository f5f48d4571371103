package effect

import (
	"cmp"
	"encoding/base64"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// Print implements [shell.Follower]. The table explains what each row prints.
func (r *reader) Print(step *shell.Step) shell.Stream {
	c := parseCommand(step.Words)
	if c.root == nil {
		return shell.Stream{Text: shell.Unknown}
	}
	var first string
	if len(c.operands) > 0 {
		first = c.operands[0]
	} else if c.inner != nil {
		first = c.inner[0]
	}
	text := shell.Unknown
	switch c.mode().prints {
	case "setup", "nothing":
		text = ""
	case "echo":
		text = echo(step.Words[1:])
	case "printf":
		text = printf(step.Words[1:])
	case "input":
		return step.Input()
	case "files":
		return r.concatenate(step, c)
	case "lines":
		// Any of a list of paths may be left. Other text may change its meaning.
		if in := step.Input(); strings.Contains(in.Text, Deep) && len(c.operands) <= 1 && !c.given("o") {
			return in
		}
	case "base64":
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(step.Input().Text))
		if err == nil && len(decoded) > 0 && c.given("d") && first == "" {
			text = string(decoded)
		}
	case "found":
		text = strings.Join(c.found(), "\n")
	case "dir":
		text = step.Dir
	case "root":
		text = r.projectOf(step.Dir)
	case "temp":
		text = tempName(c, first)
	case "name":
		text = Some
	case "program":
		if c.inner == nil || c.hasTrait("dry") {
			text = "/usr/bin/" + first
		}
	case "path":
		text = r.listing.Locate(step.Dir, first)
	case "dirname":
		if shell.Known(path.Base(first)) {
			text = path.Dir(first)
		}
	case "basename":
		if len(c.operands) == 1 {
			text = path.Base(first)
		}
	}
	return shell.Stream{Text: text}
}

func (r *reader) concatenate(step *shell.Step, c *Command) shell.Stream {
	switch {
	case len(c.operands) > 1 || c.Options != nil:
		return shell.Stream{Text: shell.Unknown}
	case c.operands == nil || c.operands[0] == "-":
		return step.Input()
	}
	file := r.listing.Locate(step.Dir, c.operands[0])
	if text, ok := step.Written(file); ok {
		return shell.Stream{Text: text}
	}
	return shell.Stream{File: file}
}

func tempName(c *Command, template string) string {
	name := cmp.Or(strings.TrimRight(template, "X"), "tmp.") + Some
	for _, o := range c.Options {
		if (o.Is("p") || o.Is("tmpdir")) && o.Value != "" {
			return o.Value + "/" + name
		}
	}
	if template == "" || c.given("t") || c.given("tmpdir") {
		return filepath.ToSlash(os.TempDir()) + "/" + name
	}
	return name
}

func echo(args []string) string {
	for len(args) > 0 && isOption(args[0]) && strings.Trim(args[0][1:], "neE") == "" {
		args = args[1:]
	}
	// The echo of sh decodes escapes unasked.
	return unescapeC(strings.Join(args, " ")) + "\n"
}

// printf knows the formats that only pass their arguments on.
func printf(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 || isOption(args[0]) || len(args)*len(args[0]) > 1<<20 {
		return shell.Unknown
	}
	pieces, args := strings.Split(unescapeC(args[0]), "%"), args[1:]
	var b strings.Builder
	for again := true; again; again = len(args) > 0 && len(pieces) > 1 {
		b.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			if piece == "" || !listed(piece[:1], "s b d") {
				return shell.Unknown
			}
			if len(args) > 0 {
				b.WriteString(unescapeC(args[0]))
				args = args[1:]
			}
			b.WriteString(piece[1:])
		}
	}
	return b.String()
}

// unescapeC decodes escapes such as \n and \x41. An octal one that Go does not
// share with the shell is a wildcard, and any other stays as it is.
func unescapeC(s string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		switch c, _, rest, err := strconv.UnquoteChar(s[len(before):], 0); {
		case err == nil && (c >= ' ' || c == '\n' || c == '\t'):
			b.WriteRune(c)
			s = rest
		case err == nil || after != "" && listed(after[:1], "0 x"):
			b.WriteString(shell.Unknown)
			s = after[1:]
		default:
			b.WriteByte('\\')
			s = after
		}
	}
}

// projectOf is [Project] within the limits on paths, as each element of dir costs a system call.
func (r *reader) projectOf(dir string) string {
	if project, ok := r.projects[dir]; ok {
		return project
	}
	if !r.admit(&Effect{Target: dir}) {
		return shell.Unknown
	}
	if r.projects == nil {
		r.projects = map[string]string{}
	}
	r.projects[dir] = filepath.ToSlash(Project(dir))
	return r.projects[dir]
}

// Project returns the nearest directory at or above dir that holds .git, or
// else dir.
func Project(dir string) string { return cmp.Or(Checkout(dir), dir, ".") }

// Checkout returns the nearest directory at or above dir that holds .git, or else "".
func Checkout(dir string) string {
	for at, above := dir, ""; shell.Known(at); at = above {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return cmp.Or(at, ".")
		}
		if above = filepath.Dir(at); above == at {
			break
		}
	}
	return ""
}

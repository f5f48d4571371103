package policy

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/copies"
	"github.com/hooks/hooks/internal/state/safefile"
)

// This file finds the files that a command endangers although its effects do not name them.

// hidesTargets reports whether c applies a diff, or forces a worktree or a submodule to drop its changes.
func hidesTargets(c *effect.Command) bool {
	if c.AppliesDiff() {
		return hasOption(c, "apply") || !hasOption(c, "stat", "numstat", "summary", "cached", "version", "help")
	}
	switch subcommand(c) {
	case "worktree":
		return len(c.Words) > 2 && c.Words[1] == "remove" && hasOption(c, "force")
	case "submodule":
		return len(c.Words) > 1 && c.Words[1] != "add" && hasOption(c, "force")
	}
	return false
}

func hasOption(c *effect.Command, names ...string) bool {
	return slices.ContainsFunc(c.Options, func(o effect.Option) bool { return slices.ContainsFunc(names, o.Is) })
}

func (f *dangerFinder) addHidden(c *effect.Command) {
	switch subcommand(c) {
	case "worktree":
		f.add(copies.Target{Tree: true, Guessed: true}, f.reading().Locate(c, c.Words[2]))
	case "submodule":
		f.guessAll()
	default:
		f.addPatched(c)
	}
	if f.Targets != nil {
		f.Command = cmp.Or(f.Command, shell.Show(strings.Join(c.Line, " ")))
	}
}

// guessOverwritten adds a directory in which an archive or a diff overwrites files that are not known.
func (f *dangerFinder) guessOverwritten(dir string) {
	t := copies.Target{Path: filepath.Clean(dir), Tree: true, Follow: true, Guessed: true, Shallow: true}
	if _, above := copies.Below(t.Path, filepath.Dir(f.Project)); above {
		return // as in tar -C /tmp, for a project that lies there
	}
	if entries, _ := os.ReadDir(t.Path); len(entries) > 0 && !slices.Contains(f.Targets, t) {
		f.Targets = append(f.Targets, t)
	}
}

// addPatched adds the files that the diff of c names, however many directories it strips from them.
func (f *dangerFinder) addPatched(c *effect.Command) {
	r := f.reading()
	if c.Program == "patch" && len(c.Words) > 0 {
		return // its effects name the file
	}
	names := diffNames(f.diffOf(c))
	if names == nil || len(names) > maxDiffNames || c.Program == "git" && hasOption(c, "directory") {
		f.guessOverwritten(f.Project)
		return
	}
	for _, name := range names {
		for ; name != ""; _, name, _ = strings.Cut(name, "/") {
			f.add(copies.Target{Follow: true}, r.Locate(c, name))
			f.add(copies.Target{Follow: true}, filepath.Join(f.Project, name))
		}
	}
}

// Past these bounds, what a diff changes is guessed.
const (
	maxDiff      = 4 << 20 // bytes
	maxDiffNames = 2000
)

// diffOf returns the diff that c applies, or "" if that is not known before the call runs.
func (f *dangerFinder) diffOf(c *effect.Command) string {
	r := f.reading()
	input := cmp.Or(c.Diff, &shell.Stream{})
	var files []string
	if input.File != "" {
		files = append(files, r.Locate(c, input.File))
	}
	for _, e := range r.Effects {
		if e.Kind == effect.Read && e.By == c {
			files = append(files, e.Target)
		}
	}
	diff := input.Text
	for _, file := range files {
		writesIt := func(e effect.Effect) bool {
			return e.Kind == effect.Write && mayMeet(shell.Clean(e.Target), shell.Clean(file))
		}
		data, err := safefile.Read(file, maxDiff)
		if err != nil || slices.ContainsFunc(r.Effects, writesIt) {
			return ""
		}
		diff += "\n" + string(data)
	}
	return diff
}

// diffHeaders start the lines of a diff that name a file.
var diffHeaders = []string{"--- ", "+++ ", "*** ", "Index: ", "rename from ", "rename to "}

// diffNames returns the files that a diff names, or nil if it may change others too.
func diffNames(diff string) (names []string) {
	if strings.Contains(diff, "\nGIT binary patch") {
		return nil
	}
	for line := range strings.Lines(diff) {
		for _, header := range diffHeaders {
			name, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), header)
			if !ok {
				continue
			}
			name, _, _ = strings.Cut(name, "\t")
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			if !shell.Known(name) || len(name) > effect.MaxPathLen || strings.Count(name, "/") > effect.MaxDepth {
				return nil
			}
			beforeTime, _, _ := strings.Cut(name, " ")
			names = append(names, name, beforeTime)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

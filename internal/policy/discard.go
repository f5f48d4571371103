package policy

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/git"
)

// This file reads the commands of git's that throw changes away. Which files those
// take is not in their words, so git is asked.

// A discard is such a command in a call.
type discard struct {
	git.Discard
	by    *effect.Command
	plain bool // the fields of Discard say all that it does

	asked bool
	loss  git.Loss
}

var discardingCommands = []string{
	"reset", "restore", "checkout", "switch", "read-tree", "checkout-index", "rm", "clean",
}

// plainOptions are those that [readDiscard] knows in full.
var plainOptions = []string{
	"--", "C", "q", "quiet", "force", "hard", "merge", "source", "staged", "worktree", "d", "x", "X", "exclude",
}

// subcommand returns that of a git command, or "".
func subcommand(c *effect.Command) string {
	if c.Program != "git" || len(c.Words) == 0 {
		return ""
	}
	return c.Words[0]
}

// readDiscard returns nil for a command that is none.
func readDiscard(r *effect.Reading, c *effect.Command) *discard {
	given := func(names ...string) bool { return hasOption(c, names...) }
	if !slices.Contains(discardingCommands, subcommand(c)) || given("dry-run", "help") {
		return nil
	}
	d := discard{by: c, plain: true}
	operands := c.Words[1:]
	switch subcommand(c) {
	case "reset":
		if !given("hard", "merge") {
			return nil
		}
		d.Source, d.MovesHead = "HEAD", true
		if len(operands) > 0 {
			d.Source = operands[0]
		}
	case "restore":
		if given("staged") && !given("worktree") {
			return nil
		}
		d.Pathspecs = operands
		if given("staged") {
			d.Source = "HEAD"
		}
	case "checkout":
		d.Source, d.Pathspecs = checkoutOperands(r, c)
		if len(d.Pathspecs) == 0 && !given("force", "patch", "pathspec-from-file") {
			return nil
		}
		if d.plain = len(d.Pathspecs) > 0; !d.plain {
			d.Source = cmp.Or(d.Source, "HEAD")
		}
	case "switch", "read-tree", "checkout-index":
		if !given("force", "reset") {
			return nil
		}
		d.Source, d.plain = "HEAD", false
	case "rm":
		if given("cached") {
			return nil
		}
		d.Source, d.Pathspecs = "HEAD", operands
		d.Removes, d.plain = true, false
	case "clean":
		d.Untracked, d.Pathspecs = true, operands
	}
	d.readOptions(c.Options)
	d.spellOut(r.Locate(c, "."))
	return &d
}

// checkoutOperands tells the commit from the paths.
func checkoutOperands(r *effect.Reading, c *effect.Command) (commit string, paths []string) {
	operands := c.Words[1:]
	if len(operands) == 0 {
		return "", nil
	}
	if end := slices.Index(c.Line, "--"); end >= 0 {
		if len(c.Line[end+1:]) >= len(operands) {
			return "", operands
		}
	} else if _, err := os.Lstat(r.Locate(c, operands[0])); err == nil || isGlob(operands[0]) {
		return "", operands
	}
	return operands[0], operands[1:]
}

func isGlob(word string) bool { return strings.ContainsAny(word, "*:"+shell.Glob+shell.GlobOne) }

func (d *discard) readOptions(options []effect.Option) {
	for _, o := range options {
		d.plain = d.plain && slices.ContainsFunc(plainOptions, o.Is) && shell.Known(o.Value)
		switch {
		case o.Is("source"):
			d.Source = o.Value
		case o.Is("exclude"):
			d.Excludes = append(d.Excludes, shell.Show(o.Value))
		case o.Is("x"):
			d.Ignored = git.IgnoredToo
		case o.Is("X"):
			d.Ignored = git.IgnoredOnly
		}
	}
}

// spellOut puts the widest reading in the place of each word that is only known at run time.
func (d *discard) spellOut(dir string) {
	if shell.Known(dir) {
		d.Dir = git.Dir(filepath.FromSlash(dir))
	}
	if !shell.Known(d.Source) {
		d.Source, d.plain = "HEAD", false
	}
	var pathspecs []string
	for _, word := range d.Pathspecs {
		if strings.ContainsAny(word, shell.Variables) || strings.HasPrefix(word, "~") {
			word, d.plain = ":/", false
		}
		pathspecs = append(pathspecs, shell.Show(word))
	}
	d.Pathspecs = pathspecs
}

// discards returns those of the call.
func (s *subject) discards() []*discard {
	if s.discarding == nil {
		s.discarding = []*discard{}
		for _, c := range s.reading().Commands {
			if d := readDiscard(s.reading(), c); d != nil {
				s.discarding = append(s.discarding, d)
			}
		}
	}
	return s.discarding
}

// maxDiscards bounds the commands of one call that git is asked about.
const maxDiscards = 16

func (s *subject) lossOf(d *discard) git.Loss {
	if !d.asked && d.Dir != "" && len(s.discarding) <= maxDiscards {
		d.asked = true
		d.loss = d.Loss(s.context())
	}
	return d.loss
}

func (s *subject) context() context.Context { return cmp.Or(s.Context, context.Background()) }

// losesNothing reports whether it is certain that the call's discards take no change
// and no commit. Git answers for the disk as it is now, so the call must do nothing else
// but look, and must run on this machine.
func (s *subject) losesNothing() bool {
	r, discards := s.reading(), s.discards()
	if len(discards) == 0 || r.Doubt != "" || r.Listing.Unclear != "" || s.Source != "" || !s.input().Known {
		return false
	}
	isDiscard := func(c *effect.Command) bool {
		return slices.ContainsFunc(discards, func(d *discard) bool { return d.by == c })
	}
	doesMore := func(c *effect.Command) bool { return !onlyLooks(c) && !isDiscard(c) }
	changes := func(e effect.Effect) bool {
		return e.Kind == effect.Set || (e.Kind == effect.Write || e.Kind == effect.Delete) && !isDiscard(e.By)
	}
	if len(discards) > maxDiscards || slices.ContainsFunc(r.Commands, doesMore) ||
		slices.ContainsFunc(r.Effects, changes) {
		return false
	}
	return !slices.ContainsFunc(discards, func(d *discard) bool {
		// Another commit may have another .gitignore, for the next command to go by.
		misleads := len(discards) > 1 && d.Source != "" && d.Source != "HEAD"
		return !d.plain || misleads || !s.lossOf(d).None
	})
}

// onlyLooks reports whether a command changes no file and nothing of git's, apart from
// any effects that are listed for it.
func onlyLooks(c *effect.Command) bool {
	switch c.Program {
	case "cd", "pwd", "ls", "echo", "printf", "true", "cat", "head", "tail", "wc", "grep":
		return true
	case "sh", "bash", "zsh": // its script is among the commands
		return len(c.Line) == 3 && (c.Line[1] == "-c" || c.Line[1] == "-lc")
	}
	return slices.Contains([]string{"status", "diff", "log", "show", "rev-parse", "ls-files"}, subcommand(c))
}

package policy

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/copies"
)

// A Danger is what a call may delete or overwrite.
type Danger struct {
	Project string          // of the copy: the call's own, unless a target lies only in one of its roots
	Targets []copies.Target // that exist; some may lie outside the project
	Deletes bool            // the call is known to remove one of them, or to discard its changes
	Command string          // the shell text that endangers the first
}

// Endangered returns what is on the disk at the places that the call deletes or overwrites.
// It starts no process unless the call has git discard files.
func Endangered(c Call) (Danger, error) {
	s, done := c.subject()
	defer done()
	s = s.widest()
	r := s.reading()
	destroys := func(e effect.Effect) bool { return e.Destroys() }
	if !slices.ContainsFunc(r.Effects, destroys) && len(s.discards()) == 0 &&
		!slices.ContainsFunc(r.Commands, hidesTargets) {
		return Danger{}, nil
	}

	f := dangerFinder{subject: s, Danger: Danger{Project: s.projectDir()}}
	answered := map[*effect.Command]bool{}
	for _, d := range s.discards() {
		answered[d.by] = f.addDiscard(d)
	}
	for _, c := range r.Commands {
		if hidesTargets(c) {
			f.addHidden(c)
		}
	}
	for i := range r.Effects {
		e := &r.Effects[i]
		if !e.Destroys() || answered[e.By] || e.Moved && len(answered) == 0 && !isLostOnTheWay(e, r.Effects) {
			continue
		}
		f.addEffect(e)
		if f.Targets != nil {
			f.Command = cmp.Or(f.Command, r.Mask(e.Command()))
		}
	}
	if f.entries > copies.MaxEntries {
		return Danger{}, fmt.Errorf("%w: its patterns range over more than %d files",
			copies.ErrTooMuch, copies.MaxEntries)
	}
	f.Project = projectOf(f.Targets, f.Project, s.Roots)
	return f.Danger, nil
}

type dangerFinder struct {
	*subject
	Danger
	listings map[string][]os.DirEntry // by directory
	entries  int                      // that patterns were tried on
}

// addDiscard reports whether git's answer stands for the command's effects.
func (f *dangerFinder) addDiscard(d *discard) bool {
	loss := f.lossOf(d)
	for _, file := range loss.Paths {
		f.Targets = append(f.Targets, copies.Target{Path: file, Tree: true})
	}
	for _, file := range loss.Staged {
		f.Targets = append(f.Targets, copies.Target{Path: file.Path, Staged: &file})
	}
	if len(loss.Paths)+len(loss.Staged) > 0 {
		f.Deletes = true
		f.Command = cmp.Or(f.Command, shell.Show(strings.Join(d.by.Line, " ")))
	}
	// After git add, it takes files that git knows nothing of as yet.
	prepared := slices.ContainsFunc(f.reading().Commands, func(c *effect.Command) bool {
		return subcommand(c) == "add" || subcommand(c) == "stage"
	})
	if prepared || len(f.discards()) > maxDiscards {
		f.guessAll()
	}
	return loss.Known && !prepared
}

// guessAll adds the whole project, for a call that does not show which of its files it takes.
func (f *dangerFinder) guessAll() {
	all := copies.Target{Path: f.Project, Tree: true, Guessed: true}
	if !slices.Contains(f.Targets, all) {
		f.Targets = append(f.Targets, all)
	}
}

// isLostOnTheWay reports whether a move takes the place of a file, or the call goes on to
// destroy what it has moved. Any other move loses nothing.
func isLostOnTheWay(move *effect.Effect, effects []effect.Effect) bool {
	for _, to := range effects {
		if to.By != move.By || to.Kind != effect.Write || to.Moved {
			continue
		}
		if info, err := os.Lstat(to.Target); err == nil && !info.IsDir() {
			return true
		}
		meets := func(e effect.Effect) bool {
			return e.By != move.By && e.Destroys() && mayMeet(shell.Clean(e.Target), shell.Clean(to.Target))
		}
		if slices.ContainsFunc(effects, meets) {
			return true
		}
	}
	return false
}

// mayMeet reports whether one path may be the other, or be below it.
func mayMeet(a, b string) bool {
	start := func(p string) string {
		if i := strings.IndexAny(p, shell.Wildcards); i >= 0 {
			return p[:i]
		}
		return p + "/"
	}
	return strings.HasPrefix(start(a), start(b)) || strings.HasPrefix(start(b), start(a))
}

func (f *dangerFinder) addEffect(e *effect.Effect) {
	t := copies.Target{
		Tree:    e.Tree || e.Removes() && e.Source == "", // a tool for deleting may take a directory
		Follow:  !e.Removes(),
		Guessed: e.Guessed,
	}
	before := len(f.Targets)
	target := f.onDrive(e.Target, e.Source != "")
	switch {
	case isRemote(target):
	case shell.Known(target):
		f.add(t, target)
	case e.Guessed:
		if dir, unpacks := strings.CutSuffix(target, "/"+effect.Some); unpacks && e.Kind == effect.Write {
			f.guessOverwritten(dir)
		}
	case strings.ContainsAny(target, shell.Variables):
		// To write under a name that is computed is nearly always to make a new file. A script
		// on disk is not asked about a tree that it computes, so a copy is the only guard.
		if !e.Replaces && (e.Place == nil || e.Kind == effect.Delete && e.Tree) {
			f.guessBelow(target)
		}
		return
	default:
		for _, pattern := range f.copiedNames(e, target) {
			root, rest, _ := strings.Cut(pattern, "/")
			f.addMatches(t, root+"/", strings.Split(rest, "/"), f.seesDotFiles(pattern))
		}
	}
	f.Deletes = f.Deletes || e.Kind == effect.Delete && !e.Guessed && len(f.Targets) > before
}

func (f *dangerFinder) add(t copies.Target, file string) {
	t.Path = filepath.FromSlash(file)
	if _, err := os.Lstat(t.Path); err == nil {
		f.Targets = append(f.Targets, t)
	}
}

// guessBelow adds the directory in which a path with a variable starts.
func (f *dangerFinder) guessBelow(target string) {
	dir, _ := path.Split(target[:strings.IndexAny(target, shell.Wildcards)])
	if dir == "" {
		f.guessAll()
	} else if _, inProject := copies.Below(f.Project, filepath.FromSlash(dir)); inProject {
		f.add(copies.Target{Tree: true, Guessed: true}, dir)
	}
}

// copiedNames narrows the target of cp -r a/. b, which is some files in b, to those that a has.
func (f *dangerFinder) copiedNames(write *effect.Effect, target string) (patterns []string) {
	dir, isSome := strings.CutSuffix(target, "/"+effect.Some)
	if !isSome || write.Kind != effect.Write || write.By == nil || strings.Contains(dir, effect.Deep) {
		return []string{target}
	}
	for _, e := range f.reading().Effects {
		if e.By != write.By || e.Kind != effect.Read {
			continue
		}
		source := strings.TrimSuffix(e.Target, "/"+shell.Glob)
		if !shell.Known(source) {
			return []string{target}
		}
		for _, entry := range f.list(source) {
			patterns = append(patterns, dir+"/"+entry.Name())
		}
	}
	if patterns == nil {
		return []string{target}
	}
	return patterns
}

// seesDotFiles reports whether a star in the pattern may stand for a leading dot.
func (f *dangerFinder) seesDotFiles(pattern string) bool {
	setsOptions := func(c *effect.Command) bool { return c.Program == "shopt" || c.Program == "setopt" }
	return strings.Contains(pattern, "/"+effect.Deep+"/") || strings.HasSuffix(pattern, "/"+effect.Some) ||
		slices.ContainsFunc(f.reading().Commands, setsOptions)
}

// addMatches adds the files that the elements of a pattern name below dir, which ends in a slash.
func (f *dangerFinder) addMatches(t copies.Target, dir string, pattern []string, dotFiles bool) {
	known := 0
	for known < len(pattern) && shell.Known(pattern[known]) {
		known++
	}
	if known == len(pattern) {
		f.add(t, dir+strings.Join(pattern, "/"))
		return
	}
	if known > 0 {
		dir += strings.Join(pattern[:known], "/") + "/"
	}
	element, rest := pattern[known], pattern[known+1:]
	deep := element == effect.Deep && len(rest) > 0
	if deep {
		f.addMatches(t, dir, rest, dotFiles)
	}
	for _, entry := range f.list(dir) {
		name := entry.Name()
		switch {
		case name == ".git" && hides(element, name): // a search through it would make a copy of all history
		case deep:
			if entry.IsDir() && !copies.IsGenerated(name) {
				f.addMatches(t, dir+name+"/", pattern[known:], dotFiles)
			}
		case !dotFiles && hides(element, name) || !overlap(element, name):
		case len(rest) == 0:
			f.add(t, dir+name)
		default:
			f.addMatches(t, dir+name+"/", rest, dotFiles)
		}
	}
}

// list returns the entries of a directory, within the bound on them all.
func (f *dangerFinder) list(dir string) []os.DirEntry {
	if f.entries > copies.MaxEntries || f.context().Err() != nil {
		return nil
	}
	entries, ok := f.listings[dir]
	if !ok {
		entries, _ = os.ReadDir(dir) // the call finds nothing there either
		if f.listings == nil {
			f.listings = map[string][]os.DirEntry{}
		}
		f.listings[dir] = entries
	}
	f.entries += len(entries)
	return entries
}

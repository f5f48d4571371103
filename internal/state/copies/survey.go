package copies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hooks/hooks/internal/state/git"
)

// A Target is a path that a call deletes or overwrites.
type Target struct {
	Path   string // absolute
	Tree   bool   // with all that is below it
	Follow bool   // if it is a link, also what that leads to
	// Guessed is set where the call may well leave it alone. Such a target is copied
	// as far as the limits leave room for it, and is never a reason to ask.
	Guessed bool
	// Shallow leaves the ignored directories and the other repositories out of a guessed tree.
	Shallow bool
	// Staged is set if the call takes this version of the file from git's index.
	Staged *git.StagedFile
}

// MaxEntries bounds the files and directories that are looked at for one call.
const MaxEntries = 500_000

// ErrTooMuch reports a call that is past the limits.
var ErrTooMuch = errors.New("it is too much to copy")

// A Survey is what is there at the targets of a call, in its project.
type Survey struct {
	project string // with no link in it
	store   string // the same
	found   map[string]*found
	bound   int // of len(found)
	staged  map[string]*git.StagedFile

	named   []string        // the targets that exist
	output  map[string]bool // of directories that are named like build output: whether they are
	waiting []Target        // for that answer; their paths start at the project
	unknown []string        // the directories that they wait for
}

type found struct {
	info    fs.FileInfo
	blob    string // git's id, if git holds it as it is
	guessed bool
}

// Check returns why it is plain that the targets cannot be kept, or nil. It writes nothing,
// and compares with git only where the answer depends on that.
func (s Store) Check(ctx context.Context, project string, targets []Target, limits Limits) error {
	v, err := s.survey(ctx, project, certain(targets), MaxEntries)
	if err != nil {
		return err
	}
	if s.reachable() == nil && v.within(limits) == nil {
		return nil
	}
	v.askGit(ctx)
	if !v.NeedsCopy() {
		return nil
	}
	return cmp.Or(context.Cause(ctx), s.reachable(), v.within(limits))
}

func certain(targets []Target) []Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return t.Guessed })
}

// Survey finds what there is to keep, and fails if that is past the limits.
func (s Store) Survey(ctx context.Context, project string, targets []Target, limits Limits) (*Survey, error) {
	v, err := s.survey(ctx, project, certain(targets), MaxEntries)
	if err != nil {
		return nil, err
	}
	v.askGit(ctx)
	if err := v.within(limits); err != nil {
		return nil, err
	}
	if s.reachable() == nil {
		s.addGuesses(ctx, v, targets, limits)
	}
	return v, context.Cause(ctx)
}

func (s Store) survey(ctx context.Context, project string, targets []Target, bound int) (*Survey, error) {
	v := &Survey{
		found:  map[string]*found{},
		bound:  bound,
		staged: map[string]*git.StagedFile{},
		output: map[string]bool{},
	}
	var err error
	if v.project, err = filepath.EvalSymlinks(project); err != nil {
		return v, unlessMissing(err)
	}
	v.store, _ = filepath.EvalSymlinks(s.Dir) // one that is not there yet is in no tree
	for _, t := range targets {
		if t.Staged != nil {
			if name, ok := Below(v.project, t.Path); ok {
				v.staged[name] = t.Staged
			}
			continue
		}
		for _, name := range v.locate(t) {
			v.named = append(v.named, name)
			v.waiting = append(v.waiting, Target{Path: name, Tree: t.Tree, Guessed: t.Guessed})
		}
	}
	for len(v.waiting) > 0 {
		v.settleOutput(ctx)
		round := v.waiting
		v.waiting = nil
		for _, t := range round {
			if err := v.enter(ctx, t); err != nil {
				return v, err
			}
		}
	}
	return v, nil
}

// unlessMissing returns nil for an error which says that there is nothing to lose.
func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// locate returns the names in the project at which a target exists.
func (v *Survey) locate(t Target) (names []string) {
	if _, err := os.Lstat(t.Path); err != nil {
		return nil // the call cannot reach it either
	}
	var places []string
	dir, base := filepath.Split(t.Path)
	if dir, err := filepath.EvalSymlinks(dir); err == nil {
		places = append(places, filepath.Join(dir, base))
	}
	if t.Follow {
		if place, err := filepath.EvalSymlinks(t.Path); err == nil {
			places = append(places, place)
		}
	}
	for _, place := range slices.Compact(places) {
		if name, ok := Below(v.project, place); ok {
			names = append(names, name)
		} else if _, holdsProject := Below(place, v.project); holdsProject && t.Tree {
			names = append(names, ".")
		}
	}
	return names
}

// Below returns the name of file as seen from dir, if it is dir or is below it.
func Below(dir, file string) (name string, ok bool) {
	name, err := filepath.Rel(dir, file)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// enter adds a target, unless it lies in a directory that is left out.
func (v *Survey) enter(ctx context.Context, t Target) error {
	for i, c := range t.Path {
		if c == '/' && v.leavesOut(t.Path[:i], t) {
			return nil
		}
	}
	return v.add(ctx, t)
}

func (v *Survey) add(ctx context.Context, t Target) error {
	info, err := os.Lstat(v.path(t.Path))
	switch {
	case err != nil:
		return unlessMissing(err)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isOwnLog(info.Name()) || t.Guessed && info.Name() == ".git":
		return nil
	case len(v.found) >= v.bound:
		return fmt.Errorf("%w: it reaches more than %d files", ErrTooMuch, v.bound)
	case info.Mode().IsRegular() || info.Mode().Type() == fs.ModeSymlink:
		v.found[t.Path] = &found{info: info}
		return nil
	case !info.IsDir() || !t.Tree || v.found[t.Path] != nil || v.leavesOut(t.Path, t):
		return nil
	}
	v.found[t.Path] = &found{info: info}
	entries, err := os.ReadDir(v.path(t.Path))
	for _, entry := range entries {
		below := Target{Path: path.Join(t.Path, entry.Name()), Tree: true, Guessed: t.Guessed}
		if err := v.add(ctx, below); err != nil {
			return err
		}
	}
	return unlessMissing(err)
}

func (v *Survey) path(name string) string { return filepath.Join(v.project, name) }

// askGit marks the files that git can bring back. Without git or a repository there
// are none, and so it is if the call takes the repository too.
func (v *Survey) askGit(ctx context.Context) {
	names := v.uncommitted()
	inRepository := func(name string) bool { return name == ".git" || strings.HasPrefix(name, ".git/objects/") }
	if len(names) == 0 || slices.ContainsFunc(names, inRepository) {
		return
	}
	dir := git.Dir(v.project)
	committed, err := dir.Committed(ctx, v.named)
	for _, name := range names {
		if f := v.found[name]; err == nil && ctx.Err() == nil && dir.Holds(committed[name], name, f.info) {
			f.blob = committed[name].ID
		}
	}
}

// NeedsCopy reports whether there is something that git could not bring back.
func (v *Survey) NeedsCopy() bool { return len(v.staged) > 0 || len(v.uncommitted()) > 0 }

// uncommitted returns the files and links that only a copy can bring back, sorted.
func (v *Survey) uncommitted() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.found)), func(name string) bool {
		return !v.found[name].needsCopy()
	})
}

func (f *found) needsCopy() bool { return !f.info.IsDir() && f.blob == "" }

// load returns how much there is to copy. The size of what is staged shows only when it is read.
func (v *Survey) load() (files int, bytes int64) {
	for _, f := range v.found {
		if f.needsCopy() {
			files++
			bytes += f.info.Size()
		}
	}
	return files + len(v.staged), bytes
}

func (v *Survey) within(limits Limits) error {
	switch files, bytes := v.load(); {
	case files > limits.Files:
		return fmt.Errorf("%w: %d files, where the limit is %d", ErrTooMuch, files, limits.Files)
	case bytes > limits.Bytes:
		return fmt.Errorf("%w: %s, where the limit is %s", ErrTooMuch, size(bytes), size(limits.Bytes))
	}
	return nil
}

// size returns a number of bytes for people, rounded up.
func size(bytes int64) string {
	const mebibyte = 1 << 20
	if bytes < mebibyte {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%d MiB", (bytes+mebibyte-1)/mebibyte)
}

package git

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Discard is a command of git's that throws files of the working tree away.
type Discard struct {
	Dir       Dir
	Pathspecs []string // if there are none, git clean is for Dir, and the others for the whole tree

	// Untracked is set for git clean. Ignored then says which of those it takes, and
	// Excludes holds further patterns to ignore.
	Untracked bool
	Ignored   Ignored
	Excludes  []string

	// Source is the commit whose files take the place of the tracked ones, and of their
	// staged changes. If it is empty, the files come from the index.
	Source string
	// MovesHead is set if the branch is moved to Source.
	MovesHead bool
	// Removes is set for git rm, which takes the files that have not changed too.
	Removes bool
}

// Ignored says what git clean does with ignored files.
type Ignored uint8

// The ways to treat ignored files.
const (
	IgnoredStay Ignored = iota
	IgnoredToo
	IgnoredOnly
)

// A Loss is what a [Discard] would take.
type Loss struct {
	// Paths holds the absolute paths of the files and directories that may be lost.
	Paths []string
	// Known is set if git has answered.
	Known bool
	// None is set if it is certain that no change and no commit is lost.
	None bool
}

// Loss asks git.
func (c Discard) Loss(ctx context.Context) Loss {
	top, err := c.Dir.top(ctx)
	if err != nil || top == "" || strings.HasPrefix(c.Source, "-") {
		return Loss{}
	}
	if c.Pathspecs == nil && !c.Untracked {
		c.Dir = top
	}
	find := c.trackedLoss
	if c.Untracked {
		find = c.untrackedLoss
	}
	names, certain := find(ctx, top)
	loss := Loss{Known: true, None: certain && len(names) == 0 && ctx.Err() == nil}
	for _, name := range names {
		loss.Paths = append(loss.Paths, filepath.Join(string(top), name))
	}
	return loss
}

// files runs git ls-files on the pathspecs. The names start at the top.
func (c Discard) files(ctx context.Context, options ...string) ([]string, error) {
	return c.Dir.list(ctx, slices.Concat([]string{"ls-files", "-z", "--full-name"}, options, []string{"--"},
		c.Pathspecs)...)
}

func (c Discard) untrackedLoss(ctx context.Context, _ Dir) (names []string, certain bool) {
	options := [...][]string{
		IgnoredStay: {"--others", "--exclude-standard"},
		IgnoredToo:  {"--others", "--directory"},
		IgnoredOnly: {"--others", "--exclude-standard", "--ignored", "--directory"},
	}[c.Ignored]
	for _, pattern := range c.Excludes {
		options = append(options, "--exclude="+pattern)
	}
	names, err := c.files(ctx, options...)
	missing := func(pathspec string) bool {
		_, err := os.Lstat(filepath.Join(string(c.Dir), pathspec))
		return err != nil
	}
	return names, err == nil && !slices.ContainsFunc(c.Pathspecs, missing)
}

func (c Discard) trackedLoss(ctx context.Context, top Dir) (names []string, certain bool) {
	staged, err := c.staged(ctx)
	certain = err == nil
	touched := slices.Sorted(maps.Keys(staged))
	held := staged // what git still has afterwards
	if c.Source != "" {
		incoming, sourceErr := c.files(ctx, "--with-tree="+c.Source)
		touched = slices.Compact(slices.Sorted(slices.Values(append(touched, incoming...))))
		held, err = top.Committed(ctx, touched)
		certain = certain && cmp.Or(sourceErr, err) == nil && c.keepsCommits(ctx)
	}
	for _, name := range touched {
		if ctx.Err() != nil {
			break
		}
		certain = certain && staged[name] == held[name]
		info, err := os.Lstat(filepath.Join(string(top), name))
		switch {
		case err != nil:
			certain = certain && staged[name] == Blob{}
			names = append(names, top.inPlaceOfDir(name)...)
		case held[name].Mode == modeSubmodule:
			certain = false // a setting may send the command into it
		case c.Removes || !top.Holds(held[name], name, info):
			names = append(names, name)
		}
	}
	return slices.Compact(names), certain
}

var errConflict = errors.New("a file has a conflict")

// staged returns the index. It fails if a pathspec names nothing, or a file has a conflict.
func (c Discard) staged(ctx context.Context) (map[string]Blob, error) {
	listed, err := c.files(ctx, "--stage", "--error-unmatch")
	blobs := make(map[string]Blob, len(listed))
	for _, record := range listed {
		about, name, _ := strings.Cut(record, "\t")
		blobs[name] = Blob{}
		if fields := strings.Fields(about); len(fields) == 3 && fields[2] == "0" { // mode, id and stage
			blobs[name] = Blob{Mode: fields[0], ID: fields[1]}
		} else {
			err = errConflict
		}
	}
	return blobs, err
}

// keepsCommits reports whether the branch has all its commits afterwards.
func (c Discard) keepsCommits(ctx context.Context) bool {
	if !c.MovesHead {
		return true
	}
	_, err := c.Dir.output(ctx, "", "merge-base", "--is-ancestor", "HEAD", c.Source)
	return err == nil
}

// inPlaceOfDir returns the file, if there is one, that stands where name needs a directory.
func (d Dir) inPlaceOfDir(name string) []string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(string(d), dir)); err == nil && !info.IsDir() {
			return []string{dir}
		}
	}
	return nil
}

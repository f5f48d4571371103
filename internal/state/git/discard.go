package git

import (
	"cmp"
	"context"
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
	// Staged holds the contents that only the index has.
	Staged []StagedFile
	// Known is set if git has answered.
	Known bool
	// None is set if it is certain that no change and no commit is lost.
	None bool

	submodules []string // absolute; what is in them is not looked at
}

// A StagedFile is a version of a file that is neither in the working tree nor in the last commit.
type StagedFile struct {
	Blob
	Repository Dir
	Path       string // absolute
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
	loss, certain := find(ctx, top)
	loss.Known = true
	loss.None = certain && len(loss.Paths) == 0 && ctx.Err() == nil
	return loss
}

// Uncommitted returns the absolute paths below d of the files that are changed, staged,
// untracked or ignored. An ignored directory or another repository is one path.
func (d Dir) Uncommitted(ctx context.Context) ([]string, error) {
	top, err := d.top(ctx)
	if err != nil {
		return nil, err
	}
	c := Discard{Dir: d, Pathspecs: []string{"."}, Source: "HEAD"}
	tracked, _ := c.trackedLoss(ctx, top)
	untracked, untrackedErr := c.files(ctx, "--others", "--exclude-standard")
	ignored, ignoredErr := c.files(ctx, "--others", "--exclude-standard", "--ignored", "--directory")
	paths := slices.Concat(tracked.Paths, tracked.submodules, top.paths(untracked...), top.paths(ignored...))
	return paths, cmp.Or(untrackedErr, ignoredErr)
}

func (d Dir) paths(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(string(d), name))
	}
	return paths
}

// files runs git ls-files on the pathspecs. The names start at the top.
func (c Discard) files(ctx context.Context, options ...string) ([]string, error) {
	return c.Dir.list(ctx, slices.Concat([]string{"ls-files", "-z", "--full-name"}, options, []string{"--"},
		c.Pathspecs)...)
}

func (c Discard) untrackedLoss(ctx context.Context, top Dir) (_ Loss, certain bool) {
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
	return Loss{Paths: top.paths(names...)}, err == nil && !slices.ContainsFunc(c.Pathspecs, missing)
}

func (c Discard) trackedLoss(ctx context.Context, top Dir) (loss Loss, certain bool) {
	index, err := c.index(ctx)
	certain = err == nil
	touched := slices.Collect(maps.Keys(index))
	var committed map[string]Blob // where that is not what is staged
	if c.Source != "" {
		committed, err = c.stagedOver(ctx, index)
		touched = slices.AppendSeq(touched, maps.Keys(committed))
		certain = certain && err == nil && c.keepsCommits(ctx)
	}
	if c.Source != "" && c.Source != "HEAD" {
		incoming, err := c.files(ctx, "--with-tree="+c.Source)
		touched = append(touched, incoming...)
		certain = certain && err == nil
	}
	slices.Sort(touched)
	for _, name := range slices.Compact(touched) {
		if ctx.Err() != nil {
			break
		}
		file, staged := filepath.Join(string(top), name), index[name]
		held, differs := committed[name] // what git still has afterwards
		if !differs {
			held = staged.Blob
		}
		if staged.Blob == held && held.Mode != modeSubmodule && c.skipsFresh() && staged.isFresh(file) {
			continue
		}
		certain = certain && staged.Blob == held
		info, err := os.Lstat(file)
		if staged.ID != held.ID && staged.isFile() && !staged.isFresh(file) &&
			(err != nil || !top.Holds(staged.Blob, name, info)) {
			loss.Staged = append(loss.Staged, StagedFile{Blob: staged.Blob, Repository: top, Path: file})
		}
		switch {
		case err != nil:
			certain = certain && (staged.Blob == Blob{} || staged.sparse)
			loss.Paths = append(loss.Paths, top.paths(top.inPlaceOfDir(name)...)...)
		case held.Mode == modeSubmodule:
			certain = false // a setting may send the command into it
			loss.submodules = append(loss.submodules, file)
		case c.Removes || !top.Holds(held, name, info):
			loss.Paths = append(loss.Paths, file)
		}
	}
	loss.Paths = slices.Compact(loss.Paths)
	return loss, certain
}

// skipsFresh reports whether git leaves a file alone that is as committed by its stamp.
// It is then safe even if a filter has kept some of it out of the commit.
func (c Discard) skipsFresh() bool { return !c.Removes && (c.Source == "" || c.Source == "HEAD") }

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

package copies

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/hooks/hooks/internal/state/git"
)

// This file finds what to copy for a call that does not show which files it takes.

// addGuesses adds the uncommitted files at the guessed targets, as far as there is room.
// Single files come first, so that a directory of data does not crowd out the sources.
// Directories are added only if they all fit.
func (s Store) addGuesses(ctx context.Context, v *Survey, targets []Target, limits Limits) {
	files, trees := v.narrow(ctx, targets)
	if files != nil {
		guess, _ := s.survey(ctx, v.project, files, limits.Files) // it holds what it has found so far
		guess.askGit(ctx)
		v.fill(guess, limits)
	}
	if trees == nil {
		return
	}
	if guess, err := s.survey(ctx, v.project, trees, limits.Files); err == nil {
		guess.askGit(ctx)
		if guess.within(limits) == nil {
			v.fill(guess, limits)
		}
	}
}

// narrow returns the guessed targets, with git's list of the uncommitted work in a tree in
// place of the tree. Where git has no such list, the tree stays.
func (v *Survey) narrow(ctx context.Context, targets []Target) (files, trees []Target) {
	for _, t := range targets {
		if !t.Guessed {
			continue
		}
		if !t.Tree || !isDir(t.Path) {
			files = append(files, t)
			continue
		}
		for _, name := range v.locate(t) {
			paths, err := git.Dir(v.path(name)).Uncommitted(ctx)
			ignored := slices.ContainsFunc(paths, func(path string) bool {
				_, holdsTree := Below(path, v.path(name))
				return holdsTree
			})
			if err != nil || ignored {
				trees = append(trees, t)
				continue
			}
			for _, path := range paths {
				if !isDir(path) {
					files = append(files, Target{Path: path, Guessed: true})
				} else if !t.Shallow {
					trees = append(trees, Target{Path: path, Tree: true, Guessed: true})
				}
			}
		}
	}
	return files, trees
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// fill takes over the uncommitted files of another survey that fit, smallest first.
func (v *Survey) fill(from *Survey, limits Limits) {
	names := from.uncommitted()
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(from.found[a].info.Size(), from.found[b].info.Size())
	})
	files, bytes := v.load()
	for _, name := range names {
		if v.found[name] != nil {
			continue
		}
		f := from.found[name]
		files++
		bytes += f.info.Size()
		if files > limits.Files || bytes > limits.Bytes {
			return
		}
		f.guessed = true
		v.found[name] = f
	}
}

package copies

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/state/git"
)

// restoringFile is being written, beside its place. Whoever restores there next
// removes one that a kill has left.
const restoringFile = ".hooks-undo.tmp"

// Restore carries out the [Record.Plan] for the paths. It first keeps what is in the
// way, as the record replaced, which is nil if nothing was. If expected is not empty, and
// is not the plan's [Record.Fingerprint], it does nothing and fails with [ErrChanged].
//
// Each file is put in place whole. One that fails does not stop the others: done holds
// those, and the error names the rest.
func (s Store) Restore(
	ctx context.Context, r *Record, paths []string, expected string,
) (done []Step, replaced *Record, err error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	steps, err := r.Plan(paths)
	if err == nil && expected != "" {
		err = r.checkFingerprint(steps, expected)
	}
	if err != nil || steps == nil {
		return nil, nil, err
	}
	if replaced, err = s.keepObstacles(ctx, r, steps); err != nil {
		return nil, nil, fmt.Errorf("nothing was restored, as what is in the way cannot be copied: %w", err)
	}

	if err := os.MkdirAll(string(r.Project), 0o755); err != nil {
		return nil, replaced, err
	}
	x := restorer{Store: s}
	if x.project, err = os.OpenRoot(string(r.Project)); err != nil {
		return nil, replaced, err
	}
	defer x.project.Close()
	x.run(ctx, steps)
	return x.done, replaced, x.err()
}

// keepObstacles copies all that the steps replace, with no limit and no exception.
func (s Store) keepObstacles(ctx context.Context, r *Record, steps []Step) (*Record, error) {
	v := &Survey{project: string(r.Project), found: map[string]*found{}}
	for _, step := range steps {
		if step.Replaces == "" || v.found[step.Replaces] != nil {
			continue
		}
		err := filepath.WalkDir(v.path(step.Replaces), func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
				return fmt.Errorf("%s is no file, link or directory: move it away", file)
			}
			name, _ := Below(v.project, file)
			v.found[name] = &found{}
			v.found[name].info, err = entry.Info()
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(v.found) == 0 {
		return nil, nil
	}
	return s.keep(ctx, v, Call{Undoes: r.ID, SessionID: r.SessionID}, r.Limits)
}

// A restorer changes a project, and cannot reach outside it. Its caller holds the lock.
type restorer struct {
	Store
	project *os.Root
	done    []Step
	errs    []error
}

func (x *restorer) run(ctx context.Context, steps []Step) {
	var inGit []Step
	var blobs []string
	for _, step := range steps {
		switch {
		case ctx.Err() != nil:
			x.errs = append(x.errs, context.Cause(ctx))
			return
		case step.Mode.IsDir():
			x.note(step, x.makeDir(string(step.Path), 0o700))
		case step.Mode.Type() == fs.ModeSymlink:
			x.note(step, x.place(step, func(temp string) error { return x.project.Symlink(string(step.Link), temp) }))
		case step.Blob == "":
			x.note(step, x.fromStore(step))
		default:
			inGit = append(inGit, step)
			blobs = append(blobs, step.Blob)
		}
	}
	if inGit != nil {
		err := git.Dir(x.project.Name()).ReadBlobs(ctx, blobs, func(i int, content io.Reader) {
			x.note(inGit[i], x.fromGit(inGit[i], content))
		})
		if err != nil {
			x.errs = append(x.errs, fmt.Errorf("the files that were as committed are left to git: %w", err))
		}
	}
	// These come last, as a directory may be one that cannot be written to.
	for _, step := range slices.Backward(x.done) {
		if !step.Mode.IsDir() {
			continue
		}
		if err := x.project.Chmod(string(step.Path), step.Mode); err != nil {
			x.errs = append(x.errs, err)
		}
	}
}

func (x *restorer) note(step Step, err error) {
	if err != nil {
		x.errs = append(x.errs, fmt.Errorf("%s is not restored: %w", step.Path, err))
		return
	}
	x.done = append(x.done, step)
}

// err returns the first few errors, since a full disk gives one for each file.
func (x *restorer) err() error {
	const shown = 10
	if len(x.errs) > shown {
		return errors.Join(append(x.errs[:shown], fmt.Errorf("and %d more", len(x.errs)-shown))...)
	}
	return errors.Join(x.errs...)
}

// makeDir makes a directory and those above it, each in place of any file or link.
func (x *restorer) makeDir(name string, perm fs.FileMode) error {
	if name == "." {
		return nil
	}
	if err := x.makeDir(path.Dir(name), 0o755); err != nil {
		return err
	}
	if info, err := x.project.Lstat(name); err == nil {
		if info.IsDir() {
			return nil
		}
		if err := x.project.Remove(name); err != nil {
			return err
		}
	}
	return x.project.Mkdir(name, perm)
}

func (x *restorer) fromStore(step Step) error {
	content, err := os.Open(x.path(contentsDir, filepath.Base(step.SHA256)))
	if err != nil {
		return err
	}
	defer content.Close()
	return x.writeFile(step, content)
}

func (x *restorer) fromGit(step Step, content io.Reader) error {
	if content == nil {
		return errors.New("it was as committed, and git no longer has it")
	}
	return x.writeFile(step, content)
}

func (x *restorer) writeFile(step Step, content io.Reader) error {
	return x.place(step, func(temp string) error {
		f, err := x.project.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		if err = step.copyContent(f, content); err == nil {
			err = f.Chmod(step.Mode)
		}
		return errors.Join(err, f.Close())
	})
}

// place has a file or a link made under another name, and then puts it in its place.
func (x *restorer) place(step Step, create func(temp string) error) error {
	name := string(step.Path)
	if err := x.makeDir(path.Dir(name), 0o755); err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), restoringFile)
	discard := func() { _ = x.project.Remove(temp) } // it is there only after a kill or an error
	discard()
	defer discard()
	if err := create(temp); err != nil {
		return err
	}
	if info, err := x.project.Lstat(name); err == nil && info.IsDir() {
		if err := x.project.RemoveAll(name); err != nil {
			return err
		}
	}
	return x.project.Rename(temp, name)
}

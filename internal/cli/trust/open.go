package trust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/managed"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/state/store"
)

// Discover returns the project's hooks.json for the first of dirs that is in a
// project, or "". The user's file and the managed one are no project's.
func Discover(user string, dirs ...string) string {
	for _, dir := range dirs {
		if file := Find(dir); file != "" && !safefile.Same(file, user) && !safefile.Same(file, managed.File) {
			return file
		}
	}
	return ""
}

// OpenBelow opens a project's file below the user's. If file is "", or is broken
// and ignored, it opens the user's alone, and there is no project.
func OpenBelow(ctx context.Context, user, file string, opts ...hooks.Option) (*hooks.Registry, *Project, error) {
	return Files{User: user}.OpenBelow(ctx, file, opts...)
}

// Files say where the user's hooks.json is, and where the state and the logs are.
type Files struct {
	User string
	Home string // if it is empty, they are beside User
}

// OpenAlone opens the user's file.
func (f Files) OpenAlone(opts ...hooks.Option) (*hooks.Registry, error) {
	if f.Home == "" {
		return hooks.Open(f.User, opts...)
	}
	return hooks.OpenStore(store.NewFiles(f.User).KeptIn(f.Home), opts...)
}

// OpenBelow is like the function [OpenBelow].
func (f Files) OpenBelow(ctx context.Context, file string, opts ...hooks.Option) (*hooks.Registry, *Project, error) {
	if file != "" {
		project, err := Open(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		// Grants and logs stay with the user: a clone could bring its own, or links to anywhere.
		home := cmp.Or(f.Home, filepath.Dir(f.User))
		r, err := hooks.OpenStore(store.NewFiles(file).KeptIn(home), append(slices.Clip(opts),
			hooks.WithLayer("user", hooks.FileStore(f.User)), hooks.WithAdmission(project.Admit))...)
		switch _, missing := os.Stat(f.User); {
		case err == nil:
			return r, project, nil
		case errors.Is(missing, fs.ErrNotExist):
			return r, nil, err
		case !project.Ignored():
			return r, nil, fmt.Errorf("%w (if the project's file is at fault, "+
				"`hooks trust --ignore` in %s goes on without it)", err, project.Root)
		}
	}
	r, err := f.OpenAlone(opts...)
	return r, nil, err
}

package trust

import (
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
	if file != "" {
		project, err := Open(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		// Grants and logs stay with the user: a clone could bring its own, or links to anywhere.
		r, err := hooks.OpenStore(store.NewFiles(file).KeptIn(filepath.Dir(user)), append(slices.Clip(opts),
			hooks.WithLayer("user", hooks.FileStore(user)), hooks.WithAdmission(project.Admit))...)
		switch _, missing := os.Stat(user); {
		case err == nil:
			return r, project, nil
		case errors.Is(missing, fs.ErrNotExist):
			return r, nil, err
		case !project.Ignored():
			return r, nil, fmt.Errorf("%w (if the project's file is at fault, "+
				"`hooks trust --ignore` in %s goes on without it)", err, project.Root)
		}
	}
	r, err := hooks.Open(user, opts...)
	return r, nil, err
}

package copies

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/hooks/hooks/internal/state/git"
)

// stagedSuffix ends the name under which the index's version of a file comes back. An undo
// does not write to the index, and the file's own name is for what the working tree had.
const stagedSuffix = ".staged"

// stagedEntries copies the versions that only git's index has. Git would drop them with its garbage.
func (k *keeper) stagedEntries(ctx context.Context, v *Survey, limits Limits) (entries []Entry, err error) {
	names := map[git.Dir][]string{}
	for name, file := range v.staged {
		names[file.Repository] = append(names[file.Repository], name)
	}
	_, bytes := v.load()
	for repository, names := range names {
		var ids []string
		for _, name := range names {
			ids = append(ids, v.staged[name].ID)
		}
		readErr := repository.ReadBlobs(ctx, ids, func(i int, content io.Reader) {
			if content == nil || err != nil {
				return
			}
			name := names[i]
			e := Entry{Path: v.stagedName(name), StagedAs: Name(name), Mode: v.staged[name].Perm()}
			err = k.receive(&e, io.LimitReader(content, limits.Bytes-bytes+1))
			bytes += e.Size
			switch {
			case err != nil || e.Size == 0: // as after git add --intent-to-add
			case bytes > limits.Bytes:
				err = fmt.Errorf("%w: with what is staged, it is past the limit of %s", ErrTooMuch, size(limits.Bytes))
			default:
				err = k.admit(&e)
				entries = append(entries, e)
			}
		})
		err = cmp.Or(err, readErr)
	}
	return entries, err
}

// stagedName returns a name that is free in the project.
func (v *Survey) stagedName(name string) Name {
	for {
		name += stagedSuffix
		if _, err := os.Lstat(v.path(name)); err != nil {
			return Name(name)
		}
	}
}

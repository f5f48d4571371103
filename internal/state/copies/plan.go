package copies

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/state/git"
)

// A Step is an entry that is not in the project as it was.
type Step struct {
	Entry
	// Replaces is the name of what is in its way, or "". That is its own, or that of a
	// file or a link which stands where it needs a directory.
	Replaces string
}

// Plan returns what it takes to bring back the entries at or below the paths, or all.
// It writes nothing.
func (r *Record) Plan(paths []string) (steps []Step, err error) {
	for _, e := range r.Entries {
		if len(paths) > 0 && !slices.ContainsFunc(paths, e.isBelow) {
			continue
		}
		if !filepath.IsLocal(string(e.Path)) {
			return nil, fmt.Errorf("%w: %q is outside the project", errDamaged, e.Path)
		}
		name, info, err := r.obstacle(string(e.Path))
		if err != nil {
			return nil, err
		}
		if name != string(e.Path) || !e.isAt(filepath.Join(string(r.Project), name), info) {
			steps = append(steps, Step{Entry: e, Replaces: name})
		}
	}
	return steps, nil
}

// Has reports whether the record has an entry at or below the path.
func (r *Record) Has(path string) bool {
	return slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.isBelow(path) })
}

func (e *Entry) isBelow(dir string) bool {
	dir = path.Clean(dir)
	return dir == "." || dir == string(e.StagedAs) || strings.HasPrefix(string(e.Path)+"/", dir+"/")
}

// obstacle returns what is at name, or else what is no directory on the way there. It
// follows no link. The name that it returns is empty if the way is free.
func (r *Record) obstacle(name string) (string, fs.FileInfo, error) {
	for i := range len(name) + 1 {
		if i < len(name) && name[i] != '/' {
			continue
		}
		info, err := os.Lstat(filepath.Join(string(r.Project), name[:i]))
		if err != nil {
			return "", nil, unlessMissing(err)
		}
		if i == len(name) || !info.IsDir() {
			return name[:i], info, nil
		}
	}
	return "", nil, nil
}

// isAt reports whether the file is as the entry says. A directory need only be there.
func (e *Entry) isAt(file string, info fs.FileInfo) bool {
	switch {
	case e.Mode.IsDir():
		return info.IsDir()
	case e.Mode.Type() == fs.ModeSymlink:
		link, err := os.Readlink(file)
		return err == nil && link == string(e.Link)
	case info.Mode() != e.Mode || info.Size() != e.Size:
		return false
	}
	return e.isContentOf(file)
}

func (e *Entry) isContentOf(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	return e.copyContent(io.Discard, f) == nil
}

var errOtherContent = errors.New("its copy is damaged")

// copyContent fails unless what it has copied is the entry's content.
func (e *Entry) copyContent(dst io.Writer, src io.Reader) error {
	want, h := e.SHA256, sha256.New()
	if e.Blob != "" {
		want, h = e.Blob, git.NewHash(e.Blob, e.Size)
	}
	if _, err := io.Copy(io.MultiWriter(dst, h), io.LimitReader(src, e.Size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(h.Sum(nil)) != want {
		return errOtherContent
	}
	return nil
}

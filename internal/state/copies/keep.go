package copies

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/hooks/hooks/internal/state/safefile"
)

// Keep copies what the survey has found. If git has it all, there is no record and no
// error. With an error, nothing of the call stays in the store.
func (s Store) Keep(ctx context.Context, v *Survey, call Call, limits Limits) (*Record, error) {
	if len(v.Names()) == 0 {
		return nil, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r, err := s.keep(ctx, v, call, limits)
	// A sweep that fails is tried again with the next call. After a full disk it may make room.
	_ = s.sweepIfDue(limits)
	return r, err
}

// Forget removes the record of a call that was stopped after all.
func (s Store) Forget(r *Record) error { return os.Remove(s.path(r.file())) }

// A keeper makes one record. Its caller holds the lock.
type keeper struct {
	Store
	project *os.Root
	added   []string // the contents that are new
	bytes   int64    // in those
}

func (s Store) keep(ctx context.Context, v *Survey, call Call, limits Limits) (_ *Record, err error) {
	k := keeper{Store: s}
	if k.project, err = os.OpenRoot(v.project); err != nil {
		return nil, err
	}
	defer k.project.Close()
	defer func() {
		if err != nil {
			k.takeBack()
		}
	}()

	r := &Record{Version: version, ID: newID(), Time: s.Now().UTC(), Call: call, Limits: limits}
	r.Project = Name(v.project)
	for _, name := range slices.Sorted(maps.Keys(v.found)) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		e, err := k.entry(name, v.found[name])
		switch {
		case errors.Is(err, errGone):
		case err != nil:
			return nil, err
		default:
			r.Entries = append(r.Entries, e)
		}
	}
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	if err := s.addUsage(k.bytes + int64(len(data))); err != nil {
		return nil, err
	}
	if err := s.write(r.file(), data); err != nil {
		return nil, err
	}
	return r, nil
}

func newID() string {
	var id [5]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// takeBack frees the room that a record has taken which could not be finished.
func (k *keeper) takeBack() {
	for _, file := range append(k.added, k.path(incomingFile)) {
		_ = os.Remove(file) // or else a sweep does
	}
}

var (
	errGone     = errors.New("it is gone")
	errChanging = errors.New("it keeps changing while it is copied")
)

// tries is how often a file that changes is read.
const tries = 3

func (k *keeper) entry(name string, f *found) (e Entry, err error) {
	e = Entry{Path: Name(name), Mode: f.info.Mode(), Blob: f.blob}
	switch {
	case e.Mode.Type() == fs.ModeSymlink:
		var link string
		link, err = k.project.Readlink(name)
		e.Link = Name(link)
	case e.Mode.IsDir():
	case e.Blob != "":
		e.Size = f.info.Size()
	default:
		for range tries {
			if err = k.copyFile(&e); !errors.Is(err, errChanging) {
				break
			}
		}
	}
	if err == nil {
		return e, nil
	}
	if _, statErr := k.project.Lstat(name); errors.Is(statErr, fs.ErrNotExist) {
		return e, errGone
	}
	return e, fmt.Errorf("%s: %w", name, err)
}

// copyFile puts the content of a file in the store, and fills in its entry.
func (k *keeper) copyFile(e *Entry) error {
	// It may have become a named pipe, which would wait for a writer.
	src, err := k.project.OpenFile(string(e.Path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer src.Close()
	before, err := src.Stat()
	if err != nil {
		return err
	}
	if !before.Mode().IsRegular() {
		return errChanging
	}

	dst, err := os.OpenFile(k.path(incomingFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	h := sha256.New()
	e.Size, err = io.Copy(io.MultiWriter(dst, h), io.LimitReader(src, before.Size()+1))
	if err = errors.Join(err, dst.Close()); err != nil {
		return err
	}
	after, err := src.Stat()
	if err != nil {
		return err
	}
	if e.Size != before.Size() || e.Size != after.Size() || !after.ModTime().Equal(before.ModTime()) {
		return errChanging
	}
	e.Mode = after.Mode()
	e.SHA256 = hex.EncodeToString(h.Sum(nil))

	// An equal content is replaced, which mends one that was damaged.
	content := k.path(contentsDir, e.SHA256)
	if _, err := os.Lstat(content); err != nil {
		k.added = append(k.added, content)
		k.bytes += e.Size
	}
	return safefile.Rename(k.path(incomingFile), content)
}

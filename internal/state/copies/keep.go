package copies

import (
	"cmp"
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

// Keep copies what the survey has found. If git has it all, the record only says what
// to take from there. If there are no files, there is no record and no error. With an
// error, nothing of the call stays in the store.
func (s Store) Keep(ctx context.Context, v *Survey, call Call, limits Limits) (*Record, error) {
	if len(v.found) == 0 && len(v.staged) == 0 {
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
		case v.found[name].guessed && (errors.Is(err, errChanging) || errors.Is(err, fs.ErrPermission)):
		case err != nil:
			return nil, err
		default:
			r.Entries = append(r.Entries, e)
		}
	}
	staged, err := k.stagedEntries(ctx, v, limits)
	if err != nil {
		return nil, err
	}
	r.Entries = append(r.Entries, staged...)
	slices.SortFunc(r.Entries, func(a, b Entry) int { return cmp.Compare(a.Path, b.Path) })
	if r.Entries == nil {
		return nil, nil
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
	if r.HasCopy() {
		k.sync(r)
	}
	return r, nil
}

// maxSynced bounds the contents that one call waits for, since each may take the disk some milliseconds.
const maxSynced = 100

// sync puts a record on the disk before its call runs, or a power cut could keep the delete
// and lose the copy. Not every system can, and the copy is of use all the same.
func (k *keeper) sync(r *Record) {
	contents := k.added[:min(len(k.added), maxSynced)]
	for _, file := range slices.Concat(contents, []string{k.path(r.file())}) {
		if f, err := os.OpenFile(file, os.O_WRONLY, 0); err == nil {
			_, _ = f.Sync(), f.Close()
		}
	}
	for _, dir := range []string{contentsDir, callsDir} {
		if f, err := os.Open(k.path(dir)); err == nil {
			_, _ = f.Sync(), f.Close()
		}
	}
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

	if err := k.receive(e, io.LimitReader(src, before.Size()+1)); err != nil {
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
	return k.admit(e)
}

// receive writes the incoming file, and gives the entry its size and its hash.
func (k *keeper) receive(e *Entry, content io.Reader) error {
	dst, err := os.OpenFile(k.path(incomingFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	h := sha256.New()
	e.Size, err = io.Copy(io.MultiWriter(dst, h), content)
	e.SHA256 = hex.EncodeToString(h.Sum(nil))
	return errors.Join(err, dst.Close())
}

// admit makes the incoming file the entry's content. One that the store has already is
// replaced only if it is damaged, since the new file is not on the disk yet.
func (k *keeper) admit(e *Entry) error {
	content := k.path(contentsDir, e.SHA256)
	if _, err := os.Lstat(content); err != nil {
		k.added = append(k.added, content)
		k.bytes += e.Size
	} else if e.isContentOf(content) {
		return safefile.Remove(k.path(incomingFile))
	}
	return safefile.Rename(k.path(incomingFile), content)
}

package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/state/safefile"
)

// StateDir is the directory, beside hooks.json, that holds every other key.
const StateDir = ".hooks_state"

// lockPatience bounds the wait for another writer, unless the context does.
const lockPatience = 30 * time.Second

// Files is the store of a hooks.json. Every key but [Policy] is a directory and
// a name, and is a file below [StateDir].
type Files struct {
	path, home string
	state      safefile.Rereader
}

// NewFiles returns the store whose policy is at path. It touches no file.
func NewFiles(path string) *Files {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	return &Files{path: path, home: filepath.Dir(path)}
}

// KeptIn returns a store with the same policy, whose other keys are in dir.
func (s *Files) KeptIn(dir string) *Files {
	return &Files{path: s.path, home: NewFiles(filepath.Join(dir, Policy)).home}
}

// Path returns the absolute path of hooks.json.
func (s *Files) Path() string { return s.path }

// locate returns the file of a key, and the one whose lock guards it.
func (s *Files) locate(key string) (file, guard string, err error) {
	if key == Policy {
		return s.path, s.path, nil
	}
	dir, name, _ := strings.Cut(key, "/")
	if !isName(dir) || !isName(name) {
		return "", "", fmt.Errorf("%q is not a key: %w", key, fs.ErrInvalid)
	}
	// One lock serves a directory, or each key would leave a lock file behind.
	dir = filepath.Join(s.home, StateDir, dir)
	return filepath.Join(dir, name), filepath.Join(dir, "all"), nil
}

// maxName is the length of the longest directory or name in a key.
const maxName = 64

func isName(s string) bool {
	return s != "" && len(s) <= maxName && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// Get implements [Store].
func (s *Files) Get(_ context.Context, key string) ([]byte, error) {
	file, _, err := s.locate(key)
	switch {
	case err != nil:
		return nil, err
	case key == Policy: // which people edit, with programs that may keep its time
		return safefile.Read(file, safefile.MaxSize)
	}
	return s.state.Read(file, safefile.MaxSize)
}

// Swap implements [Store].
func (s *Files) Swap(ctx context.Context, key string, old, value []byte) (bool, error) {
	return s.replace(ctx, key, old, append([]byte{}, value...))
}

// Delete implements [Store].
func (s *Files) Delete(ctx context.Context, key string, old []byte) (bool, error) {
	done, err := s.replace(ctx, key, old, nil)
	return done && old != nil, err
}

func (s *Files) replace(ctx context.Context, key string, old, value []byte) (done bool, err error) {
	err = s.update(ctx, key, func(now []byte) ([]byte, error) {
		if done = same(now, old); done {
			return value, nil
		}
		return now, nil
	})
	return done && err == nil, err
}

func (s *Files) update(ctx context.Context, key string, edit Edit) error {
	file, guard, err := s.locate(key)
	if err != nil {
		return SaveError{err}
	}
	if key != Policy {
		_ = safefile.Create(filepath.Join(s.home, StateDir, ".gitignore"), []byte("*\n")) // as a rule it is there
	}
	unlock, err := safefile.Lock(ctx, guard, lockPatience)
	if err != nil {
		return SaveError{err}
	}
	defer unlock()
	old, err := Read(ctx, s, key)
	if err != nil {
		return SaveError{err}
	}
	value, err := edit(old)
	switch {
	case err != nil || same(old, value):
		return err
	case value == nil:
		err = safefile.Remove(file)
	default:
		err = safefile.Write(file, value)
	}
	if err != nil {
		return SaveError{err}
	}
	return nil
}

// List implements [Store].
func (s *Files) List(_ context.Context, prefix string) (keys []string, err error) {
	dir, _, _ := strings.Cut(prefix, "/")
	file, _, err := s.locate(dir + "/any")
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Dir(file))
	for _, entry := range entries {
		if key := dir + "/" + entry.Name(); isName(entry.Name()) && strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return keys, err
}

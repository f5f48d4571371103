package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/hooks/hooks/internal/state/safefile"
)

const (
	idKey      = "logs/id"       // a random name for the store
	ownerFile  = ".hooks_owner"  // the name of the store whose logs a directory holds
	tenantsDir = "hooks_tenants" // the logs of the other stores that were given it
)

// HomeIn returns where the logs of a store with no file go, if it is given dir. The
// first store has dir itself, and each other one a directory below it, so that no
// tenant reads the calls of another.
func HomeIn(ctx context.Context, s Store, dir string) (string, error) {
	var id string
	err := Update(ctx, s, idKey, func(old []byte) ([]byte, error) {
		if old == nil {
			old = []byte(strings.ToLower(rand.Text()))
		}
		id = string(old)
		if !isName(id) {
			return nil, fmt.Errorf("%s is damaged: restore it, or delete it to start new logs", idKey)
		}
		return old, nil
	})
	if err != nil {
		return "", fmt.Errorf("cannot name the store's logs: %w", err)
	}
	owner, known := ownerOf(ctx, dir, id)
	switch {
	case known && !isName(owner):
		path := filepath.Join(dir, ownerFile)
		return "", fmt.Errorf("%s is damaged: write into it the %s of the store whose logs are there", path, idKey)
	case owner == id:
		return dir, nil
	}
	return filepath.Join(dir, tenantsDir, id), nil
}

// ownerOf makes id the owner of dir, unless it has one. Nothing is known if the
// directory cannot be used, which is for whoever writes a log to report.
func ownerOf(ctx context.Context, dir, id string) (_ string, known bool) {
	path := filepath.Join(dir, ownerFile)
	owner, err := safefile.Read(path, 1<<10)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(owner)), err == nil
	}
	unlock, err := safefile.Lock(ctx, path, lockPatience)
	if err != nil {
		return "", false
	}
	defer unlock()
	owner, err = safefile.Read(path, 1<<10)
	if errors.Is(err, fs.ErrNotExist) && safefile.Write(path, []byte(id+"\n")) == nil {
		return id, true
	}
	return strings.TrimSpace(string(owner)), err == nil
}

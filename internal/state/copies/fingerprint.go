package copies

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// ErrChanged means that a restore would no longer do what its preview showed.
var ErrChanged = errors.New("the files have changed since the preview")

// Fingerprint returns a digest of the steps, and of the names, modes, sizes and times
// of all that they would replace.
func (r *Record) Fingerprint(steps []Step) (string, error) {
	sum := sha256.New()
	note := func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(sum, "%q %d %d %d\n", file, info.Mode(), info.Size(), info.ModTime().UnixNano())
		return err
	}
	for _, step := range steps {
		_, _ = fmt.Fprintf(sum, "%s %q\n", r.ID, step.Path) // a hash takes all
		if step.Replaces == "" {
			continue
		}
		if err := filepath.WalkDir(filepath.Join(string(r.Project), step.Replaces), note); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16]), nil
}

func (r *Record) checkFingerprint(steps []Step, expected string) error {
	now, err := r.Fingerprint(steps)
	if err == nil && now != expected {
		return ErrChanged
	}
	return err
}

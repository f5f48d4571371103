// Package safefile reads and writes files that several processes share.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// MaxSize is the size of the largest settings file that is read.
const MaxSize = 16 << 20

// NoWait is a flag for opening a regular file, on which it has no effect. It spares the four
// system calls with which package os would set it and take it back.
const NoWait = syscall.O_NONBLOCK

// Read returns the content of the regular file at path, unless it is larger
// than limit bytes.
func Read(path string, limit int64) (data []byte, err error) {
	err = patiently(func() error {
		data, err = read(path, limit)
		return err
	})
	return data, err
}

func read(path string, limit int64) ([]byte, error) {
	// Opening a named pipe would wait for a writer.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|NoWait, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(f)
	return data.Bytes(), err
}

// Resolve follows the symbolic links at the end of path, even to a file that
// does not exist yet.
func Resolve(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				break
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

// Write replaces the file at path in one step and syncs it. It creates the
// directory if need be, and keeps the file's mode, its owner and any link to it.
// A new file gets mode 0600. A file that is read-only is refused, although the
// rename would succeed.
func Write(path string, data []byte) error { return write(path, data, true) }

// WriteLazy is like [Write], but does not wait for the disk: a power cut may
// cost the content, a killed process cannot.
func WriteLazy(path string, data []byte) error { return write(path, data, false) }

func write(path string, data []byte, durable bool) error {
	path = Resolve(path)
	dir := filepath.Dir(path)
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(dir, 0o700)
	} else if err == nil {
		err = checkWritable(path, old)
	}
	if err != nil {
		return err
	}
	tmp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = tmp.Write(data)
	if err == nil && old != nil {
		keepOwner(tmp.Name(), old)
		err = tmp.Chmod(old.Mode().Perm())
	}
	if err == nil && durable {
		err = tmp.Sync()
	}
	if err = errors.Join(err, tmp.Close()); err == nil {
		err = Rename(tmp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(tmp.Name())
		return err
	}
	if durable {
		syncDir(dir)
		sweep(path, time.Hour) // of a file that is written with no lock
	}
	return nil
}

// checkWritable takes the mode at its word even for root, whom it does not bind.
func checkWritable(path string, info fs.FileInfo) error {
	if info.Mode()&0o222 == 0 {
		return fmt.Errorf("%w: the file is read-only: make it writable to change it", fs.ErrPermission)
	}
	if !info.Mode().IsRegular() {
		return nil // opening a named pipe would wait for a reader
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = f.Close()
	}
	return err
}

// sweep removes the temporary files that killed writers of path have left: all
// of them with an age of 0, which is for the holder of the lock.
func sweep(path string, age time.Duration) {
	dir, name := filepath.Split(path)
	d, err := os.Open(filepath.Clean(dir))
	if err != nil {
		return
	}
	names, _ := d.Readdirnames(-1)
	_ = d.Close()
	for _, found := range names {
		rest, ours := strings.CutPrefix(found, "."+name+".")
		if !ours || strings.TrimLeft(rest, "0123456789") != ".tmp" {
			continue
		}
		if info, err := os.Lstat(dir + found); err == nil && time.Since(info.ModTime()).Abs() >= age {
			_ = os.Remove(dir + found)
		}
	}
}

// syncDir makes a rename durable where the system can. The rename has
// happened either way, so a failure is not the caller's.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}

// Create writes a new file with mode 0600. It fails with [fs.ErrExist] rather
// than overwrite one.
func Create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// AppendLike adds data to the file at path, which it creates with the mode and
// the owner of the file at like.
func AppendLike(path string, data []byte, like string) error {
	model, err := os.Stat(like)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, model.Mode().Perm())
	if err != nil {
		return err
	}
	keepOwner(path, model)
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// Same reports whether two paths are equal, or lead to one file.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return filepath.Clean(a) == filepath.Clean(b) || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

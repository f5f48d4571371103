package safefile

import (
	"io/fs"
	"os"
	"sync"
)

// A Shortcut keeps a log and its lock file open between two lines, which spares most of the
// system calls of [LockLog] and of opening the log. It does so only on a disk of this machine,
// since another machine sees a write once the file is closed, and not through a link, since
// the lock lies beside whatever that leads to.
//
// The zero value keeps nothing. It is safe for concurrent use.
type Shortcut struct {
	mu        sync.Mutex
	log, lock keptFile
	closed    bool
}

// A keptFile is an open file, with what tells it from another that takes its name.
type keptFile struct {
	*os.File
	opened fs.FileInfo
}

func keepFile(path string, flag int) (keptFile, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return keptFile{}, false
	}
	f, err := os.OpenFile(path, flag|NoWait, 0)
	if err != nil {
		return keptFile{}, false
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return keptFile{}, false
	}
	return keptFile{File: f, opened: info}, true
}

// current returns the state of the file, unless another, or a link, now has its name.
func (f keptFile) current() (fs.FileInfo, bool) {
	info, err := os.Lstat(f.Name())
	return info, err == nil && os.SameFile(info, f.opened) && info.Mode() == f.opened.Mode()
}

// Keep opens the log at path and its lock file, which must both exist, if it has not yet.
func (s *Shortcut) Keep(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.log.File != nil || !isOnLocalDisk(path) {
		return
	}
	log, ok := keepFile(path, os.O_RDWR|os.O_APPEND)
	if !ok {
		return
	}
	s.log = log
	if s.lock, ok = keepFile(lockPath(path), os.O_RDONLY); !ok {
		s.drop()
	}
}

// TryLock takes the lock of [LockLog] and returns the log, open for reading and appending.
// It returns nil if the lock is not to be had at once, or if its files are not the right ones.
func (s *Shortcut) TryLock() (*os.File, fs.FileInfo) {
	s.mu.Lock()
	if s.log.File == nil || hasQueue(s.lock.Name()) || !tryLock(s.lock.File) {
		s.mu.Unlock()
		return nil, nil
	}
	info, isLog := s.log.current()
	if _, isLock := s.lock.current(); !isLog || !isLock {
		unlock(s.lock.File)
		s.drop()
		s.mu.Unlock()
		return nil, nil
	}
	return s.log.File, info
}

// Unlock ends what a TryLock that returned a file has begun.
func (s *Shortcut) Unlock() {
	unlock(s.lock.File)
	s.mu.Unlock()
}

// Close closes the files for good.
func (s *Shortcut) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.drop()
}

// drop ignores errors: on a local disk, a write has reported its own.
func (s *Shortcut) drop() {
	_ = s.log.Close()
	_ = s.lock.Close()
	s.log, s.lock = keptFile{}, keptFile{}
}

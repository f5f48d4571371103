// Package runlog keeps the newest records of hook runs: in memory, and in a file
// that processes share.
package runlog

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	defaultSize = 100
	saveDelay   = 500 * time.Millisecond
	maxStripes  = 16
)

// A Config describes a log of records of type T. In JSON a T must be an object
// with the time of its run under "started_at".
type Config[T any] struct {
	Path string // empty for a log in memory
	Size int    // 0 for 100, or the length that another process gave the file

	Backlog bool // Close may append to the backlog instead of saving the file

	Started func(T) time.Time
	Redact  func(*T) // called when the log is read or saved, so that Add need not pay for it
	Warn    func(message string, err error)
}

// A Log is a ring of the newest records. Writers add to stripes, so that those
// on different cores share no lock and no cache line. The stripes are emptied
// into one series when the log is read or saved.
//
// It is safe for concurrent use. The zero value is empty, and can only be read.
type Log[T any] struct {
	config  Config[T]
	size    int
	stripes []stripe[T]

	// nearby hands each processor the stripe that it had last. It pools no
	// memory: the stripes all stay in use.
	nearby sync.Pool
	turn   atomic.Uint32

	dirty atomic.Bool // a save is scheduled
	timer atomic.Pointer[time.Timer]

	mu      sync.Mutex // guards the fields below, and the file within this process
	unsaved []T        // newest first
	closed  bool
}

type stripe[T any] struct {
	mu    sync.Mutex // guards ring and next
	ring  []T
	next  int // the oldest record, once the ring is full
	index int
	_     [80]byte
}

// Init readies the log. It touches no file.
func (l *Log[T]) Init(config Config[T]) {
	l.config, l.size = config, cmp.Or(config.Size, defaultSize)
	l.stripes = make([]stripe[T], min(runtime.GOMAXPROCS(0), maxStripes))
	for i := range l.stripes {
		l.stripes[i].index = i
	}
	l.nearby.New = func() any { return &l.stripes[int(l.turn.Add(1)%uint32(len(l.stripes)))].index }
}

// Stripes returns how many stripes there are.
func (l *Log[T]) Stripes() int { return len(l.stripes) }

// Stripe returns the stripe that the calling goroutine had best use.
func (l *Log[T]) Stripe() int {
	index := l.nearby.Get().(*int)
	l.nearby.Put(index)
	return *index
}

// Add copies records into a stripe, and sees that they are saved within a second.
func (l *Log[T]) Add(stripe int, records []T) {
	s := &l.stripes[stripe]
	if !s.mu.TryLock() {
		// Two processors have the same stripe. This one moves on.
		l.nearby.Get()
		l.nearby.Put(&l.stripes[(stripe+1)%len(l.stripes)].index)
		s.mu.Lock()
	}
	room := min(l.size-len(s.ring), len(records))
	s.ring, records = append(s.ring, records[:room]...), records[room:]
	for len(records) > 0 {
		n := copy(s.ring[s.next:], records)
		s.next, records = s.next+n, records[n:]
		if s.next == l.size {
			s.next = 0
		}
	}
	s.mu.Unlock()

	if l.config.Path != "" && !l.dirty.Load() && l.dirty.CompareAndSwap(false, true) {
		l.timer.Store(time.AfterFunc(saveDelay, func() { _ = l.save(false, false) }))
	}
}

// collect moves what the stripes hold to l.unsaved.
func (l *Log[T]) collect() {
	var fresh []T
	for i := range l.stripes {
		s := &l.stripes[i]
		s.mu.Lock()
		fresh = append(append(fresh, s.ring[s.next:]...), s.ring[:s.next]...)
		s.ring, s.next = s.ring[:0], 0
		s.mu.Unlock()
	}
	for i := range fresh {
		l.config.Redact(&fresh[i])
	}
	slices.Reverse(fresh)
	fresh = append(fresh, l.unsaved...)
	slices.SortStableFunc(fresh, func(a, b T) int { return l.config.Started(b).Compare(l.config.Started(a)) })
	l.unsaved = fresh[:min(len(fresh), l.size)]
}

// All returns the records, newest first, with those that other processes have saved.
func (l *Log[T]) All() []T {
	l.mu.Lock()
	l.collect()
	records := slices.Clone(l.unsaved)
	var err error
	if l.config.Path != "" {
		records, err = l.read(records)
	}
	l.mu.Unlock()
	l.report(err)
	return records
}

// Close saves the log for the last time. Later records stay in memory.
func (l *Log[T]) Close() error {
	if t := l.timer.Load(); t != nil {
		t.Stop()
	}
	return l.save(true, l.config.Backlog)
}

func (l *Log[T]) save(last, hurried bool) error {
	l.mu.Lock()
	var damage, err error
	if !l.closed && l.config.Path != "" {
		l.closed = last
		l.dirty.Store(last)
		l.collect()
		if len(l.unsaved) > 0 {
			if damage, err = l.write(l.unsaved, hurried); err == nil {
				l.unsaved = nil
			}
		}
	}
	l.mu.Unlock()
	l.report(cmp.Or(err, damage))
	return err
}

func (l *Log[T]) report(err error) {
	if err != nil {
		l.config.Warn("the run log "+l.config.Path+" has a problem", err)
	}
}

package hooks

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	defaultLogSize = 100
	saveDelay      = 500 * time.Millisecond
	maxStripes     = 16
)

// A RunFilter selects records of the run log. The zero value selects all.
type RunFilter struct {
	Kind   Kind
	HookID string
	Status Status
	Limit  int
}

// Runs returns records of the run log, newest first. They include those that
// other processes have saved.
func (r *Registry) Runs(f RunFilter) []Result {
	if kind, err := ParseKind(string(f.Kind)); err == nil {
		f.Kind = kind
	}
	runs := slices.DeleteFunc(r.log.all(), func(res Result) bool {
		return f.Kind != "" && res.Kind != f.Kind || f.HookID != "" && res.HookID != f.HookID || f.Status != "" && res.Status != f.Status
	})
	if f.Limit > 0 && len(runs) > f.Limit {
		runs = runs[:f.Limit]
	}
	return runs
}

// A runLog is a ring of the newest results. Dispatches write to stripes, so
// that those on different cores share no lock and no cache line. The stripes
// are emptied into one series when the log is read or saved.
type runLog struct {
	size    int
	file    *logFile // nil in memory
	redact  func(string) string
	stripes []stripe

	// nearby hands each processor the stripe that it had last. It pools no
	// memory: the stripes all stay in use.
	nearby sync.Pool
	turn   atomic.Uint32

	dirty atomic.Bool // a save is scheduled

	mu      sync.Mutex
	unsaved []Result // newest first
	timer   atomic.Pointer[time.Timer]
	closed  bool
}

type stripe struct {
	mu    sync.Mutex
	ring  []Result
	next  int // the oldest record, once the ring is full
	index int
	_     [80]byte
}

func (l *runLog) init(size int, file *logFile, redact func(string) string) {
	l.size, l.file, l.redact = size, file, redact
	l.stripes = make([]stripe, min(runtime.GOMAXPROCS(0), maxStripes))
	for i := range l.stripes {
		l.stripes[i].index = i
	}
	l.nearby.New = func() any { return &l.stripes[int(l.turn.Add(1)%uint32(len(l.stripes)))] }
}

func (l *runLog) stripe() *stripe {
	s := l.nearby.Get().(*stripe)
	l.nearby.Put(s)
	return s
}

func (l *runLog) add(s *stripe, results []Result) {
	if !s.mu.TryLock() {
		// Two processors have the same stripe. This one moves on.
		l.nearby.Get()
		l.nearby.Put(&l.stripes[(s.index+1)%len(l.stripes)])
		s.mu.Lock()
	}
	room := min(l.size-len(s.ring), len(results))
	s.ring, results = append(s.ring, results[:room]...), results[room:]
	for len(results) > 0 {
		n := copy(s.ring[s.next:], results)
		if s.next, results = s.next+n, results[n:]; s.next == l.size {
			s.next = 0
		}
	}
	s.mu.Unlock()

	if l.file != nil && !l.dirty.Load() && l.dirty.CompareAndSwap(false, true) {
		l.timer.Store(time.AfterFunc(saveDelay, func() { _ = l.save(false) }))
	}
}

// collect moves what the stripes hold to l.unsaved.
func (l *runLog) collect() {
	var fresh []Result
	for i := range l.stripes {
		s := &l.stripes[i]
		s.mu.Lock()
		fresh = append(append(fresh, s.ring[s.next:]...), s.ring[:s.next]...)
		s.ring, s.next = s.ring[:0], 0
		s.mu.Unlock()
	}
	for i := range fresh {
		// Here and not in the dispatch, which would pay for it on every call.
		fresh[i].Event = l.redact(fresh[i].Event)
	}
	slices.Reverse(fresh)
	fresh = append(fresh, l.unsaved...)
	slices.SortStableFunc(fresh, func(a, b Result) int { return b.StartedAt.Compare(a.StartedAt) })
	l.unsaved = fresh[:min(len(fresh), l.size)]
}

func (l *runLog) all() []Result {
	l.mu.Lock()
	l.collect()
	runs := slices.Clone(l.unsaved)
	var err error
	if l.file != nil {
		runs, err = l.file.read(runs)
	}
	l.mu.Unlock()
	l.file.report(err)
	return runs
}

// save writes the unsaved records. After the last save, records stay in memory.
func (l *runLog) save(last bool) error {
	if l.file == nil {
		return nil
	}
	if t := l.timer.Load(); last && t != nil {
		t.Stop()
	}
	l.mu.Lock()
	var damage, err error
	if !l.closed {
		l.closed = last
		l.dirty.Store(last)
		if l.collect(); len(l.unsaved) > 0 {
			if damage, err = l.file.write(l.unsaved); err == nil {
				l.unsaved = nil
			}
		}
	}
	l.mu.Unlock()
	l.file.report(cmp.Or(err, damage))
	return err
}

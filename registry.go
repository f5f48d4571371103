package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hooks/hooks/internal/background"
	"github.com/hooks/hooks/internal/proc"
)

// A Registry holds hooks and their order, and runs them. Get one from [Open]
// or [New]. Every method is safe for concurrent use, and from inside a
// [Runner]. A dispatch sees the hooks as they were when it began. A nil
// *Registry has no hooks; it can only be dispatched on and closed.
type Registry struct {
	settings
	path string // absolute; empty in memory
	snap atomic.Pointer[snapshot]

	mu     sync.Mutex // held for a change; never while a hook runs
	file   *hooksFile
	hosted []declaration
	bound  map[string]binding

	life         context.Context // ends with Close
	end          context.CancelCauseFunc
	reloaderDone chan struct{}
	closing      sync.WaitGroup // the Close that an async hook has asked for

	epoch      epoch
	log        runLog
	procs      proc.Supervisor
	background background.Queue
	stops      stopCounter
	journals   journals
	web        webClient
	inherited  inheritance
}

// Open returns the registry kept in the file at path. A missing file is an
// empty registry, unless [WithRequiredFile] is given.
//
// On an error Open returns a closed registry, never nil, so that ignoring the
// error cannot switch the gates off.
func Open(path string, opts ...Option) (*Registry, error) {
	if path == "" {
		return failed(errors.New("the path of hooks.json is empty: use New for a registry in memory"))
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return failed(err)
	}
	return open(abs, opts)
}

// New returns a registry that lives in memory and touches no file. On an
// error it returns a closed registry, as [Open] does.
func New(opts ...Option) (*Registry, error) { return open("", opts) }

func failed(err error) (*Registry, error) {
	r := &Registry{}
	r.snap.Store(&snapshot{closed: fmt.Errorf("%w: it failed to open: %w", ErrClosed, err)})
	return r, err
}

func open(path string, opts []Option) (*Registry, error) {
	r := &Registry{path: path, bound: map[string]binding{}, inherited: inherit(os.Getenv)}
	if err := r.configure(path, opts); err != nil {
		return failed(err)
	}
	var file *logFile
	if path != "" {
		file = &logFile{path: filepath.Join(filepath.Dir(path), logName), size: r.logSize, warn: r.warn}
		r.journals.init(filepath.Dir(path))
	}
	r.log.init(cmp.Or(r.logSize, defaultLogSize), file, r.Redact)
	r.life, r.end = context.WithCancelCause(context.Background())
	r.snap.Store(&snapshot{})

	err := r.locked(func() error {
		data, err := r.readFile()
		if err != nil {
			return err
		}
		if r.file, err = r.parse(data); err == nil {
			r.rebuild()
		}
		return err
	})
	for id := range r.configs {
		// The host's own mistake is best told at once.
		if e := r.load().byID[id]; err == nil && e.problem != nil && r.file.overrides[id] == nil {
			err = fmt.Errorf("WithBuiltins: %s: %w", id, e.problem)
		}
	}
	if err != nil {
		return failed(err)
	}
	if r.file.blank() && r.file.data != nil {
		r.warn(path+" is empty, so there are no hooks", nil)
	}
	if r.reloadEvery > 0 && path != "" {
		r.reloaderDone = make(chan struct{})
		go r.autoReload(r.reloadEvery)
	}
	return r, nil
}

// Close refuses new dispatches, waits for the async hooks, ends every hook
// process but the detached ones, and saves the run log. It waits for no other
// runner. Called from an async hook, it refuses new dispatches and returns, and
// the rest follows once that hook has ended; a later call waits for it. Any
// other second call does nothing.
func (r *Registry) Close() error { return r.Shutdown(context.Background()) }

// Shutdown is like [Registry.Close], but when ctx ends it cancels the async
// hooks instead of waiting for them.
func (r *Registry) Shutdown(ctx context.Context) error {
	if r == nil {
		return nil
	}
	var last snapshot
	inside := r.background.Inside()
	if r.locked(func() error {
		last = *r.load()
		last.closed = ErrClosed
		r.snap.Store(&last)
		if inside {
			r.closing.Go(func() {
				if err := r.release(context.WithoutCancel(ctx), &last); err != nil {
					r.warn("the registry did not close cleanly", err)
				}
			})
		}
		return nil
	}) != nil && !inside {
		r.closing.Wait()
		return nil
	}
	if inside {
		return nil
	}
	return r.release(ctx, &last)
}

func (r *Registry) release(ctx context.Context, last *snapshot) error {
	r.background.Drain(ctx)
	r.end(ErrClosed)
	for _, e := range last.entries {
		e.retire()
	}
	r.procs.Close()
	r.background.Abandon()
	r.web.close()
	if r.reloaderDone != nil {
		<-r.reloaderDone
	}
	if err := r.log.save(true); err != nil {
		return fmt.Errorf("cannot save the run log: %w", err)
	}
	return nil
}

// load returns the newest snapshot. The zero Registry is a closed one.
func (r *Registry) load() *snapshot {
	if s := r.snap.Load(); s != nil {
		return s
	}
	return &snapshot{closed: ErrClosed}
}

// current returns the snapshot to dispatch on. While Close waits for async
// work, that work may still dispatch.
func (r *Registry) current(ctx context.Context) (*snapshot, error) {
	s := r.load()
	if s.closed != nil && (!r.background.Owns(ctx) || r.life.Err() != nil) {
		return nil, s.closed
	}
	return s, nil
}

// Path returns the absolute path of hooks.json, or "" for a registry in memory.
func (r *Registry) Path() string { return r.path }

// A Source says who declared a hook. It is the first part of the hook's id.
type Source string

// The sources.
const (
	SourceBuiltin Source = "builtin"
	SourceUser    Source = "user" // hooks.json
	SourceHost    Source = "host" // [Registry.Handle]
)

func sourceOf(id string) Source {
	for _, s := range []Source{SourceBuiltin, SourceHost} {
		if strings.HasPrefix(id, string(s)+":") {
			return s
		}
	}
	return SourceUser
}

// Info is a hook with its state.
type Info struct {
	Hook
	Source     Source
	Removable  bool
	Executable bool  // it has something to run; if not, it is advisory or an inactive built-in
	Problem    error // why it can give no verdict, with the mend
	Counters
}

func (e *entry) info() Info {
	source := sourceOf(e.ID)
	return Info{
		Hook: e.clone(), Source: source, Removable: source != SourceBuiltin,
		Executable: e.exec != nil, Problem: e.problem, Counters: sum(e.tallies),
	}
}

// List returns the hooks of the given kinds, or of all, each kind in run
// order. Disabled and broken hooks are among them.
func (r *Registry) List(kinds ...Kind) []Info {
	var list []Info
	for _, e := range r.load().entries {
		if len(kinds) == 0 || slices.ContainsFunc(kinds, func(k Kind) bool {
			i, err := k.index()
			return err == nil && i == e.kind
		}) {
			list = append(list, e.info())
		}
	}
	return list
}

// Get returns one hook, or [ErrNotFound].
func (r *Registry) Get(id string) (Info, error) {
	s := r.load()
	e, err := s.find(id)
	if err != nil {
		return Info{}, cmp.Or(s.closed, err)
	}
	return e.info(), nil
}

package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/background"
	"github.com/hooks/hooks/internal/loop/stops"
	"github.com/hooks/hooks/internal/runner/external"
	"github.com/hooks/hooks/internal/secret/dotenv"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/state/eventrecord"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/state/runlog"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/state/ticket"
)

// A Registry holds hooks and their order, and runs them. Get one from [Open]
// or [New], and close it when the program ends.
//
// Its hooks come from three places, which their ids name: the built-ins
// ("builtin:"), the program ("host:", see [Registry.Handle]) and hooks.json
// ("user:"). Processes may share that file: each change is made to the file as it
// is then, under a lock, and keeps its comments and layout.
//
// Every method is safe for concurrent use, and from inside a [Runner]. A nil
// *Registry has no hooks; it can only be dispatched on and closed. The zero
// Registry is a closed one, which refuses everything with [ErrClosed].
type Registry struct {
	settings
	store  Store
	path   string                   // of hooks.json; empty if the store has no file
	logDir string                   // where the run log and the records go; empty for memory
	snap   atomic.Pointer[snapshot] // all that a dispatch reads

	// mu guards the four fields below, from which a snapshot is built. It is
	// held for a change, and never while a hook runs.
	mu      sync.Mutex
	stack   layer.Stack
	hosted  map[string]*declaration
	hostIDs hookfile.IDs
	bound   map[string]binding

	life     context.Context // ends with Close, with ErrClosed as its cause
	end      context.CancelCauseFunc
	reloader sync.WaitGroup
	unwatch  func()
	reported atomic.Value   // the text of the last error that a reload has logged
	closing  sync.WaitGroup // the Close that an async hook has asked for

	log        runlog.Log[Result]
	external   external.Host
	background background.Queue
	stops      stops.Counter
	records    map[string]*eventrecord.File // by the id of their built-in
	known      knownSecrets
	flights    approval.Flights[*Answer]
	census     approval.Census
	room       approval.Room
	counts     limit.Table
	outages    outages
	paused     ticket.Box[pausedCall]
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
	return open(FileStore(path), opts)
}

// OpenStore is like [Open], for a policy that is kept in a store. The run log and
// the records stay in memory, unless the store has a file or [WithDir] is given.
// An idle registry holds no goroutine, so a service may open one for each tenant.
func OpenStore(s Store, opts ...Option) (*Registry, error) {
	if s == nil {
		return failed(errors.New("the store is nil"))
	}
	return open(s, opts)
}

// New returns a registry that lives in memory. It writes no file, except for the
// copies of [UndoConfig]. On an error it returns a closed registry, as [Open] does.
func New(opts ...Option) (*Registry, error) { return open(nil, opts) }

func failed(err error) (*Registry, error) {
	r := &Registry{}
	r.snap.Store(&snapshot{closed: fmt.Errorf("%w: it failed to open: %w", ErrClosed, store.Conceal(err))})
	return r, err
}

func open(s Store, opts []Option) (_ *Registry, err error) {
	r := newRegistry(s)
	if err := r.configure(opts); err != nil {
		return failed(err)
	}
	dirGiven := r.dir != ""
	if r.dir, err = filepath.Abs(cmp.Or(r.dir, filepath.Dir(r.path))); err != nil {
		return failed(err)
	}
	switch {
	case s == nil:
		r.store, r.requireFile = &store.Memory{}, false
	case r.path != "":
		r.logDir = store.HomeOf(s)
	case dirGiven:
		ctx, cancel := context.WithTimeout(context.Background(), storePatience)
		defer cancel()
		if r.logDir, err = store.HomeIn(ctx, s, r.dir); err != nil {
			return failed(err)
		}
	}
	r.records = recordFiles(r.logDir)
	if r.sink == nil {
		r.sink = r.defaultSink()
	}
	r.start()
	r.watchStores() // before the first reading, so that no change falls between the two
	if err := cmp.Or(r.Reload(), r.checkConfigs()); err != nil {
		return failed(errors.Join(err, r.Close()))
	}
	if r.reloadEvery > 0 && (s != nil || r.layers != nil) {
		r.reloader.Go(r.autoReload)
	}
	return r, nil
}

func newRegistry(s Store) *Registry {
	r := &Registry{store: s, path: store.PathOf(s), inherited: inherit(os.Getenv), unwatch: func() {}}
	r.hosted = map[string]*declaration{}
	r.bound = map[string]binding{}
	r.hostIDs = hookfile.IDs{Source: hookfile.Host, Taken: func(id string) bool { return r.hosted[id] != nil }}
	return r
}

// start makes a configured registry ready for its first policy.
func (r *Registry) start() {
	r.known.givenEnviron = r.secretEnv
	r.known.given = dotenv.InEnvironment(r.secretEnv)
	if r.path != "" {
		r.known.home = filepath.Dir(r.path)
	}
	r.life, r.end = context.WithCancelCause(context.Background())
	r.external = external.Host{
		Life:     r.life,
		Timeout:  r.timeout,
		Client:   r.client,
		Evaluate: r.evaluator,
		Redact:   r.Redact,
		Warn:     r.warn,
	}
	r.counts.Store = r.store
	r.counts.Now = r.now
	r.openLog()
	r.snap.Store(&snapshot{})
}

// checkConfigs finds the host's own mistakes, which are best told at once.
func (r *Registry) checkConfigs() error {
	for id := range r.configs {
		if e := r.load().byID[id]; e != nil && e.problem != nil && e.version.override == "" {
			return fmt.Errorf("WithBuiltins: %s: %w", id, e.problem)
		}
	}
	return nil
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
	inside := r.background.Inside()
	closedAlready := r.locked(func() error {
		last := *r.load()
		last.closed = ErrClosed
		r.snap.Store(&last)
		if inside {
			r.closing.Go(func() {
				if err := r.release(context.WithoutCancel(ctx)); err != nil {
					r.warn("the registry did not close cleanly", err)
				}
			})
		}
		return nil
	}) != nil
	switch {
	case inside:
	case closedAlready:
		r.closing.Wait()
	default:
		return r.release(ctx)
	}
	return nil
}

// release ends all that a closed registry still owns.
func (r *Registry) release(ctx context.Context) error {
	r.unwatch()
	r.background.Drain(ctx)
	r.counts.Wait(ctx)
	r.end(ErrClosed)
	for _, e := range r.load().entries {
		e.retire()
	}
	r.external.Close()
	r.background.Abandon()
	r.reloader.Wait()
	if files, ok := r.sink.(auditFiles); ok {
		files.trail.Close()
	}
	if err := r.log.Close(); err != nil {
		return fmt.Errorf("cannot save the run log: %w", err)
	}
	return nil
}

// Path returns the absolute path of hooks.json, or "" if the policy is in no file.
func (r *Registry) Path() string { return r.path }

// List returns the hooks of the given kinds, or of all, each kind in run
// order. Disabled and broken hooks are among them.
func (r *Registry) List(kinds ...Kind) []Info {
	var list []Info
	entries := r.load().entries
	if len(kinds) == 0 {
		list = slices.Grow(list, len(entries))
	}
	for _, e := range entries {
		if len(kinds) == 0 || slices.ContainsFunc(kinds, func(k Kind) bool {
			known, _ := kind.Parse(k)
			return known == e.kind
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

// locked runs f as the only change in this process, and then logs the problems
// that the change has brought.
func (r *Registry) locked(f func() error) error {
	var before, now *snapshot
	err := func() error {
		r.mu.Lock()
		defer r.mu.Unlock() // f may call the host's code, which may panic
		defer func() { now = r.load() }()
		if before = r.load(); before.closed != nil {
			return before.closed
		}
		return f()
	}()
	for _, warning := range now.warnings {
		if !slices.Contains(before.warnings, warning) {
			r.warn(warning, nil)
		}
	}
	for _, e := range now.entries {
		old := before.byID[e.ID]
		if e.Disabled || old == e {
			continue
		}
		r.warnAbout(e)
		if old != nil && old.version.runner != nil && e.version.runner == nil && old.version.text != e.version.text {
			r.warn("the hook "+e.ID+" has changed, so the runner that was bound to it no longer runs", nil)
		}
	}
	return err
}

func (r *Registry) warnAbout(e *entry) {
	for _, problem := range append([]error{e.problem}, e.warnings...) {
		// An unmet need may be met by the host's next call.
		if problem != nil && !isUnmet(problem) && !e.Disabled {
			r.warn("the hook "+e.ID+" has a problem", problem)
		}
	}
}

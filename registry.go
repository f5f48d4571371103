package hooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/approval"
	"github.com/hooks/hooks/internal/background"
	"github.com/hooks/hooks/internal/external"
	"github.com/hooks/hooks/internal/hookfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/layer"
	"github.com/hooks/hooks/internal/match"
	"github.com/hooks/hooks/internal/meter"
	"github.com/hooks/hooks/internal/record"
	"github.com/hooks/hooks/internal/redact"
	"github.com/hooks/hooks/internal/runlog"
	"github.com/hooks/hooks/internal/stops"
	"github.com/hooks/hooks/internal/store"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/trail"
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

	epoch      meter.Epoch
	log        runlog.Log[Result]
	outside    external.Host
	background background.Queue
	stops      stops.Counter
	records    map[string]*record.File // by the id of their built-in
	trail      trail.Trail
	flights    approval.Flights[*Answer]
	batcher    store.Batcher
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

// New returns a registry that lives in memory and touches no file. On an
// error it returns a closed registry, as [Open] does.
func New(opts ...Option) (*Registry, error) { return open(nil, opts) }

func failed(err error) (*Registry, error) {
	r := &Registry{}
	r.snap.Store(&snapshot{closed: fmt.Errorf("%w: it failed to open: %w", ErrClosed, store.Conceal(err))})
	return r, err
}

func open(s Store, opts []Option) (_ *Registry, err error) {
	r := &Registry{store: s, path: store.PathOf(s), inherited: inherit(os.Getenv), unwatch: func() {}}
	r.hosted, r.bound = map[string]*declaration{}, map[string]binding{}
	r.hostIDs = hookfile.IDs{Source: hookfile.Host, Taken: func(id string) bool { return r.hosted[id] != nil }}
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
	r.records, r.trail.Dir = recordFiles(r.logDir), r.logDir
	r.life, r.end = context.WithCancelCause(context.Background())
	r.outside = external.Host{Life: r.life, Timeout: r.timeout, Client: r.client, Evaluate: r.evaluator, Redact: r.Redact, Warn: r.warn}
	r.openLog()
	r.snap.Store(&snapshot{})
	r.watchStores() // before the first reading, so that no change falls between the two
	if err := cmp.Or(r.Reload(), r.checkConfigs()); err != nil {
		return failed(errors.Join(err, r.Close()))
	}
	if r.reloadEvery > 0 && (s != nil || r.layers != nil) {
		r.reloader.Go(r.autoReload)
	}
	return r, nil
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
	r.end(ErrClosed)
	for _, e := range r.load().entries {
		e.retire()
	}
	r.outside.Close()
	r.background.Abandon()
	r.reloader.Wait()
	if err := r.log.Close(ctx); err != nil {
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

// Handle declares a hook in code, as a program does at each start. Nothing is
// saved, but hooks.json may disable or move it unless it is Required. The
// runner may be nil for a hook that has something else to run. The id is
// "host:" and the name in lower case, with -2 for a second of that name.
func (r *Registry) Handle(h Hook, run Runner) (Hook, error) {
	h.Order = cmp.Or(h.Order, hookfile.DefaultOrder)
	if stored := h.stored(); !stored.HasAction() {
		if run == nil && h.Type != TypeRunner {
			return Hook{}, fmt.Errorf("hook %q: the runner is nil", h.Name)
		}
		h.Type = TypeRunner
	}
	e, err := r.declare(&h, run)
	if err != nil {
		return Hook{}, err
	}
	r.warnAbout(e)
	return h, nil
}

// declare completes and adds a hook of the host's. It leaves the new snapshot to
// whoever needs it first, so that many hooks in a row cost one.
func (r *Registry) declare(h *Hook, run Runner) (_ *entry, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := addition{base: r.snap.Load()}
	if next.base == nil || next.base.closed != nil {
		return nil, r.load().closed
	} else if earlier := next.base.pending; earlier != nil {
		next.base, next.entries = earlier.base, earlier.entries
	}
	if *h, err = r.admit(*h, &r.hostIDs); err != nil {
		return nil, err
	}
	decl := declaration{Hook: h.clone(), version: version{text: rand.Text()}}
	if r.hosted[h.ID] = new(decl); run != nil {
		r.bound[h.ID], decl.version.runner = binding{&run, decl.stored()}, &run
	}
	decl.placeIn(r.stack.Own(), next.base.ownRank())
	e := r.compile(decl)
	e.tallies, next.entries = make([]meter.Tally, r.log.Stripes()), append(next.entries, e)
	r.snap.Store(&snapshot{pending: &next})
	return e, nil
}

// admit completes a new hook, or says why it cannot be one.
func (r *Registry) admit(h Hook, ids *hookfile.IDs) (_ Hook, err error) {
	defer func(name string) {
		if err != nil {
			err = fmt.Errorf("hook %q: %w", name, err)
		}
	}(cmp.Or(h.Name, h.ID))
	if h.Kind, err = ParseKind(string(h.Kind)); err != nil {
		return h, err
	}
	if h.Required && ids.Source != hookfile.Host {
		return h, errors.New("only a hook declared with Handle can be Required")
	}
	if h.ID, err = ids.New(h.ID, h.Name); err != nil {
		return h, err
	}
	if problem := r.compile(declaration{Hook: h, dir: r.dir}).problem; problem != nil && !isUnmet(problem) {
		return h, problem
	}
	if h.CreatedAt.IsZero() {
		h.CreatedAt = time.Now().UTC().Truncate(time.Second)
	}
	return h, nil
}

// Bind gives any listed hook a runner, which wins over whatever else it has
// to run. The binding lasts for this process, and is for the hook as it is now:
// it does not hold while hooks.json gives the hook another kind or something
// else to run, and it ends when the hook is removed. In a higher layer only a hook
// of [TypeRunner] can be bound.
func (r *Registry) Bind(id string, run Runner) error {
	return r.locked(func() error {
		e, err := r.load().find(id)
		if err != nil {
			return err
		}
		if run == nil {
			return fmt.Errorf("hook %s: the runner is nil", id)
		}
		if e.layer != "" && e.Type != TypeRunner {
			return errLocked(e)
		}
		r.bound[id] = binding{&run, e.stored()}
		r.rebuild()
		return nil
	})
}

// Unbind takes a hook's runner away, which leaves what its entry says: no
// verdict for [TypeRunner] and for a runner given to [Registry.Handle], and
// nothing at all for an advisory hook.
func (r *Registry) Unbind(id string) {
	_ = r.locked(func() error { // a closed registry runs nothing anyway
		delete(r.bound, id)
		r.rebuild()
		return nil
	})
}

// A binding is a runner with the hook that it was given to.
type binding struct {
	run  *Runner
	hook hookfile.Entry
}

// runnerFor returns the runner, unless h has become another hook under its id.
func (b binding) runnerFor(h *Hook) *Runner {
	if b.run == nil {
		return nil
	}
	if now := h.stored(); now.Kind != b.hook.Kind || now.HasAction() && !now.SameAction(&b.hook) {
		return nil
	}
	return b.run
}

// A snapshot is the registry at one moment. It never changes, so a dispatch
// reads it with no lock.
type snapshot struct {
	entries  []*entry // by kind, then in run order
	byID     map[string]*entry
	lineups  [len(kind.All)]match.Index[*entry] // the enabled hooks of each kind
	routes   map[string]*route                  // by folded name, for the tools that hooks name whole
	unnamed  route                              // for every other tool
	twins    map[*entry][]*entry                // the earlier copies of an imported handler
	topRank  [len(kind.All)]rank                // the highest that has a hook of each kind
	views    []view                             // by rank
	redactor *redact.Redactor                   // with the patterns of every layer
	files    []string                           // of the layers
	warnings []string                           // about settings of a layer that have no effect

	approvals keeping
	audit     *trail.Limits // nil if there is no audit trail
	auditor   *view         // of the layer that asks for it, so that no lower one can blank it

	seesAll bool          // an event is dispatched although no hook is for it
	broken  *BlockedError // a layer cannot be read, so every gate blocks
	stale   []error       // why layers are as they were last read
	closed  error

	pending *addition // if set, nothing else is: see load
}

// An addition is a snapshot that is yet to be made, from another and more hooks.
type addition struct {
	base    *snapshot
	entries []*entry

	once sync.Once
	sum  *snapshot // apart, so that it does not keep base alive
}

func (a *addition) make() *snapshot {
	a.once.Do(func() {
		a.sum = new(*a.base)
		a.sum.entries, a.sum.byID = slices.Concat(a.base.entries, a.entries), maps.Clone(a.base.byID)
		for _, e := range a.entries {
			a.sum.byID[e.ID] = e
		}
		a.sum.index()
	})
	return a.sum
}

func (s *snapshot) ownRank() rank { return rank(len(s.views) - 1) }

func (s *snapshot) ownView() *view { return &s.views[s.ownRank()] }

func (s *snapshot) layered() bool { return s.ownRank() > 1 }

// A route is all that a tool call needs of the index, for one look into it.
type route struct {
	event     string // for the tool's name in lower case
	pre, post []*entry
}

// load returns the newest snapshot. The zero Registry is a closed one.
func (r *Registry) load() *snapshot {
	switch s := r.snap.Load(); {
	case s == nil:
		return &snapshot{closed: ErrClosed}
	case s.pending != nil:
		r.snap.CompareAndSwap(s, s.pending.make())
		return s.pending.make()
	default:
		return s
	}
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

// rebuild publishes a snapshot of the file and of what the host has declared.
// An entry that has not changed is kept. The caller holds r.mu.
func (r *Registry) rebuild() {
	old := r.load()
	s := &snapshot{byID: make(map[string]*entry, len(old.byID)+1), views: r.views(), broken: old.broken, stale: old.stale, approvals: r.keeping()}
	if i := slices.IndexFunc(r.stack, func(l layer.Layer) bool { return l.Audit != nil }); i >= 0 {
		s.audit, s.auditor = r.stack[i].Audit, &s.views[i+1]
		if !r.stack[i].Chosen && r.path != "" && r.logDir != filepath.Dir(r.path) {
			s.audit = &trail.Limits{} // the trail is another policy's, and not this one's to cut short
		}
	}
	s.seesAll = s.broken != nil || s.audit != nil || r.recorders != nil
	s.redactor = s.ownView().concealer
	for _, decl := range r.declarations(s) {
		for s.byID[decl.ID] != nil { // a lower layer has spelled the id of a higher one's hook
			decl.ID += "-2"
		}
		decl.version.runner = r.bound[decl.ID].runnerFor(&decl.Hook)
		before := old.byID[decl.ID]
		e := before
		if e == nil || e.version != decl.version {
			if e = r.compile(decl); before != nil {
				e.tallies = before.tallies
			} else {
				e.tallies = make([]meter.Tally, r.log.Stripes())
			}
		}
		s.entries, s.byID[e.ID] = append(s.entries, e), e
	}
	s.index()
	maps.DeleteFunc(r.bound, func(id string, _ binding) bool { return s.byID[id] == nil })

	r.snap.Store(s)
	for _, e := range old.entries {
		if s.byID[e.ID] != e {
			e.retire()
		}
	}
}

// index puts the entries in order, and works out all that follows from them.
func (s *snapshot) index() {
	slices.SortFunc(s.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.kind.Index, b.kind.Index), cmp.Compare(a.version.rank, b.version.rank), cmp.Compare(a.Order, b.Order), strings.Compare(a.ID, b.ID))
	})
	s.twins = map[*entry][]*entry{}
	clear(s.lineups[:])
	clear(s.topRank[:])
	copies := map[string][]*entry{}
	for _, e := range s.entries {
		if e.Disabled || e.dormant {
			continue
		}
		if top := &s.topRank[e.kind.Index]; *top == 0 {
			*top = e.version.rank // the locked built-ins do not count: they see a payload once
		}
		names, _ := e.protocol.Names(e.view(s).tools)
		s.lineups[e.kind.Index].Add(e, names...)
		if e.handler != "" {
			s.twins[e] = copies[e.handler]
			copies[e.handler] = append(copies[e.handler], e)
		}
	}
	pre, post := &s.lineups[kind.PreTool.Index], &s.lineups[kind.PostTool.Index]
	s.routes, s.unnamed = map[string]*route{}, route{pre: pre.Others, post: post.Others}
	for _, l := range []*match.Index[*entry]{pre, post} {
		for name := range l.Named {
			s.routes[name] = &route{toolEvent(name), pre.Candidates(name), post.Candidates(name)}
		}
	}
}

// route returns the hooks that may be for a tool.
func (s *snapshot) route(name string) *route {
	if r, ok := match.Lookup(s.routes, name); ok {
		return r
	}
	return &s.unnamed
}

// forTool returns candidates from the first that is for the tool, or nil if none is.
func (s *snapshot) forTool(candidates []*entry, name string) []*entry {
	for i, e := range candidates {
		if e.always || e.protocol.SelectsTool(name, e.view(s).tools.Lookup(name)) {
			return candidates[i:]
		}
	}
	return nil
}

// lookup returns the hooks of a kind as forTool does, for any event.
func (s *snapshot) lookup(k *kind.Kind, c *Context) []*entry {
	if c.tool.present {
		return s.forTool(s.lineups[k.Index].Candidates(c.tool.name), c.tool.name)
	}
	list := s.lineups[k.Index].Candidates(c.Event)
	if i := slices.IndexFunc(list, func(e *entry) bool { return e.always || s.selects(e, c) }); i >= 0 {
		return list[i:]
	}
	return nil
}

// selects applies the hook's "match".
func (s *snapshot) selects(e *entry, c *Context) bool {
	if c.tool.present {
		return e.protocol.SelectsCall(c.tool.name, e.view(s).tools.Lookup(c.tool.name), c.tool.args)
	}
	return e.protocol.SelectsSubject(e.protocol.Subject(c.Event, c.text))
}

func (s *snapshot) find(id string) (*entry, error) {
	if e := s.byID[id]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%w: %q%s", ErrNotFound, id, text.Suggest(id, slices.Sorted(maps.Keys(s.byID))))
}

package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/loop/meter"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/audittrail"
	"github.com/hooks/hooks/internal/text"
)

// A snapshot is the registry at one moment. It never changes, so a dispatch
// reads it with no lock.
type snapshot struct {
	entries  []*entry // by kind, then in run order
	byID     map[string]*entry
	lineups  [len(kind.All)]pattern.Index[*entry] // the enabled hooks of each kind
	routes   map[string]*route                    // by folded name, for the tools that hooks name whole
	unnamed  route                                // for every other tool
	twins    map[*entry][]*entry                  // the earlier copies of an imported handler
	topRank  [len(kind.All)]rank                  // the highest that has a hook of each kind
	views    []view                               // by rank
	redactor *redact.Redactor                     // with the patterns of every layer
	revision string                               // of the layers
	files    []string                             // of the layers
	warnings []string                             // about settings of a layer that have no effect

	approvals keeping
	memory    memory
	audit     *audittrail.Limits // nil if there is no audit trail
	auditor   *view              // of the layer that asks for it, so that no lower one can blank it

	copier *entry // the gate that keeps copies, or nil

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

// rebuild publishes a snapshot of the file and of what the host has declared.
// An entry that has not changed is kept. The caller holds r.mu.
func (r *Registry) rebuild() {
	old := r.load()
	s := &snapshot{
		byID:      make(map[string]*entry, len(old.byID)+1),
		views:     r.views(),
		revision:  r.stack.Revision(),
		broken:    old.broken,
		stale:     old.stale,
		approvals: r.keeping(),
		memory:    memory{store: &session.Store{Store: r.store, Now: r.now}},
	}
	if i := slices.IndexFunc(r.stack, func(l layer.Layer) bool { return l.Audit != nil }); i >= 0 {
		s.audit, s.auditor = r.stack[i].Audit, &s.views[i+1]
		if !r.stack[i].Chosen && r.path != "" && r.logDir != filepath.Dir(r.path) {
			s.audit = &audittrail.Limits{} // the trail is another policy's, and not this one's to cut short
		}
	}
	if s.audit == nil && r.allBuiltins && r.sink != nil {
		s.audit, s.auditor = &audittrail.Limits{}, s.ownView()
	}
	s.seesAll = s.broken != nil || s.audit != nil || r.recorders != nil
	s.redactor = s.ownView().recordRedactor
	for _, decl := range r.declarations(s) {
		for s.byID[decl.ID] != nil { // a lower layer has spelled the id of a higher one's hook
			decl.ID += "-2"
		}
		decl.version.runner = r.bound[decl.ID].runnerFor(&decl.Hook)
		decl.version.toolsDeclared = s.views[decl.version.rank].tools.Declares()
		before := old.byID[decl.ID]
		e := before
		if e == nil || e.version != decl.version {
			e = r.compile(decl)
			if before != nil {
				e.tallies = before.tallies
			} else {
				e.tallies = make([]meter.Tally, r.log.Stripes())
			}
		}
		s.entries, s.byID[e.ID] = append(s.entries, e), e
	}
	s.index()
	masks := slices.ContainsFunc(s.entries, (*entry).masksResults)
	for i := range s.views {
		s.views[i].masksResults = masks
	}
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
		return cmp.Or(cmp.Compare(a.kind.Index, b.kind.Index), cmp.Compare(a.version.rank, b.version.rank),
			cmp.Compare(a.Order, b.Order), strings.Compare(a.ID, b.ID))
	})
	s.planMemory()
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
		s.lineups[e.kind.Index].Add(e, e.protocol.Names(e.view(s).tools)...)
		if e.handler != "" {
			s.twins[e] = copies[e.handler]
			copies[e.handler] = append(copies[e.handler], e)
		}
	}
	s.copier = findCopier(s.gates())
	pre, post := &s.lineups[kind.PreTool.Index], &s.lineups[kind.PostTool.Index]
	s.routes, s.unnamed = map[string]*route{}, route{pre: pre.Others, post: post.Others}
	for _, l := range []*pattern.Index[*entry]{pre, post} {
		for name := range l.Named {
			s.routes[name] = &route{toolEvent(name), pre.Candidates(name), post.Candidates(name)}
		}
	}
}

func (s *snapshot) find(id string) (*entry, error) {
	if e := s.byID[id]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%w: %q%s", ErrNotFound, id, text.Suggest(id, slices.Sorted(maps.Keys(s.byID))))
}

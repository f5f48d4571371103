package hooks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/redact"
	"github.com/hooks/hooks/internal/text"
)

// A snapshot is the registry at one moment. It never changes, so a dispatch
// reads it with no lock.
type snapshot struct {
	entries   []*entry // by kind, then in run order
	byID      map[string]*entry
	lineups   [len(kinds)]lineup
	routes    map[string]*route   // by folded name, for the tools that hooks name whole
	unnamed   route               // for every other tool
	twins     map[*entry][]*entry // the earlier copies of an imported handler
	tools     dialect.Tools
	hostTools dialect.Tools
	redactor  *redact.Redactor
	closed    error
}

// A lineup indexes the enabled hooks of one kind. Each list is in run order.
type lineup struct {
	named  map[string][]*entry // for a folded name that some hook names whole
	others []*entry            // for every other name
}

// A route is all that a tool call needs of the index, for one look into it.
type route struct {
	event     string // for the tool's name in lower case
	pre, post []*entry
}

// rebuild publishes a snapshot of the file and of what the host has declared.
// The caller holds r.mu.
func (r *Registry) rebuild() {
	r.forgetRemoved(r.file)
	old := r.snap.Load()
	s := &snapshot{byID: make(map[string]*entry, len(old.byID)+1), tools: r.file.tools, hostTools: r.file.hostTools, redactor: r.newRedactor()}
	for _, decl := range slices.Concat(builtinDeclarations(), r.hosted, r.file.custom) {
		if o := r.file.overrides[decl.ID]; o != nil && !decl.Required {
			o.applyTo(&decl)
		}
		decl.version.runner = r.bound[decl.ID].runnerFor(&decl.Hook)
		before := old.byID[decl.ID]
		e := before
		if e == nil || e.version != decl.version {
			if e = r.compile(decl); before != nil {
				e.tallies = before.tallies
			} else {
				e.tallies = make([]tally, len(r.log.stripes))
			}
		}
		s.entries, s.byID[e.ID] = append(s.entries, e), e
	}
	slices.SortFunc(s.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.Order, b.Order), strings.Compare(a.ID, b.ID))
	})
	s.index()

	r.snap.Store(s)
	for _, e := range old.entries {
		if s.byID[e.ID] != e {
			e.retire()
		}
	}
}

func (s *snapshot) index() {
	s.twins = map[*entry][]*entry{}
	copies := map[string][]*entry{}
	for _, e := range s.entries {
		if e.Disabled || e.dormant {
			continue
		}
		s.lineups[e.kind].add(e, s.tools)
		if e.handler != "" {
			s.twins[e] = copies[e.handler]
			copies[e.handler] = append(copies[e.handler], e)
		}
	}
	pre, post := &s.lineups[preTool], &s.lineups[postTool]
	s.routes, s.unnamed = map[string]*route{}, route{pre: pre.others, post: post.others}
	for _, l := range []*lineup{pre, post} {
		for name := range l.named {
			s.routes[name] = &route{toolEvent(name), pre.candidates(name), post.candidates(name)}
		}
	}
}

func (l *lineup) add(e *entry, tools dialect.Tools) {
	names, only := e.matcher.Names()
	if !only {
		l.others = append(l.others, e)
		for name, list := range l.named {
			l.named[name] = append(list, e)
		}
		return
	}
	if l.named == nil {
		l.named = map[string][]*entry{}
	}
	if !kinds[e.kind].tool {
		tools = nil
	}
	for _, whole := range names {
		for _, name := range tools.Covered(whole) {
			list, ok := l.named[name]
			if !ok {
				list = slices.Clone(l.others)
			}
			if len(list) == 0 || list[len(list)-1] != e {
				l.named[name] = append(list, e)
			}
		}
	}
}

func (l *lineup) candidates(name string) []*entry {
	if list, ok := byName(l.named, name); ok {
		return list
	}
	return l.others
}

// byName looks a name up, in any case, in a map with folded keys.
func byName[V any](m map[string]V, name string) (v V, ok bool) {
	if v, ok = m[name]; ok || len(m) == 0 {
		return v, ok
	}
	var buf [128]byte
	v, ok = m[string(text.AppendFold(buf[:0], name))]
	return v, ok
}

// route returns the hooks that may be for a tool.
func (s *snapshot) route(name string) *route {
	if r, ok := byName(s.routes, name); ok {
		return r
	}
	return &s.unnamed
}

// forTool returns candidates from the first that is for the tool, or nil if none is.
func (s *snapshot) forTool(candidates []*entry, name string) []*entry {
	for i, e := range candidates {
		if e.always || s.selectsTool(e, name) {
			return candidates[i:]
		}
	}
	return nil
}

// lookup returns the hooks of a kind as forTool does, for any event.
func (s *snapshot) lookup(kind kindIndex, c *Context) []*entry {
	if c.tool.present {
		return s.forTool(s.lineups[kind].candidates(c.tool.name), c.tool.name)
	}
	list := s.lineups[kind].candidates(c.Event)
	if i := slices.IndexFunc(list, func(e *entry) bool { return e.always || s.selects(e, c) }); i >= 0 {
		return list[i:]
	}
	return nil
}

func (s *snapshot) find(id string) (*entry, error) {
	if e := s.byID[id]; e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%w: %q%s", ErrNotFound, id, text.Suggest(id, slices.Sorted(maps.Keys(s.byID))))
}

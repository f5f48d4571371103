package policy

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/tool"
)

// A Call is a tool call as rules see it.
type Call struct {
	Tool    string
	Source  string     // who provides the tool, such as an MCP server
	Known   *tool.Tool // its row; if nil, that of the built-in table
	Widened *tool.Tool // that row with what lower layers declare, if they do: it stops a call, and approves none
	Args    string     // JSON that passed rawjson.Check
	Dir     string     // the absolute directory that the call runs in
	Roots   []string   // other directories from which the tool may resolve a relative path
	Project string     // if empty, the nearest directory with .git, or else Dir
	Scope   Scope

	// Destructive is set if the tool's provider says that it may destroy something.
	Destructive bool

	// Context ends a condition that is still being worked out. It may be nil.
	Context context.Context
	// Mask masks what a reason repeats of the call. If it is nil, the built-in formats are masked.
	Mask func(string) string
	// Count must be set for a policy that [Policy.Counts].
	Count Counter
	// Session is what the call is judged on. The zero value is a new session.
	Session Session

	// Memo, if set, keeps what is read of the call for the next rule.
	Memo *Memo
}

// A Scope says whose call it is. Only conditions see it.
type Scope struct {
	SessionID, AgentID, UserEmail, WorkspaceID string
	Attributes                                 string // a JSON object, or empty
}

func (c *Call) equal(d *Call) bool {
	return c.Tool == d.Tool && c.Source == d.Source && c.Args == d.Args && c.Dir == d.Dir && c.Project == d.Project &&
		c.Scope == d.Scope && c.Known == d.Known && c.Widened == d.Widened && c.Destructive == d.Destructive &&
		slices.Equal(c.Roots, d.Roots)
}

// Widest returns the row that has all that any layer declares of the tool.
func (c *Call) Widest() *tool.Tool { return cmp.Or(c.Widened, c.Known) }

// A Memo lets any number of rules share one reading of a call. A call that
// differs in anything is read anew. The zero value is ready, and it is safe
// for concurrent use. It remembers the disk too, so keep it for one dispatch.
type Memo struct {
	mu sync.Mutex
	// A host and its file may see one call through different aliases.
	recent [2]*subject
}

// subject returns c made ready for rules. Call done when finished with it.
func (c *Call) subject() (s *subject, done func()) {
	if c.Known == nil {
		c.Known = tool.Builtin(c.Tool)
	}
	m := c.Memo
	if m == nil {
		return newSubject(c), func() {}
	}
	m.mu.Lock()
	for _, s := range m.recent {
		if s != nil && s.equal(c) {
			s.Context, s.Mask = c.Context, c.Mask
			s.Session = c.Session
			return s, m.mu.Unlock
		}
	}
	m.recent = [2]*subject{newSubject(c), m.recent[0]}
	return m.recent[0], m.mu.Unlock
}

// Effects returns what the call would do, by all that any layer declares. It must not be changed.
func Effects(c Call) *effect.Reading {
	s, done := c.subject()
	defer done()
	return s.widest().effects().Reading
}

// A subject is a call with all that has been read of it so far. Each part is
// read when a rule first needs it.
type subject struct {
	Call
	actsAs  tool.Family // whose names approve the call
	in      *effect.Input
	read    *effect.Reading
	text    *written
	placed  *placedEffects
	env     *env
	project string
	links   links
	widened *subject
	passed  *Policy // the last that had no objection to the call

	discarding []*discard // nil until they are read
}

func newSubject(c *Call) *subject { return &subject{Call: *c, actsAs: c.Known.ActsAs(c.Args)} }

// widest returns the call as it is read with [Call.Widened].
func (s *subject) widest() *subject {
	if s.Widened == nil {
		return s
	}
	call := s.Call
	call.Known, call.Widened = s.Widened, nil
	if s.widened == nil {
		s.widened = newSubject(&call)
	}
	s.widened.Call = call // with the Context and Mask of the rule's own caller
	return s.widened
}

func (s *subject) input() *effect.Input {
	if s.in == nil {
		s.in = effect.Call{
			Tool: s.Tool, Source: s.Source, Known: s.Known, Args: s.Args, Dir: s.Dir, Roots: s.Roots,
			Destructive: s.Destructive,
		}.Input()
	}
	return s.in
}

func (s *subject) projectDir() string {
	switch {
	case s.project != "":
	case s.Project == "":
		s.project = effect.Project(s.input().Dir)
	default:
		s.project = filepath.Clean(join(s.input().Dir, s.Project))
	}
	return s.project
}

// Package dialect describes the agents that hooks are written for: which
// events they have, how they match, and what they put on a hook's stdin.
// Each agent is a row of data. None has an engine of its own.
package dialect

import (
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/tool"
)

// A Dialect is one agent's hook protocol.
type Dialect struct {
	Name string

	// Events is nil for a dialect that speaks the native protocol.
	Events []Event

	Unit          time.Duration // of a timeout in its settings
	Timeout       time.Duration // of a command
	PromptTimeout time.Duration
	Rules         reply.Rules // DenyFrom holds on gates only
	MergesArgs    bool        // a rewrite is laid over the arguments
	HidesResult   bool        // a deny after a tool withholds its result
	ExpandsEnv    bool        // $NAME in the values of a hook's own variables
	Withheld      []string    // globs of the host's variables that are not inherited
	Inherits      bool        // all other variables are
	Placeholders  bool        // {name} in a command is filled in
	SplitsLoosely bool        // shell syntax in a command with no shell is ordinary text
	RunsInHostDir bool        // a command with no "dir" runs where the host does

	matching  matching
	spellings []spelling
	absolute  bool                                  // file_path is made absolute
	subagent  []string                              // its names for the tool that starts one
	mcpFormat string                                // of a server and its tool
	only      func(name string, f tool.Family) bool // if set, no other tool is selected
	result    string                                // if set, the key of the text inside a replacement
	fields    func(w *writer, c *Call, e *Event)    // what it adds to the fields that all share
	env       func(c *Call, e *Event) []string
	toolEnv   func(v view) []string // if set, the variables that hold parts of the call
}

// An Event is a moment at which an agent runs hooks.
type Event struct {
	Name     string
	Kind     string
	On       string        // "success" or "failure", if it fires for one only
	Subject  string        // what its matcher sees: [ToolName], a payload key, or nothing
	Timeout  time.Duration // if not the dialect's
	Parallel bool
	Context  reply.Context
	Fields   []Field

	// An event about one tool does not name it, and has its arguments beside
	// the other fields.
	Tool string
	Args []string

	// vary changes the dialect for the hooks of this event.
	vary func(d *Dialect)
}

// ToolName is the Subject of an event about a tool.
const ToolName = "tool_name"

// A Field is a key on stdin that comes from the payload.
type Field struct {
	Name    string
	Key     string // in the payload, if it has another name there
	Default string // JSON; empty to leave the field out
}

// Foreign reports whether d has events and a wire format of its own.
func (d *Dialect) Foreign() bool { return d.Events != nil }

// Lookup returns the dialect of that name, or nil. The native one has none.
// The name "agent:event" is for a hook of that one event: see [Dialect.NameFor].
func Lookup(name string) *Dialect {
	name, event, pinned := strings.Cut(name, ":")
	i := slices.IndexFunc(all, func(d *Dialect) bool { return d.Name == name })
	switch {
	case i < 0 || pinned && all[i].Event(event) == nil:
		return nil
	case !pinned:
		return all[i]
	}
	d, e := *all[i], all[i].Event(event)
	d.Events = []Event{*e}
	if e.vary != nil {
		e.vary(&d)
	}
	return &d
}

// NameFor returns the dialect of a hook for e. That is the agent's name, unless
// the agent has several events for one kind and e is not the first.
func (d *Dialect) NameFor(e *Event) string {
	if d.EventFor(e.Kind, e.On) == e {
		return d.Name
	}
	return d.Name + ":" + e.Name
}

// Names lists the dialects that have a name.
func Names() []string {
	var names []string
	for _, d := range all[1:] {
		names = append(names, d.Name)
		for i := range d.Events {
			if name := d.NameFor(&d.Events[i]); name != d.Name {
				names = append(names, name)
			}
		}
	}
	return names
}

// Event returns the event of that name, or nil.
func (d *Dialect) Event(name string) *Event {
	return d.find(func(e Event) bool { return e.Name == name })
}

// EventFor returns the event that a hook of this kind and "on" stands for, or
// nil if the agent has none.
func (d *Dialect) EventFor(kind, on string) *Event {
	if e := d.find(func(e Event) bool { return e.Kind == kind && e.On == on }); e != nil {
		return e
	}
	return d.find(func(e Event) bool { return e.Kind == kind })
}

func (d *Dialect) find(match func(Event) bool) *Event {
	if i := slices.IndexFunc(d.Events, match); i >= 0 {
		return &d.Events[i]
	}
	return nil
}

// DefaultSubject returns what the matcher sees if the payload does not say.
func (e *Event) DefaultSubject() string {
	for _, f := range e.Fields {
		if f.Name == e.Subject {
			return rawjson.Text(f.Default)
		}
	}
	return ""
}

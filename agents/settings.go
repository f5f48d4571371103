package agents

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/safefile"
	"github.com/hooks/hooks/internal/text"
)

// A layer is one of an agent's settings files, read as far as its three
// levels: events, groups and handlers.
type layer struct {
	path     string
	user     bool // it is the user's own
	data     []byte
	doc      *jsonfile.Doc
	handlers []handler
	notices  []string
	errs     []error
}

// A handler is one hook in a layer, with the nodes above it.
type handler struct {
	event                   *dialect.Event
	groups, group, siblings *jsonfile.Node
	*jsonfile.Node
}

func (p *profile) load(path string) (*layer, error) {
	data, err := safefile.Read(path, safefile.MaxSize)
	if err != nil {
		return nil, err
	}
	return p.parse(path, data)
}

// parse fails if the file is not JSON. Other errors are collected in the layer.
func (p *profile) parse(path string, data []byte) (*layer, error) {
	doc, err := jsonfile.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	user, _ := p.userFile()
	l := &layer{path: path, user: path == user, data: data, doc: doc}
	if doc.Root == nil {
		return l, nil
	}
	l.distinct(doc.Root)
	events := doc.Root.Get("hooks")
	if events == nil {
		for _, n := range doc.Root.Items {
			if p.event(n.Key) != nil {
				l.errorf(n, `an event belongs inside "hooks"`)
			} else if hint := text.Suggest(n.Key, []string{"hooks"}); hint != "" {
				l.notice(n, "unknown key%s", hint)
			}
		}
		return l, nil
	}
	if !events.IsObject() {
		l.errorf(events, "must be an object, with events as its keys")
		return l, nil
	}
	l.distinct(events)
	for _, groups := range events.Items {
		if e := p.event(groups.Key); e != nil {
			l.readGroups(e, groups)
		} else if !slices.Contains([]string{"enabled", "disabled", "notifications"}, strings.ToLower(groups.Key)) {
			l.notice(groups, "skipped: no kind of hook here stands for this event of %s%s", p.title, text.Suggest(groups.Key, p.eventNames()))
		}
	}
	return l, nil
}

// event finds an event in any case: a guard is better run than skipped.
func (p *profile) event(name string) *dialect.Event {
	events := p.dialect().Events
	if i := slices.IndexFunc(events, func(e dialect.Event) bool { return strings.EqualFold(e.Name, name) }); i >= 0 {
		return &events[i]
	}
	return nil
}

func (p *profile) eventNames() []string {
	var names []string
	for _, e := range p.dialect().Events {
		names = append(names, e.Name)
	}
	return names
}

func (l *layer) readGroups(e *dialect.Event, groups *jsonfile.Node) {
	if !groups.IsArray() {
		l.errorf(groups, "must be a list of groups, in brackets")
		return
	}
	for _, group := range groups.Items {
		siblings := group.Get("hooks")
		if !siblings.IsArray() {
			l.errorf(group, `a group must be an object with a list under "hooks"`)
			continue
		}
		l.distinct(group)
		for _, n := range siblings.Items {
			if !n.IsObject() {
				l.errorf(n, "a handler must be an object, in braces")
				continue
			}
			l.distinct(n)
			l.handlers = append(l.handlers, handler{e, groups, group, siblings, n})
		}
	}
}

func (l *layer) at(n *jsonfile.Node, format string, args ...any) string {
	return fmt.Sprintf("%s:%d: %s: %s", l.path, n.Line, n.Path(), fmt.Sprintf(format, args...))
}

func (l *layer) notice(n *jsonfile.Node, format string, args ...any) {
	if message := l.at(n, format, args...); !slices.Contains(l.notices, message) {
		l.notices = append(l.notices, message)
	}
}

func (l *layer) errorf(n *jsonfile.Node, format string, args ...any) {
	const enough = 20
	message := l.at(n, format, args...)
	if len(l.errs) < enough && !slices.ContainsFunc(l.errs, func(err error) bool { return err.Error() == message }) {
		l.errs = append(l.errs, errors.New(message))
	}
}

func (l *layer) distinct(n *jsonfile.Node) {
	if err := n.CheckCase(); err != nil {
		l.errs = append(l.errs, fmt.Errorf("%s: %w", l.path, err))
	}
}

// read returns the value of n, or the zero value if it is absent or an error.
func read[T any](l *layer, n *jsonfile.Node) (v T) {
	if err := n.Decode(&v); err != nil {
		l.errorf(n, "%v", strings.TrimPrefix(err.Error(), "it "))
		return *new(T)
	}
	return v
}

// digest sums up all that an import takes from the layer, and nothing else:
// agents rewrite these files all the time.
func (p *profile) digest(l *layer) string {
	var parts []string
	for _, h := range l.handlers {
		if !h.loops() {
			parts = append(parts, h.event.Name, h.group.Get("matcher").JSON(), h.group.Get("sequential").JSON(), h.JSON())
		}
	}
	sw := p.switches([]*layer{l})
	return hash(append(parts, fmt.Sprint(sw.off != "", sw.names, sw.urls, sw.variables))...)[:16]
}

func hash(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

package agents

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

// A layer is one of an agent's settings files, read as far as its three
// levels: events, groups and handlers. Where a handler is in no group, it is
// its own.
type layer struct {
	p        *profile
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
	in                      *layer
	event                   *dialect.Event
	groups, group, siblings *jsonfile.Node
	*jsonfile.Node
}

// typ returns the handler's type, which a flat file may leave out.
func (h handler) typ() string {
	if h.in.p.flat && h.Get("type").IsNull() {
		return "command"
	}
	return read[string](h.in, h.Get("type"))
}

// commandKey returns the key of the command that the agent would run here.
func (h handler) commandKey() string {
	system := map[string]string{"linux": "linux", "darwin": "osx"}[runtime.GOOS]
	for _, key := range []string{"exec", system, "bash", "command", "powershell", "windows"} {
		if (key == "command" || slices.Contains(h.in.p.keys, key)) && !h.Get(key).IsNull() {
			return key
		}
	}
	return "command"
}

func (h handler) timeout() *jsonfile.Node {
	if n := h.Get("timeoutSec"); n != nil && slices.Contains(h.in.p.keys, "timeoutSec") {
		return n
	}
	return h.Get("timeout")
}

func (p *profile) load(path string) (*layer, error) {
	data, err := safefile.Read(path, safefile.MaxSize)
	if err != nil {
		return nil, err
	}
	return p.parse(path, data)
}

// loadOrEmpty is for a file whose errors are another's to report.
func (p *profile) loadOrEmpty(path string) *layer {
	l, err := p.load(path)
	if err != nil {
		l, _ = p.parse(path, nil)
	}
	return l
}

// readObject returns the object in a JSON file of an agent's own, or an empty one if there is none.
func readObject(path string) *jsonfile.Node {
	data, _ := safefile.Read(path, safefile.MaxSize) // its errors are the agent's to report
	doc, err := jsonfile.Parse(data)
	if err != nil || !doc.Root.IsObject() {
		doc, _ = jsonfile.Parse([]byte("{}"))
	}
	return doc.Root
}

// parse fails if the file is not JSON, a plugin of ours, or TOML if it is named so. Other errors
// are collected in the layer.
func (p *profile) parse(path string, data []byte) (*layer, error) {
	if text.HasNUL(data) {
		return nil, fmt.Errorf("%s: %w", path, text.ErrNUL)
	}
	parse := jsonfile.Parse
	if isTOML(path) {
		parse = parseTOML
	}
	if p.plugin != nil && data != nil {
		parse = parsePlugin
	}
	doc, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	user, _ := p.userFile()
	l := &layer{p: p, path: path, user: filepath.Dir(path) == filepath.Dir(user), data: data, doc: doc}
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
	settings := []string{"enabled", "disabled", "notifications", "state"} // which are no events
	for _, groups := range events.Items {
		if e := p.event(groups.Key); e != nil {
			l.readGroups(e, groups)
		} else if !slices.Contains(settings, strings.ToLower(groups.Key)) {
			l.noKind(groups)
		}
	}
	return l, nil
}

func (l *layer) noKind(groups *jsonfile.Node) {
	l.notice(groups, "skipped: no kind of hook here stands for this event of %s%s",
		l.p.title, text.Suggest(groups.Key, l.p.eventNames()))
}

func (l *layer) readGroups(e *dialect.Event, groups *jsonfile.Node) {
	if !groups.IsArray() {
		l.errorf(groups, "must be a list of groups, in brackets")
		return
	}
	for _, group := range groups.Items {
		siblings := group.Get("hooks")
		if l.p.flat && siblings == nil && group.IsObject() {
			l.distinct(group)
			l.handlers = append(l.handlers, handler{l, e, groups, group, groups, group})
			continue
		}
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
			l.handlers = append(l.handlers, handler{l, e, groups, group, siblings, n})
		}
	}
}

func (l *layer) at(n *jsonfile.Node, format string, args ...any) string {
	place := l.path
	if !isTOML(l.path) { // whose lines are lost on the way to JSON
		place += ":" + strconv.Itoa(n.Line)
	}
	return fmt.Sprintf("%s: %s: %s", place, n.Path(), fmt.Sprintf(format, args...))
}

func (l *layer) notice(n *jsonfile.Node, format string, args ...any) {
	if message := l.at(n, format, args...); !slices.Contains(l.notices, message) {
		l.notices = append(l.notices, message)
	}
}

func (l *layer) errorf(n *jsonfile.Node, format string, args ...any) {
	l.addError(errors.New(l.at(n, format, args...)))
}

func (l *layer) addError(err error) {
	const enough = 20
	if len(l.errs) < enough && !slices.ContainsFunc(l.errs, func(other error) bool {
		return other.Error() == err.Error()
	}) {
		l.errs = append(l.errs, err)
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
// agents rewrite these files all the time. The sum of the variables comes last
// and apart, since an origin that was stored without it is still current.
func (p *profile) digest(l *layer) string {
	var parts []string
	for _, h := range l.handlers {
		if !h.loops() && !p.guardsOnly(h.event) {
			parts = append(parts, h.event.Name, h.group.Get("matcher").JSON(), h.group.Get("sequential").JSON(),
				h.JSON())
		}
	}
	sw := p.switches([]*layer{l})
	sum := digest.Of(append(parts, fmt.Sprint(sw.off != "", sw.names, sw.urls, sw.variables))...)[:16]
	if len(sw.env) > 0 && parts != nil {
		sum += digest.Of(fmt.Sprint(sw.env))[:8]
	}
	return sum
}

package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/rule"
)

// due reports whether the hook is to run now.
func (d *dispatch) due(e *entry) bool {
	if d.c.recheck && (e == d.rewriter || e.async || e.exec == nil) {
		return false
	}
	return e.always || d.fits(e) && d.twin(e) == nil
}

func (d *dispatch) fits(e *entry) bool {
	return d.snap.selects(e, d.c) && d.endFits(e) && d.ruleFits(e)
}

// twin returns an earlier copy of an imported handler that fits the event too.
// Agents run such a handler once.
func (d *dispatch) twin(e *entry) *entry {
	for _, earlier := range d.snap.twins[e] {
		if !d.single && d.fits(earlier) {
			return earlier
		}
	}
	return nil
}

// whyNot is due for people: it returns why the hook is not to run, or "".
func (d *dispatch) whyNot(e *entry) string {
	switch {
	case e.Disabled:
		return "it is disabled"
	case e.dormant:
		return `the built-in is not active: give it a "config" under "overrides"`
	case !d.snap.selects(e, d.c) && d.c.tool.present:
		return fmt.Sprintf("its match %q does not select the tool %q", e.Match, d.c.tool.name)
	case !d.snap.selects(e, d.c):
		return fmt.Sprintf("its match %q does not select %q", e.Match, e.subject(d.c))
	case !d.endFits(e):
		return fmt.Sprintf("it runs only on %s", e.On)
	case !d.ruleFits(e):
		return fmt.Sprintf("the call does not fit its rule %s", e.If)
	case d.twin(e) != nil:
		return "it repeats " + d.twin(e).ID
	}
	return ""
}

// selects applies the hook's match.
func (s *snapshot) selects(e *entry, c *Context) bool {
	switch {
	case c.tool.present:
		return s.selectsTool(e, c.tool.name)
	case e.foreign != nil:
		return e.foreign(e.subject(c))
	}
	return e.matcher.Match(c.Event, nil)
}

func (s *snapshot) selectsTool(e *entry, name string) bool {
	tool := s.tools.Lookup(name)
	if e.foreign != nil {
		return e.dialect.Selects(e.foreign, name, tool)
	}
	return e.matcher.Match(name, tool.Aliases)
}

// subject returns what the hook's match sees of an event with no tool.
func (e *entry) subject(c *Context) string {
	if e.event == nil || e.event.Subject == dialect.ToolName {
		return c.Event
	}
	if s := c.text(e.event.Subject); s != "" {
		return s
	}
	return e.event.DefaultSubject()
}

// endFits applies the hook's "on".
func (d *dispatch) endFits(e *entry) bool {
	if kinds[d.kind].class != ClassObserver || e.On != WhenSuccess && e.On != WhenFailure {
		return true
	}
	return d.c.succeeded() == (e.On == WhenSuccess)
}

func (c *Context) succeeded() bool {
	if c.tool.present {
		return c.tool.err == nil
	}
	status := strings.ToLower(strings.TrimSpace(c.text("status")))
	return status == "ok" || status == "success" || status == "completed"
}

// text returns a scalar of the payload as text, whatever its Go type.
func (c *Context) text(key string) string {
	v := reflect.Indirect(reflect.ValueOf(c.Payload[key]))
	if !v.IsValid() || v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return ""
	}
	if _, named := v.Interface().(fmt.Stringer); !named && (v.Kind() == reflect.Struct || v.Kind() == reflect.Array) {
		return "" // it may hold a cycle, on which fmt overflows the stack
	}
	return fmt.Sprint(v.Interface())
}

// ruleFits applies the hook's "if". What cannot be read cannot be ruled out.
func (d *dispatch) ruleFits(e *entry) bool {
	if e.rule == nil || d.argsErr != nil {
		return true
	}
	// An alias in hooks.json must not explain a call away from a required hook.
	return d.c.tool.present && (e.rule.Applies(d.c.ruleCall(d.snap.tools)) || e.Required && e.rule.Applies(d.c.ruleCall(d.snap.hostTools)))
}

func (c *Context) ruleCall(tools dialect.Tools) rule.Call {
	tool := tools.Lookup(c.tool.name)
	return rule.Call{
		Tool: c.tool.name, Aliases: tool.Aliases, Args: c.tool.args, Dir: c.workDir(),
		CommandKeys: tool.CommandKeys, PathKeys: tool.PathKeys,
	}
}

// workDir returns the agent's folder as an absolute path.
func (s Scope) workDir() string {
	if filepath.IsAbs(s.Dir) {
		return s.Dir
	}
	wd, _ := os.Getwd() // if it is gone, no relative path leads anywhere
	return filepath.Join(wd, s.Dir)
}

// resolve returns path as seen from the absolute folder dir.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

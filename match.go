package hooks

import (
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy/pattern"
)

// A route is all that a tool call needs of the index, for one look into it.
type route struct {
	event     string // for the tool's name in lower case
	pre, post []*entry
}

// route returns the hooks that may be for a tool.
func (s *snapshot) route(name string) *route {
	if r, ok := pattern.Lookup(s.routes, name); ok {
		return r
	}
	return &s.unnamed
}

// forTool returns candidates from the first that is for the tool, or nil if none is.
func (s *snapshot) forTool(candidates []*entry, source, name string) []*entry {
	for i, e := range candidates {
		if e.always || e.protocol.SelectsTool(name, e.view(s).tools.Lookup(source, name)) {
			return candidates[i:]
		}
	}
	return nil
}

// lookup returns the hooks of a kind as forTool does, for any event.
func (s *snapshot) lookup(k *kind.Kind, c *Context) []*entry {
	if c.tool.present {
		return s.forTool(s.lineups[k.Index].Candidates(c.tool.name), c.tool.source, c.tool.name)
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
		return e.protocol.SelectsCall(c.tool.name, c.toolIn(e.view(s).tools), c.tool.args)
	}
	return e.protocol.SelectsSubject(e.protocol.Subject(c.Event, c.text))
}

// applies reports whether the hook is to run on the event as it now stands.
func (d *dispatch) applies(e *entry) bool {
	if d.c.recheck && !d.asksAgain(e) {
		return false
	}
	if e.always {
		return true
	}
	fits := d.fits(e) && d.twin(e) == nil
	if e.readsCall() {
		d.clock.Skip() // to read a call is no part of this hook's run, or of the next one's
	}
	return fits
}

func (d *dispatch) fits(e *entry) bool {
	return d.snap.selects(e, d.c) && d.concerns(e) && d.endFits(e) && d.ruleFits(e) && d.whereFits(e)
}

// concerns applies a built-in's own filter. What cannot be read cannot be ruled out.
func (d *dispatch) concerns(e *entry) bool {
	return e.onlyIf == nil || d.argsErr != nil || e.onlyIf(d.ctx, d.c, e.view(d.snap))
}

// endFits applies the hook's "on".
func (d *dispatch) endFits(e *entry) bool {
	if d.kind.Class != kind.Observer || e.On != WhenSuccess && e.On != WhenFailure {
		return true
	}
	return d.c.succeeded() == (e.On == WhenSuccess)
}

// ruleFits applies the hook's "if". What cannot be read cannot be ruled out.
func (d *dispatch) ruleFits(e *entry) bool {
	if e.rule == nil || d.argsErr != nil {
		return true
	}
	if !d.c.tool.present {
		return false
	}
	appliesIn := func(v *view) bool { return e.rule.Applies(d.c.ruleCall(d.ctx, v.tools)) }
	// An alias in hooks.json must not explain a call away from a required hook.
	return appliesIn(e.view(d.snap)) || e.Required && appliesIn(&d.snap.views[0])
}

// whereFits applies the hook's "where". What is undecidable cannot be ruled out.
func (d *dispatch) whereFits(e *entry) bool {
	if e.where == nil || d.argsErr != nil {
		return true
	}
	holds, err := e.where.Holds(e.sessionCall(d.ctx, d.c, d.snap))
	return d.c.tool.present && (holds || err != nil)
}

// twin returns an earlier copy of an imported handler that fits the event too.
// Agents run such a handler once.
func (d *dispatch) twin(e *entry) *entry {
	for _, earlier := range d.snap.twins[e] {
		if !d.trial && d.fits(earlier) {
			return earlier
		}
	}
	return nil
}

// whyNot is applies for people: it returns why the hook is not to run, or "".
func (d *dispatch) whyNot(e *entry) string {
	switch {
	case e.Disabled:
		return "it is disabled"
	case e.dormant:
		return `the built-in is not active: give it a "config" under "overrides"`
	case !d.snap.selects(e, d.c) && d.c.tool.present:
		return fmt.Sprintf("its match %q does not select the tool %q", e.Match, d.c.tool.name)
	case !d.snap.selects(e, d.c):
		return fmt.Sprintf("its match %q does not select %q", e.Match, e.protocol.Subject(d.c.Event, d.c.text))
	case !d.concerns(e):
		return "the call has nothing that it looks for"
	case !d.endFits(e):
		return fmt.Sprintf("it runs only on %s", e.On)
	case !d.ruleFits(e):
		return fmt.Sprintf("the call does not fit its rule %s", e.If)
	case !d.whereFits(e):
		return fmt.Sprintf("the call does not meet its condition %s", e.Where)
	case d.twin(e) != nil:
		return "it repeats " + d.twin(e).ID
	}
	return ""
}

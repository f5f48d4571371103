package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

// An approval says how far allow rules cover a call.
type approval struct {
	all     bool
	used    []*Rule // those that it takes
	lacking string  // the first part of the call that none covers, if one can be named
}

// use reports whether one of the rules allows something, and notes the first.
func (a *approval) use(rules []*Rule, allows func(*Rule) bool) bool {
	i := slices.IndexFunc(rules, allows)
	if i >= 0 && !slices.ContainsFunc(a.used, func(r *Rule) bool { return r.text == rules[i].text }) {
		a.used = append(a.used, rules[i])
	}
	return i >= 0
}

// approvedBy reports whether the rules together allow all of the call.
func (s *subject) approvedBy(all []*Rule) (a approval) {
	if len(all) == 0 {
		return a
	}
	w := s.written()
	if w.doubt != "" {
		return a
	}
	rules, effects := make([]*Rule, 0, 64), []*Rule(nil)
	for _, r := range all {
		switch {
		case r.effect != nil:
			effects = append(effects, r)
		case !r.selects(s):
		case r.pattern == "" || r.pattern == "*" && w.empty():
			return approval{all: true, used: []*Rule{r}}
		default:
			rules = append(rules, r)
		}
	}
	switch {
	case effects != nil && !w.HasCommand && w.Described && w.Code == nil && a.effects(s, effects):
	case w.shell.Effects:
		return approval{}
	case !a.commands(w, rules) || !a.arguments(w, rules):
		return a
	case w.shell.Redirects && !a.effects(s, effects):
		return a
	}
	a.all = a.used != nil
	return a
}

// effects reports whether the rules allow all that the tool itself does, or
// that the shell does by redirection.
func (a *approval) effects(s *subject, rules []*Rule) bool {
	if rules == nil || s.effects().Doubt != "" || s.effects().Unsure != "" {
		return false
	}
	before := len(a.used)
	for i := range s.effects().all {
		d := &s.effects().all[i]
		if d.By != nil || d.Place != nil || d.Guessed || d.Kind == effect.Set || d.Kind == effect.Print ||
			d.Source != "" && d.Kind == effect.Read {
			continue
		}
		if !shell.Known(d.Target) && d.Source != "" || !a.use(rules, func(r *Rule) bool {
			return r.effect.match(s, d, toAllow) == yes
		}) {
			a.used, a.lacking = a.used[:before], describe(d.Effect)
			return false
		}
	}
	return len(a.used) > before
}

func (a *approval) commands(w *written, rules []*Rule) bool {
	outer := make([]*Rule, 0, 4) // the rules that allow the last written command
	for i := range w.shell.Written {
		cmd := &w.shell.Written[i]
		var allowed bool
		if cmd.Inner {
			// To allow find * or env * is not to allow whatever they can start.
			allowed = a.use(outer, func(r *Rule) bool { return r.command.names(cmd) }) ||
				a.use(rules, func(r *Rule) bool { return r.command.allows(cmd) })
		} else {
			outer = outer[:0]
			for _, r := range rules {
				if r.command.allows(cmd) {
					outer = append(outer, r)
				}
			}
			allowed = a.use(outer, func(*Rule) bool { return true })
		}
		if !allowed {
			a.lacking = quote(cmp.Or(cmd.Source, strings.Join(cmd.Words, " ")))
			return false
		}
	}
	return true
}

func (a *approval) arguments(w *written, rules []*Rule) bool {
	for i := range w.paths {
		if t := &w.paths[i]; !t.unlikely && !a.use(rules, func(r *Rule) bool { return r.path.allows(t) }) {
			a.lacking = t.path
			return false
		}
	}
	urls := w.URLs
	if slices.ContainsFunc(rules, func(r *Rule) bool { return r.byDomain }) {
		urls = w.allURLs()
	}
	for _, url := range urls {
		if !a.use(rules, func(r *Rule) bool { return r.matchURL(url, toAllow) == yes }) {
			a.lacking = url
			return false
		}
	}
	return true
}

package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/verdict"
)

// hasTarget reports whether somebody can vouch for the target of such an effect.
func hasTarget(kind effect.Kind) bool {
	return kind == effect.Send || kind == effect.Change || kind == effect.Fetch
}

func targetOf(e *effect.Effect) session.Target {
	return session.Target{Text: cmp.Or(e.Address, e.Target), IsURL: e.Address != "" || e.Kind == effect.Fetch}
}

func isLoopback(e *effect.Effect) bool {
	target := targetOf(e)
	return target.IsURL && session.IsLoopback(target.Text)
}

// Targets returns all that a call is aimed at, as an approval vouches for it.
func Targets(call Call) (targets []string) {
	s, done := call.subject()
	defer done()
	effects := s.widest().reading().Effects
	for i := range effects {
		if e := &effects[i]; hasTarget(e.Kind) && targetOf(e).IsKnown() && !isLoopback(e) {
			targets = append(targets, targetOf(e).Text)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// maxNamed bounds the unvouched targets that a reason names.
const maxNamed = 5

// catchUnvouched narrows what a clause has found to the targets that nobody has vouched for.
func (c *clause) catchUnvouched(s *subject, f finding) finding {
	if f.err != nil || f.effect != nil && !hasTarget(f.effect.Kind) {
		return f
	}
	effects := s.effects()
	var named []string
	for i := 0; i < len(effects.all) && len(named) <= maxNamed; i++ {
		d := &effects.all[i]
		if !hasTarget(d.Kind) || !c.isAbout(s, d) {
			continue
		}
		vouched, err := s.isVouched(targetOf(d.Effect))
		if err != nil {
			return f.undecided("", err)
		}
		if name := describeTarget(d.Effect); !vouched && !slices.Contains(named, name) {
			named = append(named, name)
			f.effect = d
			f.fromFile = f.fromFile || d.Place != nil
		}
	}
	switch {
	case len(named) > maxNamed:
		named[maxNamed] = "more"
	case named == nil && effects.Doubt != "":
		return finding{answer: maybe, clause: c, rule: f.rule, vague: true, why: unreadable + effects.Doubt}
	case named == nil:
		f.answer = no
	}
	f.cause = "nobody has vouched for " + strings.Join(named, ", ")
	return f
}

func describeTarget(e *effect.Effect) string {
	described := string(e.Kind) + " " + quote(targetOf(e).Text)
	if e.Place != nil {
		described += " in " + e.Place.String()
	}
	return described
}

// isAbout reports whether the clause is about a target of a call that it matches. A rule
// about a tool is about all of them.
func (c *clause) isAbout(s *subject, d *placedEffect) bool {
	return slices.ContainsFunc(c.rules, func(r *Rule) bool {
		if r.effect != nil {
			return c.catchPlaced(r.effect, s, d) != no
		}
		return (r.selects(s) || r.namesFamily(s)) && !isLoopback(d.Effect) && !c.excepted(s, d)
	})
}

func (s *subject) isVouched(t session.Target) (bool, error) {
	if s.Session.Reading != nil {
		vouched, err := s.Session.Reading.Vouches(s.Context, s.Session.Layer, t)
		if err != nil {
			return false, fmt.Errorf("%w: %w", errNoSession, err)
		}
		if vouched {
			return true, nil
		}
	}
	return t.IsURL && session.IsRemote(s.projectDir(), t.Text), nil
}

// matchRecipient reports how the target of a send matches a glob, which is in lower case.
func matchRecipient(glob string, send *effect.Effect, how purpose) answer {
	target := strings.ToLower(send.Target)
	if glob == "*" || glob == target || how == toCatch && pattern.Glob(glob, target) {
		return yes
	}
	if send.Address != "" {
		return matchAddress(glob, send.Address, how)
	}
	// A star must not let a second recipient in, as *@acme.example would in a list.
	isOne := strings.Count(target, "@") <= 1 && !strings.ContainsAny(target, " \t\r\n,;<>\"%!/?\\")
	return when(isOne && pattern.Glob(glob, target))
}

// matchAddress tries a glob for a host, or for a host and a path, on a URL.
func matchAddress(glob, url string, how purpose) answer {
	if _, bare, ok := strings.Cut(glob, "://"); ok {
		glob = bare
	}
	hostGlob, pathGlob, hasPath := strings.Cut(glob, "/")
	if strings.Contains(hostGlob, "@") {
		return no
	}
	hostGlob, _, _ = strings.Cut(hostGlob, ":")
	some, all := no, yes
	for _, host := range effect.Hosts(url) {
		found := matchHost(hostGlob, host)
		some, all = max(some, found), min(all, found)
	}
	_, path, isSure := session.Locate(url)
	pathGlob = strings.TrimSuffix("/"+pathGlob, "/")
	pathFits := !hasPath || isSure && (pattern.Glob(pathGlob, path) || pattern.Glob(pathGlob+"/*", path+"/") ||
		pattern.Glob(pathGlob, path+"/"))
	switch {
	case how != toCatch:
		return when(some == yes && all == yes && pathFits && !strings.ContainsAny(url, "{\\"))
	case pathFits:
		return some
	case !isSure:
		return min(some, maybe)
	}
	return no
}

// Unmet returns the names of the policy's own rules that are for unvouched targets, and
// that no tool can meet.
func (p *Policy) Unmet(tools tool.Table) (names []string) {
	for _, c := range slices.Concat(p.clauses[verdict.Deny], p.clauses[verdict.Ask]) {
		if c.own && c.Unvouched && !slices.ContainsFunc(c.rules, func(r *Rule) bool { return r.mayHaveTarget(tools) }) {
			names = append(names, c.name(c.rules[0]))
		}
	}
	for _, alone := range p.shadows {
		names = append(names, alone.Unmet(tools)...)
	}
	return names
}

// mayHaveTarget reports whether a call that matches the rule can have a target to vouch for.
func (r *Rule) mayHaveTarget(tools tool.Table) bool {
	if r.effect != nil && r.effect.kind == effect.Change {
		for declaration := range tools.Declarations() {
			if declaration.Change != nil {
				return true
			}
		}
		return false
	}
	if r.effect != nil {
		return hasTarget(r.effect.kind) // a command can send and fetch
	}
	names, isExact := r.tool.Names()
	return !isExact || slices.ContainsFunc(names, func(name string) bool {
		row := cmp.Or(tools.Widened("", name), tools.Lookup("", name))
		if d := row.Declared; d != nil && len(d.Send)+len(d.Change)+len(d.Fetch)+len(d.Command) > 0 {
			return true
		}
		isServer := strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1
		return isServer || row.Known() && len(row.Command)+len(row.Code)+len(row.Fetch) > 0
	})
}

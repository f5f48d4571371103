package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/verdict"
)

// A Spec is a rule with all that can be said about it, as it is written in a
// gate's config or in a pack.
type Spec struct {
	ID     string
	Action verdict.Verdict
	If     string
	Or     []string // more rules, of which any will do in place of If
	Except []string
	Where  string
	Reason string
	// Lenient passes over what merely could match: a glob that names no such
	// file on disk, or a variable that nothing points to.
	Lenient bool
	// Unvouched makes it hold only for targets that nobody has vouched for.
	Unvouched bool
	// IfLossy passes over git commands that are certain to lose no change and no commit.
	IfLossy bool

	Limit  *limit.Spec // it holds only for the calls past this
	Shadow bool        // it decides nothing, and is reported in [Judgement.Shadows]

	Approval *Requirement // of a rule that asks
}

// A clause is a [Spec] that is ready to be tried.
type clause struct {
	Spec
	rules, excepts []*Rule
	where, sum     *Condition
	limit          *limit.Limit
	own            bool     // it is no pack's
	onlyWindows    bool     // see [windowsPack]
	copies         []string // the directories that it guards, if it is the guard of copies
}

// newClause compiles spec. Its errors and warnings start with the field that
// they are about, if the spec has more than a rule.
func newClause(spec Spec) (c *clause, warnings []error, err error) {
	c = &clause{Spec: spec, own: true}
	var errs []error
	add := func(rules []*Rule, field, text string, list verdict.Verdict) []*Rule {
		r, err := Parse(text, "")
		if err == nil && spec.Action == verdict.Allow && list == verdict.Allow {
			err = r.approvable()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s %q: %w", field, text, err))
			return rules
		}
		if r.warning != nil {
			warnings = append(warnings, fmt.Errorf("%s: %w", field, r.warning))
		}
		return append(rules, r.readings(list)...)
	}
	if spec.If != "" || spec.Where == "" {
		c.rules = add(nil, ".if", spec.If, spec.Action)
	} else {
		c.rules = add(nil, ".if", "*", spec.Action)
	}
	for i, text := range spec.Or {
		c.rules = add(c.rules, fmt.Sprintf(".or[%d]", i), text, spec.Action)
	}
	// A guess at what an exception meant may tighten a rule, and never loosen it.
	list := verdict.Allow
	if spec.Action == verdict.Allow {
		list = verdict.Deny
	}
	for i, text := range spec.Except {
		c.excepts = add(c.excepts, fmt.Sprintf(".except[%d]", i), text, list)
	}
	if spec.Where != "" {
		if c.where, err = ParseCondition(spec.Where); err != nil {
			errs = append(errs, fmt.Errorf(".where %q: %w", spec.Where, err))
		}
	}
	if spec.Limit != nil {
		if c.limit, err = limit.New(*spec.Limit, c.identity()); err != nil {
			errs = append(errs, fmt.Errorf(".limit: %w", err))
		} else if spec.Action == verdict.Allow {
			errs = append(errs, errors.New(".limit is for a rule that denies or asks, as the rule holds past it"))
		} else {
			c.limit.Shadow = spec.Shadow
		}
	}
	if spec.Limit != nil && spec.Limit.Sum != "" {
		if c.sum, err = parseSum(spec.Limit.Sum); err != nil {
			errs = append(errs, fmt.Errorf(".limit.sum %q: %w", spec.Limit.Sum, err))
		}
	}
	if spec.Unvouched && spec.Action == verdict.Allow {
		errs = append(errs, errors.New(".unvouched is for a rule that denies or asks"))
	}
	if spec.IfLossy && spec.Action == verdict.Allow {
		errs = append(errs, errors.New(".if_lossy is for a rule that denies or asks"))
	}
	if err := spec.Approval.check(spec.Action); err != nil {
		errs = append(errs, err)
	}
	if spec.Action <= verdict.Pass || spec.Action > verdict.Deny {
		errs = append(errs, errors.New(".action must be deny, ask or allow"))
	}
	return c, warnings, cmp.Or(append(errs, nil)...)
}

// identity returns what a count belongs to. With an id, a rule keeps its count
// when it is edited.
func (c *clause) identity() string {
	if c.ID != "" {
		return c.ID
	}
	parts := []any{c.Action, c.If, c.Or, c.Except, c.Where, fmt.Sprint(c.Limit.Calls, c.Shadow)}
	if c.Limit.Sum != "" || c.Unvouched {
		parts = append(parts, c.Limit.Sum, fmt.Sprint(c.Limit.Max, c.Unvouched))
	}
	return fmt.Sprintf("%q", parts)
}

// A finding is how close a clause comes to catching a call.
type finding struct {
	answer   answer
	clause   *clause
	rule     *Rule
	effect   *placedEffect // that matched, for a rule about effects
	cause    string        // the command or path that matched
	fromFile bool          // that stands in a script on disk
	why      string        // why it is only a doubt
	vague    bool          // the doubt is about the call, and any rule would have it
	err      error         // why its limit or the session cannot be read
}

func (f *finding) beats(g *finding) bool {
	return f.answer > g.answer || f.answer == g.answer && f.answer != no && g.vague && !f.vague
}

// holds is catches for a clause that may have a limit.
func (c *clause) holds(s *subject, count Counter) finding {
	f := c.catches(s)
	if c.limit == nil || f.answer == no && !c.limit.Same {
		return f
	}
	var amount *big.Rat
	if c.sum != nil {
		var err error
		if amount, err = c.sum.amount(s); err != nil {
			return f.undecided(fmt.Sprintf("its sum %s is undecidable, as %v", c.Limit.Sum, err), err)
		}
	}
	switch past, err := count(c.limit, f.answer != no, amount); {
	case f.answer == no:
	case err != nil:
		f.answer = maybe
		f.vague = false
		f.why = "its calls cannot be counted"
		f.err = fmt.Errorf("the calls of the rule %s cannot be counted: %w", c.name(f.rule), err)
	case past:
		f.cause = "past its limit of " + c.limit.String()
	default:
		f.answer = no
	}
	return f
}

// catches reports whether the clause, as a deny or an ask, holds for s. What lower layers
// declare is a second reading of the call, so that it cannot explain the first away.
func (c *clause) catches(s *subject) finding {
	if c.onlyWindows && !s.mayBeOnWindows() {
		return finding{clause: c}
	}
	found := c.catchesAsRead(s)
	if s.Widened != nil && found.answer != yes {
		if wider := c.catchesAsRead(s.widest()); wider.beats(&found) {
			return wider
		}
	}
	return found
}

func (c *clause) catchesAsRead(s *subject) (best finding) {
	for _, r := range c.rules {
		var f finding
		if r.effect != nil {
			f = c.catchEffect(r, s)
		} else {
			f = c.catchWritten(r, s)
		}
		if f.beats(&best) {
			best, best.rule = f, r
			if f.answer == yes {
				break
			}
		}
	}
	best.clause = c
	if best.answer != no && c.IfLossy && s.losesNothing() {
		best.answer = no
	}
	if best.answer != no && c.where != nil {
		switch holds, err := c.where.holds(s); {
		case err != nil:
			best = best.undecided(fmt.Sprintf("its condition %s is undecidable, as %v", c.Where, err), err)
		case !holds:
			best.answer = no
		}
	}
	if best.answer != no && c.Unvouched {
		return c.catchUnvouched(s, best)
	}
	return best
}

// undecided returns f as a doubt about its rule. If err is the store's, the gate has no verdict.
func (f finding) undecided(why string, err error) finding {
	f.answer = maybe
	f.vague = false
	f.why = why
	if errors.Is(err, errNoSession) {
		f.err = err
		f.why = errNoSession.Error()
	}
	return f
}

func (c *clause) catchEffect(r *Rule, s *subject) (f finding) {
	all := s.effects()
	var caught *placedEffect
	concerned := r.effect.mayConcern(all)
	for i := 0; concerned && i < len(all.all) && f.answer != yes; i++ {
		if d := &all.all[i]; r.effect.kinds&d.kind != 0 {
			if found := c.catchPlaced(r.effect, s, d); found > f.answer {
				f.answer, caught = found, d
			}
		}
	}
	f.effect = caught
	f.fromFile = caught != nil && caught.Place != nil
	doubt := all.Doubt
	if doubt == "" && !c.Lenient {
		doubt = all.Unsure
	}
	switch {
	case f.answer == yes:
		f.cause = describe(caught.Effect)
	case f.answer != no:
		f.answer = maybe
		f.cause = describe(caught.Effect)
		f.why = "part of the command is only known at run time"
	case doubt != "":
		return finding{answer: maybe, vague: true, why: unreadable + doubt}
	}
	return f
}

const unreadable = "the call cannot be read in full, as "

func (c *clause) catchPlaced(p *effectPattern, s *subject, d *placedEffect) answer {
	found := p.match(s, d, toCatch)
	if found != yes && c.findsCopies(s, d) {
		return maybe
	}
	if found == no || c.Unvouched && isLoopback(d.Effect) || c.excepted(s, d) {
		return no
	}
	// In a script on disk, only what is certain counts.
	if found == yes || d.Place == nil && (found != weak || !c.Lenient) {
		return found
	}
	files := s.onDisk(d)
	for i := range files {
		if p.match(s, &files[i], toCatch) == yes && !c.excepted(s, &files[i]) {
			return yes
		}
	}
	return no
}

// excepted reports whether an exception surely covers d. One for a tool is
// tried on the command that causes d, or else on the whole call.
func (c *clause) excepted(s *subject, d *placedEffect) bool {
	return d.Place != nil && c.runnerExcepted(s, d.Place) || slices.ContainsFunc(c.excepts, func(r *Rule) bool {
		switch {
		case r.effect != nil:
			return r.effect.excepts(s, d)
		case !r.selects(s):
			return false
		case r.pattern != "" && d.By != nil:
			return r.command.allows(&shell.Command{Words: d.By.Line})
		}
		return r.pattern == "" || d.Source == "" && s.approvedBy([]*Rule{r}).all
	})
}

// runnerExcepted reports whether a user's exception covers a command that runs the file
// of a place, and so all that the file does. A pack's own are about a program itself.
func (c *clause) runnerExcepted(s *subject, at *shell.Place) bool {
	reading := s.reading()
	for runner := range reading.Runners(at) {
		covers := func(r *Rule) bool {
			if r.effect == nil {
				return r.selects(s) && r.pattern != "" && r.command.allows(&shell.Command{Words: runner.Line})
			}
			return !r.effect.lazy && r.effect.run != nil && r.effect.run.match(runner, reading.Commands) == yes
		}
		if slices.ContainsFunc(c.excepts, covers) {
			return true
		}
	}
	return false
}

// describe returns an effect for a reason: what happens, by which command, and where.
func describe(e *effect.Effect) string { return happening(e) + standing(e.Place) }

func standing(at *shell.Place) string {
	if at == nil {
		return ""
	}
	return " at " + at.String()
}

func happening(e *effect.Effect) string {
	switch {
	case e.Kind == effect.Query && (e.Source == "" || e.Place != nil):
		return quote(e.Target)
	case e.Kind == effect.Run && e.Place != nil && strings.Contains(e.Source, "$") && shell.Known(e.Target):
		return quote(e.Target) // the reader does not see the script, where "$@" may be all that is written
	case e.Kind == effect.Run || e.Kind == effect.Query || e.Kind == effect.Set || e.Kind == effect.Print:
		return quote(e.Source)
	case e.Source == "":
		return string(e.Kind) + " " + e.Shown()
	}
	return string(e.Kind) + " " + e.Shown() + " in " + quote(e.Source)
}

// catchWritten tries a rule that is about a tool.
func (c *clause) catchWritten(r *Rule, s *subject) (f finding) {
	direct := r.selects(s)
	all := when(r.catchesAll())
	switch {
	case !direct && !r.namesFamily(s):
		return f
	case all == yes && c.excepts == nil:
		return finding{answer: yes}
	}
	w := s.written()
	for i := 0; i < len(w.commands) && f.answer != yes; i++ {
		cmd := &w.commands[i]
		found := max(all, r.command.catches(cmd, w.commands))
		if cmd.Place != nil && (found != yes || all == yes) {
			continue // a rule on the whole tool has seen the command that runs the file
		}
		if found > f.answer && !c.commandExcepted(s, cmd) {
			f.answer, f.cause = found, quote(cmp.Or(cmd.origin, cmd.line))+standing(cmd.Place)
			f.fromFile = cmd.Place != nil
		}
	}
	for i := range w.paths {
		t := &w.paths[i]
		found := max(all, r.path.catches(t))
		if found > f.answer && !c.partExcepted(s, nil, func(e *Rule) bool { return e.path.allows(t) }) {
			f.answer, f.cause = found, t.path
		}
	}
	for _, url := range r.urlsOf(w) {
		found := r.matchURL(url, toCatch)
		if found > f.answer && !c.partExcepted(s, nil, func(e *Rule) bool { return e.matchURL(url, toExcept) == yes }) {
			f.answer, f.cause = found, url
		}
	}
	if all > f.answer && (w.doubt != "" || w.empty()) && !c.partExcepted(s, nil, func(*Rule) bool { return false }) {
		f.answer, f.cause = yes, ""
	}
	switch {
	case f.answer == yes:
	case w.doubt != "":
		f = finding{answer: maybe, vague: true, why: unreadable + w.doubt}
	case f.answer == maybe && w.HasCommand:
		f.why = "part of the command is only known at run time"
	case f.answer == maybe:
		f.why = "its pattern is not a valid glob for a path"
	case direct && w.empty() && r.urlsOf(w) == nil && !r.catchesAll():
		f = finding{answer: maybe, why: "the call holds neither a command nor a path to try it on"}
	}
	return f
}

// commandExcepted reports whether an exception covers cmd, or a command that runs its file.
func (c *clause) commandExcepted(s *subject, cmd *command) bool {
	return cmd.Place != nil && c.runnerExcepted(s, cmd.Place) ||
		c.partExcepted(s, cmd, func(e *Rule) bool { return e.command.allows(cmd.Command) })
}

// partExcepted reports whether an exception covers one part of the call, which is
// cmd if it is a command. The function covers tries a tool's pattern on the part.
func (c *clause) partExcepted(s *subject, cmd *command, covers func(*Rule) bool) bool {
	for _, e := range c.excepts {
		if e.effect == nil && e.selects(s) && (e.pattern == "" || covers(e)) {
			return true
		}
	}
	return c.effectsExcepted(s, cmd)
}

// effectsExcepted reports whether exceptions about effects cover all that the
// program of by does in the call, or with no command, all that the tool does.
func (c *clause) effectsExcepted(s *subject, by *command) bool {
	if !slices.ContainsFunc(c.excepts, func(r *Rule) bool { return r.effect != nil }) || s.effects().Doubt != "" {
		return false
	}
	effects, covered := s.effects().all, false
	for i := range effects {
		d := &effects[i]
		isFurtherIn := d.Place != nil && (by == nil || by.Place == nil)
		if isFurtherIn || by != nil && (d.By == nil || d.By.Program != by.program) {
			continue
		}
		if d.Kind == effect.Send && d.By != nil { // an upload is a fetch too, which stands for it
			continue
		}
		// That a program runs is covered if what it does is.
		does := d.Kind == effect.Run && i+1 < len(effects) && effects[i+1].By == d.By
		if covered = does || c.excepted(s, d); !covered {
			return false
		}
	}
	return covered
}

// approves returns the rules of the clause, as an allow, if its condition
// holds and no exception might.
func (c *clause) approves(s *subject) []*Rule {
	if c.excepts != nil && (&clause{rules: c.excepts}).catches(s).answer != no {
		return nil
	}
	if c.where != nil {
		if holds, _ := c.where.holds(s); !holds {
			return nil
		}
	}
	return c.rules
}

func quote(command string) string { return "`" + shell.Show(command) + "`" }

package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/session"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/text"
)

// This file has what an event does to its session: a call at its commit and at its
// end, and a user's prompt.

// A memory says what the hooks of a snapshot need remembered of each session.
type memory struct {
	policy.Memory
	readers []*entry // the gates and the hooks with conditions that need it, from the top down
	store   *session.Store

	hasRequired bool // the host has a required Go hook
}

func (e *entry) needs() policy.Memory {
	if e.policy != nil {
		return e.policy.Memory()
	}
	return policy.MemoryFor(e.where.Marks())
}

func (s *snapshot) planMemory() {
	s.memory = memory{store: s.memory.store}
	for _, e := range s.entries {
		s.memory.hasRequired = s.memory.hasRequired || e.standing() != e.version.rank
		if needs := e.needs(); needs != (policy.Memory{}) && !e.Disabled {
			s.memory.Memory = s.memory.And(needs)
			s.memory.readers = append(s.memory.readers, e)
		}
	}
	s.seesAll = s.seesAll || s.memory.readers != nil
}

// sessionIn returns the state that all hooks judge the event on.
func (c *Context) sessionIn(s *snapshot) *session.Reading {
	if c.session == nil {
		c.session = &session.Reading{Store: s.memory.store, ID: c.SessionID}
	}
	return c.session
}

// sessionCall returns the tool call as the hook's rules see it, with its session.
func (e *entry) sessionCall(ctx context.Context, c *Context, s *snapshot) policy.Call {
	call := c.ruleCall(ctx, e.view(s).tools)
	if e.needs() == (policy.Memory{}) {
		return call
	}
	call.Session = policy.Session{Reading: c.sessionIn(s), Layer: s.views[e.standing()].owner}
	for _, gate := range s.memory.readers {
		if gate.policy != nil && gate.version.rank == e.standing() {
			call.Session.Cleared = gate.policy.Clears(c.ruleCall(ctx, gate.view(s).tools))
		}
	}
	return call
}

// commitSession saves what the call does to its session before the tool runs. It fails with
// [session.ErrChanged] if a mark is no longer as it was when the call was judged.
func (d *dispatch) commitSession() (hookID string, err error) {
	if d.kind != kind.PreTool || d.argsErr != nil {
		return "", nil
	}
	change := session.Change{Clear: d.snap.marksClearedBy(d.ctx, d.c), Set: d.marksOfHooks()}
	if exposureOf(d.ctx).NoEnd {
		d.addEndMarks(&change, d.c, true)
	}
	switch {
	case d.block != nil: // it is handed over
		change.Ask = d.snap.askDigest(d.ctx, d.c)
	case d.approvedFrom != nil:
		change.Vouch = d.snap.approvalVouchers(d.ctx, d.c, *d.approvedFrom, d.r.now())
	}
	var seen map[session.MarkID]bool
	if d.c.session != nil {
		seen = d.c.session.Seen()
	}
	if change.IsZero() && seen == nil {
		return "", nil
	}
	defer d.clock.Skip()
	undo, err := d.saveSession(d.ctx, change, seen)
	if err != nil {
		return d.rememberer(), fmt.Errorf("the session cannot be saved: %w", err)
	}
	d.sessionUndo = &undo
	return "", nil
}

// undoSession takes back the commit of a call that is stopped after all.
func (d *dispatch) undoSession() {
	if d.sessionUndo == nil || d.sessionUndo.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.ctx), time.Second)
	defer cancel()
	if _, err := d.saveSession(ctx, *d.sessionUndo, nil); err != nil {
		d.r.warn("a session was changed by a call that did not run", err)
	}
	d.sessionUndo = nil
}

func (d *dispatch) saveSession(ctx context.Context, change session.Change, seen map[session.MarkID]bool,
) (undo session.Change, err error) {
	id := d.scope.SessionID
	return d.snap.memory.store.Save(ctx, session.Update{ID: id, Label: d.snap.label(id), Change: change, If: seen})
}

// label returns an id as it is stored.
func (s *snapshot) label(id string) string { return text.Ends(s.redactor.String(id), maxOutput) }

// rememberer returns the id of a hook for whose sake the session is saved.
func (d *dispatch) rememberer() string {
	switch {
	case len(d.marks) > 0:
		return d.marks[0].by.ID
	case d.snap.memory.readers != nil:
		return d.snap.memory.readers[0].ID
	}
	return d.out.Results[0].HookID // some hook has read a mark
}

// An arrival is what a session goes by of an event, as that came. No hook can edit it.
type arrival struct {
	prompt       string // if it can vouch
	result       any
	unsuccessful bool // the tool gave no error, but its command has not exited with 0
}

func (d *dispatch) arrived() arrival {
	if d.kind != kind.PostTool {
		return arrival{prompt: d.userPrompt()}
	}
	_, told := d.c.Payload["exit_code"]
	return arrival{result: d.c.tool.result, unsuccessful: told && d.c.text("exit_code") != "0"}
}

// remember saves what a call that has ended, or another event that goes ahead, does to its session.
func (d *dispatch) remember() {
	if d.trial || d.kind == kind.PreTool || d.block != nil && d.kind != kind.PostTool {
		return
	}
	defer d.clock.Skip()
	change := session.Change{Set: d.marksOfHooks()}
	if d.kind == kind.PostTool {
		d.addEnd(&change)
	} else if d.arrival.prompt != "" {
		change.Vouch = d.promptVouchers(d.arrival.prompt)
	}
	if change.IsZero() {
		return
	}

	ctx := d.ctx
	if ctx.Err() != nil { // the error of a tool that was cut short still goes to the model
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	_, err := d.saveSession(ctx, change, nil)
	if err == nil {
		return
	}
	d.r.warn("the session cannot be saved", err)
	// Without its vouchers a prompt only leads to more asks.
	if d.block == nil && (d.kind.HasResult || change.Set != nil && d.kind.Class == kind.Gate) {
		reason := "the session cannot be saved: " + d.snap.redactor.String(store.Conceal(err).Error())
		d.block = &BlockedError{HookID: d.rememberer(), Reason: reason, why: ErrNoVerdict, cause: err}
		d.out.Feedback = nil // which may quote the result
	}
}

// addEnd adds what the end of a tool does to the session.
func (d *dispatch) addEnd(change *session.Change) {
	c := d.c
	c.memo = cmp.Or(d.memo, c.memo)
	if d.argsErr != nil { // the tool's own labels still count
		c = NewResultContext(ToolCall{Name: c.tool.name, Source: c.tool.source, Scope: d.scope}, nil, c.tool.err)
	}
	failed := c.tool.err != nil
	d.addEndMarks(change, c, failed || d.arrival.unsuccessful)
	if failed { // an error may repeat whatever the tool was given, or be a person's no
		return
	}
	change.Answer = d.snap.askDigest(d.ctx, c)
	if change.Answer != "" {
		change.Approved = d.snap.approvalVouchers(d.ctx, c, 0, d.r.now())
	}
	if d.block == nil && !d.arrival.unsuccessful {
		change.Vouch = d.resultVouchers(d.arrival.result)
	}
}

// addEndMarks adds the marks that rules set when the call ends.
func (d *dispatch) addEndMarks(change *session.Change, c *Context, failed bool) {
	ids := d.snap.marksSetBy(d.ctx, c, failed)
	if ids == nil {
		return
	}
	change.Cause = d.cause()
	for _, id := range ids {
		change.Set = append(change.Set, session.Mark{MarkID: id})
	}
}

func (d *dispatch) marksOfHooks() (marks []session.Mark) {
	if d.marks == nil {
		return nil
	}
	describe := d.cause()
	for _, m := range d.marks {
		cause := describe()
		cause.HookID = m.by.ID
		ids := d.snap.marksNamed(m.name)
		if d.snap.memory.hasRequired { // which read the host's own
			ids = append(ids, session.ID(lockedLayer, m.name))
		}
		for _, id := range ids {
			marks = append(marks, session.Mark{MarkID: id, Cause: cause})
		}
	}
	return marks
}

// maxCause bounds what a mark repeats of the call that set it.
const maxCause = 160

// cause returns a function for the event as a mark repeats it. That is seldom called, as
// most calls find their marks set, and it may be called once the dispatch is over.
func (d *dispatch) cause() func() session.Cause {
	snap, scope := d.snap, d.scope
	args, id := d.args, d.c.tool.id
	now := d.r.now().UTC()
	name := d.event
	if d.c.tool.present {
		name = d.c.tool.name
	}
	showsArgs := d.c.tool.present && d.argsErr == nil
	return sync.OnceValue(func() session.Cause {
		mask := snap.ownView().masker(scope, args)
		call := mask.String(name)
		if showsArgs {
			call += " " + mask.JSON(string(rawjson.AppendCompact(nil, args)))
		}
		return session.Cause{Time: now, Call: text.Head(call, maxCause), CallID: snap.label(id)}
	})
}

func (s *snapshot) marksClearedBy(ctx context.Context, c *Context) (ids []session.MarkID) {
	for _, e := range s.memory.readers {
		if e.policy == nil || !e.needs().OwnMarks {
			continue
		}
		for _, name := range e.policy.Clears(c.ruleCall(ctx, e.view(s).tools)) {
			ids = append(ids, session.ID(e.view(s).owner, name))
		}
	}
	return ids
}

// marksSetBy returns the marks that a call sets by its end. Each layer goes by its own
// table of tools, so that no lower one can declare a tool harmless for it.
func (s *snapshot) marksSetBy(ctx context.Context, c *Context, failed bool) (ids []session.MarkID) {
	for _, e := range s.memory.readers {
		call := c.ruleCall(ctx, e.view(s).tools)
		var names []string
		if e.policy != nil {
			names = e.policy.Sets(call, failed)
		}
		if e.needs().Untrusted && policy.IsUntrusted(call) {
			names = append(names, MarkUntrusted)
		}
		if e.needs().Private && e.policy.IsPrivate(call) {
			names = append(names, MarkPrivate)
		}
		for _, name := range names {
			ids = append(ids, session.ID(e.view(s).owner, name))
		}
	}
	return ids
}

// keepsVouchers reports whether anything can be vouched for in a scope.
func (s *snapshot) keepsVouchers(scope *Scope) bool {
	return s.memory.Vouchers && scope.SessionID != ""
}

// askDigest returns what ties the end of a call to its ask, or "" if it has no target.
// That is the call itself, since not every agent gives it an id.
func (s *snapshot) askDigest(ctx context.Context, c *Context) string {
	if !s.keepsVouchers(&c.Scope) {
		return ""
	}
	targets := policy.Targets(c.ruleCall(ctx, s.ownView().tools))
	if targets == nil {
		return ""
	}
	return digest.Of(append(targets, c.SessionID, c.tool.name, digest.Canonical(c.tool.args))...)
}

// approvalVouchers returns those of a call that a person has approved, for the layers from a rank down.
func (s *snapshot) approvalVouchers(ctx context.Context, c *Context, from rank, now time.Time) (all []session.Voucher) {
	for _, e := range s.memory.readers {
		if !e.needs().Vouchers || !s.keepsVouchers(&c.Scope) || e.version.rank < from {
			continue
		}
		if targets := policy.Targets(c.ruleCall(ctx, e.view(s).tools)); targets != nil {
			all = append(all, session.Values(c.SessionID, session.FromApproval, e.view(s).owner, targets, now))
		}
	}
	return all
}

// resultVouchers returns those of a tool's result. A value must be in it both before and
// after the hooks, so that none of them can add one, and no secret that they mask is kept.
func (d *dispatch) resultVouchers(original any) (all []session.Voucher) {
	for _, e := range d.snap.memory.readers {
		view := e.view(d.snap)
		declared := d.c.toolIn(view.tools).Declared
		if !e.needs().Vouchers || !d.snap.keepsVouchers(&d.scope) || declared == nil || declared.Vouches == nil {
			continue
		}
		if _, ok := original.(unchanged); ok {
			original = d.c.tool.typed.original()
		}
		values := session.Vouched(original, declared.Vouches)
		if d.replacements > 0 {
			shown := slices.Sorted(slices.Values(session.Vouched(d.result, declared.Vouches)))
			values = slices.DeleteFunc(values, func(value string) bool {
				_, isShown := slices.BinarySearch(shown, value)
				return !isShown
			})
		}
		if values != nil {
			all = append(all, session.Values(d.scope.SessionID, session.FromResult, view.owner, values, d.r.now()))
		}
	}
	return all
}

// userPrompt returns the text of the event if that is a prompt which can vouch, or else "".
func (d *dispatch) userPrompt() string {
	if d.kind != kind.UserPrompt || !d.snap.keepsVouchers(&d.c.Scope) {
		return ""
	}
	// An agent also submits what it has scheduled for itself, and the news of its tasks.
	if source := strings.ToLower(d.c.text("source")); source != "" && source != "user" && source != "sdk" {
		return ""
	}
	return d.c.text("prompt")
}

// promptVouchers masks a prompt as the highest layer does. A lower one could mask just so
// much of an address that the rest is another.
func (d *dispatch) promptVouchers(prompt string) []session.Voucher {
	view := d.snap.memory.readers[0].view(d.snap)
	mask := view.redactor.With(view.known.of(d.scope)...).String
	return []session.Voucher{session.Prompt(d.scope.SessionID, prompt, mask, d.r.now())}
}

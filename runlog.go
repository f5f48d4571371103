package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/limit"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/record"
	"github.com/hooks/hooks/internal/runlog"
	"github.com/hooks/hooks/internal/store"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/trail"
)

// logName is the run log's file, beside hooks.json.
const logName = "hooks_runs.json"

// A RunFilter selects records of the run log. The zero value selects all.
type RunFilter struct {
	Kind   Kind
	HookID string
	Status Status
	Limit  int

	SessionID, CallID string
}

// Runs returns records of the run log, newest first. They include those that
// other processes have saved.
//
// The log keeps the newest 100 records, or as many as [WithRunLogSize] says. It
// is saved to hooks_runs.json, beside hooks.json, within a second and on Close.
// A log that cannot be saved or is damaged never fails a dispatch.
func (r *Registry) Runs(f RunFilter) []Result {
	if known, err := ParseKind(string(f.Kind)); err == nil {
		f.Kind = known
	}
	runs := slices.DeleteFunc(r.log.All(), func(res Result) bool {
		return f.Kind != "" && res.Kind != f.Kind || f.HookID != "" && res.HookID != f.HookID || f.Status != "" && res.Status != f.Status ||
			f.SessionID != "" && res.SessionID != r.label(f.SessionID) || f.CallID != "" && res.CallID != r.label(f.CallID)
	})
	if f.Limit > 0 && len(runs) > f.Limit {
		runs = runs[:f.Limit]
	}
	return runs
}

// label returns an id as the run log holds it.
func (r *Registry) label(id string) string { return text.Head(r.Redact(id), maxEvent) }

func (r *Registry) openLog() {
	config := runlog.Config[Result]{
		Size: r.logSize, Warn: r.warn,
		Started: func(res Result) time.Time { return res.StartedAt },
		Redact: func(res *Result) {
			res.Event, res.SessionID, res.CallID = r.Redact(res.Event), r.label(res.SessionID), r.label(res.CallID)
		},
	}
	if r.logDir != "" {
		config.Path = filepath.Join(r.logDir, logName)
	}
	r.log.Init(config)
}

// Dispatched is an event with what came of it, as [WithRecorder] sees it.
type Dispatched struct {
	Registry *Registry
	Before   *Context // a copy of the event as it came in
	After    *Context // the event as the hooks left it; not to be changed
	Outcome  Outcome
	Err      error
}

// noteRules keeps what the rules had to say in the result at n. Each shadow rule
// gets a result of its own.
func (d *dispatch) noteRules(n int, a *answer) {
	note := func(n int, rule string) {
		if rule != "" && d.snap.audit != nil {
			if d.rules == nil {
				d.rules = map[int]string{}
			}
			d.rules[n] = rule
		}
	}
	note(n, a.rule)
	for _, would := range a.shadows {
		res := d.out.Results[n]
		res.Status, res.Verdict, res.Shadow, res.Duration = StatusOK, verdictOf(would.Decision), true, 0
		if res.Detail = text.Head(d.snap.redactor.String(would.Reason), maxDetail); res.Verdict == VerdictDeny {
			res.Status = StatusError
		}
		note(len(d.out.Results), would.Rule)
		d.out.Results = append(d.out.Results, res)
	}
}

// report hands the results to the run log, the logger and the observers.
func (d *dispatch) report() {
	results := d.out.Results
	if len(results) == 0 {
		return
	}
	if len(d.event) > maxEvent {
		event := text.Head(d.snap.redactor.String(d.event), maxEvent)
		for i := range results {
			results[i].Event = event
		}
	}
	d.r.log.Add(d.stripe, results)
	if d.r.logger == nil && d.r.observers == nil {
		return
	}
	for i := range results {
		d.r.observe(d.ctx, &results[i])
	}
	d.clock.Skip()
}

// observe shows one result to the logger and the observers.
func (r *Registry) observe(ctx context.Context, res *Result) {
	if r.logger != nil {
		level := slog.LevelDebug
		switch {
		case res.failed():
			level = slog.LevelWarn
		case res.Verdict == VerdictDeny || res.Status == StatusBlocked:
			level = slog.LevelInfo
		}
		if r.logger.Enabled(ctx, level) {
			r.logger.LogAttrs(ctx, level, "hook ran",
				slog.String("hook", res.HookID), slog.String("event", r.load().redactor.String(res.Event)),
				slog.String("status", string(res.Status)), slog.String("verdict", res.Verdict.String()),
				slog.String("detail", res.Detail), slog.Duration("duration", res.Duration))
		}
	}
	for _, observer := range r.observers {
		r.watch("an observer failed", func() { observer(ctx, *res) })
	}
}

// keepInput returns the event as it came in, for the recorders.
func (d *dispatch) keepInput() *Context {
	defer d.clock.Skip()
	input, err := d.c.fork()
	if err != nil {
		d.r.warn("the recorders get the event without its payload and result", err)
		input = &Context{Kind: d.c.Kind, Event: d.c.Event, Scope: d.c.Scope, tool: d.c.tool}
		input.tool.result = nil
	}
	return input
}

// record shows the recorders what came of an event.
func (d *dispatch) record(input *Context, err error) {
	ctx, event := d.ctx, Dispatched{Registry: d.r, Before: input, After: d.c, Outcome: d.out, Err: err}
	for _, recorder := range d.r.recorders {
		d.r.watch("a recorder failed", func() { recorder(ctx, event) })
	}
	d.clock.Skip()
}

// watch calls a function of the host that only watches, and so must not be
// able to fail a dispatch.
func (r *Registry) watch(message string, f func()) {
	if err := hostcode.Call(func() error { f(); return nil }); err != nil {
		r.warn(message, err)
	}
}

// warn logs what went wrong beside a dispatch. The error may be nil.
func (r *Registry) warn(message string, err error) {
	if r.logger == nil {
		return
	}
	redactor := r.load().redactor
	if err == nil {
		r.logger.Warn(redactor.String(message))
		return
	}
	attrs := []any{"error", redactor.String(err.Error())}
	if p, ok := errors.AsType[*hostcode.Panic](err); ok {
		attrs = append(attrs, "stack", redactor.String(p.Stack))
	}
	r.logger.Warn(redactor.String(message), attrs...)
}

// An AuditEntry is one tool call in the audit trail, which "audit" in hooks.json
// switches on. Secrets in it are masked.
type AuditEntry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Caller
	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool"`
	Source string `json:"source,omitempty"`

	Args      json.RawMessage `json:"args"`                // as they came; a string if they were not sound JSON
	Rewritten json.RawMessage `json:"rewritten,omitempty"` // as hooks left them, if that differs
	Inexact   bool            `json:"inexact,omitempty"`   // something in them was masked, or cut to 64 KiB

	// Verdict is as [Outcome.Verdict] gives it, and [VerdictDeny] for an ask that was refused.
	Verdict Verdict `json:"verdict"`
	HookID  string  `json:"hook_id,omitempty"` // the hook that decided
	Rule    string  `json:"rule,omitempty"`    // and its rule
	Reason  string  `json:"reason,omitempty"`
	Key     string  `json:"key,omitempty"`    // of the ask, if it came to one
	Answer  *Answer `json:"answer,omitempty"` // to it

	Hooks []AuditStep `json:"hooks,omitempty"`
	End   *AuditEnd   `json:"end,omitempty"` // nil unless the registry saw the tool end
}

// An AuditStep is a [Result] as the audit trail holds it.
type AuditStep struct {
	HookID   string        `json:"hook_id"`
	Verdict  Verdict       `json:"verdict"`
	Rule     string        `json:"rule,omitempty"`
	Detail   string        `json:"detail,omitempty"`
	Duration time.Duration `json:"duration_ns"`
	Recheck  bool          `json:"recheck,omitempty"`
	Shadow   bool          `json:"shadow,omitempty"`
}

// An AuditEnd is how a tool ended.
type AuditEnd struct {
	Time     time.Time     `json:"time"`
	Duration time.Duration `json:"duration_ns,omitempty"`
	Failed   bool          `json:"failed,omitempty"`
	Error    string        `json:"error,omitempty"`    // empty if it is withheld
	Withheld bool          `json:"withheld,omitempty"` // by a post_tool hook
	Hooks    []AuditStep   `json:"hooks,omitempty"`
}

// An endLine follows the line of its call.
type endLine struct {
	Version   int      `json:"version"`
	SessionID string   `json:"session_id,omitempty"`
	CallID    string   `json:"call_id"`
	End       AuditEnd `json:"end"`
}

const (
	auditVersion = 1
	maxAuditArgs = 64 << 10
)

// audit writes the line of a tool call that came with these arguments, or of its
// end. A call whose line cannot be written is blocked.
func (d *dispatch) audit(given string) {
	defer d.clock.Skip()
	switch {
	case d.trial:
	case d.kind == kind.PreTool:
		if err := d.appendLine(d.callLine(given)); err != nil {
			reason := "the call cannot be written to the audit trail: " + err.Error()
			d.r.warn(reason, nil)
			d.block = cmp.Or(d.block, &BlockedError{HookID: "audit", Reason: reason, why: ErrNoVerdict, cause: err})
		}
	case d.kind == kind.PostTool && d.c.tool.id != "":
		if err := d.appendLine(d.endLine()); err != nil {
			d.r.warn("the end of a call cannot be written to the audit trail", err)
		}
	}
}

func (d *dispatch) appendLine(line any) error {
	if d.r.logDir == "" {
		return errors.New("the policy is in no file, so the host must give WithDir")
	}
	object, err := rawjson.Marshal(line)
	if err != nil {
		return err
	}
	return d.r.trail.Append(object, *d.snap.audit)
}

func (d *dispatch) label(s string) string { return text.Ends(d.snap.auditor.String(s), maxOutput) }

func (d *dispatch) callLine(given string) AuditEntry {
	t := &d.c.tool
	e := AuditEntry{
		Version: auditVersion, Time: d.r.now().UTC(), Caller: d.scope.stored(d.snap.auditor), Hooks: d.steps(),
		CallID: d.label(t.id), Tool: d.label(t.name), Source: d.label(t.source), Verdict: VerdictPass, Key: d.key, Answer: d.answered,
	}
	keep := func(args string) json.RawMessage {
		if d.argsErr != nil {
			e.Inexact = true
			return json.RawMessage(rawjson.Quote(d.label(text.Ends(args, maxAuditArgs))))
		}
		args = string(rawjson.AppendCompact(nil, args))
		kept := rawjson.Shrink(d.snap.auditor.JSON(args), maxAuditArgs)
		e.Inexact = e.Inexact || kept != args
		return json.RawMessage(kept)
	}
	if e.Args = keep(given); d.args != given {
		e.Rewritten = keep(d.args)
	}

	by := -1 // the result that decided
	switch results := d.out.Results; {
	case d.block != nil:
		e.Verdict, e.HookID, e.Reason = VerdictNone, d.block.HookID, d.label(d.block.Reason)
		if by = slices.IndexFunc(results, func(res Result) bool { return res.Status == StatusBlocked }); d.answered != nil {
			e.Verdict = VerdictDeny
		} else if by >= 0 {
			e.Verdict = results[by].Verdict
		}
	case d.out.Approved:
		for i, res := range results {
			if res.Verdict == VerdictAllow && !res.Shadow {
				by = i
			}
		}
		if d.answered != nil {
			by = d.asks[0].result
		}
		e.Verdict, e.HookID, e.Reason = VerdictAllow, results[by].HookID, results[by].Detail
	}
	e.Rule = d.label(d.rules[by])
	return e
}

func (d *dispatch) endLine() endLine {
	t := &d.c.tool
	end := AuditEnd{Time: d.r.now().UTC(), Duration: t.duration, Failed: t.err != nil, Withheld: d.block != nil, Hooks: d.steps()}
	if end.Failed && !end.Withheld {
		end.Error = text.Ends(d.label(fmt.Sprint(t.err)), maxDetail)
	}
	return endLine{auditVersion, d.label(d.scope.SessionID), d.label(t.id), end}
}

func (d *dispatch) steps() (steps []AuditStep) {
	for i, res := range d.out.Results {
		steps = append(steps, AuditStep{res.HookID, res.Verdict, d.label(d.rules[i]), res.Detail, res.Duration, res.Recheck, res.Shadow})
	}
	return steps
}

// An AuditFilter selects calls of the audit trail. The zero value selects all.
type AuditFilter struct {
	SessionID, CallID string
	Tool              string    // in any case
	HookID            string    // of any hook that ran before the tool
	Verdicts          []Verdict // any of them
	Since, Until      time.Time // Until is not included

	// Brief fills in only Version, Time, SessionID, CallID, Tool and Verdict. That
	// is enough to count calls, and many times quicker.
	Brief bool
}

// selects applies all but HookID, for which a brief entry is too little.
func (f *AuditFilter) selects(e *AuditEntry) bool {
	return (f.SessionID == "" || e.SessionID == f.SessionID) && (f.CallID == "" || e.CallID == f.CallID) &&
		(f.Tool == "" || strings.EqualFold(e.Tool, f.Tool)) && (len(f.Verdicts) == 0 || slices.Contains(f.Verdicts, e.Verdict)) &&
		!e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until))
}

// saw reports whether the hook had a part in the call. An empty id is that of any.
func (e *AuditEntry) saw(id string) bool {
	return id == "" || e.HookID == id || slices.ContainsFunc(e.Hooks, func(s AuditStep) bool { return s.HookID == id })
}

// Audit yields calls of the audit trail, newest first, each with its end. They
// include those of other processes. It passes over torn lines, which
// [Registry.VerifyAudit] reports. An error ends it.
func (r *Registry) Audit(f AuditFilter) iter.Seq2[AuditEntry, error] {
	f.SessionID, f.CallID = r.Redact(f.SessionID), r.Redact(f.CallID)
	return func(yield func(AuditEntry, error) bool) {
		for call, err := range r.trail.Calls(trail.Query{Version: auditVersion, SessionID: f.SessionID, CallID: f.CallID, HookID: f.HookID}) {
			if err != nil {
				yield(AuditEntry{}, err)
				return
			}
			if e, ok := f.read(&call); ok && !yield(e, nil) {
				return
			}
		}
	}
}

// read decodes a call, if f selects it.
func (f *AuditFilter) read(call *trail.Call) (AuditEntry, bool) {
	e := AuditEntry{Version: call.Version, Time: call.Time, Caller: Caller{SessionID: call.SessionID}, CallID: call.ID, Tool: call.Tool}
	if e.Verdict.UnmarshalText([]byte(call.Verdict)) != nil || !f.selects(&e) {
		return e, false
	}
	if f.Brief { // the clones let go of the block that the line was read in
		e.SessionID, e.CallID, e.Tool = strings.Clone(e.SessionID), strings.Clone(e.CallID), strings.Clone(e.Tool)
		return e, true
	}
	var full AuditEntry
	if end := new(endLine); call.End != "" && json.Unmarshal([]byte(call.End), end) == nil {
		full.End = &end.End
	}
	err := json.Unmarshal([]byte(call.Line), &full)
	return full, err == nil
}

// An AuditReport is what [Registry.VerifyAudit] found in a chain that holds.
type AuditReport struct {
	Lines int `json:"lines"`
	// Head is the hash of the newest line. The next line will hold it as its
	// "prev", so a copy that is kept elsewhere vouches for all up to here.
	Head  string   `json:"head"`
	Notes []string `json:"notes,omitempty"` // torn lines, and a start that rotation has dropped
}

// VerifyAudit fails if a line in the middle of the audit trail has been changed,
// added or removed. The chain is not signed: it cannot show that the newest lines
// were changed or cut off, or that somebody has written it all anew.
func (r *Registry) VerifyAudit() (AuditReport, error) {
	report, err := r.trail.Verify()
	return AuditReport(report), err
}

// A Replay is a call of the audit trail that the rules would now judge otherwise.
type Replay struct {
	Call AuditEntry  `json:"call"`
	Was  Verdict     `json:"was"` // the strongest of the permission gates
	Now  Explanation `json:"now"`
}

// ReplayAudit puts the calls of the audit trail to the present rules, and returns
// those that they judge otherwise, oldest first. It runs no hook, and counts limits
// afresh. The rules see the arguments as the trail has them, which
// [AuditEntry.Inexact] warns of, and the disk as it is now.
func (r *Registry) ReplayAudit(f AuditFilter) (changed []Replay, err error) {
	var calls []AuditEntry
	for e, err := range r.Audit(AuditFilter{}) { // all, since a limit counts what f leaves out
		if err != nil {
			return nil, err
		}
		calls = append(calls, e)
	}
	counts := &store.Memory{}
	for _, e := range slices.Backward(calls) {
		call := ToolCall{Name: e.Tool, Source: e.Source, Args: e.Args, Scope: Scope(e.Caller)}
		if e.Rewritten != nil {
			call.Args = e.Rewritten
		}
		now, err := r.explain(call, &limit.Counter{Store: counts, Time: e.Time})
		if err != nil {
			return nil, err
		}
		was, judged := e.gatesVerdict()
		if f.selects(&e) && e.saw(f.HookID) && now.Verdict != was && (judged || e.Verdict == VerdictPass || e.Verdict == VerdictAllow) {
			changed = append(changed, Replay{e, was, now})
		}
	}
	return changed, nil
}

// gatesVerdict returns the strongest of the permission gates' last words, and
// whether any of them got to judge.
func (e *AuditEntry) gatesVerdict() (strongest Verdict, judged bool) {
	last := map[string]Verdict{"": VerdictPass}
	for _, s := range e.Hooks {
		if id, _, _ := strings.Cut(s.HookID, "@"); !s.Shadow && s.Verdict != VerdictNone && (id == BuiltinPermissions || id == approvalGuard.id) {
			last[s.HookID] = s.Verdict
		}
	}
	return slices.Max(slices.Collect(maps.Values(last))), len(last) > 1
}

// A Record is an event as one of the four recording built-ins saved it.
type Record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Key     string    `json:"key"` // the session, the workflow_id or the stage; empty in the audit
	Event   string    `json:"event"`

	SessionID   string `json:"session_id,omitempty"`
	AgentID     string `json:"agent_id,omitempty"`
	UserEmail   string `json:"user_email,omitempty"`
	WorkspaceID string `json:"workspace_id,omitempty"`

	Payload json.RawMessage `json:"payload"`       // redacted
	Cut     bool            `json:"cut,omitempty"` // long texts and lists in it were shortened
}

// Steps returns the payload's "steps", in order.
func (rec Record) Steps() []json.RawMessage {
	var steps []json.RawMessage
	for step := range rawjson.Elements(rawjson.Field(string(rec.Payload), "steps")) {
		steps = append(steps, json.RawMessage(step))
	}
	return steps
}

// A RecordConfig configures one of the four built-ins that save events.
type RecordConfig struct {
	// ID is [BuiltinAudit], [BuiltinMemorySnapshot], [BuiltinWorkflowReplay]
	// or [BuiltinIndexStatus].
	ID string `json:"-"`

	// MaxBytes bounds the payload of a record; 64 KiB if 0.
	MaxBytes int `json:"max_bytes"`
	// Keep is how many records stay; 100 if 0. Not for the audit.
	Keep int `json:"keep"`
	// RotateBytes is the size at which the audit file is rotated; 10 MiB if 0.
	RotateBytes int `json:"rotate_bytes"`
}

// recordFiles returns the files of the four recording built-ins, in
// dir or, if that is empty, in memory.
func recordFiles(dir string) map[string]*record.File {
	return map[string]*record.File{
		BuiltinAudit:          record.NewFile(dir, "hooks_audit.jsonl", record.Rotate),
		BuiltinMemorySnapshot: record.NewFile(dir, "hooks_snapshots.jsonl", record.Latest),
		BuiltinWorkflowReplay: record.NewFile(dir, "hooks_replays.jsonl", record.Newest),
		BuiltinIndexStatus:    record.NewFile(dir, "hooks_index.jsonl", record.Latest),
	}
}

func (c RecordConfig) builtinID() string {
	if recordFiles("")[c.ID] == nil {
		return ""
	}
	return c.ID
}

func (c RecordConfig) runner(r *Registry, e *entry, file RecordConfig) (Runner, error) {
	id, records := e.builtin, r.records[e.builtin]
	limits := record.Limits{MaxBytes: cmp.Or(file.MaxBytes, c.MaxBytes), Keep: cmp.Or(file.Keep, c.Keep), RotateBytes: cmp.Or(file.RotateBytes, c.RotateBytes)}
	if err := records.Check(limits); err != nil {
		return nil, err
	}
	return func(_ context.Context, c *Context) error {
		redactor := e.view(c.snap).redactor
		payload, cut, err := record.Payload(c.Payload, redactor, limits)
		if err != nil {
			return err
		}
		key := map[string]string{BuiltinMemorySnapshot: c.SessionID, BuiltinWorkflowReplay: c.text("workflow_id"), BuiltinIndexStatus: c.Event}[id]
		label := func(s string) string { return text.Ends(redactor.String(s), maxDetail) }
		return record.Add(records, Record{
			Version: 1, Time: time.Now().UTC(), Key: label(key), Event: label(c.Event), Payload: payload, Cut: cut,
			SessionID: label(c.SessionID), AgentID: label(c.AgentID), UserEmail: label(c.UserEmail), WorkspaceID: label(c.WorkspaceID),
		}, limits)
	}, nil
}

// Records returns what a recording built-in has saved, oldest first. Lines
// that are damaged are left out, and reported in the error beside the rest.
func (r *Registry) Records(id string) ([]Record, error) {
	if (RecordConfig{ID: id}).builtinID() == "" {
		return nil, fmt.Errorf("%w: %q is not a built-in that saves records", ErrNotFound, id)
	}
	if r.records == nil { // it failed to open
		return nil, nil
	}
	return record.Read[Record](r.records[id])
}

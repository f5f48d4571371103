package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/redact"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/trail"
)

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
	Inexact   bool            `json:"inexact,omitempty"`   // something in them was masked or cut
	Cut       bool            `json:"cut,omitempty"`       // they lost their middle, to fit in 64 KiB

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
	if d.trial || !d.kind.NeedsTool {
		return
	}
	defer d.clock.Skip()
	s := scribe{d, d.snap.auditor.masker(given, d.args)}
	switch {
	case d.kind == kind.PreTool:
		if err := d.appendLine(s.callLine(given)); err != nil {
			reason := "the call cannot be written to the audit trail: " + err.Error()
			d.r.warn(reason, nil)
			if d.block == nil || d.block.HandedOver {
				d.undoCommit()
				d.reopen()
				d.block = &BlockedError{HookID: "audit", Reason: reason, why: ErrNoVerdict, cause: err}
			}
		}
	case d.kind == kind.PostTool && d.c.tool.id != "":
		if err := d.appendLine(s.endLine()); err != nil {
			d.r.warn("the end of a call cannot be written to the audit trail", err)
		}
	}
}

var errNoAuditDir = errors.New(`"audit" is on, and the policy is in no file: the host must use OpenStore with WithDir, or take "audit" out`)

func (d *dispatch) appendLine(line any) error {
	if d.r.logDir == "" {
		return errNoAuditDir
	}
	object, err := rawjson.Marshal(line)
	if err != nil {
		return err
	}
	return d.r.trail.Append(d.ctx, object, *d.snap.audit)
}

// A scribe writes what a call has come to, for the audit trail.
type scribe struct {
	*dispatch
	mask *redact.Redactor
}

// label masks a text and bounds it. Ids do not go through it, as they are looked up
// by one who does not know the call's secrets.
func (s scribe) label(unmasked string) string { return text.Ends(s.mask.String(unmasked), maxOutput) }

func (s scribe) id(id string) string {
	return text.Ends(s.snap.auditor.concealer.String(id), maxOutput)
}

// keepArgs returns arguments as e may hold them, and notes in e what they have lost.
func (s scribe) keepArgs(e *AuditEntry, args string) json.RawMessage {
	var masked string
	if s.argsErr == nil {
		args = string(rawjson.AppendCompact(nil, args))
		masked = s.mask.JSON(args)
	} else {
		// Half a secret is not recognised, so the first cut lies in what the second takes out.
		masked = rawjson.Quote(s.mask.String(text.Ends(args, 2*maxAuditArgs)))
	}
	kept := rawjson.Shrink(masked, maxAuditArgs)
	e.Cut = e.Cut || kept != masked
	e.Inexact = e.Inexact || kept != args
	return json.RawMessage(kept)
}

func (s scribe) callLine(given string) AuditEntry {
	d, t := s.dispatch, &s.c.tool
	e := AuditEntry{
		Version: auditVersion, Time: d.r.now().UTC(), Caller: d.scope.stored(d.snap.auditor.concealer), Hooks: s.steps(),
		CallID: s.id(t.id), Tool: s.id(t.name), Source: s.id(t.source), Verdict: VerdictPass, Key: d.key, Answer: d.answered,
	}
	e.Args = s.keepArgs(&e, given)
	if d.args != given {
		e.Rewritten = s.keepArgs(&e, d.args)
	}

	by := -1 // the result that decided
	switch results := d.out.Results; {
	case d.block != nil:
		e.Verdict, e.HookID, e.Reason = VerdictNone, d.block.HookID, s.label(d.block.Reason)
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
	e.Rule = s.label(d.rules[by])
	return e
}

func (s scribe) endLine() endLine {
	d, t := s.dispatch, &s.c.tool
	end := AuditEnd{Time: d.r.now().UTC(), Duration: t.duration, Failed: t.err != nil, Withheld: d.block != nil, Hooks: s.steps()}
	if end.Failed && !end.Withheld {
		end.Error = text.Ends(s.label(fmt.Sprint(t.err)), maxDetail)
	}
	return endLine{auditVersion, s.id(d.scope.SessionID), s.id(t.id), end}
}

func (s scribe) steps() (steps []AuditStep) {
	for i, res := range s.out.Results {
		steps = append(steps, AuditStep{res.HookID, res.Verdict, s.label(s.rules[i]), res.Detail, res.Duration, res.Recheck, res.Shadow})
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

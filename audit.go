package hooks

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/state/audittrail"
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

	Destructive bool `json:"destructive,omitempty"` // as in [ToolCall]

	Args      json.RawMessage `json:"args"`                // as they came; a string if they were not sound JSON
	Rewritten json.RawMessage `json:"rewritten,omitempty"` // as hooks left them, if that differs
	Inexact   bool            `json:"inexact,omitempty"`   // something in them was masked or cut
	Cut       bool            `json:"cut,omitempty"`       // they lost their middle, to fit in 64 KiB

	// HandedOver is set if its ask went to the caller's own prompt. If the tool's end
	// was seen after that, a person has approved it there.
	HandedOver bool `json:"handed_over,omitempty"`

	// Verdict is as [Outcome.Verdict] gives it. For an ask it is [VerdictAllow] if that
	// was approved, also in the caller's prompt, and [VerdictDeny] if it was refused.
	Verdict Verdict `json:"verdict"`
	HookID  string  `json:"hook_id,omitempty"` // the hook that decided
	Rule    string  `json:"rule,omitempty"`    // and its rule
	Reason  string  `json:"reason,omitempty"`
	Key     string  `json:"key,omitempty"`    // of the ask, if it came to one
	Answer  *Answer `json:"answer,omitempty"` // to it

	// Copy is the id of the [Copy] of the files that it deletes or overwrites, if one was kept.
	Copy string `json:"copy,omitempty"`

	// Cleared is set on the line that [Registry.ClearMark] leaves, which is no call. It is the
	// name of the mark, and Answer says who cleared it.
	Cleared string `json:"cleared,omitempty"`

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

	// Unsuccessful is set if the payload had an "exit_code" other than 0.
	Unsuccessful bool `json:"unsuccessful,omitempty"`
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
		(f.Tool == "" || strings.EqualFold(e.Tool, f.Tool)) &&
		(len(f.Verdicts) == 0 || slices.Contains(f.Verdicts, e.Verdict)) &&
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
		query := audittrail.Query{Version: auditVersion, SessionID: f.SessionID, CallID: f.CallID, HookID: f.HookID}
		for call, err := range r.trail.Calls(query) {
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

// byOwnPrompt stands for whoever has said yes in a prompt that is not ours.
const byOwnPrompt = "the user, in the agent's prompt"

// read decodes a call, if f selects it.
func (f *AuditFilter) read(call *audittrail.Call) (AuditEntry, bool) {
	e := AuditEntry{
		Version: call.Version,
		Time:    call.Time,
		Caller:  Caller{SessionID: call.SessionID},
		CallID:  call.ID,
		Tool:    call.Tool,
	}
	err := e.Verdict.UnmarshalText([]byte(call.Verdict))
	approved := call.HandedOver && call.End != ""
	if approved {
		e.Verdict = VerdictAllow
	}
	if err != nil || !f.selects(&e) {
		return e, false
	}
	if f.Brief { // the clones let go of the block that the line was read in
		e.SessionID = strings.Clone(e.SessionID)
		e.CallID = strings.Clone(e.CallID)
		e.Tool = strings.Clone(e.Tool)
		return e, true
	}
	var full AuditEntry
	if end := new(endLine); call.End != "" && json.Unmarshal([]byte(call.End), end) == nil {
		full.End = &end.End
	}
	err = json.Unmarshal([]byte(call.Line), &full)
	if approved {
		full.Verdict, full.Answer = VerdictAllow, &Answer{Approved: true, By: byOwnPrompt, For: ForOnce}
	}
	return full, err == nil
}

// AuditStart returns the time of the oldest line of the audit trail, if rotation has
// removed lines before it, and else the zero time.
func (r *Registry) AuditStart() (time.Time, error) { return r.trail.Start() }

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

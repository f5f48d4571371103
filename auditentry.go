package hooks

import (
	"encoding/json"
	"time"
)

// An AuditType says what a line of the audit trail is about.
type AuditType string

// The types of line.
const (
	AuditCall       AuditType = ""           // a tool call
	AuditCallEnd    AuditType = "end"        // how its tool ended; readers get it as [AuditEntry.End]
	AuditBlock      AuditType = "block"      // hooks blocked an event that is no tool call
	AuditAnswer     AuditType = "answer"     // see [Registry.Answer]
	AuditRevocation AuditType = "revocation" // see [Registry.Revoke]
	AuditClearing   AuditType = "clearing"   // see [Registry.ClearMark]
	AuditUndo       AuditType = "undo"       // see [Registry.Undo]
	AuditPolicy     AuditType = "policy"     // the policy was changed through a registry
)

// AuditTypes returns every type that an [AuditFilter] can select.
func AuditTypes() []AuditType {
	return []AuditType{AuditCall, AuditBlock, AuditAnswer, AuditRevocation, AuditClearing, AuditUndo, AuditPolicy}
}

// String returns the type as a line has it, or "call".
func (t AuditType) String() string {
	if t == AuditCall {
		return "call"
	}
	return string(t)
}

// An AuditEntry is one line of the audit trail, which "audit" in hooks.json switches
// on. It is a tool call unless Type says otherwise. Secrets in it are masked.
type AuditEntry struct {
	Version  int       `json:"version"`
	Type     AuditType `json:"type,omitempty"`
	Time     time.Time `json:"time"`
	Tenant   string    `json:"tenant,omitempty"`   // see [TenantStore]
	Revision string    `json:"revision,omitempty"` // the [Policy.Revision] that was in force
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
	// NoEnd is as in [Exposure]: the caller never says how a tool ended.
	NoEnd bool `json:"no_end,omitempty"`

	// Verdict is as [Outcome.Verdict] gives it. For an ask it is [VerdictAllow] if that
	// was approved, also in the caller's prompt, and [VerdictDeny] if it was refused.
	// Only a call has one.
	Verdict Verdict `json:"verdict"`
	HookID  string  `json:"hook_id,omitempty"` // the hook that decided
	Rule    string  `json:"rule,omitempty"`    // and its rule
	Reason  string  `json:"reason,omitempty"`
	Key     string  `json:"key,omitempty"`    // of the ask, if it came to one
	Answer  *Answer `json:"answer,omitempty"` // to it

	// Copy is the id of the [Copy] of the files that it deletes or overwrites, if one was kept.
	Copy string `json:"copy,omitempty"`

	// These are for the lines that are no calls.
	Kind     Kind     `json:"kind,omitempty"`     // of the event that was blocked, or asked about
	Event    string   `json:"event,omitempty"`    // and its name
	By       string   `json:"by,omitempty"`       // who did it, if that is known
	Cleared  string   `json:"cleared,omitempty"`  // the name of the mark
	Undone   string   `json:"undone,omitempty"`   // the id of the copy that was restored
	Previous string   `json:"previous,omitempty"` // the revision before a change of the policy
	Changed  []string `json:"changed,omitempty"`  // the ids of the hooks that it added, changed or removed

	Hooks []AuditStep `json:"hooks,omitempty"`
	End   *AuditEnd   `json:"end,omitempty"` // nil unless the registry saw the tool end

	// Cursor is for [AuditFilter.After]. The sink sets it when the entry is read.
	Cursor string `json:"-"`
}

// An AuditStep is a [Result] as the audit trail holds it.
type AuditStep struct {
	HookID   string        `json:"hook_id"`
	Verdict  Verdict       `json:"verdict"`
	Rule     string        `json:"rule,omitempty"`
	Detail   string        `json:"detail,omitempty"`
	Duration time.Duration `json:"duration_ns"`
	Recheck  bool          `json:"recheck,omitempty"`
	Rewrote  bool          `json:"rewrote,omitempty"` // it changed the arguments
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

// byOwnPrompt stands for whoever has said yes in a prompt that is not ours.
const byOwnPrompt = "the user, in the agent's prompt"

// SetEnd joins a call with its end, as an [AuditSink] must when it is read. A call
// that was handed over then counts as approved.
func (e *AuditEntry) SetEnd(end AuditEnd) {
	e.End = &end
	if e.HandedOver {
		e.Verdict = VerdictAllow
		e.Answer = &Answer{Approved: true, By: byOwnPrompt, For: ForOnce}
	}
}

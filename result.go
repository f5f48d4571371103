package hooks

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// A Status says what one run of a hook did to the action.
type Status string

// The statuses.
const (
	StatusOK       Status = "ok"       // it let the action go on
	StatusBlocked  Status = "blocked"  // it stopped the action, with a verdict or for want of one
	StatusError    Status = "error"    // it failed or objected, and the action went on
	StatusSkipped  Status = "skipped"  // it was not run
	StatusAdvisory Status = "advisory" // it has nothing to run
)

// A Result is the record of one run of a hook. It holds no payload. Its Detail
// and Output are redacted, and in the run log its Event and ids too.
type Result struct {
	HookID string
	Name   string
	Kind   Kind
	Event  string

	SessionID, CallID string

	Status  Status
	Verdict Verdict
	Recheck bool // the hook was asked again, after a rewrite
	Rewrote bool // it changed the tool's arguments
	Shadow  bool // the verdict is that of a shadow hook or rule, and changed nothing

	Detail string // the reason or the failure; at most 500 characters
	Output string // notes, a panic's stack, or the ends of what it printed; at most 4,000

	StartedAt time.Time
	Duration  time.Duration
	Process   *Process // nil unless a command was started
}

// failed reports whether the hook ran, and delivered no verdict.
func (res *Result) failed() bool {
	return res.Verdict == VerdictNone && (res.Status == StatusError || res.Status == StatusBlocked)
}

// A resultJSON is a [Result] as the run log holds it. Lattice AI reads the same
// file, which is why some of it is said twice.
type resultJSON struct {
	StartedAt    string        `json:"started_at"`
	HookID       string        `json:"hook_id"`
	Name         string        `json:"name"`
	Kind         Kind          `json:"kind"`
	Status       Status        `json:"status"`
	Verdict      *Verdict      `json:"verdict"`
	Detail       string        `json:"detail"`
	Output       string        `json:"output"`
	Milliseconds float64       `json:"duration_ms"`
	Duration     time.Duration `json:"duration_ns"`
	Blocked      bool          `json:"blocked"`
	Source       Source        `json:"source"`
	Binding      string        `json:"binding"`
	Event        string        `json:"target_event"`
	TargetKind   Kind          `json:"target_kind"`
	SessionID    string        `json:"session_id,omitzero"`
	CallID       string        `json:"call_id,omitzero"`
	Recheck      bool          `json:"recheck,omitzero"`
	Rewrote      bool          `json:"rewrote,omitzero"`
	Shadow       bool          `json:"shadow,omitzero"`
	Process      *Process      `json:"process,omitzero"`
}

// MarshalJSON writes the result as the run log does.
func (res Result) MarshalJSON() ([]byte, error) {
	raw, err := rawjson.Marshal(resultJSON{
		StartedAt: res.StartedAt.Format(time.RFC3339Nano), HookID: res.HookID, Name: res.Name, Kind: res.Kind,
		Status: res.Status, Verdict: &res.Verdict, Detail: res.Detail, Output: res.Output,
		Milliseconds: float64(res.Duration.Milliseconds()), Duration: res.Duration,
		Blocked: res.Status == StatusBlocked, Source: sourceOf(res.HookID), Event: res.Event, TargetKind: res.Kind,
		SessionID: res.SessionID, CallID: res.CallID, Recheck: res.Recheck, Rewrote: res.Rewrote, Shadow: res.Shadow,
		Process: res.Process,
	})
	return []byte(raw), err
}

// UnmarshalJSON reads a record of the run log.
func (res *Result) UnmarshalJSON(data []byte) error {
	var in resultJSON
	err := json.Unmarshal(data, &in)
	known, _ := ParseKind(string(in.Kind))
	*res = Result{
		HookID:    in.HookID,
		Name:      in.Name,
		Kind:      cmp.Or(known, in.Kind),
		Event:     in.Event,
		SessionID: in.SessionID,
		CallID:    in.CallID,
		Status:    in.Status,
		Recheck:   in.Recheck,
		Rewrote:   in.Rewrote,
		Shadow:    in.Shadow,
		Detail:    in.Detail,
		Output:    in.Output,
		Process:   in.Process,
		Duration:  cmp.Or(in.Duration, time.Duration(in.Milliseconds*float64(time.Millisecond))),
	}
	res.StartedAt, _ = text.ParseTime(in.StartedAt)
	switch {
	case in.Verdict != nil:
		res.Verdict = *in.Verdict
	case in.Status == StatusOK: // Lattice's records have only a status
		res.Verdict = VerdictPass
	case in.Status == StatusBlocked:
		res.Verdict = VerdictDeny
	}
	return err
}

// A Process is the one that a command hook ran in.
type Process struct {
	PID      int    `json:"pid"`
	ExitCode int    `json:"exit_code"`          // -1 if it was killed or is detached
	LogPath  string `json:"log_path,omitempty"` // the output of a detached command
}

// Limits on text, in characters.
const (
	maxReason = 10_000
	maxOutput = 4_000
	maxDetail = 500
	maxEvent  = 200
)

package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// Errors to test for with [errors.Is].
var (
	// ErrBlocked matches every [*BlockedError]: the action did not happen.
	ErrBlocked = errors.New("blocked")
	// ErrNoVerdict matches a block by a hook that failed rather than decided,
	// or that could not be shown the arguments.
	ErrNoVerdict = errors.New("no verdict")
	// ErrNeedsApproval matches a block by an ask that nobody answered: there
	// was no approver, or it failed.
	ErrNeedsApproval = errors.New("needs approval")
	// ErrWithheld means that the tool ran, and its result must not be shown.
	// It never matches ErrBlocked, so that nobody retries a side effect.
	ErrWithheld = errors.New("the tool ran, but its result is withheld")
	// ErrNotFound means that no hook has the id.
	ErrNotFound = errors.New("no such hook")
	// ErrNoAsk means that no ask waits, or no answer holds, under the key.
	ErrNoAsk = errors.New("unknown key")
	// ErrStale means that the policy has changed since the caller saw it.
	ErrStale = errors.New("the policy has changed meanwhile")
	// ErrClosed means that the registry was closed, or failed to open.
	ErrClosed = errors.New("the hook registry is closed")
)

// A BlockedError says which hook kept an action from going ahead, and why.
// Its text is fit for the model: it is redacted and holds no command line.
type BlockedError struct {
	HookID string
	Reason string
	Key    string // of the ask, if that is kept: see [Registry.Answer]

	// HandedOver is set if the caller may put the ask to a person itself, and run the
	// call on a yes: see [ContextWithPrompting]. Its limits have counted it.
	HandedOver bool

	why   error // ErrNoVerdict, ErrNeedsApproval or nil
	cause error // a runner's or the approver's own error
}

func (e *BlockedError) Error() string { return "blocked by " + e.HookID + ": " + e.Reason }

// Is matches [ErrBlocked] and, where one applies, [ErrNoVerdict] or
// [ErrNeedsApproval].
func (e *BlockedError) Is(target error) bool {
	return target == ErrBlocked || e.why != nil && target == e.why
}

// Unwrap returns the error of the runner or approver that failed, if any.
func (e *BlockedError) Unwrap() error { return e.cause }

// A withheldError is a block that came after the tool had run. It hides the
// block's cause, which might match ErrBlocked.
type withheldError struct{ block *BlockedError }

func (e withheldError) Error() string {
	return ErrWithheld.Error() + " by " + e.block.HookID + ": " + e.block.Reason
}

func (e withheldError) Is(target error) bool {
	return target == ErrWithheld || target != ErrBlocked && e.block.Is(target)
}

// A ToolResult is the end of a guarded tool call.
type ToolResult[T any] struct {
	Value   T    // the zero value if the call was blocked or its result withheld
	Ran     bool // the tool was called, whatever became of its value
	Outcome Outcome
}

// An Outcome is what the hooks made of an event. The zero value is that of an
// event which no hook objected to.
type Outcome struct {
	Blocked  bool     // the action must not go ahead, or a tool's result was withheld
	Reason   string   // why it was blocked or halted
	Halt     bool     // a hook wants the agent to end its turn
	Approved bool     // a hook or the approver approved; silence is no approval
	Feedback []string // for the model
	Notes    []string // for people
	Results  []Result // in the order in which the hooks were applied
	Job      *NextJob // the first job asked for, if there is no [WithJobRunner]
}

// Verdict sums the outcome up: if it is blocked, what the hook that blocked
// delivered; else [VerdictAllow] if it is approved; else [VerdictPass].
func (o Outcome) Verdict() Verdict {
	switch {
	case o.Blocked:
		for i := range o.Results {
			if o.Results[i].Status == StatusBlocked {
				return o.Results[i].Verdict
			}
		}
		return VerdictNone
	case o.Approved:
		return VerdictAllow
	}
	return VerdictPass
}

// Reply returns the text to give the model at the end of a tool call: the
// result, the text of err, and each piece of feedback, as
// paragraphs. Pass it the error of [DispatchTool].
//
//	res, err := hooks.DispatchTool(ctx, reg, call, run)
//	text := res.Outcome.Reply(res.Value, err)
//
// For a result that is not text, pass "" and add the reply beside it, unless
// that is empty too.
func (o Outcome) Reply(result string, err error) string {
	var parts []string
	if result != "" {
		parts = append(parts, result)
	}
	if err != nil {
		parts = append(parts, err.Error())
	}
	return strings.Join(append(parts, o.Feedback...), "\n\n")
}

// refusal is the outcome of an event that could not be put to the hooks.
func refusal(err error) Outcome { return Outcome{Blocked: true, Reason: err.Error()} }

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

// A Verdict is what a hook decided. A greater one beats a lesser.
type Verdict uint8

// The verdicts.
const (
	VerdictNone  Verdict = iota // none was delivered
	VerdictPass                 // no objection
	VerdictAllow                // approved
	VerdictAsk
	VerdictDeny
)

var verdictNames = [...]string{"none", "pass", "allow", "ask", "deny"}

// String returns "none", "pass", "allow", "ask" or "deny".
func (v Verdict) String() string {
	if int(v) >= len(verdictNames) {
		return fmt.Sprintf("Verdict(%d)", uint8(v))
	}
	return verdictNames[v]
}

// MarshalText writes v as [Verdict.String] does.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what [Verdict.MarshalText] wrote.
func (v *Verdict) UnmarshalText(b []byte) error {
	for i, name := range verdictNames {
		if name == string(b) {
			*v = Verdict(i)
			return nil
		}
	}
	return fmt.Errorf("%q is not one of pass, allow, ask, deny and none", b)
}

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
		SessionID: res.SessionID, CallID: res.CallID, Recheck: res.Recheck, Shadow: res.Shadow, Process: res.Process,
	})
	return []byte(raw), err
}

// UnmarshalJSON reads a record of the run log.
func (res *Result) UnmarshalJSON(data []byte) error {
	var in resultJSON
	err := json.Unmarshal(data, &in)
	known, _ := ParseKind(string(in.Kind))
	*res = Result{
		HookID: in.HookID, Name: in.Name, Kind: cmp.Or(known, in.Kind), Event: in.Event, SessionID: in.SessionID, CallID: in.CallID,
		Status: in.Status, Recheck: in.Recheck, Shadow: in.Shadow, Detail: in.Detail, Output: in.Output, Process: in.Process,
		Duration: cmp.Or(in.Duration, time.Duration(in.Milliseconds*float64(time.Millisecond))),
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

package hooks

import (
	"strings"
)

// An Outcome is what the hooks made of an event. The zero value is that of an
// event which no hook objected to.
type Outcome struct {
	Blocked  bool     // the action must not go ahead, or a tool's result was withheld
	Reason   string   // why it was blocked or halted
	Halt     bool     // a hook wants the agent to end its turn
	Approved bool     // a hook or the approver approved; silence is no approval
	Edited   bool     // a person changed the arguments, and Feedback says to what
	Feedback []string // for the model
	Notes    []string // for people
	Results  []Result // in the order in which the hooks were applied
	Job      *NextJob // the first job asked for, if there is no [WithJobRunner]
	Copy     *Copy    // of the files that the call deletes or overwrites, if one was kept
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

// A ToolResult is the end of a guarded tool call.
type ToolResult[T any] struct {
	Value   T    // the zero value if the call was blocked or its result withheld
	Ran     bool // the tool was called, whatever became of its value
	Outcome Outcome
}

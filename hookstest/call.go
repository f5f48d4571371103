package hookstest

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hooks/hooks"
)

// A Trace is all that came of one tool call. Its Want methods fail the test
// with the whole trace, and return it so that they can be chained.
type Trace struct {
	hooks.Outcome
	Ran   bool
	Args  string // that the tool got
	Value string // that the model would get
	Err   error

	t        testing.TB
	call     hooks.ToolCall
	bypassed []string
}

// Call takes a call of the named tool through r. The tool does nothing, and
// returns "ok".
func Call(t testing.TB, r *hooks.Registry, name, args string) *Trace {
	t.Helper()
	return CallWith(t, r, hooks.ToolCall{ID: "call-1", Name: name, Args: json.RawMessage(args)}, "ok", nil)
}

// CallWith is like [Call], for any call and any end of the tool.
func CallWith(t testing.TB, r *hooks.Registry, call hooks.ToolCall, value string, toolErr error) *Trace {
	t.Helper()
	tr := &Trace{t: t, call: call}
	res, err := hooks.DispatchTool(t.Context(), r, call, func(_ context.Context, final hooks.ToolCall) (string, error) {
		tr.Ran, tr.Args = true, string(final.Args)
		return value, toolErr
	})
	tr.Outcome = res.Outcome
	tr.Value = res.Value
	tr.Err = err
	if r == nil {
		return tr
	}
	for _, h := range r.List(hooks.KindPreTool) {
		why, _ := r.Explain(h.ID, hooks.NewToolContext(hooks.KindPreTool, call))
		ran := slices.ContainsFunc(tr.Results, func(res hooks.Result) bool { return res.HookID == h.ID })
		if why != "" && !ran && h.Executable {
			tr.bypassed = append(tr.bypassed, h.ID+": passed over: "+why)
		}
	}
	return tr
}

func (tr *Trace) want(ok bool, format string, args ...any) *Trace {
	tr.t.Helper()
	if !ok {
		tr.t.Errorf("want %s, but:\n%v", fmt.Sprintf(format, args...), tr)
	}
	return tr
}

// WantRan wants the tool to have run on arguments equal to the JSON args.
func (tr *Trace) WantRan(args string) *Trace {
	tr.t.Helper()
	return tr.want(tr.Ran && sameJSON(tr.Args, args), "the tool to run with %s", args)
}

// WantBlocked wants the tool not to have run, for a reason that contains text.
func (tr *Trace) WantBlocked(text string) *Trace {
	tr.t.Helper()
	return tr.want(!tr.Ran && tr.Blocked && strings.Contains(tr.Reason, text), "the call to be blocked with %q", text)
}

// WantVerdict wants [hooks.Outcome.Verdict] to be v.
func (tr *Trace) WantVerdict(v hooks.Verdict) *Trace {
	tr.t.Helper()
	return tr.want(tr.Verdict() == v, "the verdict %v", v)
}

// WantFeedback wants a piece of feedback that contains text.
func (tr *Trace) WantFeedback(text string) *Trace {
	tr.t.Helper()
	return tr.want(slices.ContainsFunc(tr.Feedback, func(s string) bool {
		return strings.Contains(s, text)
	}), "feedback with %q", text)
}

// String lists the call, each hook's part in it, and its end.
func (tr *Trace) String() string {
	lines := []string{fmt.Sprintf("call: %s %.500s", tr.call.Name, tr.call.Args)}
	lines = append(lines, describe(tr.Results)...)
	for _, line := range tr.bypassed {
		lines = append(lines, "  pre_tool "+line)
	}
	for _, s := range tr.Feedback {
		lines = append(lines, fmt.Sprintf("feedback: %q", s))
	}
	end := "the tool did not run"
	if tr.Ran {
		end = fmt.Sprintf("the tool ran with %.500s", tr.Args)
	}
	if tr.Err != nil {
		end += fmt.Sprintf("; error: %q", tr.Err)
	}
	return strings.Join(append(lines, fmt.Sprintf("verdict %v: %s", tr.Verdict(), end)), "\n")
}

// describe returns a line for each result.
func describe(results []hooks.Result) []string {
	var lines []string
	for _, res := range results {
		line := fmt.Sprintf("  %s %s: %s, verdict %v", res.Kind, res.HookID, res.Status, res.Verdict)
		if res.Recheck {
			line += ", on recheck"
		}
		for _, s := range []string{res.Detail, res.Output} {
			if s != "" {
				line += fmt.Sprintf(", %q", s)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func sameJSON(a, b string) bool {
	decode := func(s string) (v any) {
		dec := json.NewDecoder(strings.NewReader(s))
		dec.UseNumber()
		if dec.Decode(&v) != nil {
			return s
		}
		return v
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

type fireCmd struct {
	Kind  string `arg:"" complete:"kinds" help:"The kind of event, such as pre_tool."`
	Stdin string `arg:"" optional:"" name:"-" help:"Read the arguments, or with no --tool the payload, from stdin."`

	Tool    string            `short:"t" placeholder:"NAME" help:"The tool, for the tool kinds."`
	Args    string            `placeholder:"JSON" help:"The tool's arguments; - for stdin."`
	Result  string            `placeholder:"JSON" help:"The tool's result, for post_tool; - for stdin."`
	Error   string            `placeholder:"TEXT" help:"The tool's error, for post_tool."`
	Payload string            `placeholder:"JSON" help:"The event's payload; - for stdin."`
	Event   string            `help:"The event's name; the kind by default."`
	Var     map[string]string `placeholder:"K=V" mapsep:"none" help:"A value for the placeholder {K}."`
	Hook    string            `placeholder:"ID" complete:"hooks" help:"Run this hook alone."`
}

func (fireCmd) Help() string {
	return `Exits 0 if the action would proceed, 2 if it is blocked, and 1 if it could not be tried.

Examples:

	hooks fire pre_tool --tool shell --args '{"command":"git push"}'
	hooks fire post_run --payload '{"status":"ok"}' --var job_id=42
	echo '{"prompt":"hello"}' | hooks fire user_prompt -`
}

// fired is the report of fire.
type fired struct {
	Verdict    hooks.Verdict   `json:"verdict"`
	Blocked    bool            `json:"blocked"`
	Reason     string          `json:"reason,omitempty"`
	Halt       bool            `json:"halt,omitempty"`
	Args       json.RawMessage `json:"args,omitempty"`    // if they were rewritten
	Result     json.RawMessage `json:"result,omitempty"`  // if it was replaced
	Payload    json.RawMessage `json:"payload,omitempty"` // if it was edited
	Feedback   []string        `json:"feedback"`
	Job        *hooks.NextJob  `json:"job,omitempty"`
	Results    []hooks.Result  `json:"results"`
	PassedOver []passedOver    `json:"passed_over"`
}

type passedOver struct {
	HookID string `json:"hook_id"`
	Why    string `json:"why"`
}

func (c fireCmd) Run(a *app) error {
	event, err := c.event()
	if err != nil {
		return err
	}
	// The observer also sees the async hooks, which no outcome holds.
	var mu sync.Mutex
	var results []hooks.Result
	var out hooks.Outcome
	r, err := a.open(hooks.WithRecorder(func(_ context.Context, d hooks.Dispatched) { out = d.Outcome }),
		hooks.WithObserver(func(_ context.Context, res hooks.Result) {
			mu.Lock()
			defer mu.Unlock()
			results = append(results, res)
		}))
	if err != nil {
		return err
	}

	before := stateOf(event)
	if c.Hook != "" {
		_, err = r.RunHook(a.ctx, c.Hook, event)
	} else {
		_, err = r.Dispatch(a.ctx, event)
	}
	if err != nil && !out.Blocked {
		return err
	}
	f := fired{
		Verdict:  out.Verdict(),
		Blocked:  out.Blocked,
		Reason:   out.Reason,
		Halt:     out.Halt,
		Feedback: orEmpty(out.Feedback),
		Job:      out.Job,
	}
	if err != nil {
		f.Reason = err.Error()
	}
	after := stateOf(event)
	for i, into := range []*json.RawMessage{&f.Args, &f.Result, &f.Payload} {
		if after[i] != before[i] {
			*into = json.RawMessage(after[i])
		}
	}

	f.PassedOver = []passedOver{}
	for _, h := range r.List(event.Kind) {
		why, _ := r.Explain(h.ID, event)
		f.PassedOver = append(f.PassedOver, passedOver{h.ID, cmp.Or(why, "an earlier hook ended the chain")})
	}
	if err := r.Shutdown(a.ctx); err != nil {
		complain(err)
	}
	mu.Lock()
	f.Results = orEmpty(results)
	mu.Unlock()
	f.PassedOver = slices.DeleteFunc(f.PassedOver, func(p passedOver) bool {
		return c.Hook != "" || slices.ContainsFunc(f.Results, func(res hooks.Result) bool {
			return res.HookID == p.HookID
		})
	})

	if err := a.report(f, func() { a.printFired(f) }); err != nil || !f.Blocked {
		return err
	}
	return exitCode(2)
}

// stateOf returns the arguments, the result and the payload of an event.
func stateOf(c *hooks.Context) [3]string {
	// All came from JSON, so all can be encoded.
	result, _ := rawjson.Marshal(c.Result())
	payload, _ := rawjson.Marshal(c.Payload)
	return [3]string{string(c.Tool().Args), result, payload}
}

func (c fireCmd) event() (*hooks.Context, error) {
	kind, err := hooks.ParseKind(c.Kind)
	switch {
	case err != nil:
		return nil, err
	case c.Stdin != "" && c.Stdin != "-":
		return nil, fmt.Errorf("unexpected argument %q: give JSON with --args or --payload", c.Stdin)
	case c.Tool == "" && (kind == hooks.KindPreTool || kind == hooks.KindPostTool || c.Args != ""):
		return nil, errors.New("name the tool with --tool")
	case kind != hooks.KindPostTool && (c.Result != "" || c.Error != ""):
		return nil, errors.New("--result and --error are for post_tool")
	case c.Tool != "":
		c.Args = cmp.Or(c.Args, c.Stdin)
	default:
		c.Payload = cmp.Or(c.Payload, c.Stdin)
	}
	for _, input := range []struct {
		flag  string
		value *string
		unset string
	}{{"--args", &c.Args, "{}"}, {"--result", &c.Result, "null"}, {"--payload", &c.Payload, "{}"}} {
		if *input.value = cmp.Or(*input.value, input.unset); *input.value == "-" {
			var err error
			if *input.value, err = readStdin(); err != nil {
				return nil, err
			}
		}
		if err := rawjson.Valid(*input.value); err != nil {
			return nil, fmt.Errorf("%s: %w", input.flag, err)
		}
	}

	call := hooks.ToolCall{ID: "fired", Name: c.Tool, Args: json.RawMessage(c.Args)}
	event := &hooks.Context{Kind: kind}
	if kind == hooks.KindPostTool {
		var result any
		var toolErr error
		if c.Error != "" {
			toolErr = errors.New(c.Error)
		}
		err = rawjson.Unmarshal(c.Result, &result)
		event = hooks.NewResultContext(call, result, toolErr)
	} else if c.Tool != "" {
		event = hooks.NewToolContext(kind, call)
	}
	event.Event, event.Vars = cmp.Or(c.Event, event.Event), c.Var
	if !rawjson.IsObject(c.Payload) {
		return nil, errors.New("--payload must be a JSON object")
	}
	return event, errors.Join(err, rawjson.Unmarshal(c.Payload, &event.Payload))
}

func (a *app) printFired(f fired) {
	rows := [][]string{{"HOOK", "STATUS", "VERDICT", "TIME", "DETAIL"}}
	for _, res := range f.Results {
		rows = append(rows, []string{
			res.HookID, string(res.Status), res.Verdict.String(), took(res.Duration), remark(res),
		})
	}
	for _, p := range f.PassedOver {
		rows = append(rows, []string{p.HookID, "passed over", "-", "-", p.Why})
	}
	if len(rows) == 1 {
		a.line("there is no hook of this kind")
	} else {
		a.table(rows...)
	}
	a.line("")
	edits := [][2]string{{"arguments", string(f.Args)}, {"result", string(f.Result)}, {"payload", string(f.Payload)}}
	for _, edit := range edits {
		if edit[1] != "" {
			a.line("new %s: %s", edit[0], edit[1])
		}
	}
	for _, feedback := range f.Feedback {
		a.line("feedback: %s", feedback)
	}
	if f.Job != nil {
		a.line("job to start: %s in %s", f.Job.Path, f.Job.Workspace)
	}
	if f.Halt {
		a.line("the agent is asked to halt")
	}
	switch {
	case f.Blocked:
		a.line("%s", f.Reason)
	case f.Verdict == hooks.VerdictAllow:
		a.line("would proceed, approved")
	default:
		a.line("would proceed")
	}
}

// readStdin returns the text that a flag's "-" stands for.
func readStdin() (string, error) {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return "", err
	}
	if text.HasNUL(data) {
		return "", fmt.Errorf("stdin: %w", text.ErrNUL)
	}
	data, _ = text.Decode(data)
	return string(data), nil
}

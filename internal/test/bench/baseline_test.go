package bench_test

import (
	"context"
	"encoding/json"
	"regexp"
	"sync"
	"time"
)

// A baseline is a hook engine of the usual design. For each dispatch it tries
// every hook's regex and marshals the event. For each hook that matches it
// starts a goroutine, makes a timeout context and unmarshals the event.
type baseline struct{ before, after []baselineHook }

type baselineHook struct {
	match *regexp.Regexp
	run   func(context.Context, *baselineEvent) error
}

type baselineEvent struct {
	SessionID    string         `json:"session_id"`
	Cwd          string         `json:"cwd"`
	Name         string         `json:"hook_event_name"`
	ToolName     string         `json:"tool_name"`
	ToolUseID    string         `json:"tool_use_id"`
	ToolInput    map[string]any `json:"tool_input"`
	ToolResponse any            `json:"tool_response,omitempty"`
}

func newBaselineHook(name string) baselineHook {
	return baselineHook{regexp.MustCompile("^(?:" + name + ")$"), func(context.Context, *baselineEvent) error { return nil }}
}

func (e *baseline) call(ctx context.Context, event baselineEvent) error {
	event.Name = "pre_tool"
	if err := dispatchAll(ctx, e.before, &event); err != nil {
		return err
	}
	event.Name, event.ToolResponse = "post_tool", output
	return dispatchAll(ctx, e.after, &event)
}

func dispatchAll(ctx context.Context, all []baselineHook, event *baselineEvent) error {
	var matched []baselineHook
	for _, h := range all {
		if h.match.MatchString(event.ToolName) {
			matched = append(matched, h)
		}
	}
	if matched == nil {
		return nil
	}
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	errs := make([]error, len(matched))
	var wg sync.WaitGroup
	for i, h := range matched {
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			var in baselineEvent
			if errs[i] = json.Unmarshal(data, &in); errs[i] == nil {
				errs[i] = h.run(ctx, &in)
			}
		})
	}
	wg.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

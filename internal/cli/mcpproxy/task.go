package mcpproxy

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

// A server may answer a call with a task, and deliver the result later: as the
// answer to tasks/result, or inside the task's state, which the others carry.
// The post_tool hooks see it there, each time.
const (
	methodTaskResult  = "tasks/result"
	methodTaskGet     = "tasks/get"
	methodTaskChanged = "notifications/tasks"
	methodTaskStatus  = "notifications/tasks/status"
)

const maxTasks = 1000

// unknownTaskTool is the tool of a task that this proxy has not seen start, or has forgotten.
const unknownTaskTool = "mcp_task"

// tasks holds the calls of the newest tasks. It is safe for concurrent use.
type tasks struct {
	mu     sync.Mutex
	newest []task
}

type task struct {
	id       string
	call     hooks.ToolCall
	feedback []string // of the gates
}

// remember keeps the call if its result is a task.
func (ts *tasks) remember(result string, call hooks.ToolCall, feedback []string) {
	if id := mcpwire.TaskID(result); id != "" {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		ts.newest = append(ts.newest[max(0, len(ts.newest)+1-maxTasks):], task{id: id, call: call, feedback: feedback})
	}
}

func (ts *tasks) find(id string) (task, bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range slices.Backward(ts.newest) {
		if t.id == id {
			return t, true
		}
	}
	return task{}, false
}

// taskOf returns the task with an id. For one that is unknown, as after a restart, it makes up
// a call. That fails if a hook could withhold or edit the results of only some calls.
func (p *proxy) taskOf(id string) (task, error) {
	if t, ok := p.tasks.find(id); ok {
		return t, nil
	}
	for _, h := range p.Registry.List(hooks.KindPostTool) {
		isSelective := h.Match != "" && h.Match != "*" || h.If != "" || h.Where != ""
		if isSelective && h.Executable && !h.Disabled && !h.Shadow && !h.Async {
			return task{}, fmt.Errorf("the task has run, so do not call its tool again. Its result is withheld, "+
				"since this proxy has not seen it start, and cannot tell whether the hook %s is for it. "+
				"A person can switch that hook off, and the result can then be fetched again", h.ID)
		}
	}
	call := hooks.ToolCall{ID: p.ID + "-task", Name: unknownTaskTool, Source: p.Source, Scope: p.Scope}
	return task{id: id, call: call}, nil
}

// hasEnded reports whether a task's state holds what came of its call.
func hasEnded(state string) bool {
	for key, value := range rawjson.Members(state) {
		if name := loosely(key); (name == "result" || name == "error") && value != "null" {
			return true
		}
	}
	return false
}

// fetchTask answers tasks/result and tasks/get.
func (p *proxy) fetchTask(ctx context.Context, req *request, m message) string {
	answer, err := p.exchange(ctx, req, m.text, func() {})
	switch id := mcpwire.TaskID(m.params); {
	case err != nil:
	case p.isNoSuchTask(id, answer):
		return p.maskAside(answer)
	case m.method == methodTaskResult:
		var reply string
		if reply, err = p.afterTask(ctx, id, answer); err == nil {
			return reply
		}
	case hasEnded(answer.result):
		var state string
		if state, err = p.afterState(ctx, id, answer.result); err == nil {
			return withChanged(answer.text, "result", state)
		}
	default:
		return p.maskAside(answer)
	}
	return errorResponse(m.id, codeInternal, err)
}

// isNoSuchTask reports whether neither the server nor the proxy knows a task.
func (p *proxy) isNoSuchTask(id string, answer message) bool {
	_, known := p.tasks.find(id)
	return !known && rawjson.Field(answer.failure, "code") == strconv.Itoa(codeParams)
}

// announceTask passes on the notification that a task has ended.
func (p *proxy) announceTask(m message) {
	state, err := p.afterState(p.life, mcpwire.TaskID(m.params), m.params)
	if err != nil {
		p.Warn(err)
		return
	}
	p.client.sendWhile(p.life, withChanged(m.text, "params", state))
}

// withChanged is [with], but leaves a message byte for byte if it has that value.
func withChanged(message, key, value string) string {
	if rawjson.Field(message, key) == value {
		return message
	}
	return with(message, key, value)
}

// afterState is afterTask for a task's state, which has "result" or "error" as
// a response does.
func (p *proxy) afterState(ctx context.Context, id, state string) (string, error) {
	answer, err := parseMessage(state)
	if err != nil {
		return "", err
	}
	reply, err := p.afterTask(ctx, id, answer)
	if err != nil {
		return "", err
	}
	state = p.masker().Result(state)
	if reply == answer.text {
		return state, nil
	}
	result := orAbsent(rawjson.Field(reply, "result"))
	if result != "" && answer.result == "" {
		state = with(state, "status", `"completed"`) // the error became a result with isError
	}
	return with(with(state, "result", result), "error", rawjson.Field(reply, "error")), nil
}

// afterTask takes the answer to a task's call through the post_tool hooks, and
// returns the response.
func (p *proxy) afterTask(ctx context.Context, id string, answer message) (string, error) {
	t, err := p.taskOf(id)
	if err != nil {
		return "", err
	}
	p.turns <- struct{}{}
	defer func() { <-p.turns }()
	var end ending
	value, toolErr := end.read(answer)
	res, err := hooks.AfterTool(p.prepareMasking(p.withRoots(ctx), &end), p.Registry, t.call, value, toolErr)
	res.Outcome.Feedback = slices.Concat(t.feedback, res.Outcome.Feedback)
	return end.response(answer.id, res, err), nil
}

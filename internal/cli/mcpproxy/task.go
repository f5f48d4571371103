package mcpproxy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
)

// A server may answer a call with a task, and deliver the result later: as the
// answer to tasks/result, or inside the task's state, which the other two carry.
// The post_tool hooks see it there, each time.
const (
	methodTaskResult  = "tasks/result"
	methodTaskGet     = "tasks/get"
	methodTaskChanged = "notifications/tasks"
)

const maxTasks = 1000

var errUnknownTask = errors.New("the task's result is withheld, " +
	"since its call is not among the last 1,000 tasks that this proxy saw start: call the tool again")

// tasks holds the calls of the newest tasks. It is safe for concurrent use.
type tasks struct {
	mu     sync.Mutex
	newest []task
}

type task struct {
	id   string
	call hooks.ToolCall
}

func taskID(object string) string { return rawjson.Text(rawjson.Field(object, "taskId")) }

// remember keeps the call if its result is a task.
func (ts *tasks) remember(result string, call hooks.ToolCall) {
	if !strings.Contains(result, "taskId") { // far quicker than reading it
		return
	}
	if id := taskID(cmp.Or(rawjson.Field(result, "task"), result)); id != "" {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		ts.newest = append(ts.newest[max(0, len(ts.newest)+1-maxTasks):], task{id, call})
	}
}

func (ts *tasks) call(id string) (hooks.ToolCall, bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range slices.Backward(ts.newest) {
		if t.id == id {
			return t.call, true
		}
	}
	return hooks.ToolCall{}, false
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
	switch id := taskID(m.params); {
	case err != nil:
	case m.method == methodTaskResult:
		var reply string
		if reply, err = p.afterTask(ctx, id, answer); err == nil {
			return reply
		}
	case hasEnded(answer.result):
		var state string
		if state, err = p.afterState(ctx, id, answer.result); err == nil {
			return with(answer.text, "result", state)
		}
	default:
		return answer.text
	}
	return errorResponse(m.id, codeInternal, err)
}

// announceTask passes on the notification that a task has ended.
func (p *proxy) announceTask(m message) {
	state, err := p.afterState(p.life, taskID(m.params), m.params)
	if err != nil {
		p.Warn(err)
		return
	}
	p.client.sendWhile(p.life, with(m.text, "params", state))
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
	result := orAbsent(rawjson.Field(reply, "result"))
	if result != "" && answer.result == "" {
		state = with(state, "status", `"completed"`) // the error became a result with isError
	}
	return with(with(state, "result", result), "error", rawjson.Field(reply, "error")), nil
}

// afterTask takes the answer to a task's call through the post_tool hooks, and
// returns the response.
func (p *proxy) afterTask(ctx context.Context, id string, answer message) (string, error) {
	call, ok := p.tasks.call(id)
	if !ok {
		return "", errUnknownTask
	}
	p.turns <- struct{}{}
	defer func() { <-p.turns }()
	var end ending
	value, toolErr := end.read(answer)
	res, err := hooks.AfterTool(p.prepareMasking(ctx, &end), p.Registry, call, value, toolErr)
	return end.response(answer.id, res, err), nil
}

package admin

import (
	"encoding/json"
	"net/http"

	"github.com/hooks/hooks"
)

type explainRequest struct {
	Command string          `json:"command"`
	Tool    string          `json:"tool"`
	Args    json.RawMessage `json:"args"`
	Source  string          `json:"source"`
	Dir     string          `json:"dir"`
	Session string          `json:"session"`
}

type explanation struct {
	hooks.Explanation
	// NotAsked holds the ids of the other hooks that would run, and may still stop the call.
	NotAsked []string `json:"not_asked"`
}

func (h *handler) explain(r *request) (explanation, error) {
	body, err := decode[explainRequest](r)
	if err != nil {
		return explanation{}, err
	}
	call, err := body.call()
	if err != nil {
		return explanation{}, err
	}
	if _, err := h.reload(); err != nil {
		return explanation{}, err
	}
	x, err := h.registry.ExplainCall(call)
	if err != nil {
		return explanation{}, refuse(http.StatusUnprocessableEntity,
			"the call would be blocked for want of a verdict: %v", err)
	}
	others := []string{}
	for _, info := range h.registry.List(hooks.KindPreTool) {
		if info.Source == hooks.SourceBuiltin || !info.Executable {
			continue
		}
		why, err := h.registry.Explain(info.ID, hooks.NewToolContext(hooks.KindPreTool, call))
		if why == "" && err == nil {
			others = append(others, info.ID)
		}
	}
	return explanation{x, others}, nil
}

func (e explainRequest) call() (call hooks.ToolCall, err error) {
	call = hooks.ToolCall{
		Name:   e.Tool,
		Source: e.Source,
		Args:   e.Args,
		Scope:  hooks.Scope{Dir: e.Dir, SessionID: e.Session},
	}
	if (e.Command == "") == (e.Tool == "") || e.Command != "" && e.Args != nil {
		return call, badRequest(`give either a "command", or a "tool" with its "args"`)
	}
	if e.Command != "" {
		call.Name = "shell"
		call.Args, err = json.Marshal(map[string]string{"command": e.Command})
	}
	return call, err
}

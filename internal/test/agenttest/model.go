//go:build integration && linux

package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/rawjson"
)

// Args are the arguments of a tool, or any other JSON object.
type Args = map[string]any

// A Call is a call of a tool that the scripted model makes.
type Call struct {
	Tool string
	Args Args
	Text string // in place of Args, for a tool of Codex that takes free text

	// Beside, if set, is a second call in the same turn. Only the chat API makes it.
	Beside *Call

	// Next, if set, makes the call from all that the model has been sent.
	Next func(sent string) Call
}

// A model answers each request that offers tools with the next call of its
// script, and then with text. It speaks the four APIs that the agents use.
type model struct {
	mu     sync.Mutex
	script []Call
	calls  int // made in all runs, so that no id repeats
	seen   Run
}

// play starts a script, and returns what came of the last.
func (m *model) play(script []Call) (last Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	last = m.seen
	m.seen = Run{}
	m.script = script
	return last
}

func (m *model) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var speak func(id string, c Call) []string
	switch path := req.URL.Path; {
	case path == "/v1/messages":
		speak = anthropicEvents
	case path == "/v1/responses":
		speak = responsesEvents
	case path == "/v1/chat/completions":
		speak = chatEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		speak = geminiEvents
	case path == "/v1/models":
		fmt.Fprint(w, `{"object": "list", "data": [{"id": "mock", "object": "model"}]}`)
		return
	default:
		m.overhear(req.Body)
		http.NotFound(w, req)
		return
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return // the agent has hung up
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range speak(m.next(string(body))) {
		if name := rawjson.Text(rawjson.Field(event, "type")); name != "" {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

// overhear takes note of a request that is no turn, such as one to mend an edit.
func (m *model) overhear(request io.Reader) {
	body, _ := io.ReadAll(request) // what did arrive was sent
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen.Sent += string(body)
}

// next takes note of a request. The call has no tool if the answer is text.
func (m *model) next(request string) (id string, c Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	id = fmt.Sprintf("call_%d", m.calls)

	var sent strings.Builder
	for key, value := range rawjson.Members(request) {
		if key != "tools" {
			writeTexts(&sent, value)
		}
	}
	m.seen.Sent += sent.String()
	tools := toolNames(rawjson.Field(request, "tools"))
	if tools == nil {
		return id, Call{}
	}
	m.seen.Turns++
	m.seen.Tools = slices.Compact(slices.Sorted(slices.Values(append(m.seen.Tools, tools...))))
	if len(m.script) > 0 {
		c, m.script = m.script[0], m.script[1:]
	}
	if c.Next != nil {
		c = c.Next(m.seen.Sent)
	}
	return id, c
}

// writeTexts writes each string of a JSON value on a line of its own.
func writeTexts(w io.Writer, value string) {
	_, _ = rawjson.Rewrite(value, nil, func(leaf rawjson.Leaf) string {
		if !leaf.IsKey {
			fmt.Fprintln(w, leaf.Text)
		}
		return leaf.Text
	})
}

func toolNames(list string) (names []string) {
	for tool := range rawjson.Elements(list) {
		if inner := cmp.Or(rawjson.Field(tool, "functionDeclarations"), rawjson.Field(tool, "tools")); inner != "" {
			names = append(names, toolNames(inner)...)
		} else if name := rawjson.Field(cmp.Or(rawjson.Field(tool, "function"), tool), "name"); name != "" {
			names = append(names, rawjson.Text(name))
		}
	}
	return names
}

func toJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

const lastWords = "done"

func anthropicEvents(id string, c Call) []string {
	block := Args{"type": "text", "text": ""}
	delta := Args{"type": "text_delta", "text": lastWords}
	stop := "end_turn"
	if c.Tool != "" {
		block = Args{"type": "tool_use", "id": id, "name": c.Tool, "input": Args{}}
		delta, stop = Args{"type": "input_json_delta", "partial_json": toJSON(c.Args)}, "tool_use"
	}
	usage := Args{"input_tokens": 1, "output_tokens": 1}
	return []string{
		toJSON(Args{
			"type": "message_start",
			"message": Args{
				"id":      "msg_" + id,
				"type":    "message",
				"role":    "assistant",
				"model":   "mock",
				"content": []Args{},
				"usage":   usage,
			},
		}),
		toJSON(Args{"type": "content_block_start", "index": 0, "content_block": block}),
		toJSON(Args{"type": "content_block_delta", "index": 0, "delta": delta}),
		toJSON(Args{"type": "content_block_stop", "index": 0}),
		toJSON(Args{"type": "message_delta", "delta": Args{"stop_reason": stop}, "usage": usage}),
		toJSON(Args{"type": "message_stop"}),
	}
}

func responsesEvents(id string, c Call) []string {
	item := Args{"type": "function_call", "call_id": id, "name": c.Tool, "arguments": toJSON(c.Args)}
	if c.Text != "" {
		item = Args{"type": "custom_tool_call", "call_id": id, "name": c.Tool, "input": c.Text}
	} else if c.Tool == "" {
		item = Args{
			"type": "message", "role": "assistant", "content": []Args{{"type": "output_text", "text": lastWords}},
		}
	}
	return []string{
		toJSON(Args{"type": "response.created", "response": Args{"id": "resp_" + id}}),
		toJSON(Args{"type": "response.output_item.done", "item": item}),
		toJSON(Args{"type": "response.completed", "response": Args{"id": "resp_" + id}}),
	}
}

func chatEvents(id string, c Call) []string {
	delta, finish := Args{"role": "assistant", "content": lastWords}, "stop"
	if c.Tool != "" {
		var calls []Args
		for next, id := &c, id; next != nil; next, id = next.Beside, id+"b" {
			function := Args{"name": next.Tool, "arguments": toJSON(next.Args)}
			calls = append(calls, Args{"index": len(calls), "id": id, "type": "function", "function": function})
		}
		delta, finish = Args{"role": "assistant", "tool_calls": calls}, "tool_calls"
	}
	chunk := func(choice Args) string {
		return toJSON(Args{
			"id":      "chat_" + id,
			"object":  "chat.completion.chunk",
			"created": 1,
			"model":   "mock",
			"choices": []Args{choice},
		})
	}
	return []string{
		chunk(Args{"index": 0, "delta": delta}),
		chunk(Args{"index": 0, "delta": Args{}, "finish_reason": finish}), "[DONE]",
	}
}

func geminiEvents(_ string, c Call) []string {
	part := Args{"text": lastWords}
	if c.Tool != "" {
		part = Args{"functionCall": Args{"name": c.Tool, "args": c.Args}}
	}
	return []string{
		toJSON(Args{
			"candidates": []Args{{"content": Args{"role": "model", "parts": []Args{part}}, "finishReason": "STOP"}},
		}),
	}
}

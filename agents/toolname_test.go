package agents_test

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/agents"
)

func TestRulesKnowAnMCPToolHoweverTheAgentNamesIt(t *testing.T) {
	newHome(t)
	r, project := openPolicy(t, `{"tools": {"mcp__my_disk__store": {"write": "to"}},
		"overrides": {"builtin:tool-permission-gate": {"config":
			{"deny": ["mcp__pay_pal", "mcp__my_disk__format", "*eject", "@write(*.lock)"]}}}}`)
	write(t, filepath.Join(project, "crush.json"), `{"mcp": {"my_disk": {}, "pay": {}, "pay_pal": {}}}`)
	for agent, payload := range map[agents.Agent]func(server, tool string) object{
		agents.Crush: func(server, tool string) object {
			return object{"event": "PreToolUse", "tool_name": "mcp_" + server + "_" + tool}
		},
		agents.Gemini: func(server, tool string) object {
			return object{
				"hook_event_name": "BeforeTool", "tool_name": "mcp_" + server + "_" + tool,
				"mcp_context": object{"server_name": server},
			}
		},
		agents.Copilot: func(server, tool string) object {
			return object{"hook_event_name": "PreToolUse", "tool_name": server + "-" + tool}
		},
		agents.OpenCode: func(server, tool string) object {
			return object{"hook_event_name": "tool.execute.before", "tool_name": server + "_" + tool, "mcp_server": server}
		},
	} {
		for _, tt := range []struct {
			server, tool string
			denied       bool
		}{
			{"pay_pal", "send", true},
			{"pay", "send", false},
			{"my_disk", "format", true},
			{"my_disk", "eject", true},
			{"my_disk", "write_file", true},
			{"my_disk", "store", true},
			{"my_disk", "read_file", false},
		} {
			call := payload(tt.server, tt.tool)
			call["cwd"], call["tool_input"] = project, object{"path": "a.lock", "to": "a.lock"}
			req := agents.Request{Agent: agent, Stdin: strings.NewReader(toJSON(call))}
			reply := agents.Responder{Path: r.Path()}.Respond(t.Context(), req)
			assert.Equal(t, tt.denied, strings.Contains(reply.Stdout+reply.Stderr, "denied by the rule"), "%s %v", agent, tt)
		}
	}
}

func TestRulesJudgeTheFileThatPiTakesAURLFor(t *testing.T) {
	r, project := openPolicy(t, `{"overrides": {"builtin:tool-permission-gate": {"config": {"deny": ["@read(./a.txt)"]}}}}`)
	dir := (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(project), "/")}).EscapedPath()
	for path, exit := range map[string]int{
		"file://" + dir + "/a.txt":          2,
		"file://" + dir + "/a.txt#L1":       2,
		"file://" + dir + "/%61.txt?raw":    2,
		"file://" + dir + `\a.txt `:         2,
		"file://localhost" + dir + "/a.txt": 2,
		"file://" + dir + "/b.txt#L1":       0,
	} {
		call := object{"hook_event_name": "tool_call", "cwd": project, "tool_name": "read", "tool_input": object{"path": path}}
		req := agents.Request{Agent: agents.Pi, Stdin: strings.NewReader(toJSON(call))}
		assert.Equal(t, exit, agents.Responder{Path: r.Path()}.Respond(t.Context(), req).Exit, path)
	}
}

package dialect

import (
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/tool"
)

var crush = Dialect{
	Name:   "crush",
	Events: []Event{{Name: "PreToolUse", Kind: "pre_tool", Subject: ToolName, Parallel: true}},
	Unit:   time.Second, Timeout: 30 * time.Second,
	Rules: reply.Rules{
		Approvals:  []string{"decision", "hso.permissiondecision"},
		Args:       []string{"updatedinput", "hso.updatedinput"},
		Synonyms:   map[string]string{"context": "feedback"},
		HaltExit:   49,
		NullIsPass: true,
	},
	MergesArgs: true,
	Inherits:   true,
	Withheld:   []string{"CRUSH_TOOL_INPUT_*"},
	spellings: []spelling{
		{family: tool.Shell, name: "bash"},
		{family: tool.Read, name: "view"},
		{family: tool.Write, name: "write"},
		{family: tool.Edit, name: "edit"},
		{family: tool.Patch, name: "edit"},
		{family: tool.Patch, name: "write"},
	},
	mcpFormat: "mcp_%s_%s",
	subagent:  []string{"agent"},
	fields:    func(w *writer, _ *Call, e *Event) { w.text("event", e.Name) },
	env:       crushEnv,
	toolEnv:   crushToolEnv,
}

func crushEnv(c *Call, e *Event) []string {
	return []string{
		"CRUSH=1", "AGENT=crush", "AI_AGENT=crush", "CRUSH_EVENT=" + e.Name,
		"CRUSH_SESSION_ID=" + c.SessionID, "CRUSH_CWD=" + c.Cwd, "CRUSH_PROJECT_DIR=" + c.Project,
	}
}

// crushToolEnv returns the variables that many of Crush's hooks read in place of stdin.
func crushToolEnv(v view) []string {
	env := []string{"CRUSH_TOOL_NAME=" + v.name}
	if command := rawjson.Field(v.args, "command"); command != "" {
		env = append(env, "CRUSH_TOOL_INPUT_COMMAND="+rawjson.Text(command))
	}
	if path := rawjson.Field(v.args, "file_path"); path != "" {
		env = append(env, "CRUSH_TOOL_INPUT_FILE_PATH="+rawjson.Text(path))
	}
	return env
}

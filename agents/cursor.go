package agents

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

func cursorProfile() *profile {
	return &profile{
		agent: Cursor,
		title: "Cursor",

		shellTool: "Shell",

		dir:  ".cursor",
		file: "hooks.json",

		flat:               true,
		versioned:          true,
		types:              []string{"command", "prompt"},
		keys:               []string{"matcher", "failClosed", "prompt", "model"},
		failClosed:         [2]string{"failClosed", "true"},
		runsBesideUserFile: true,
		switches:           noSwitches,

		variables:       []string{"CURSOR_PROJECT_DIR", "CURSOR_VERSION"},
		exitCode:        cursorExitCode,
		projectVariable: "CURSOR_PROJECT_DIR",
		hereDocument:    true,
		systemShellTool: "Shell",
		prompting:       cursorPrompting,
		showsResults:    true,
		exposure:        cursorExposure,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindSessionStart},
		halts:   []hooks.Kind{},
		reply:   cursorReply,
	}
}

// cursorPrompting knows that Cursor takes an ask only before a command or an MCP tool.
func cursorPrompting(_ []string, e *dialect.Event) hooks.Prompting {
	if strings.HasSuffix(e.Name, "Execution") {
		return hooks.PromptsMaybe
	}
	return hooks.PromptsNever
}

const cursorMCPPrefix = "MCP:"

func cursorExposure(t turn) hooks.Exposure {
	isMCP := strings.HasPrefix(t.call.tool.Name, cursorMCPPrefix) || t.event.Name == "beforeMCPExecution"
	return hooks.Exposure{Result: !isMCP}
}

func cursorDeny(reason string) string { return cursorPermission("deny", reason) }

func cursorPermission(permission, reason string) string {
	var o rawjson.Object
	o.String("permission", permission)
	o.String("user_message", reason)
	o.String("agent_message", reason)
	return string(o.Bytes())
}

// Cursor may take silence for a failure, so the reply is always an object.
func cursorReply(e *dialect.Event, c *call, a answer) Reply {
	var o rawjson.Object
	general := e.Name == "preToolUse" // the one event that takes a rewrite, and that lets an ask through
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPreTool && a.Args != nil && !general:
		return denyWith(cursorDeny, "a hook rewrote the arguments, and Cursor cannot take that on "+e.Name)
	case kind == hooks.KindPreTool && a.Verdict == hooks.VerdictAsk && strings.HasSuffix(e.Name, "Execution"):
		return Reply{Stdout: cursorPermission("ask", a.Reason) + "\n"}
	case kind == hooks.KindPreTool && a.blocked():
		return denyWith(cursorDeny, askAsDeny("Cursor", a))
	case kind == hooks.KindPreTool:
		if reason := cursorIgnores(c, a); reason != "" {
			return denyWith(cursorDeny, reason)
		}
		if a.Verdict == hooks.VerdictAllow {
			o.String("permission", "allow")
		}
		if a.Args != nil {
			o.Raw("updated_input", string(a.Args))
		}
	case kind == hooks.KindPostTool && (a.blocked() || a.Result != nil):
		if e.Name == "postToolUse" && strings.HasPrefix(c.tool.Name, cursorMCPPrefix) {
			o.Raw("updated_mcp_tool_output", cmp.Or(string(a.Result), rawjson.Quote(a.Reason)))
		} else {
			a.Feedback = cannotHide("Cursor", a)
		}
	case kind == hooks.KindUserPrompt:
		o.Raw("continue", strconv.FormatBool(!a.blocked()))
		if a.blocked() {
			o.String("user_message", askAsDeny("Cursor", a))
		}
	case kind == hooks.KindCompact && a.blocked():
		o.String("user_message", a.Reason+" (Cursor compacts all the same)")
	case a.blocked():
		o.String("followup_message", a.Reason)
	}
	if a.Feedback != nil {
		o.String("additional_context", lines(a.Feedback))
	}
	return Reply{Stdout: string(o.Bytes()) + "\n"}
}

// cursorIgnores returns the reason to deny a rewrite of which Cursor would apply
// only a part, or "". It lays the rewrite over the arguments of an MCP tool, and
// takes only some values from it for a tool of its own.
func cursorIgnores(c *call, a answer) string {
	reason := dropsKey("Cursor", c, a)
	if reason != "" || a.Args == nil || strings.HasPrefix(c.tool.Name, cursorMCPPrefix) {
		return reason
	}
	var before, after map[string]any
	if json.Unmarshal(c.tool.Args, &before) != nil || json.Unmarshal(a.Args, &after) != nil {
		return "a hook rewrote arguments that are not an object, and Cursor cannot take that rewrite"
	}
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if !reflect.DeepEqual(before[key], after[key]) && !cursorTakes(c.tool.Name, key, before[key], after[key]) {
			return "a hook changed the argument " + rawjson.Quote(key) + ", and Cursor cannot take that rewrite: " +
				"call the tool again without what the hook objects to"
		}
	}
	return ""
}

// cursorTakes reports whether Cursor gives one of its own tools the new value of an argument.
func cursorTakes(tool, key string, before, after any) bool {
	if (tool == "Shell" || tool == systemShellTool) && key == "timeout" {
		timeout, _ := after.(float64)
		return timeout > 0 && before != nil // a command in the background has none
	}
	_, isText := after.(string)
	return isText && slices.Contains(cursorTextArgs(tool), key)
}

func cursorTextArgs(tool string) []string {
	switch tool {
	case "Shell", systemShellTool:
		return []string{"command", "cwd"}
	case "Read", "Write", "Delete", "List", "ReadLints":
		return []string{"file_path"}
	case "Grep":
		return []string{"pattern", "file_path"}
	case "Fetch":
		return []string{"url"}
	case "ListMcpResources":
		return []string{"server"}
	case "FetchMcpResource":
		return []string{"server", "uri", "download_path"}
	}
	return nil
}

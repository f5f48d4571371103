package agents

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/rawjson"
)

// caller returns the agent that sent a payload to one of p's handlers. Cursor,
// Copilot CLI and VS Code run Claude's, and each speaks its own protocol to them.
func (p *profile) caller(stdin string) *profile {
	has := func(key string) bool { return rawjson.Field(stdin, key) != "" }
	guest := p
	switch {
	case !p.hosts || has("permission_mode"):
	case has("cursor_version") || has("workspace_roots"):
		guest, _ = Cursor.profile()
	case has("timestamp") || has("toolName"):
		guest, _ = Copilot.profile()
	}
	return guest
}

// denyWith denies in JSON, which carries the reason, and by exit 2, which
// holds whatever the agent makes of that.
func denyWith(format func(reason string) string, reason string) Reply {
	reply := refuse(reason)
	reply.Stdout = format(reason) + "\n"
	return reply
}

func copilotDeny(reason string) string {
	return `{"permissionDecision":"deny","permissionDecisionReason":` + rawjson.Quote(reason) + "}"
}

// Copilot CLI reads keys at the top, and VS Code those of Claude Code. Only VS
// Code sends a call's id, and only under Claude's name for an event.
func copilotReply(e *dialect.Event, c *call, a answer) Reply {
	var o output
	mayBeVSCode, isVSCode := unicode.IsUpper(rune(e.Name[0])), c != nil && c.tool.ID != ""
	both := func(key, vsCodeKey, raw string) {
		if o.set(key, raw); mayBeVSCode {
			o.setSpecific(vsCodeKey, raw)
		}
	}
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPermissionRequest && a.Verdict == hooks.VerdictAllow:
		o.set("behavior", `"allow"`)
	case kind == hooks.KindPermissionRequest && a.blocked() && a.Verdict != hooks.VerdictAsk:
		o.set("behavior", `"deny"`)
		o.set("message", rawjson.Quote(a.Reason))
	case kind == hooks.KindPermissionRequest:
	case kind == hooks.KindPostTool && (isVSCode || e.On == "failure"):
		a.Feedback = cannotHide("Copilot", a)
	case kind == hooks.KindPostTool && a.blocked():
		o.set("modifiedResult", copilotResult(a.Reason))
	case kind == hooks.KindPostTool && a.Result != nil:
		o.set("modifiedResult", copilotResult(replacement(a)))
	case kind == hooks.KindPreTool && a.blocked() && a.Verdict != hooks.VerdictAsk:
		return denyWith(copilotDeny, a.Reason)
	case kind == hooks.KindPreTool:
		// VS Code runs the original if a rewrite lacks a key that the tool needs.
		if reason := dropsKey("VS Code", c, a); reason != "" && isVSCode {
			return denyWith(copilotDeny, reason)
		}
		if a.Verdict != hooks.VerdictPass {
			both("permissionDecision", "permissionDecision", rawjson.Quote(a.Verdict.String()))
			both("permissionDecisionReason", "permissionDecisionReason", rawjson.Quote(cmp.Or(a.Reason, "approved by a hook")))
		}
		if a.Args != nil {
			both("modifiedArgs", "updatedInput", string(a.Args))
		}
	case a.blocked():
		both("decision", "decision", `"block"`)
		both("reason", "reason", rawjson.Quote(a.Reason))
		a.Halt = mayBeVSCode && kind == hooks.KindUserPrompt // its only way to drop a prompt
	}
	if a.Feedback != nil {
		both("additionalContext", "additionalContext", rawjson.Quote(lines(a.Feedback)))
		a.Feedback = nil
	}
	return o.reply(e, a)
}

func copilotResult(text string) string {
	return `{"resultType":"success","textResultForLlm":` + rawjson.Quote(text) + "}"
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
		if a.Verdict == hooks.VerdictAllow {
			o.String("permission", "allow")
		}
		if a.Args != nil {
			o.Raw("updated_input", string(a.Args))
		}
	case kind == hooks.KindPostTool && (a.blocked() || a.Result != nil):
		if e.Name == "postToolUse" && strings.HasPrefix(c.tool.Name, "MCP:") {
			o.Raw("updated_mcp_tool_output", cmp.Or(string(a.Result), rawjson.Quote(a.Reason)))
		} else {
			a.Feedback = cannotHide("Cursor", a)
		}
	case kind == hooks.KindUserPrompt:
		if o.Raw("continue", strconv.FormatBool(!a.blocked())); a.blocked() {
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

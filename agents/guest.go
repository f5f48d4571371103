package agents

import (
	"cmp"
	"unicode"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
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
		o.set(key, raw)
		if mayBeVSCode {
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
			both("permissionDecisionReason", "permissionDecisionReason",
				rawjson.Quote(cmp.Or(a.Reason, "approved by a hook")))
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

package agents_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/agents"
)

// An effect is what an agent does with a reply. The functions here model each
// agent's documented reading, with all that makes it ignore one.
type effect struct {
	Decision string // "", "allow", "ask" or "deny"
	Reason   string
	Args     object
	Result   any // if the tool's result is replaced
	Context  string
	Halt     bool
}

type parsed struct {
	Decision, Reason, AdditionalContext string
	Continue                            *bool
	HookSpecificOutput                  *struct {
		HookEventName, PermissionDecision, PermissionDecisionReason, AdditionalContext string
		UpdatedInput                                                                   object
		ToolInput                                                                      object `json:"tool_input"`
		UpdatedToolOutput                                                              any
		Decision                                                                       *struct{ Behavior, Message string }
	}
}

func parse(text string) (p parsed, ok bool) {
	ok = strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &p) == nil
	return p, ok
}

func obey(agent agents.Agent, event string, args object, r agents.Reply) effect {
	switch agent {
	case agents.Claude:
		return claudeReads(event, r)
	case agents.Letta:
		return lettaReads(event, args, r)
	case agents.Codex:
		return codexReads(event, r)
	}
	return geminiReads(event, r)
}

func claudeReads(event string, r agents.Reply) (e effect) {
	if r.Exit == 2 && event != "PermissionRequest" {
		return effect{Decision: "deny", Reason: r.Stderr}
	}
	p, ok := parse(r.Stdout)
	s := p.HookSpecificOutput
	if !ok || s != nil && s.HookEventName != event {
		return e
	}
	e.Halt = p.Continue != nil && !*p.Continue
	if p.Decision == "block" && event != "PostToolUse" {
		e.Decision, e.Reason = "deny", p.Reason
	}
	switch {
	case s == nil:
	case s.Decision != nil:
		e.Decision, e.Reason = s.Decision.Behavior, s.Decision.Message
	case event == "Stop" && s.AdditionalContext != "":
		e.Decision = "deny"
	default:
		e.Decision, e.Reason = e.Decision+s.PermissionDecision, e.Reason+s.PermissionDecisionReason
		e.Args, e.Result, e.Context = s.UpdatedInput, s.UpdatedToolOutput, s.AdditionalContext
	}
	return e
}

func lettaReads(event string, args object, r agents.Reply) (e effect) {
	p, _ := parse(r.Stdout)
	s := p.HookSpecificOutput
	switch {
	case r.Exit == 2:
		return effect{Decision: "deny", Reason: r.Stderr}
	case r.Exit != 0:
	case event == "PermissionRequest":
		e.Decision = "allow"
	case event == "UserPromptSubmit" || event == "SessionStart":
		e.Context = r.Stdout
	case s != nil && strings.HasPrefix(event, "PostToolUse"):
		e.Context = s.AdditionalContext
	case s != nil && event == "PreToolUse" && s.UpdatedInput != nil:
		e.Args = maps.Clone(args)
		maps.Copy(e.Args, s.UpdatedInput)
	}
	return e
}

func codexReads(event string, r agents.Reply) (e effect) {
	if r.Exit == 2 && strings.TrimSpace(r.Stderr) != "" {
		if event == "PostToolUse" {
			return effect{Result: r.Stderr}
		}
		return effect{Decision: "deny", Reason: r.Stderr}
	}
	p, ok := parse(r.Stdout)
	if r.Exit != 0 || !ok {
		return e
	}
	var top object
	_ = json.Unmarshal([]byte(r.Stdout), &top)
	inner, _ := top["hookSpecificOutput"].(object)
	known := map[string]string{
		"PreToolUse":        "decision reason permissionDecision permissionDecisionReason updatedInput additionalContext",
		"PermissionRequest": "decision",
		"PostToolUse":       "decision reason continue stopReason additionalContext",
		"UserPromptSubmit":  "decision reason additionalContext",
		"Stop":              "decision reason continue stopReason",
		"SessionStart":      "continue stopReason additionalContext",
		"PreCompact":        "continue stopReason",
	}[event] + " hookSpecificOutput hookEventName systemMessage"
	for _, key := range slices.Concat(slices.Collect(maps.Keys(top)), slices.Collect(maps.Keys(inner))) {
		if !slices.Contains(strings.Fields(known), key) {
			return effect{}
		}
	}
	e.Halt = p.Continue != nil && !*p.Continue
	if p.Decision == "block" && p.Reason != "" && event == "PostToolUse" {
		e.Result = p.Reason
	}
	switch s := p.HookSpecificOutput; {
	case s == nil:
	case s.HookEventName != event, s.PermissionDecision == "ask", (s.PermissionDecision == "allow") != (s.UpdatedInput != nil):
		return effect{}
	case s.Decision != nil:
		e.Decision, e.Reason = s.Decision.Behavior, s.Decision.Message
	default:
		e.Args, e.Context = s.UpdatedInput, s.AdditionalContext
	}
	return e
}

func geminiReads(event string, r agents.Reply) (e effect) {
	text := r.Stdout
	if text == "" {
		text = r.Stderr
	}
	p, ok := parse(text)
	if !ok && text != "" && r.Exit > 1 {
		p.Decision, p.Reason = "deny", text
	}
	e.Halt = p.Continue != nil && !*p.Continue
	if p.Decision == "deny" && event == "AfterTool" {
		e.Result = p.Reason
	} else if p.Decision != "allow" {
		e.Decision, e.Reason = p.Decision, p.Reason
	}
	if s := p.HookSpecificOutput; s != nil {
		e.Args, e.Context = s.ToolInput, s.AdditionalContext
	}
	return e
}

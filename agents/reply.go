package agents

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/text"
)

// A Reply is what a hook's process must print, and exit with.
type Reply struct {
	Stdout, Stderr string
	Exit           int
}

// answer words a so that the agent obeys. The call is nil after an error.
func (p *profile) answer(e *dialect.Event, c *call, a answer) Reply {
	kind := hooks.Kind(e.Kind)
	a.Halt = a.Halt && (p.halts == nil || slices.Contains(p.halts, kind))
	// Either may quote the call, and the agent shows both on a terminal.
	a.Reason = text.PrintableLines(a.Reason)
	if a.Feedback != nil {
		a.Feedback = []string{text.PrintableLines(lines(a.Feedback))}
	}
	if a.blocked() {
		// Every agent shows the reason, and few show feedback beside a block.
		a.Reason, a.Feedback = lines(append([]string{a.Reason}, a.Feedback...)), nil
	} else if !slices.Contains(p.context, kind) {
		a.Feedback = nil
	}
	return p.reply(e, c, a)
}

func lines(texts []string) string { return strings.Join(texts, "\n") }

// refuse is the one deny that the agents obey before a tool, provided that it has text
// which is not JSON.
func refuse(reason string) Reply { return Reply{Stderr: reason + "\n", Exit: 2} }

func cannotAsk(title string, a answer) Reply { return refuse(askAsDeny(title, a)) }

func askAsDeny(title string, a answer) string {
	if a.Verdict == hooks.VerdictAsk && !a.kept {
		return a.Reason + " (" + title + " cannot ask on a hook's behalf here, so this is denied)"
	}
	return a.Reason
}

// cannotHide returns the feedback after a tool, for an agent that shows the
// model its result whatever a hook says.
func cannotHide(title string, a answer) []string {
	switch {
	case a.blocked():
		return []string{a.Reason + "\n" + title + " cannot hide it: do not use or repeat it."}
	case a.Result != nil:
		return append(a.Feedback,
			"A hook replaced this result, and "+title+" cannot hide it. Use only this:\n"+
				rawjson.Text(string(a.Result)))
	}
	return a.Feedback
}

// dropsKey returns the reason to deny a rewrite that leaves out an argument, or "".
func dropsKey(title string, c *call, a answer) string {
	if a.Args == nil {
		return ""
	}
	kept := maps.Collect(rawjson.Members(string(a.Args)))
	for key := range rawjson.Members(string(c.tool.Args)) {
		if kept[key] == "" {
			return "a hook removed the argument " + rawjson.Quote(key) + ", and " + title +
				" cannot take that rewrite: call the tool again without it"
		}
	}
	return ""
}

// An output builds a reply in JSON. With no keys it is silence, which is no
// opinion.
type output struct {
	top, specific rawjson.Object
	used, detail  bool
}

func (o *output) set(key, raw string) { o.used = true; o.top.Raw(key, raw) }

func (o *output) setSpecific(key, raw string) { o.detail = true; o.specific.Raw(key, raw) }

func (o *output) block(decision, reason string) {
	o.set("decision", rawjson.Quote(decision))
	o.set("reason", rawjson.Quote(reason))
}

// permission answers a PermissionRequest, for which Claude ignores exit 2.
// To an ask the answer is silence: the agent is about to.
func (o *output) permission(a answer, interrupt bool) {
	var decision rawjson.Object
	switch a.Verdict {
	case hooks.VerdictPass, hooks.VerdictAsk:
		return
	case hooks.VerdictAllow:
		decision.String("behavior", "allow")
	default:
		decision.String("behavior", "deny")
		decision.String("message", a.Reason)
		if interrupt {
			decision.Raw("interrupt", "true")
		}
	}
	o.setSpecific("decision", string(decision.Bytes()))
}

func (o *output) reply(e *dialect.Event, a answer) Reply {
	if a.Feedback != nil {
		o.setSpecific("additionalContext", rawjson.Quote(lines(a.Feedback)))
	}
	if a.Halt {
		o.set("continue", "false")
		o.set("stopReason", rawjson.Quote(a.Reason))
	}
	if o.detail {
		o.specific.String("hookEventName", e.Name)
		o.set("hookSpecificOutput", string(o.specific.Bytes()))
	}
	if !o.used {
		return Reply{}
	}
	return Reply{Stdout: string(o.top.Bytes()) + "\n"}
}

func claudeReply(e *dialect.Event, c *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case e == &claudeSkillGate && !a.Halt:
		return skillReply(a)
	case kind == hooks.KindPermissionRequest:
		o.permission(a, a.Halt)
	case kind == hooks.KindPostTool && e.On == "failure":
		a.Feedback = cannotHide("Claude Code", a) // but see [stateDir.holdBatch]
	case kind == hooks.KindPostTool && a.hides():
		fit := fitResult(c.tool.Name, c.result, cmp.Or(string(a.Result), rawjson.Quote(a.Reason)))
		o.setSpecific("updatedToolOutput", fit.result)
		if strings.HasPrefix(c.tool.Name, "mcp__") {
			o.setSpecific("updatedMCPToolOutput", fit.result)
		}
		if a.blocked() {
			o.block("block", a.Reason) // which alone would keep the output
		} else if fit.beside != "" {
			a.Feedback = append(a.Feedback, "A hook replaced this result with:\n"+fit.beside)
		}
		if fit.unsure {
			a.Halt, a.Reason = true, stoppedToHide(c.tool.Name)
		}
	case kind == hooks.KindPreTool && (!a.blocked() || a.Verdict == hooks.VerdictAsk || a.Halt):
		if a.Halt && a.blocked() {
			a.Verdict = hooks.VerdictDeny // a decision that Claude does not know voids the reply
		}
		if a.Verdict != hooks.VerdictPass {
			o.setSpecific("permissionDecision", rawjson.Quote(a.Verdict.String()))
			o.setSpecific("permissionDecisionReason", rawjson.Quote(cmp.Or(a.Reason, "approved by a hook")))
		}
		if a.Args != nil {
			o.setSpecific("updatedInput", string(a.Args))
		}
	case a.blocked() && a.Halt:
		o.block("block", a.Reason)
	case a.blocked():
		return cannotAsk("Claude Code", a)
	}
	return o.reply(e, a)
}

// skillReply answers for a command in a skill's text, which can only be let run or refused.
func skillReply(a answer) Reply {
	switch {
	case a.blocked():
		return cannotAsk("Claude Code", a)
	case a.Args != nil:
		return refuse("a hook rewrote the command, and Claude Code cannot take that for a skill: use the Bash tool")
	}
	return Reply{}
}

func stoppedToHide(tool string) string {
	return "stopped, because a hook hid a result of " + tool +
		" that Claude Code may send to the model all the same. " +
		"It is still in this conversation: use /rewind or /clear before you go on"
}

// Letta reads no decision from stdout: only exit 2 denies.
func lettaReply(e *dialect.Event, c *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPostTool:
		a.Feedback = cannotHide("Letta Code", a)
	case a.blocked():
		return cannotAsk("Letta Code", a)
	case kind == hooks.KindPermissionRequest && a.Verdict != hooks.VerdictAllow:
		return Reply{Exit: 1} // exit 0 would approve
	case kind != hooks.KindPreTool:
		return Reply{Stdout: lines(a.Feedback)}
	case a.Args != nil:
		// Letta merges a rewrite, so a key that it drops would run unjudged.
		if reason := dropsKey("Letta Code", c, a); reason != "" {
			return refuse(reason)
		}
		o.setSpecific("updatedInput", string(a.Args))
	}
	return o.reply(e, a)
}

// Codex voids a reply with any key that the event does not support.
func codexReply(e *dialect.Event, _ *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPermissionRequest:
		o.permission(a, false)
	case kind == hooks.KindCompact:
		a.Halt = a.Halt || a.blocked()
	case a.blocked():
		return cannotAsk("Codex CLI", a)
	case a.Result != nil:
		o.block("block", replacement(a))
	case a.Args != nil:
		o.setSpecific("permissionDecision", `"allow"`)
		o.setSpecific("updatedInput", string(a.Args))
	}
	return o.reply(e, a)
}

// replacement returns a new result as the reason of a block, which Codex and
// Gemini show in place of the old one. It must not be empty.
func replacement(a answer) string {
	return cmp.Or(strings.TrimSpace(rawjson.Text(string(a.Result))), "(a hook emptied the result)")
}

func geminiReply(e *dialect.Event, _ *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindCompact && a.blocked():
		o.set("systemMessage", rawjson.Quote(a.Reason+" (Gemini CLI compresses all the same)"))
	case kind == hooks.KindPreTool && a.Verdict == hooks.VerdictAsk:
		o.block("ask", a.Reason)
	case a.blocked() && a.Halt:
		o.block("deny", a.Reason)
	case a.blocked():
		return cannotAsk("Gemini CLI", a)
	case a.Result != nil:
		o.block("deny", replacement(a))
	}
	if a.Args != nil {
		o.setSpecific("tool_input", string(a.Args))
	}
	return o.reply(e, a)
}

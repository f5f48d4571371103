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

// answer words a so that the agent obeys. The call may be nil after an error, unless a hides a result.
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
		return a.Reason + " (" + title + " cannot ask on a hook's behalf here, so this is denied. " +
			`With "approvals": {} in hooks.json, a person could approve it)`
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

// replacement returns a new result as the reason of a block, which Codex and
// Gemini show in place of the old one. It must not be empty.
func replacement(a answer) string {
	return cmp.Or(strings.TrimSpace(rawjson.Text(string(a.Result))), "(a hook emptied the result)")
}

// denyWith denies in JSON, which carries the reason, and by exit 2, which
// holds whatever the agent makes of that.
func denyWith(format func(reason string) string, reason string) Reply {
	reply := refuse(reason)
	reply.Stdout = format(reason) + "\n"
	return reply
}

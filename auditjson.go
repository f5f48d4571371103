package hooks

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// This file spells out what the tags of an [AuditEntry] say. Each call has two lines,
// and to encode them by reflection takes as long as to judge it.

// Line returns the entry as the audit trail stores it: one line of JSON in valid UTF-8,
// with no line break at its end. [json.Unmarshal] reads it back.
func (e *AuditEntry) Line() (string, error) {
	const usual = 768
	var w entryWriter
	w.Grow(usual + len(e.Args) + len(e.Rewritten))
	w.Int("version", int64(e.Version))
	w.Optional("type", string(e.Type))
	w.Time("time", e.Time)
	w.Optional("tenant", e.Tenant)
	w.Optional("revision", e.Revision)
	w.caller(&e.Caller)
	w.call(e)
	w.verdict(e)
	w.event(e)
	w.steps(e.Hooks)
	if e.End != nil {
		w.end(e.End)
	}
	if w.err != nil {
		return "", w.err
	}
	return string(w.Bytes()), nil
}

// An entryWriter keeps the first error that it meets.
type entryWriter struct {
	rawjson.Object
	err error
}

// value adds a key with a value that needs checking, or that few lines have.
func (w *entryWriter) value(key string, v any) {
	raw, err := rawjson.Marshal(v)
	if err != nil {
		w.err = cmp.Or(w.err, fmt.Errorf("%q: %w", key, err))
		return
	}
	w.Raw(key, strings.ToValidUTF8(raw, "\uFFFD"))
}

func (w *entryWriter) caller(c *Caller) {
	w.Optional("session_id", c.SessionID)
	w.Optional("agent_id", c.AgentID)
	w.Optional("user_email", c.UserEmail)
	w.Optional("workspace_id", c.WorkspaceID)
	w.Optional("dir", c.Dir)
	w.Optional("project", c.Project)
	if c.Attributes != (Attributes{}) {
		w.value("attributes", c.Attributes)
	}
}

func (w *entryWriter) call(e *AuditEntry) {
	w.Optional("call_id", e.CallID)
	if e.Type == AuditCall || e.Tool != "" {
		w.String("tool", e.Tool)
	}
	w.Optional("source", e.Source)
	w.Flag("destructive", e.Destructive)
	if e.Type == AuditCall || len(e.Args) > 0 {
		w.value("args", e.Args)
	}
	if len(e.Rewritten) > 0 {
		w.value("rewritten", e.Rewritten)
	}
	w.Flag("inexact", e.Inexact)
	w.Flag("cut", e.Cut)
	w.Flag("handed_over", e.HandedOver)
	w.Flag("no_end", e.NoEnd)
}

func (w *entryWriter) verdict(e *AuditEntry) {
	if e.Type == AuditCall { // released readers take every line with a verdict for a call
		w.String("verdict", e.Verdict.String())
	}
	w.Optional("hook_id", e.HookID)
	w.Optional("rule", e.Rule)
	w.Optional("reason", e.Reason)
	w.Optional("key", e.Key)
	if e.Answer != nil {
		w.value("answer", e.Answer)
	}
	w.Optional("copy", e.Copy)
}

func (w *entryWriter) event(e *AuditEntry) {
	w.Optional("kind", string(e.Kind))
	w.Optional("event", e.Event)
	w.Optional("by", e.By)
	w.Optional("cleared", e.Cleared)
	w.Optional("undone", e.Undone)
	w.Optional("previous", e.Previous)
	if len(e.Changed) > 0 {
		w.value("changed", e.Changed)
	}
}

func (w *entryWriter) steps(steps []AuditStep) {
	w.Objects("hooks", len(steps), func(i int) {
		step := &steps[i]
		w.String("hook_id", step.HookID)
		w.String("verdict", step.Verdict.String())
		w.Optional("rule", step.Rule)
		w.Optional("detail", step.Detail)
		w.Int("duration_ns", int64(step.Duration))
		w.Flag("recheck", step.Recheck)
		w.Flag("rewrote", step.Rewrote)
		w.Flag("shadow", step.Shadow)
	})
}

func (w *entryWriter) end(end *AuditEnd) {
	w.Open("end")
	w.Time("time", end.Time)
	if end.Duration != 0 {
		w.Int("duration_ns", int64(end.Duration))
	}
	w.Flag("failed", end.Failed)
	w.Optional("error", end.Error)
	w.Flag("withheld", end.Withheld)
	w.steps(end.Hooks)
	w.Flag("unsuccessful", end.Unsuccessful)
	w.Close()
}

package agents

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/digest"
)

// Claude Code and Qwen Code take no replacement for the output of a tool that fails. A note of
// what is to be hidden waits for the later event at which they can still be kept from sending it.

// noteHidden records that the model is not to see how a call failed, and what it may see instead.
func (s stateDir) noteHidden(c *call, a answer) error {
	if !s.usable() {
		return errors.New("a failure is to be hidden, and no note of that can be kept beside hooks.json")
	}
	return os.WriteFile(s.hiddenFile(c.tool.SessionID, c.tool.ID), []byte(shownInstead(a)), 0o600)
}

// takesNotes reports whether a note could be written now. The file of a call, if it is there, shows that.
func (s stateDir) takesNotes(call string) bool {
	if s == "" {
		return false
	}
	if call != "" && younger(s.file(call), answerLife) {
		return true
	}
	return s.usable() && os.WriteFile(s.file("writable"), nil, 0o600) == nil
}

// cannotHideFailure returns why a tool must not run although the hooks let it, or "": if it
// failed, nothing could keep the secrets in its output from the model.
func (t turn) cannotHideFailure(q question, a answer) string {
	mayRun := t.call.kind == hooks.KindPreTool && (!a.blocked() || a.Verdict == hooks.VerdictAsk)
	if t.p.batch == nil || !mayRun || t.state().takesNotes(q.call) || !mayMask(t.guard.Registry) || t.failsOpen() {
		return ""
	}
	advice := "make " + string(t.state()) + " a directory that can be written"
	if t.state() == "" {
		advice = "the host must set Responder.Path"
	}
	return "denied by " + hooks.BuiltinRedact + ", because it needs a note on disk to mask a tool that fails in " +
		t.p.title + ": " + advice
}

// hiddenFile takes "" for a call whose id is not known.
func (s stateDir) hiddenFile(session, call string) string {
	return s.file(digest.Of(session) + "-" + digest.Of(call) + ".hidden")
}

// mayHaveMissedNote reports whether the session has a note that the ids in a batch cannot rule out,
// as the batch is too deep, too large or cut short.
func (s stateDir) mayHaveMissedNote(session, batch string) bool {
	if s == "" || rawjson.Check(batch) == nil {
		return false
	}
	entries, _ := os.ReadDir(string(s)) // without it there is no note
	prefix := digest.Of(session) + "-"
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), prefix) })
}

// takeHidden removes a note, and returns its text if there was one.
func (s stateDir) takeHidden(file string) (shown string, hidden bool) {
	if s == "" {
		return "", false
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "", false
	}
	_ = os.Remove(file) // if it stays, it hides once more
	return string(data), true
}

// shownInstead returns all that the model is to see of a result that the answer hides.
func shownInstead(a answer) string {
	shown := a.Reason
	if !a.blocked() {
		shown = replacement(a)
	}
	return lines(append([]string{shown}, a.Feedback...))
}

package agents

import (
	"os"
	"slices"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/state/digest"
)

// carryNotice takes the notice of a copy, or of a person's edit, from before a tool to after it,
// for an agent that gives the model no feedback before. It returns the feedback to add.
func (t turn) carryNotice(a answer, out hooks.Outcome) []string {
	state, call := t.state(), t.call.tool
	if state == "" || slices.Contains(t.p.context, hooks.KindPreTool) {
		return nil
	}
	file := func() string {
		return state.file(digest.Of(call.SessionID, digest.Canonical(string(call.Args))) + ".notice")
	}
	var notice string
	if out.Edited && !out.Blocked {
		notice = lines(out.Feedback)
	} else if out.Copy != nil && slices.Contains(out.Feedback, out.Copy.Notice()) {
		notice = out.Copy.Notice()
	}
	switch {
	case notice != "" && state.usable():
		if a.Args != nil {
			call.Args = a.Args
		}
		_ = os.WriteFile(file(), []byte(notice), 0o600) // the call goes on all the same
	case t.call.kind == hooks.KindPostTool:
		if notice, err := os.ReadFile(file()); err == nil && os.Remove(file()) == nil {
			return []string{string(notice)}
		}
	}
	return nil
}

package agents

import (
	"os"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/tool"
)

// Claude Code watches a file that it has edited or that cat has printed, until its
// Read tool next reads it. When anything else changes the file, the model is sent the
// lines around the change, and no hook sees them.

func claudeExposure(t turn) hooks.Exposure {
	switch name := t.call.tool.Name; {
	case t.event == t.p.skillGate || name == "Monitor":
		return hooks.Exposure{Result: true}
	case tool.Builtin(name).Family == tool.Shell:
		return hooks.Exposure{Watches: func(path string) bool { return younger(t.watchNote(path), noteLife) }}
	}
	return hooks.Exposure{}
}

func (t turn) watchNote(path string) string {
	return t.state().file(digest.Of(t.call.tool.SessionID, t.call.tool.AgentID, realPath(path)) + ".watched")
}

// noteWatched keeps track of the watched files whose text was masked, after a tool. It
// returns what to tell the model, since a formatter or the user may change them too.
func (t turn) noteWatched(a answer) (advice []string) {
	call := t.call.tool
	if t.call.toolErr != nil || a.Result == nil && call.Name != "Read" || !t.state().usable() {
		return nil
	}
	for _, e := range effect.Of(effect.Call{Tool: call.Name, Args: string(call.Args), Dir: call.Dir}.Input()).Effects {
		path := shell.Clean(e.Target)
		isEdited := e.Kind == effect.Write && e.Source == ""
		isPrinted := e.Kind == effect.Read && e.By != nil && e.By.Program == "cat"
		switch {
		case !shell.Known(path):
		case call.Name == "Read":
			_ = os.Remove(t.watchNote(path)) // there is seldom one
		case (isEdited || isPrinted) && t.holdsSecret(path):
			_ = os.WriteFile(t.watchNote(path), nil, 0o600) // the advice holds without it
			advice = append(advice, path+" holds a secret. Read one line of it with the Read tool now: "+
				"until then, a change to the file would be shown to you with the secret in it.")
		}
	}
	return advice
}

func (t turn) holdsSecret(path string) bool {
	text, _ := safefile.Read(path, rawjson.MaxSize) // what cannot be read is not shown either
	return t.guard.MaskOutput(t.call.tool.Scope, string(text)) != string(text)
}

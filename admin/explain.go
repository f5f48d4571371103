package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
)

type explainRequest struct {
	Command string          `json:"command"`
	Tool    string          `json:"tool"`
	Args    json.RawMessage `json:"args"`
	Source  string          `json:"source"`
	Dir     string          `json:"dir"`
	Session string          `json:"session"`
}

type explanation struct {
	hooks.Explanation
	// NotAsked holds the ids of the other hooks that would run, and may still stop the call.
	NotAsked []string `json:"not_asked"`
	// Answered counts the answers that hold under the rule that asks. One of them may cover the call.
	Answered int `json:"answered,omitempty"`
	// Withheld is set if text was left out because the user lacks [RightReadFiles].
	Withheld bool `json:"withheld,omitempty"`
}

func (h *handler) explain(r *request) (explanation, error) {
	body, err := decode[explainRequest](r)
	if err != nil {
		return explanation{}, err
	}
	call, err := body.call()
	if err != nil {
		return explanation{}, err
	}
	if _, err := h.reload(); err != nil {
		return explanation{}, err
	}
	x, err := h.explainCall(r.Context(), call)
	if err != nil {
		return explanation{}, refuse(http.StatusUnprocessableEntity,
			"the call would be blocked for want of a verdict: %v", err)
	}
	shown := explanation{Explanation: x, NotAsked: []string{}}
	if x.Verdict != hooks.VerdictDeny {
		h.addOtherHooks(&shown, call)
	}
	if shown.Verdict == hooks.VerdictAsk {
		shown.Answered = h.countAnswers(r.Context(), x, call.SessionID)
	}
	if !r.user.has(RightReadFiles) {
		shown.withholdFiles()
	}
	return shown, nil
}

// countAnswers returns how many answers hold under the rule that asks, in that session or, if
// none is given, in any. Whether one covers a call also depends on who makes it, which Try is not told.
func (h *handler) countAnswers(ctx context.Context, x hooks.Explanation, session string) int {
	sameRule := func(a hooks.Ask) bool { return a.HookID == x.HookID && a.Rule == x.Rule }
	grants, _ := h.registry.Grants(ctx) // one that cannot be read grants nothing
	count := 0
	for _, k := range grants {
		always := k.Answer != nil && k.Answer.For == hooks.ForAlways
		inSession := session == "" || k.SessionID == session || always
		if inSession && slices.ContainsFunc(k.Asks, sameRule) {
			count++
		}
	}
	return count
}

// withholdFiles leaves out all that may quote a file or name one that was found on disk. Otherwise
// trying "bash FILE" would show the lines of any file on the host's machine, another tenant's too.
func (x *explanation) withholdFiles() {
	withhold := func(text *string) {
		x.Withheld = x.Withheld || *text != ""
		*text = ""
	}
	isFromFile := func(e hooks.Effect) bool { return e.Place != "" }
	if slices.ContainsFunc(x.Effects, isFromFile) {
		x.Effects = slices.DeleteFunc(x.Effects, isFromFile)
		x.Doubt = "it runs a script on disk, whose effects are not shown"
		x.Withheld = true
	}
	// The reason of any other hook is its fault, which the Hooks screen shows too.
	if x.Rule != "" || strings.HasPrefix(x.HookID, "builtin:") {
		withhold(&x.Reason)
	}
	withhold(&x.Exception)
	for i := range x.Shadows {
		withhold(&x.Shadows[i].Detail)
	}
}

func (h *handler) explainCall(ctx context.Context, call hooks.ToolCall) (hooks.Explanation, error) {
	if h.opener != nil {
		return h.opener.Explain(ctx, call)
	}
	return h.registry.ExplainCall(call)
}

// addOtherHooks notes those that would see the call. One that nobody has bound here blocks it.
func (h *handler) addOtherHooks(x *explanation, call hooks.ToolCall) {
	problems := h.registry.Check()
	for _, info := range h.registry.List(hooks.KindPreTool) {
		if info.Source == hooks.SourceBuiltin || !info.Executable {
			continue
		}
		why, err := h.registry.Explain(info.ID, hooks.NewToolContext(hooks.KindPreTool, call))
		if why != "" || err != nil {
			continue
		}
		isUnbound := func(p hooks.Problem) bool { return p.HookID == info.ID && p.NeedsHost && p.Blocks }
		i := slices.IndexFunc(problems, isUnbound)
		if i < 0 {
			x.NotAsked = append(x.NotAsked, info.ID)
			continue
		}
		x.Explanation = hooks.Explanation{
			Effects: x.Effects,
			Doubt:   x.Doubt,
			Verdict: hooks.VerdictDeny,
			HookID:  info.ID,
			Layer:   info.Layer,
			Reason:  "the hook is not bound here, and blocks wherever it is not: " + problems[i].Message,
		}
		return
	}
}

// expandHome reads a directory as people type it.
func expandHome(dir string) (string, error) {
	first, rest, _ := strings.Cut(filepath.ToSlash(dir), "/")
	switch {
	case first == "~" || first == "$HOME":
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	case strings.IndexAny(first, "~$%") == 0:
		return "", badRequest(`"dir": %.80q is not expanded: write the path out`, first)
	}
	return dir, nil
}

func (e explainRequest) call() (call hooks.ToolCall, err error) {
	dir, err := expandHome(e.Dir)
	if err != nil {
		return call, err
	}
	call = hooks.ToolCall{
		Name:   e.Tool,
		Source: e.Source,
		Args:   e.Args,
		Scope:  hooks.Scope{Dir: dir, SessionID: e.Session},
	}
	if (e.Command == "") == (e.Tool == "") || e.Command != "" && e.Args != nil {
		return call, badRequest(`give either a "command", or a "tool" with its "args"`)
	}
	if e.Command != "" {
		call.Name = "shell"
		call.Args, err = json.Marshal(map[string]string{"command": e.Command})
	}
	return call, err
}

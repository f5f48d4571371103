package admin

import (
	"net/http"
	"slices"
)

// A route is one name under api/.
type route struct {
	Method  string `json:"method"`
	Path    string `json:"path"`
	Changes bool   `json:"changes"`
	Right   Right  `json:"right,omitempty"` // that it takes, if it changes something
	About   string `json:"about"`

	serve func(*handler, http.ResponseWriter, *request)
}

func routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	return []route{
		looks(get, "state", (*handler).state, "the user, what is switched on, and how many asks wait"),
		looks(get, "hooks", (*handler).listHooks,
			"the hooks in run order, their problems, the revision and these routes"),
		looks(get, "rules", (*handler).listRules, "the packs, and the other rules of each gate"),
		changes("switch", RightPolicy, (*handler).switchHook, "switch a hook on or off"),
		changes("move", RightPolicy, (*handler).moveHook, "move a hook among those of its kind"),
		looks(get, "approvals", (*handler).listApprovals, "the asks that wait, and the answers that hold"),
		changes("answer", RightAnswer, (*handler).answer, "approve or reject an ask"),
		changes("revoke", RightAnswer, (*handler).revoke, "take an answer back"),
		looks(get, "sessions", (*handler).listSessions, "the sessions, the latest first"),
		looks(get, "session", (*handler).session, "the marks, sums, files and timeline of a session"),
		changes("clear", RightClearMark, (*handler).clearMark, "clear a mark of a session"),
		looks(post, "preview", (*handler).previewUndo, "what an undo would change"),
		changes("undo", RightUndo, (*handler).undo, "bring back the files of a call, as previewed"),
		looks(get, "calls", (*handler).listCalls, "a page of the audit trail, newest first"),
		looks(get, "chart", (*handler).chart, "the verdicts of the audit trail over time"),
		looks(get, "runs", (*handler).listRuns, "the run log, newest first"),
		looks(post, "explain", (*handler).explain, "the effects of a call and the rule that decides; it runs nothing"),
	}
}

// looks returns a route that every user may take.
func looks[T any](method, name string, serve func(*handler, *request) (T, error), about string) route {
	replying := func(h *handler, w http.ResponseWriter, r *request) {
		body, err := serve(h, r)
		if err == nil {
			err = reply(w, http.StatusOK, body)
		}
		if err != nil {
			h.replyError(w, err)
		}
	}
	return route{Method: method, Path: "api/" + name, About: about, serve: replying}
}

// changes returns a route that takes a right.
func changes[T any](name string, right Right, serve func(*handler, *request) (T, error), about string) route {
	rt := looks(http.MethodPost, name, serve, about)
	rt.Changes = true
	rt.Right = right
	return rt
}

func (h *handler) serveAPI(w http.ResponseWriter, r *request, name string) {
	all := routes()
	i := slices.IndexFunc(all, func(rt route) bool { return rt.Path == "api/"+name })
	if i < 0 {
		h.replyError(w, refuse(http.StatusNotFound, "there is no route api/%.80s: GET api/hooks lists them", name))
		return
	}
	switch rt := all[i]; {
	case r.Method != rt.Method:
		w.Header().Set("Allow", rt.Method)
		h.replyError(w, refuse(http.StatusMethodNotAllowed, "%s takes %s", rt.Path, rt.Method))
	case rt.Changes && len(r.user.rights()) == 0:
		h.replyError(w, refuse(http.StatusForbidden, "%s may look, but not change anything", r.user.Name))
	case rt.Changes && !r.user.has(rt.Right):
		h.replyError(w, refuse(http.StatusForbidden,
			"%s lacks the right %q, so may not %s", r.user.Name, rt.Right, rt.About))
	default:
		opened, done := h.opened(r.Context())
		defer done()
		rt.serve(opened, w, r)
	}
}

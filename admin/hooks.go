package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks"
)

type hookList struct {
	Revision string   `json:"revision"`
	Hooks    []hook   `json:"hooks"`
	Problems []string `json:"problems"`        // of no one hook
	Error    string   `json:"error,omitempty"` // as in state
	Routes   []route  `json:"routes"`
}

// A hook is a [hooks.Info] as it is shown. It has neither variables nor headers,
// which is where credentials are kept.
type hook struct {
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	Description string       `json:"description,omitempty"`
	Kind        hooks.Kind   `json:"kind"`
	Class       hooks.Class  `json:"class"`
	Source      hooks.Source `json:"source"`
	Layer       string       `json:"layer,omitempty"`
	Order       int          `json:"order"`
	Enabled     bool         `json:"enabled"`
	State       string       `json:"state"`
	Locked      string       `json:"locked,omitempty"` // why it cannot be changed

	Match  string `json:"match,omitempty"`
	If     string `json:"if,omitempty"`
	Where  string `json:"where,omitempty"`
	Action string `json:"action,omitempty"` // its command, URL, prompt or job

	On        hooks.When          `json:"on,omitempty"`
	OnFailure hooks.FailurePolicy `json:"on_failure,omitempty"`

	Problems []hooks.Problem `json:"problems"`
	Counters hooks.Counters  `json:"counters"` // of this process
	Recent   hooks.Counters  `json:"recent"`   // of the run log, which other processes write too
}

func (h *handler) listHooks(r *request) (hookList, error) {
	unread, err := h.reload()
	if err != nil {
		return hookList{}, err
	}
	// The revision is read first: if it is the older, a change is only refused.
	list := hookList{
		Revision: h.registry.Policy().Revision,
		Hooks:    []hook{},
		Problems: []string{},
		Error:    unread,
		Routes:   routes(),
	}
	if h.opener != nil && h.openErr == nil {
		list.Problems = append(list.Problems, h.opener.Notes(r.Context(), h.registry)...)
	}
	mask, recent := h.registry.Redact, tally(h.registry.Runs(hooks.RunFilter{}))
	problems := map[string][]hooks.Problem{}
	for _, p := range h.registry.Check() {
		p.Message = mask(p.Message)
		// The error has said why the policy cannot be read, and what follows from that.
		if p.HookID == "" && unread == "" {
			list.Problems = append(list.Problems, p.Message)
		}
		problems[p.HookID] = append(problems[p.HookID], p)
	}
	for _, info := range h.registry.List() {
		own := orEmpty(problems[info.ID])
		if info.Disabled && info.Problem != nil { // Check passes over it, and whoever switches it on should know
			own = append(own, hooks.Problem{HookID: info.ID, Message: mask(info.Problem.Error())})
		}
		list.Hooks = append(list.Hooks, hook{
			ID: info.ID, Name: mask(info.Name), Description: mask(info.Description),
			Kind: info.Kind, Class: info.Kind.Class(),
			Source: info.Source, Layer: info.Layer, Order: info.Order, Enabled: !info.Disabled,
			State: stateOf(&info, own), Locked: whyLocked(&info),
			Match: mask(info.Match), If: mask(info.If), Where: mask(info.Where), Action: mask(actionOf(&info.Hook)),
			On: info.On, OnFailure: info.OnFailure,
			Problems: own, Counters: info.Counters, Recent: recent[info.ID],
		})
	}
	return list, nil
}

// tally sums up the run log by hook.
func tally(runs []hooks.Result) map[string]hooks.Counters {
	sums := map[string]hooks.Counters{}
	for _, res := range runs {
		if res.Shadow && res.Duration == 0 { // a shadow rule, which is no run of its own
			continue
		}
		c := sums[res.HookID]
		c.Runs++
		c.Time += res.Duration
		if res.Status == hooks.StatusBlocked {
			c.Blocks++
		}
		if res.Verdict == hooks.VerdictNone && (res.Status == hooks.StatusBlocked || res.Status == hooks.StatusError) {
			c.Failures++
		}
		sums[res.HookID] = c
	}
	return sums
}

func stateOf(h *hooks.Info, problems []hooks.Problem) string {
	switch {
	case h.Disabled:
		return "off"
	case slices.ContainsFunc(problems, func(p hooks.Problem) bool { return p.NeedsHost }):
		return "unbound" // here; under "hooks ui", the host that binds it is another process
	case h.Problem != nil || slices.ContainsFunc(problems, func(p hooks.Problem) bool { return p.Blocks }):
		return "broken"
	case h.Executable && h.Shadow:
		return "shadow"
	case h.Executable:
		return "on"
	case h.Source == hooks.SourceBuiltin:
		return "inactive"
	}
	return "advisory"
}

func whyLocked(h *hooks.Info) string {
	parent, _, isPart := strings.Cut(h.ID, "/")
	switch {
	case h.Required && h.Source == hooks.SourceBuiltin && h.Layer == "":
		return "It keeps an agent from answering its own asks, so it runs wherever approvals are on."
	case h.Required:
		return "The host requires it, so it can only be changed in the host's code."
	case h.Layer != "":
		return fmt.Sprintf("It belongs to the layer %s, and can only be changed there.", h.Layer)
	case isPart && h.Source == hooks.SourceBuiltin:
		return fmt.Sprintf("It is a part of %s, and is switched and moved with that.", parent)
	}
	return ""
}

// actionOf returns one text, so that a secret after its flag is found in it.
func actionOf(h *hooks.Hook) string {
	if h.Job != nil {
		return "job " + h.Job.Path
	}
	words := []string{cmp.Or(h.Command, h.URL, h.Prompt)}
	for _, arg := range h.Args {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"") {
			arg = strconv.Quote(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

// A target names the hook to change, and the policy in which the user saw it.
type target struct {
	Revision string `json:"revision"`
	ID       string `json:"id"`
}

// changeable returns the hook, or why it cannot be changed.
func (h *handler) changeable(t target) (hooks.Info, error) {
	if t.Revision == "" || t.ID == "" {
		return hooks.Info{}, badRequest(`give the "id" of a hook, and the "revision" that api/hooks listed it with`)
	}
	switch unread, err := h.reload(); {
	case err != nil:
		return hooks.Info{}, err
	case unread != "":
		return hooks.Info{}, refuse(http.StatusConflict, "nothing can be changed until the policy can be read: %s",
			unread)
	case t.Revision != h.registry.Policy().Revision:
		return hooks.Info{}, fmt.Errorf("%w, so nothing was changed: look at the hooks again", hooks.ErrStale)
	}
	info, err := h.registry.Get(t.ID)
	if why := whyLocked(&info); why != "" {
		err = refuse(http.StatusForbidden, "%s is locked. %s", info.ID, why)
	}
	return info, err
}

type switchRequest struct {
	target
	Enabled *bool `json:"enabled"`
}

func (h *handler) switchHook(r *request) (hookList, error) {
	body, err := decode[switchRequest](r)
	if err != nil {
		return hookList{}, err
	}
	if body.Enabled == nil {
		return hookList{}, badRequest(`give "enabled", as true or false`)
	}
	if _, err := h.changeable(body.target); err != nil {
		return hookList{}, err
	}
	change := hooks.Adjustment{ID: body.ID, Enabled: body.Enabled}
	if err := h.registry.AdjustContext(r.Context(), body.Revision, change); err != nil {
		return hookList{}, err
	}
	return h.listHooks(r)
}

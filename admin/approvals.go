package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hooks/hooks"
)

// maxReason is the length of the longest reason for an answer, in characters.
const maxReason = 2000

type approvalList struct {
	Waiting []ask  `json:"waiting"`
	Grants  []ask  `json:"grants"`
	Error   string `json:"error,omitempty"` // about records that are left out
}

type ask struct {
	hooks.KeptAsk
	Fields []field `json:"fields"`
	Doubt  string  `json:"doubt,omitempty"` // why the effects of a call that waits may not be all
}

func (h *handler) listApprovals(r *request) (approvalList, error) {
	waiting, unreadAsks := h.registry.Approvals(r.Context())
	grants, unreadGrants := h.registry.Grants(r.Context())
	if errors.Is(unreadAsks, hooks.ErrClosed) {
		return approvalList{}, unreadAsks
	}
	list := approvalList{Waiting: []ask{}, Grants: []ask{}, Error: h.describe(errors.Join(unreadAsks, unreadGrants))}
	for _, k := range waiting {
		list.Waiting = append(list.Waiting, h.withDoubt(k))
	}
	for _, k := range slices.Backward(grants) {
		list.Grants = append(list.Grants, askOf(k))
	}
	return list, nil
}

func askOf(k hooks.KeptAsk) ask { return ask{KeptAsk: k, Fields: fieldsOf(k.Args)} }

// withDoubt reads the call again, as an ask does not keep its doubt. The effects
// stay those of the ask: masking may have taken a command out of the arguments.
func (h *handler) withDoubt(k hooks.KeptAsk) ask {
	a := askOf(k)
	if k.Tool != "" {
		x, err := h.registry.ExplainCall(hooks.ToolCall{
			Name:   k.Tool,
			Source: k.Source,
			Args:   k.Args,
			Scope:  hooks.Scope(k.Caller),
		})
		a.Doubt = cmp.Or(h.describe(err), x.Doubt)
	}
	return a
}

// checkKey wants a whole key. The registry would take its first digits, which by
// now may be those of another call.
func checkKey(key string) error {
	if len(key) < 32 || strings.Trim(key, "0123456789abcdef") != "" {
		return badRequest(`give the whole "key", as api/approvals lists it`)
	}
	return nil
}

type answerRequest struct {
	Key      string     `json:"key"`
	Approved *bool      `json:"approved"`
	For      hooks.Span `json:"for"`
	Reason   string     `json:"reason"`
}

func (h *handler) answer(r *request) (ask, error) {
	body, err := decode[answerRequest](r)
	switch err = cmp.Or(err, checkKey(body.Key)); {
	case err != nil:
		return ask{}, err
	case body.Approved == nil:
		return ask{}, badRequest(`give "approved", as true or false`)
	case !slices.Contains([]hooks.Span{"", hooks.ForOnce, hooks.ForSession, hooks.ForAlways}, body.For):
		return ask{}, badRequest(`"for" must be once, session or always`)
	case utf8.RuneCountInString(body.Reason) > maxReason:
		return ask{}, badRequest("the reason is longer than %d characters", maxReason)
	}
	k, err := h.registry.Answer(r.Context(), body.Key, hooks.Answer{
		Approved: *body.Approved,
		By:       r.user.Name,
		Reason:   body.Reason,
		For:      body.For,
	})
	if errors.Is(err, hooks.ErrNoAsk) {
		err = fmt.Errorf("the ask no longer waits: it has been answered, or has expired (%w)", err)
	}
	return askOf(k), err
}

type revokeRequest struct {
	Key  string    `json:"key"`
	Time time.Time `json:"time"` // tells the answer from a later one to the same ask
}

func (h *handler) revoke(r *request) (ask, error) {
	body, err := decode[revokeRequest](r)
	if err = cmp.Or(err, checkKey(body.Key)); err != nil {
		return ask{}, err
	}
	if body.Time.IsZero() {
		return ask{}, badRequest(`give the "time" of the answer, as api/approvals lists it`)
	}
	grants, unread := h.registry.Grants(r.Context())
	if !slices.ContainsFunc(grants, func(k hooks.KeptAsk) bool {
		return k.Key == body.Key && k.Time.Equal(body.Time)
	}) {
		return ask{}, cmp.Or(unread,
			fmt.Errorf("the answer no longer holds: it has been used, revoked or replaced, or has expired (%w)",
				hooks.ErrNoAsk))
	}
	k, err := h.registry.Revoke(r.Context(), body.Key)
	return askOf(k), err
}

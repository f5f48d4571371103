package admin

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hooks/hooks"
)

type approvalList struct {
	Waiting []ask  `json:"waiting"`
	Grants  []ask  `json:"grants"`
	Error   string `json:"error,omitempty"` // about records that are left out
}

type ask struct {
	hooks.KeptAsk
	Fields       []field      `json:"fields"`
	EditedFields []field      `json:"edited_fields,omitzero"` // of the answer
	Doubt        string       `json:"doubt,omitempty"`        // why the effects of a call that waits may not be all
	Votes        []vote       `json:"votes,omitempty"`
	Needs        []hooks.Ask  `json:"needs"`
	Spans        []hooks.Span `json:"spans"`
}

type vote struct {
	hooks.Vote
	EditedFields []field `json:"edited_fields,omitzero"`
	// Edit is Args as a string, which the page can send back without parsing it.
	Edit string `json:"edit,omitempty"`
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

func askOf(k hooks.KeptAsk) ask {
	a := ask{KeptAsk: k, Fields: fieldsOf(k.Args), Needs: orEmpty(k.Needs()), Spans: k.Spans()}
	if k.Answer != nil && k.Answer.Args != nil {
		a.EditedFields = fieldsOf(k.Answer.Args)
	}
	for _, v := range k.Votes {
		shown := vote{Vote: v, Edit: string(v.Args)}
		if v.Args != nil {
			shown.EditedFields = fieldsOf(v.Args)
		}
		a.Votes = append(a.Votes, shown)
	}
	return a
}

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

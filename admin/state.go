package admin

import (
	"errors"

	"github.com/hooks/hooks"
)

// A state is what every screen shows around its own content.
type state struct {
	User      string `json:"user"`
	CanChange bool   `json:"can_change"`
	File      string `json:"file,omitempty"`
	Approvals bool   `json:"approvals"`
	Audit     bool   `json:"audit"`
	Waiting   int    `json:"waiting"`
	Error     string `json:"error,omitempty"` // why the policy cannot be read again
}

func (h *handler) state(r *request) (state, error) {
	unread, err := h.reload()
	if err != nil {
		return state{}, err
	}
	policy := h.registry.Policy()
	waiting, _ := h.registry.Approvals(r.Context()) // api/approvals reports those that cannot be read
	return state{
		r.user.Name, r.user.CanChange, h.registry.Path(), policy.Approvals, policy.Audit, len(waiting), unread,
	}, nil
}

// reload takes in what other processes have changed. A policy that cannot be read
// is no error, as the registry goes on with the last good one: unread says why.
func (h *handler) reload() (unread string, err error) {
	if err = h.registry.Reload(); errors.Is(err, hooks.ErrClosed) {
		return "", err
	}
	return h.describe(err), nil
}

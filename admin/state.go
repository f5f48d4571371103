package admin

import (
	"errors"
	"slices"

	"github.com/hooks/hooks"
)

// A state is what every screen shows around its own content.
type state struct {
	User      string   `json:"user"`
	CanChange bool     `json:"can_change"`
	Rights    []Right  `json:"rights"`
	Roles     []string `json:"roles,omitempty"`
	File      string   `json:"file,omitempty"`
	Approvals bool     `json:"approvals"`
	Audit     bool     `json:"audit"`
	Waiting   int      `json:"waiting"`
	Error     string   `json:"error,omitempty"`   // why the policy cannot be read again
	Blocked   bool     `json:"blocked,omitempty"` // so every call is
}

func (h *handler) state(r *request) (state, error) {
	unread, err := h.reload()
	if err != nil {
		return state{}, err
	}
	policy := h.registry.Policy()
	waiting, _ := h.registry.Approvals(r.Context()) // api/approvals reports those that cannot be read
	return state{
		User:      r.user.Name,
		CanChange: r.user.has(RightPolicy) && r.user.has(RightAnswer),
		Rights:    r.user.rights(),
		Roles:     r.user.Roles,
		File:      h.registry.Path(),
		Approvals: policy.Approvals,
		Audit:     policy.Audit,
		Waiting:   len(waiting),
		Error:     unread,
		Blocked:   unread != "" && h.blocksAll(),
	}, nil
}

// reload takes in what other processes have changed. A policy that cannot be read
// is no error, as there is the last good one to show: unread says why.
func (h *handler) reload() (unread string, err error) {
	err = h.registry.Reload()
	switch {
	case errors.Is(err, hooks.ErrClosed):
		return "", err
	case h.openErr != nil:
		return h.describe(h.openErr), nil
	}
	return h.describe(err), nil
}

// blocksAll reports whether a fault that is no one hook's blocks the agents' calls.
func (h *handler) blocksAll() bool {
	blocks := func(p hooks.Problem) bool { return p.Blocks && p.HookID == "" }
	return h.openErr != nil || slices.ContainsFunc(h.registry.Check(), blocks)
}

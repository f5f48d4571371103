package admin

import (
	"context"
	"errors"
	"net/http"

	"github.com/hooks/hooks"
)

// An Opener stands for agents that keep no registry, and open their hooks anew for
// each call, as "hooks respond" does. It must be safe for concurrent use.
type Opener interface {
	// Open returns the hooks as such an agent would get them now. The handler closes them.
	// An error means that the agent's calls are blocked.
	Open(ctx context.Context) (*hooks.Registry, error)
	// Explain returns what the agent would be told of a call.
	Explain(ctx context.Context, call hooks.ToolCall) (hooks.Explanation, error)
	// Notes returns what else the operator should know about hooks that Open has returned.
	Notes(ctx context.Context, r *hooks.Registry) []string
}

// NewWithOpener is like [New], and shows what o opens for each request. While that
// fails, the page says that agents are blocked, and shows the fallback.
func NewWithOpener(
	o Opener, fallback *hooks.Registry, identify func(*http.Request) (User, error),
) (http.Handler, error) {
	if o == nil {
		return nil, errors.New("admin: the opener is nil")
	}
	return newHandler(fallback, o, identify)
}

// opened returns the handler for one request, and the function to call after it.
func (h *handler) opened(ctx context.Context) (_ *handler, done func()) {
	if h.opener == nil {
		return h, func() {}
	}
	own := *h
	r, err := h.opener.Open(ctx)
	if err != nil {
		own.openErr = err
		return &own, func() {}
	}
	own.registry = r
	return &own, func() { _ = r.Close() } // it has run no hook, so it has nothing to save
}

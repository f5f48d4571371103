package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

// An MCPRequest is one round of a tool call, or of the read of a resource.
type MCPRequest struct {
	Source, Name string
	Args         json.RawMessage

	Session string // MCP's, if there is one
	User    string // who has signed in, if anybody has

	RequestState      string
	HasInputResponses bool
}

// Reading returns the request as that for a resource.
func (req MCPRequest) Reading(uri string) MCPRequest {
	req.Name, req.Args = mcpwire.ReadTool, json.RawMessage(mcpwire.ReadArgs(uri))
	return req
}

// scope completes the scope that ctx carries. Where the protocol has no sessions, each
// user is one, so that none spends the approval or the limit of another.
func (req MCPRequest) scope(ctx context.Context) hooks.Scope {
	scope := hooks.ScopeFromContext(ctx)
	scope.UserEmail = cmp.Or(scope.UserEmail, req.User)
	scope.SessionID = cmp.Or(scope.SessionID, req.Session)
	if scope.SessionID == "" && scope.UserEmail != "" {
		scope.SessionID = "user:" + scope.UserEmail
	}
	return scope
}

// DispatchMCP is [Format.Dispatch] for a call that may take several rounds. A result
// that asks for input is masked, and the hooks wait for the last round.
func (f Format[R]) DispatchMCP(ctx context.Context, reg *hooks.Registry, req MCPRequest, tool Tool[R],
) (none R, _ error) {
	call := hooks.ToolCall{Name: req.Name, Source: req.Source, Args: req.Args, Scope: req.scope(ctx)}
	var original R
	var judged hooks.ToolCall
	res, err := hooks.DispatchRound(ctx, reg, call, mcpwire.RetryToken(req.RequestState, req.HasInputResponses),
		func(ctx context.Context, call hooks.ToolCall) (_ any, err error) {
			judged = call
			if original, err = tool(ctx, call.Args); err != nil {
				return nil, err
			}
			if state, ok := f.NeedsInput(original); ok {
				return nil, &hooks.Pause{Token: mcpwire.PauseToken(state)}
			}
			return f.shown(original)
		})
	if _, paused := errors.AsType[*hooks.Pause](err); !paused {
		return f.conclude(original, res, err)
	}

	hasOutput := false
	original, err = Masked(original, f.Decode, func(result string) string {
		hasOutput = mcpwire.HasOutput(result)
		return Masker(ctx, reg).Result(result)
	})
	if err != nil || !hasOutput {
		return original, err
	}
	shown, err := f.shown(original)
	res, err = hooks.AfterTool(ctx, reg, judged, shown, err)
	return f.conclude(original, res, err)
}

// Masker returns what masks the parts of a server's message that pass no hook.
func Masker(ctx context.Context, reg *hooks.Registry) mcpwire.Masker {
	return func(object string) string {
		if reg == nil {
			return object
		}
		return reg.MaskOutput(hooks.ScopeFromContext(ctx), object)
	}
}

// Masked returns v if mask leaves its JSON as it is, and else a new value.
func Masked[T any](v T, decode func([]byte) (T, error), mask func(string) string) (none T, _ error) {
	raw, err := rawjson.Marshal(v)
	if err != nil {
		return none, fmt.Errorf("encoding a %T, to mask its secrets: %w", v, err)
	}
	masked := mask(raw)
	if masked == raw {
		return v, nil
	}
	decoded, err := decode([]byte(masked))
	if err != nil {
		return none, fmt.Errorf("decoding a %T whose secrets are masked: %w", v, err)
	}
	return decoded, nil
}

// MaskedError returns err, or one with the same message less its secrets.
func MaskedError(ctx context.Context, reg *hooks.Registry, err error) error {
	if err == nil || reg == nil {
		return err
	}
	if masked := reg.MaskOutput(hooks.ScopeFromContext(ctx), err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}

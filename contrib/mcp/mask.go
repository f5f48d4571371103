package mcphooks

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// Masked returns a client's handler for sampling or elicitation that is given each request
// with its secrets masked. The SDK runs no middleware for a request that comes inside a result.
//
//	opts := &mcp.ClientOptions{CreateMessageHandler: mcphooks.Masked(reg, sample)}
func Masked[P mcp.Params, R any](
	reg *hooks.Registry, handler func(context.Context, *mcp.ClientRequest[P]) (R, error),
) func(context.Context, *mcp.ClientRequest[P]) (R, error) {
	return func(ctx context.Context, req *mcp.ClientRequest[P]) (none R, _ error) {
		params, err := adapter.Masked(req.Params, decoder(req.Params), adapter.Masker(ctx, reg).Params)
		if err != nil {
			return none, err
		}
		return handler(ctx, &mcp.ClientRequest[P]{Session: req.Session, Params: params})
	}
}

// maskParams passes on a server's request or notification with its secrets masked.
func (g *guard) maskParams(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	params, err := adapter.Masked(req.GetParams(), decoder(req.GetParams()), adapter.Masker(ctx, g.reg).Params)
	if err != nil {
		return nil, err
	}
	if params != req.GetParams() {
		req = withParams(req, params)
	}
	return g.next(ctx, method, req)
}

// maskResult returns a server's answer with its secrets masked.
func (g *guard) maskResult(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	result, err := g.next(ctx, method, req)
	if err != nil {
		return nil, adapter.MaskedError(ctx, g.reg, err)
	}
	return adapter.Masked(result, decoder(result), adapter.Masker(ctx, g.reg).Result)
}

// decoder returns a function that decodes JSON into a new value of the type that the pointer like has.
func decoder[T any](like T) func([]byte) (T, error) {
	return func(data []byte) (T, error) {
		fresh := reflect.New(reflect.TypeOf(like).Elem()).Interface()
		err := json.Unmarshal(data, fresh)
		return fresh.(T), err
	}
}

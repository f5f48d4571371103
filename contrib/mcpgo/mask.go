package mcpgohooks

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
)

// Sampling returns a client's handler that is given each request with its secrets masked.
//
//	c := client.NewClient(transport, client.WithSamplingHandler(mcpgohooks.Sampling(reg, handler)))
func Sampling(reg *hooks.Registry, handler client.SamplingHandler) client.SamplingHandler {
	return sampler{reg: reg, next: handler}
}

type sampler struct {
	reg  *hooks.Registry
	next client.SamplingHandler
}

func (s sampler) CreateMessage(ctx context.Context, req mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	params, err := adapter.Masked(req.CreateMessageParams, decodeSampling, adapter.Masker(ctx, s.reg).Params)
	if err != nil {
		return nil, err
	}
	req.CreateMessageParams = params
	return s.next.CreateMessage(ctx, req)
}

func decodeSampling(data []byte) (mcp.CreateMessageParams, error) {
	params, err := decode[mcp.CreateMessageParams](data)
	for i := 0; i < len(params.Messages) && err == nil; i++ {
		params.Messages[i].Content, err = mcp.ParseSamplingContent(params.Messages[i].Content)
	}
	return params, err
}

func maskPrompts(reg *hooks.Registry) server.PromptHandlerMiddleware {
	return func(next server.PromptHandlerFunc) server.PromptHandlerFunc {
		return func(ctx context.Context, req mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			result, err := next(ctx, req)
			if err != nil {
				return nil, adapter.MaskedError(ctx, reg, err)
			}
			return adapter.Masked(result, parser(mcp.ParseGetPromptResult), adapter.Masker(ctx, reg).Result)
		}
	}
}

func decode[T any](data []byte) (T, error) {
	var v T
	err := json.Unmarshal(data, &v)
	return v, err
}

// parser makes one of the SDK's functions for a result take bytes.
func parser[R any](parse func(*json.RawMessage) (R, error)) func([]byte) (R, error) {
	return func(data []byte) (R, error) { return parse(new(json.RawMessage(data))) }
}

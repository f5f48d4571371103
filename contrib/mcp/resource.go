package mcphooks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks/contrib/internal/adapter"
	"github.com/hooks/hooks/internal/mcpwire"
)

func (g *guard) handleRead(ctx context.Context, req mcp.Request) (mcp.Result, error) {
	p, ok := req.GetParams().(*mcp.ReadResourceParams)
	if !ok || p == nil {
		return nil, fmt.Errorf("hooks cannot judge a read whose params are a %T, or nil", req.GetParams())
	}
	judged := *p
	round := g.round(req, p.RequestState, p.InputResponses).Reading(p.URI)
	result, err := readFormat(&judged.URI).DispatchMCP(ctx, g.reg, round,
		func(ctx context.Context, args json.RawMessage) (*mcp.ReadResourceResult, error) {
			judged.URI = mcpwire.URI(string(args))
			result, err := g.next(ctx, mcpwire.MethodRead, withParams(req, &judged))
			if err != nil {
				return nil, err
			}
			if result, ok := result.(*mcp.ReadResourceResult); ok && result != nil {
				return result, nil
			}
			return nil, fmt.Errorf("the resource %s has no contents", judged.URI)
		})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// readFormat returns the format for the resource whose URI will be at uri once it is judged.
func readFormat(uri *string) adapter.Format[*mcp.ReadResourceResult] {
	type result = mcp.ReadResourceResult
	decode := decoder(&result{})
	return adapter.MCPRead(adapter.Format[*result]{
		Show: func(r *result) any {
			shown := adapter.MCPResource{Contents: append([]*mcp.ResourceContents{}, r.Contents...)}
			if len(r.Meta) > 0 {
				shown.Meta = r.Meta
			}
			return shown
		},
		WithText: func(old *result, text string) *result {
			return withContents(old, nil, []*mcp.ResourceContents{textContents(*uri, text)})
		},
		WithJSON: func(old *result, data []byte) (*result, error) {
			said, err := decode(data)
			return withContents(old, said.Meta, said.Contents), err
		},
		Append: func(r *result, feedback string) *result {
			return withContents(r, r.Meta, append(slices.Clip(r.Contents), textContents(mcpwire.FeedbackURI, feedback)))
		},
		NeedsInput: func(r *result) (string, bool) { return r.RequestState, r.NeedsInput() || r.InputRequests != nil },
		Decode:     decode,
	})
}

func withContents(old *mcp.ReadResourceResult, meta mcp.Meta, contents []*mcp.ResourceContents,
) *mcp.ReadResourceResult {
	r := *old
	r.Meta, r.Contents = meta, contents
	return &r
}

func textContents(uri, text string) *mcp.ResourceContents {
	return &mcp.ResourceContents{URI: uri, MIMEType: "text/plain", Text: text}
}

package mcpgohooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/hooks/hooks/contrib/internal/adapter"
	"github.com/hooks/hooks/internal/mcpwire"
)

func (g guard) read(ctx context.Context, req mcp.ReadResourceRequest, session string,
	next func(context.Context, mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error),
) (*mcp.ReadResourceResult, error) {
	round := g.round(session, req.Params.MultiRoundTripParams).Reading(req.Params.URI)
	return readFormat(&req.Params.URI).DispatchMCP(ctx, g.reg, round,
		func(ctx context.Context, args json.RawMessage) (*mcp.ReadResourceResult, error) {
			req.Params.URI = mcpwire.URI(string(args))
			result, err := next(ctx, req)
			if result == nil && err == nil {
				err = fmt.Errorf("the resource %s has no contents", req.Params.URI)
			}
			return result, err
		})
}

var errRedirected = errors.New("a hook has changed the URI, and this server has chosen the resource " +
	"before the hooks ran: have the hook block the read, and name the URI to use")

// resources is the middleware for a server's resources.
func (g guard) resources(next server.ResourceHandlerFunc) server.ResourceHandlerFunc {
	return func(ctx context.Context, req mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		result, err := g.read(ctx, req, sessionID(ctx),
			func(ctx context.Context, judged mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
				if judged.Params.URI != req.Params.URI {
					return nil, errRedirected
				}
				contents, err := next(ctx, judged)
				return &mcp.ReadResourceResult{Contents: contents}, err
			})
		if err != nil {
			return nil, err
		}
		return result.Contents, nil
	}
}

// readFormat returns the format for the resource whose URI will be at uri once it is judged.
func readFormat(uri *string) adapter.Format[*mcp.ReadResourceResult] {
	type result = mcp.ReadResourceResult
	parse := parser(mcp.ParseReadResourceResult)
	return adapter.MCPRead(adapter.Format[*result]{
		Show: func(r *result) any {
			shown := adapter.MCPResource{Contents: append([]mcp.ResourceContents{}, r.Contents...)}
			if r.Meta != nil {
				shown.Meta = r.Meta
			}
			return shown
		},
		WithText: func(old *result, text string) *result {
			return withContents(old, nil, []mcp.ResourceContents{textContents(*uri, text)})
		},
		WithJSON: func(old *result, data []byte) (*result, error) {
			said, err := parse(data)
			if err != nil {
				return nil, err
			}
			return withContents(old, said.Meta, said.Contents), nil
		},
		Append: func(r *result, feedback string) *result {
			return withContents(r, r.Meta, append(slices.Clip(r.Contents), textContents(mcpwire.FeedbackURI, feedback)))
		},
		NeedsInput: func(r *result) (string, bool) { return r.RequestState, r.NeedsInput() },
		Decode:     parse,
	})
}

func withContents(old *mcp.ReadResourceResult, meta *mcp.Meta, contents []mcp.ResourceContents,
) *mcp.ReadResourceResult {
	r := *old
	r.Meta, r.Contents = meta, contents
	return &r
}

func textContents(uri, text string) mcp.ResourceContents {
	return mcp.TextResourceContents{URI: uri, MIMEType: "text/plain", Text: text}
}

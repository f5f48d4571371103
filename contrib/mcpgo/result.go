package mcpgohooks

import (
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/hooks/hooks/contrib/internal/adapter"
)

var format = adapter.MCP(adapter.Format[*mcp.CallToolResult]{
	Show: func(r *mcp.CallToolResult) any {
		shown := adapter.MCPResult{
			Content: append([]mcp.Content{}, r.Content...), StructuredContent: structured(r), IsError: r.IsError,
		}
		if r.Meta != nil {
			shown.Meta = r.Meta
		}
		return shown
	},
	WithText: func(old *mcp.CallToolResult, text string) *mcp.CallToolResult {
		said := mcp.NewToolResultText(text)
		said.IsError = old.IsError
		return replace(old, said)
	},
	WithJSON: func(old *mcp.CallToolResult, data []byte) (*mcp.CallToolResult, error) {
		var said mcp.CallToolResult
		_, err := adapter.DecodeMCP(data, &said) // RawStructuredContent has the digits
		return replace(old, &said), err
	},
	Append: func(r *mcp.CallToolResult, feedback string) *mcp.CallToolResult {
		said := *r
		said.Content = append(slices.Clip(r.Content), mcp.NewTextContent(feedback))
		return replace(r, &said)
	},
	Error:      mcp.NewToolResultError,
	Failed:     func(r *mcp.CallToolResult) bool { return r.IsError },
	NeedsInput: func(r *mcp.CallToolResult) (string, bool) { return r.RequestState, r.NeedsInput() },
	Decode:     parser(mcp.ParseCallToolResult),
})

// structured returns that one of the two forms which the SDK would send.
func structured(r *mcp.CallToolResult) any {
	if raw := r.RawStructuredContent; len(raw) > 0 && string(raw) != "null" {
		return raw
	}
	return r.StructuredContent
}

// replace returns said with the bookkeeping of old.
func replace(old, said *mcp.CallToolResult) *mcp.CallToolResult {
	said.ResultType, said.MultiRoundTripResult = old.ResultType, old.MultiRoundTripResult
	return said
}

package mcphooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks/contrib/internal/adapter"
)

var format = adapter.MCP(adapter.Format[*mcp.CallToolResult]{
	Show: func(r *mcp.CallToolResult) any {
		shown := adapter.MCPResult{
			Content: append([]mcp.Content{}, r.Content...), StructuredContent: r.StructuredContent, IsError: r.IsError,
		}
		if len(r.Meta) > 0 {
			shown.Meta = r.Meta
		}
		return shown
	},
	WithText: func(old *mcp.CallToolResult, text string) *mcp.CallToolResult {
		return replace(old, &mcp.CallToolResult{
			Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: old.IsError,
		})
	},
	WithJSON: func(old *mcp.CallToolResult, data []byte) (*mcp.CallToolResult, error) {
		var said mcp.CallToolResult
		exact, err := adapter.DecodeMCP(data, &said)
		// A client's caller expects the float64s that the SDK decodes, so they
		// are given up only where one would change a number.
		if !sameJSON(said.StructuredContent, exact) {
			said.StructuredContent = exact
		}
		return replace(old, &said), err
	},
	Append: func(r *mcp.CallToolResult, feedback string) *mcp.CallToolResult {
		said := *r
		said.Content = append(slices.Clip(r.Content), &mcp.TextContent{Text: feedback})
		return replace(r, &said)
	},
	Error: func(text string) *mcp.CallToolResult {
		// The newest protocol requires the type, which has no other setter.
		var r mcp.CallToolResult
		_ = r.UnmarshalJSON([]byte(`{"resultType":"complete"}`))
		r.SetError(errors.New(text))
		return &r
	},
	Failed: func(r *mcp.CallToolResult) bool { return r.IsError },
	NeedsInput: func(r *mcp.CallToolResult) (string, bool) {
		return r.RequestState, r.NeedsInput() || r.InputRequests != nil
	},
	Decode: decoder(&mcp.CallToolResult{}),
})

// replace returns a copy of old that says what said does.
func replace(old, said *mcp.CallToolResult) *mcp.CallToolResult {
	r := *old
	r.Meta = said.Meta
	r.Content = said.Content
	r.StructuredContent = said.StructuredContent
	r.IsError = said.IsError
	return &r
}

func sameJSON(a, b any) bool {
	x, err1 := json.Marshal(a)
	y, err2 := json.Marshal(b)
	return err1 == nil && err2 == nil && bytes.Equal(x, y)
}

package adapter

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

// An MCPResult is what an MCP tool said, without the protocol's bookkeeping.
// Hooks see its JSON, whichever SDK is in use.
type MCPResult struct {
	Meta              any  `json:"_meta,omitempty"`
	Content           any  `json:"content"`
	StructuredContent any  `json:"structuredContent,omitempty"`
	IsError           bool `json:"isError,omitempty"`
}

// MCP completes the format of an SDK whose Show returns an [MCPResult].
func MCP[R any](f Format[R]) Format[R] {
	f.Binary, f.Mirror = []string{"content.data", "content.resource.blob"}, mirrorMCP
	return f
}

// An MCPResource is what a server said of a resource, as hooks see it.
type MCPResource struct {
	Meta     any `json:"_meta,omitempty"`
	Contents any `json:"contents"`
}

// MCPRead completes the format of an SDK whose Show returns an [MCPResource].
func MCPRead[R any](f Format[R]) Format[R] {
	f.Binary = []string{"contents.blob"}
	withJSON := f.WithJSON
	f.WithJSON = func(old R, data []byte) (none R, _ error) {
		if !strings.HasPrefix(rawjson.Field(string(data), "contents"), "[") {
			return none, errMisfit
		}
		return withJSON(old, data)
	}
	return f
}

// DecodeMCP decodes a hook's replacement into the SDK's result, which by itself
// would take any object for an empty one. It returns the structured content with
// every digit of its numbers.
func DecodeMCP(data []byte, result json.Unmarshaler) (structured any, err error) {
	var checked struct {
		MCPResult
		ResultType string `json:"resultType"` // as in an SDK's own result
	}
	if err := Unmarshal(data, &checked); err != nil {
		return nil, err
	}
	return checked.StructuredContent, result.UnmarshalJSON(data)
}

// mirrorMCP settles the text and the structured content, which are meant to say
// the same. If hooks rewrote only one, and the other still has any word that they
// took out, the other is written again. Structured content that was no plain copy
// of the text is dropped.
func mirrorMCP(before, after object) {
	const structured = "structuredContent"
	oldText, oldData := mcpText(before), fmt.Sprint(before[structured])
	text, data := mcpText(after), fmt.Sprint(after[structured])
	switch {
	case after[structured] == nil:
	case data == oldData && repeats(data, oldText, text):
		delete(after, structured)
		if mirrored, ok := mirrorOf(before, after); ok {
			after[structured] = mirrored
		}
	case text == oldText && repeats(text, oldData, data):
		encoded, _ := rawjson.Marshal(after[structured]) // it is a view
		blocks, _ := after["content"].([]any)
		after["content"] = slices.Insert(slices.DeleteFunc(blocks, isText), 0,
			any(object{"type": "text", "text": encoded}))
	}
}

// mirrorOf returns the structured content that follows from the text of after, as it did in before.
func mirrorOf(before, after object) (structured any, ok bool) {
	was, _ := rawjson.Marshal(before) // they are views
	is, _ := rawjson.Marshal(after)
	err := rawjson.Unmarshal(mcpwire.MirrorOf(was)(is), &structured)
	return structured, err == nil
}

// repeats reports whether other has a word that is in before more often than in after.
func repeats(other, before, after string) bool {
	count := map[string]int{}
	for _, w := range word.FindAllString(before, -1) {
		count[w]++
	}
	for _, w := range word.FindAllString(after, -1) {
		count[w]--
	}
	for w, n := range count {
		if n > 0 && strings.Contains(other, w) {
			return true
		}
	}
	return false
}

func isText(block any) bool {
	members, _ := block.(object)
	return members["type"] == "text"
}

func mcpText(result object) string {
	var text strings.Builder
	blocks, _ := result["content"].([]any)
	for _, block := range blocks {
		if isText(block) {
			fmt.Fprintln(&text, block.(object)["text"])
		}
	}
	return text.String()
}

package einohooks

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks/contrib/internal/adapter"
	"github.com/hooks/hooks/internal/text"
)

var textFormat = func() adapter.Format[string] {
	f := adapter.Text()
	f.Show = showText
	f.WithBytes = func(data []byte) string { return `"` + base64.StdEncoding.EncodeToString(data) + `"` }
	return f
}()

// showText undoes what eino's typed tools do to a []byte: they return a string
// as it is, and bytes as base64 in quotes. Quoted text can pass for base64 by
// chance, but hardly for the base64 of other text.
func showText(result string) any {
	var data []byte
	if strings.HasPrefix(result, `"`) && json.Unmarshal([]byte(result), &data) == nil && isText(data) {
		return data
	}
	return result
}

// isText allows for a few letters of an older encoding, such as Latin-1. What a
// word or a token decodes to has many more bytes outside ASCII.
func isText(data []byte) bool {
	if utf8.Valid(data) {
		return len(data) > 0
	}
	for _, mark := range text.MissingMarks(data) {
		if isText(append([]byte(mark), data...)) {
			return true
		}
	}
	decoded, _ := text.Decode(data)
	foreign := 0
	for _, c := range decoded {
		if c >= utf8.RuneSelf {
			foreign++
		}
	}
	return foreign*8 <= len(decoded) && !text.IsBinary(data)
}

var partsFormat = adapter.Format[*schema.ToolResult]{
	Show: func(r *schema.ToolResult) any { return schema.ToolResult{Parts: partsOf(r)} },
	Binary: []string{
		"parts.image.base64data", "parts.audio.base64data", "parts.video.base64data", "parts.file.base64data",
	},
	WithText: func(_ *schema.ToolResult, text string) *schema.ToolResult { return appendText(nil, text) },
	WithJSON: func(_ *schema.ToolResult, data []byte) (*schema.ToolResult, error) {
		var r schema.ToolResult
		if err := adapter.Unmarshal(data, &r); err != nil {
			return nil, err
		}
		_, err := r.ToMessageInputParts() // else eino would end the run
		return &r, err
	},
	Append: appendText,
	Error:  func(text string) *schema.ToolResult { return appendText(nil, text) },
}

func partsOf(r *schema.ToolResult) []schema.ToolOutputPart {
	if r == nil {
		return nil
	}
	return slices.Clip(r.Parts)
}

func appendText(r *schema.ToolResult, text string) *schema.ToolResult {
	return &schema.ToolResult{
		Parts: append(partsOf(r), schema.ToolOutputPart{Type: schema.ToolPartTypeText, Text: text}),
	}
}

// drain reads a stream to its end.
func drain[T any](stream *schema.StreamReader[T], err error) (chunks []T, _ error) {
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return chunks, nil
		} else if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
}

func joinText(chunks []string, err error) (string, error) { return strings.Join(chunks, ""), err }

// joinParts joins adjacent text, since a secret may span two chunks, and keeps
// every other part. [schema.ConcatToolResults] alone would refuse a second image.
func joinParts(chunks []*schema.ToolResult, err error) (*schema.ToolResult, error) {
	if err != nil {
		return nil, err
	}
	var parts []schema.ToolOutputPart
	for _, chunk := range chunks {
		parts = append(parts, partsOf(chunk)...)
	}
	var joined schema.ToolResult
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && parts[0].Type == schema.ToolPartTypeText && parts[n].Type == schema.ToolPartTypeText {
			n++
		}
		run, err := schema.ConcatToolResults([]*schema.ToolResult{{Parts: parts[:n]}})
		if err != nil {
			return nil, err
		}
		joined.Parts, parts = append(joined.Parts, run.Parts...), parts[n:]
	}
	return &joined, nil
}

func oneChunk[T any](result T, err error) (*schema.StreamReader[T], error) {
	if err != nil {
		return nil, err
	}
	return schema.StreamReaderFromArray([]T{result}), nil
}

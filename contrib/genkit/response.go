package genkithooks

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"strings"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/core/api"

	"github.com/hooks/hooks/contrib/internal/adapter"
)

// A response is the JSON of an [ai.MultipartToolResponse], with the digits and
// the kinds of part that a trip through that type would lose.
type response struct {
	Content []map[string]any `json:"content,omitempty"`
	Output  any              `json:"output,omitempty"`
}

// decodeResponse puts data that is apart from its URL back into it.
func decodeResponse(data []byte) (r response, err error) {
	if string(data) == "null" {
		return r, nil
	}
	if err := adapter.Unmarshal(data, &r); err != nil {
		return r, err
	}
	for _, part := range r.Content {
		media, _ := part["media"].(map[string]any)
		if encoded, ok := media["data"].(string); ok {
			url, _ := media["url"].(string)
			media["url"] = url + encoded
			delete(media, "data")
		}
	}
	return r, json.Unmarshal(data, new(ai.MultipartToolResponse))
}

// withDataApart returns r with the base64 of each data URL under a key of its
// own, where hooks can be shown it as bytes.
func (r response) withDataApart() response {
	const marker = ";base64,"
	parts := make([]map[string]any, len(r.Content))
	for i, part := range r.Content {
		media, _ := part["media"].(map[string]any)
		url, _ := media["url"].(string)
		if head, encoded, ok := strings.Cut(url, marker); ok && strings.HasPrefix(head, "data:") {
			part, media = maps.Clone(part), maps.Clone(media)
			part["media"] = media
			media["url"] = head + marker
			media["data"] = encoded
		}
		parts[i] = part
	}
	return response{parts, r.Output}
}

func formatFor(tool api.ActionDesc) adapter.Format[response] {
	schema, _ := tool.Metadata["originalOutputSchema"].(map[string]any)
	returnsBytes := schema["contentEncoding"] == "base64"
	return adapter.Format[response]{
		Show: func(r response) any {
			text, ok := r.Output.(string)
			if !ok || len(r.Content) > 0 {
				return r.withDataApart()
			}
			if returnsBytes {
				if data, err := base64.StdEncoding.DecodeString(text); err == nil {
					return data
				}
			}
			return text
		},
		Binary:    []string{"content.media.data"},
		WithText:  func(_ response, text string) response { return response{Output: text} },
		WithBytes: func(data []byte) response { return response{Output: data} },
		WithJSON:  func(_ response, data []byte) (response, error) { return decodeResponse(data) },
		// Not as a part of the content, which a restarted call does not pass on.
		Append: func(r response, feedback string) response {
			if text, ok := r.Output.(string); ok && !returnsBytes {
				r.Output = adapter.Paragraphs(text, feedback)
			} else {
				r.Output = map[string]any{"output": r.Output, "feedback": feedback}
			}
			return r
		},
		Error: func(text string) response { return response{Output: map[string]any{"error": text}} },
		Paused: func(err error) bool {
			interrupted, _ := ai.IsToolInterruptError(err)
			return interrupted
		},
	}
}

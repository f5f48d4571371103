package session

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/rawjson"
)

const (
	maxValues   = resultRoom / (digestLen + 1)
	maxValueLen = 2048 // a longer one is prose, and no target
)

// Vouched returns the values of a tool's result that lie under one of the keys, at any
// depth. The key * stands for all. It reads the result once, and stops adding values
// when no session could hold more.
func Vouched(result any, keys []string) (values []string) {
	all := slices.Contains(keys, "*")
	isKey := func(key string) bool {
		return slices.ContainsFunc(keys, func(k string) bool { return strings.EqualFold(k, key) })
	}
	seen := map[string]bool{}
	add := func(value string) {
		if value != "" && !seen[value] {
			seen[value] = true
			values = append(values, value)
		}
	}
	for _, document := range documents(result) {
		_, _ = rawjson.Rewrite(document, isKey, func(leaf rawjson.Leaf) string { // it is valid
			vouches := !leaf.IsKey && (all || leaf.Marker != "")
			if vouches && len(values) < maxValues && len(leaf.Text) <= maxValueLen {
				add(leaf.Text)
				for _, recipient := range effect.Recipients(leaf.Text) {
					add(recipient)
				}
			}
			return leaf.Text
		})
	}
	return values
}

// documents returns the JSON that a result stands for. Only the result itself and the
// text of an MCP result are parsed. A string further in may be an outsider's, who could
// write any key into it.
func documents(result any) []string {
	var document string
	switch result := result.(type) {
	case string:
		document = asJSON(result)
	case []byte:
		document = asJSON(string(result))
	case json.RawMessage:
		document = asJSON(string(result))
	default:
		document, _ = rawjson.Marshal(result) // what cannot be written as JSON vouches for nothing
	}
	if text, ok := rawjson.String(document); ok {
		document = asJSON(text)
	}

	blocks := document
	if rawjson.IsObject(document) {
		blocks = rawjson.Field(document, "content")
	}
	texts, isMCP := textsOf(blocks)
	switch structured := rawjson.Field(document, "structuredContent"); {
	case isMCP && rawjson.Text(structured) != "":
		return []string{structured}
	case isMCP && texts != nil:
		return texts
	}
	return []string{document}
}

// asJSON returns text if it is JSON, and else as a JSON string.
func asJSON(text string) string {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if inner, ok := strings.CutPrefix(text, "<untrusted_context>"); ok { // Gemini's wrapper
		text = strings.TrimSpace(strings.TrimSuffix(inner, "</untrusted_context>"))
	}
	if rawjson.Valid(text) != nil {
		return rawjson.Quote(text)
	}
	return text
}

// textsOf returns the JSON in each text of a list of MCP's content blocks, if it is such a list.
func textsOf(blocks string) (texts []string, ok bool) {
	for block := range rawjson.Elements(blocks) {
		switch rawjson.Text(rawjson.Field(block, "type")) {
		case "image", "audio", "resource", "resource_link":
			if rawjson.Field(block, "mimeType")+rawjson.Field(block, "resource")+rawjson.Field(block, "uri") == "" {
				return nil, false
			}
		case "text", "": // Gemini leaves the type out
			text, isText := rawjson.String(rawjson.Field(block, "text"))
			if !isText || hasOtherKeys(block, "type", "text", "annotations", "_meta") {
				return nil, false
			}
			texts = append(texts, asJSON(text))
		default:
			return nil, false
		}
	}
	return texts, strings.HasPrefix(blocks, "[")
}

func hasOtherKeys(object string, keys ...string) bool {
	for key := range rawjson.Members(object) {
		if !slices.Contains(keys, key) {
			return true
		}
	}
	return false
}

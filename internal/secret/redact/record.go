package redact

import (
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// A record is what the members of an object say about each other.
type record struct {
	program  string // the start of a command whose arguments are in another member
	isText   bool   // whether a token in it is one of a text, or a currency
	isMedia  bool   // whether it describes a file
	isBase64 bool   // whether it says that its content is in base64
}

// read takes in the name of a member and a string that it holds.
func (r *record) read(name, value string) {
	const longest = 256
	if len(name) > longest {
		return
	}
	switch name {
	case "mimeType", "mime_type", "media_type", "mediaType", "contentType", "uri":
		r.isMedia = true
	case "encoding", "Encoding", "content_encoding", "contentEncoding":
		r.isBase64 = r.isBase64 || strings.EqualFold(value, "base64")
	case "logprob", "logprobs", "top_logprobs", "logit", "prob", "probability", "score", "token_id", "token_str",
		"start_offset", "offset", "position", "pos", "lemma", "symbol", "decimals":
		r.isText = true
	}
	if value != "" && len(r.program)+len(value) <= longest && namesProgram(name) {
		r.program += " " + value
	}
}

// namesContent reports whether a member of this name may hold a file.
func namesContent(name string) bool {
	switch name {
	case "data", "blob", "content", "Content", "contents", "body", "text":
		return true
	}
	return false
}

// hasFileIn reports whether the member of this name is a file in base64.
func (r record) hasFileIn(name string) bool {
	return r.isMedia && (name == "data" || name == "blob") || r.isBase64 && namesContent(name)
}

// needsRecord reports whether the other members bear on the value of k, which is
// s if it is a string.
func needsRecord(k key, s string) bool {
	if namesContent(k.name) {
		const shortestFile = 12
		return len(s) >= shortestFile && all(s[:shortestFile], inBase64)
	}
	return k.strength == vague && k.isPlainToken() || namesArguments(k.name)
}

func recordOf(members map[string]any) (r record) {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		switch v := members[name].(type) {
		case string:
			r.read(name, v)
		case []string:
			for _, s := range v {
				r.read(name, s)
			}
		case []any:
			for _, element := range v {
				s, _ := element.(string)
				r.read(name, s)
			}
		default:
			r.read(name, "")
		}
	}
	return r
}

// recordsIn returns the records of the JSON value raw, by their offsets.
func recordsIn(raw string) map[int]record {
	records := map[int]record{}
	// The caller comes to any malformed token itself.
	_, _ = rawjson.Rewrite(raw, nil, func(leaf rawjson.Leaf) string {
		r := records[leaf.Object]
		if leaf.IsKey {
			r.read(leaf.Text, "")
		} else {
			r.read(leaf.Under, leaf.Text)
		}
		if r != (record{}) {
			records[leaf.Object] = r
		}
		return leaf.Text
	})
	return records
}

package adaptertest

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

// everyKind returns a result that has word in each place that can hold it.
func everyKind(word string) string {
	return strings.NewReplacer("WORD", word, "BLOB", base64.StdEncoding.EncodeToString([]byte("see "+word))).Replace(`{
		"_meta": {"note": "see WORD"},
		"content": [
			{"type": "text", "text": "found WORD", "annotations": {"audience": ["user"], "priority": 0.5}},
			{"type": "image", "data": "iVBORw0KGgr/", "mimeType": "image/png"},
			{"type": "audio", "data": "UklGRv8=", "mimeType": "audio/wav"},
			{"type": "resource_link", "uri": "file:///a", "name": "a", "description": "has WORD",
				"mimeType": "text/plain"},
			{"type": "resource", "resource": {"uri": "file:///b", "mimeType": "text/plain", "text": "b has WORD"}},
			{"type": "resource", "resource": {"uri": "file:///c", "mimeType": "text/plain", "blob": "BLOB"}}
		],
		"structuredContent": {"lines": ["WORD"], "count": 1},
		"isError": true
	}`)
}

func halves(text, structured string) string {
	return `{"content": [{"type": "text", "text": "` + text + `"}], "structuredContent": ` + structured + `}`
}

// withImage fills in the base64 of an image, in which chance has written a token.
func withImage(result string) string {
	return strings.ReplaceAll(result, "IMAGE", "iVBORw0KGgoA"+strings.Repeat("+LT"+"AIq7Zk2Mw9Xp4Rb6N+Zk2M+A", 4))
}

func wideBlob(text string) string {
	wide := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	blob := base64.StdEncoding.EncodeToString([]byte(wide))
	return `{"content": [{"type": "resource", "resource": {"uri": "file:///a", "blob": "` + blob + `"}}]}`
}

// CheckMCPResults checks what a client gets when a tool that reg guards returns
// a result. Both are given as JSON.
func CheckMCPResults(t *testing.T, call func(t *testing.T, reg *hooks.Registry, result string) string) {
	type object = map[string]any
	inPlace := func(edit func(result object)) *hooks.Registry {
		return On(t, hooks.KindPostTool, func(c *hooks.Context) { edit(c.Result().(object)) })
	}
	asScript := On(t, hooks.KindPostTool, func(c *hooks.Context) {
		data, _ := json.Marshal(c.Result())
		_ = c.SetResult(json.RawMessage(data))
	})
	hideInText := inPlace(func(r object) { r["content"].([]any)[0].(object)["text"] = "found [REDACTED]" })
	hideInStructure := inPlace(func(r object) { r["structuredContent"].(object)["lines"] = []any{"[REDACTED]"} })
	cutFromText := inPlace(func(r object) { r["content"].([]any)[0].(object)["text"] = "found" })
	cutFromStructure := inPlace(func(r object) { delete(r["structuredContent"].(object), "a") })

	plain, masked := everyKind("swordfish"), everyKind("[REDACTED]")
	replace := func(s, old, with string) string {
		require.Contains(t, s, old)
		return strings.Replace(s, old, with, 1)
	}
	failure := func(text string) string {
		return `{"content": [{"type": "text", "text": "` + text + `"}], "isError": true}`
	}
	misfit := failure(hooks.ErrWithheld.Error() + ": a hook replaced it with something that this tool cannot return")
	for _, tt := range []struct {
		name         string
		reg          *hooks.Registry
		result, want string
	}{
		{"no hooks", nil, plain, plain},
		{"nothing to mask", Redacting(t), plain, plain},
		{"handed back by a script", asScript, plain, plain},
		{"masked in every part", Redacting(t), everyKind(Secret), masked},
		{"hidden in the text", hideInText, plain, masked},
		{"hidden in the structure", hideInStructure, plain, masked},
		{"cut from the text", cutFromText, halves("found swordfish", `{"a": "swordfish"}`),
			`{"content": [{"type": "text", "text": "found"}]}`},
		{"cut from a list", inPlace(func(r object) { r["content"].([]any)[0].(object)["text"] = `["kept"]` }),
			halves(`[\"kept\",\"swordfish\"]`, `["kept","swordfish"]`), halves(`[\"kept\"]`, `["kept"]`)},
		{"cut from the structure", cutFromStructure, halves("found swordfish", `{"a": "swordfish", "n": 1}`),
			halves(`{\"n\":1}`, `{"n": 1}`)},
		{"masked in the structure alone", Redacting(t), halves("1 correct row", `{"password": "correct-horse-1"}`),
			halves("1 correct row", `{"password": "[REDACTED]"}`)},
		{"masked in the text alone", Redacting(t), halves("PASSWORD=swordfish", `{"rows": ["swordfish"], "n": 1}`),
			halves("PASSWORD=[REDACTED]", `{"rows": ["[REDACTED]"], "n": 1}`)},
		{"an image beside a secret", Redacting(t), withImage(halves("PASSWORD=Zk2M", `{"shot": "IMAGE"}`)),
			withImage(halves("PASSWORD=[REDACTED]", `{"shot": "IMAGE"}`))},
		{"an image beside a cut", cutFromText,
			withImage(`{"content": [{"type": "text", "text": "found Zk2M"}], "_meta": {"a": "IMAGE"}}`),
			withImage(`{"content": [{"type": "text", "text": "found"}], "_meta": {"a": "IMAGE"}}`)},
		{"a blob in UTF-16", Redacting(t), wideBlob("see " + Secret), wideBlob("see [REDACTED]")},
		{"cut from the text, and in a blob in UTF-16", cutFromText,
			replace(wideBlob("see swordfish"), "[", `[{"type": "text", "text": "found swordfish"},`),
			replace(wideBlob("see [REDACTED]"), "[", `[{"type": "text", "text": "found"},`)},
		{"hidden where nothing repeats it", hideInText,
			`{"content": [{"type": "text", "text": "found swordfish"}], "structuredContent": {"count": 1}}`,
			`{"content": [{"type": "text", "text": "found [REDACTED]"}], "structuredContent": {"count": 1}}`},
		{"masked by its key, and by its shape", Redacting(t),
			`{"content": [{"type": "text", "text": "use swordfish, ` + Secret +
				`"}], "structuredContent": {"password": "swordfish"}}`,
			`{"content": [{"type": "text", "text": "use [REDACTED], [REDACTED]"}], "structuredContent": ` +
				`{"password": "[REDACTED]"}}`},
		{"feedback", On(t, hooks.KindPostTool, func(c *hooks.Context) { c.Tell("a hint") }), plain,
			replace(plain, "\n\t\t],", `, {"type": "text", "text": "a hint"}],`)},
		{"replaced by text", Replacing(t, "a summary"), plain, failure("a summary")},
		{"replaced by another object", Replacing(t, object{"text": "swordfish"}), plain, misfit},
		{
			"replaced by unknown content",
			Replacing(t, object{"content": []any{object{"type": "swordfish"}}}), plain, misfit,
		},
		{"withheld", On(t, hooks.KindPostTool, func(c *hooks.Context) { c.Block("no") }), plain,
			failure(hooks.ErrWithheld.Error() + " by host:test: no")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var got object
			require.NoError(t, json.Unmarshal([]byte(call(t, tt.reg, tt.result)), &got))
			// What the protocol adds depends on its version.
			delete(got, "resultType")
			meta, _ := got["_meta"].(object)
			delete(meta, "io.modelcontextprotocol/serverInfo")
			if len(meta) == 0 {
				delete(got, "_meta")
			}
			data, err := json.Marshal(got)
			require.NoError(t, err)
			assert.JSONEq(t, tt.want, string(data))
		})
	}
}

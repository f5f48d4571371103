package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// In want, * is the mask, and "" means that raw is clean.
var documents = []struct{ name, raw, want string }{
	{"clean", ` {"z": 12345678901234567890, "a": "\u0041", "max_tokens": 5} `, ""},
	{"by key", `{"z":1.50, "api_key":"x", "a":"y"}`, `{"z":1.50, "api_key":"*", "a":"y"}`},
	{"by value", `[["use ` + github + `"]]`, `[["use *"]]`},
	{"types stay", `{"secret":[12,true,null,"",{"a":"b"}],"n":1}`, `{"secret":[0,true,null,"",{"a":"*"}],"n":1}`},
	{"times and references stay", `{"auth":["2026-01-02T03:04:05Z","${TOKEN}","$TOKEN"]}`, ""},
	{"not a reference", `{"password":"$ecret"}`, `{"password":"*"}`},
	{"escaped key", `{"p\u0061ssword":"x"}`, `{"p\u0061ssword":"*"}`},
	{"escaped value", `"\u0067` + github[1:] + `"`, `"*"`},
	{"in keys", `{"` + github + `":1,"` + github + `x":2}`, `{"*":1,"* (2)":2}`},
	{"in a string", `{"body":"{\"p\\u0061ssword\":[\"x\",7]}"}`, `{"body":"{\"p\\u0061ssword\":[\"*\",0]}"}`},
	{"not JSON", `PASSWORD=x`, `PASSWORD=*`},
	{"deep", nest(`{"token":"x"}`), nest(`{"token":"*"}`)},
}

func nest(raw string) string {
	return strings.Repeat("[", 2*rawjson.MaxDepth) + raw + strings.Repeat("]", 2*rawjson.MaxDepth)
}

func TestJSON(t *testing.T) {
	for _, c := range documents {
		want := strings.ReplaceAll(c.want, "*", redact.Mask)
		if want == "" {
			want = c.raw
		}
		assert.Equal(t, want, plain.JSON(c.raw), c.name)
		assert.Equal(t, want, plain.JSON(want), c.name)
	}
}

func TestJSONQuotedTooOftenIsMaskedWhole(t *testing.T) {
	raw := `["hidden"]`
	for range 12 {
		raw = rawjson.Quote(raw)
	}
	assert.NotContains(t, plain.JSON(raw), "hidden")
}

func TestFind(t *testing.T) {
	key := rawjson.Quote(begin + "\n" + keyLine + "\n" + end)
	for raw, want := range map[string]redact.Kinds{
		`{"token":"` + redact.Mask + `"}`: 0,
		`{"password":1}`:                  redact.Credential,
		`{"private_key":` + key + `}`:     redact.PrivateKey,
		`[` + key + `,"TOKEN=x"]`:         redact.Credential | redact.PrivateKey,
	} {
		assert.Equal(t, want, plain.Find(raw), raw)
	}
}

package mcpproxy_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

type object = map[string]any

// lookalikes are what chance writes into a large file, or into its base64, about
// once in a hundred MiB. The generator plants them, to need no files of that size.
var lookalikes = []string{
	"+LT" + "AIq7Zk2Mw9Xp4Rb6N+", "/AK" + "IAQ7Z2M9X4R6N3B5T8/A", "+EA" + "AB" + strings.Repeat("q7Zk2Mw9", 13) + "x+A",
}

func binaryData(t *rapid.T) []byte {
	random := rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")})
	data := make([]byte, 3*rapid.IntRange(100, 2000).Draw(t, "size"))
	_, _ = random.Read(data)
	planted := []byte(rapid.SampledFrom(lookalikes).Draw(t, "lookalike"))
	if rapid.Bool().Draw(t, "in the base64") {
		var err error
		planted, err = base64.RawStdEncoding.DecodeString(string(planted[:len(planted)/4*4]) + "+AAA")
		require.NoError(t, err)
	}
	at := 3 * rapid.IntRange(0, len(data)/3).Draw(t, "at")
	magic := rapid.SampledFrom([]string{"", "\x89PNG\r\n\x1a\n\x00", "\xff\xd8\xff"}).Draw(t, "magic")
	return slices.Concat([]byte(magic), data[:at], planted, data[at:])
}

// ordinary holds members of the answers of APIs and of configuration files.
var ordinary = []object{
	{"symbol": "USDC", "decimals": 6},
	{"name": "Wrapped Ether", "address": "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2", "chainId": 1},
	{"provider": "github", "timeout": 30},
	{"enabled": true, "method": "oidc", "scopes": []string{"openid", "read:user"}},
	{"issuer": "https://id.example.com", "algorithm": "RS256", "expires_in": 3600},
	{"username": "bob", "region": "us-east-1", "retries": 3},
	{"existingSecret": "postgres-auth"},
	{"secretName": "web-tls", "defaultMode": 420},
	{"imagePullSecrets": []any{object{"name": "regcred"}}},
	{"token": "Hello", "logprob": -0.12, "bytes": []int{72, 101}},
	{"token": "the", "start_offset": 0},
}

func ordinaryDocument(t *rapid.T, depth int) object {
	if depth == 0 {
		return rapid.SampledFrom(ordinary).Draw(t, "members")
	}
	names := rapid.SampledFrom([]string{"token", "auth", "credentials", "jwt", "baseToken", "secret", "spec", "data"})
	doc := object{}
	for _, name := range rapid.SliceOfN(names, 1, 3).Draw(t, "names") {
		doc[name] = ordinaryDocument(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
	}
	return doc
}

// toYAML writes objects in block style, and lists in flow style.
func toYAML(doc object, indent string) string {
	var lines []string
	for name, v := range doc {
		switch v := v.(type) {
		case object:
			lines = append(lines, indent+name+":\n"+toYAML(v, indent+"  "))
		case string:
			lines = append(lines, indent+name+": "+v+"\n")
		default:
			lines = append(lines, indent+name+": "+toJSON(v)+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func toJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func binaryResults(t *rapid.T) (values []any, results []string) {
	data := binaryData(t)
	encoded := base64.StdEncoding.EncodeToString(data)
	var wrapped bytes.Buffer
	for line := range slices.Chunk([]byte(encoded), 76) {
		fmt.Fprintf(&wrapped, "%s\n", line)
	}
	page := `<img src="data:image/png;base64,` + encoded + `">`
	values = []any{
		data, encoded, page, wrapped.String(), base64.RawURLEncoding.EncodeToString(data),
		struct{ File []byte }{data},
		json.RawMessage(`{"type":"image","file":{"base64":"` + encoded + `","type":"image/png"}}`),
		object{"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": encoded}},
	}
	return values, []string{
		`{"content":[{"type":"image","data":"` + encoded + `","mimeType":"image/png"}]}`,
		`{"content":[{"type":"resource","resource":{"uri":"file:///a","blob":"` + encoded + `"}}]}`,
		both(page, `{"screenshot":"`+encoded+`"}`),
	}
}

func documentResults(t *rapid.T) (values []any, results []string) {
	doc := ordinaryDocument(t, 2)
	raw, yaml := toJSON(doc), toYAML(doc, "")
	return []any{doc, raw, json.RawMessage(raw), yaml, []byte(yaml)},
		[]string{both(raw, raw), both(yaml, `{"file":`+rawjson.Quote(yaml)+`}`)}
}

// Pass -rapid.seed to try other results.
func TestMaskingLeavesAResultWithNoSecretAsItWas(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	reg := testreg.InMemory(t)
	_, err := reg.Handle(hooks.RedactResults())
	require.NoError(t, err)
	proxy := start(t, masks)

	for name, generate := range map[string]func(*rapid.T) ([]any, []string){
		"binary": binaryResults, "documents": documentResults,
	} {
		t.Run(name+"/DispatchTool", rapid.MakeCheck(func(t *rapid.T) {
			values, _ := generate(t)
			for _, v := range values {
				res, err := hooks.DispatchTool(t.Context(), reg, hooks.ToolCall{Name: "read"},
					func(context.Context, hooks.ToolCall) (any, error) { return v, nil })
				require.NoError(t, err)
				if !reflect.DeepEqual(v, res.Value) {
					t.Fatalf("a %T changed: %s", v, difference(toJSON(v), toJSON(res.Value)))
				}
			}
		}))
		t.Run(name+"/proxy", rapid.MakeCheck(func(t *rapid.T) {
			_, results := generate(t)
			for _, result := range results {
				if got := proxy.roundTrip(result); got != answer(1, result) {
					t.Fatalf("the result changed: %s", difference(answer(1, result), got))
				}
			}
		}))
	}
}

func difference(was, is string) string {
	i := 0
	for i < min(len(was), len(is)) && was[i] == is[i] {
		i++
	}
	i = max(i-24, 0)
	return fmt.Sprintf("%.60s became %.60s", was[i:], is[i:])
}

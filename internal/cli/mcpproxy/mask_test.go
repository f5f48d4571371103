package mcpproxy_test

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestABlobIsMaskedInItsOwnEncoding(t *testing.T) {
	t.Parallel()
	r := start(t, masks)
	wide := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	for name, encode := range map[string]func(string) string{
		"Latin-1":  func(s string) string { return base64.StdEncoding.EncodeToString([]byte("caf\xe9 " + s)) },
		"UTF-16LE": func(s string) string { return base64.StdEncoding.EncodeToString([]byte("\xff\xfe" + wide(s))) },
		"UTF-16BE": func(s string) string { return base64.StdEncoding.EncodeToString([]byte("\x00" + wide(s) + "\n")) },
		"unpadded": func(s string) string { return base64.RawStdEncoding.EncodeToString([]byte(s)) },
		"for URLs": func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte("??? " + s + "\n\n")) },
	} {
		resource := func(text string) string {
			return `{"content":[{"type":"resource","resource":{"uri":"file:///a","blob":"` + encode(text) + `"}}]}`
		}
		assert.JSONEq(t, answer(1, resource(redact.Mask)), r.roundTrip(resource(testreg.Token())), name)
	}
}

func TestMaskingOneHalfKeepsTheOther(t *testing.T) {
	t.Parallel()
	withLink := func(text, structured string) string {
		const link = `{"type":"resource_link","uri":"file:///a","name":"a"}`
		return strings.Replace(both(text, structured), "}]", "},"+link+"]", 1)
	}
	r := start(t, masks)
	for _, result := range []string{
		withLink("the login is ready", `{"password":"SECRET","n":1}`),
		withLink("log in with SECRET", `{"password":"SECRET"}`),
		withLink("PASSWORD=SECRET", `{"rows":1,"ok":true}`),
		withLink("PASSWORD=SECRET", `{"rows":["SECRET"],"ok":true}`),
	} {
		want := strings.ReplaceAll(result, "SECRET", redact.Mask)
		for _, secret := range []string{"swordfish", "text"} {
			assert.JSONEq(t, answer(1, want), r.roundTrip(strings.ReplaceAll(result, "SECRET", secret)))
		}
	}

	assert.JSONEq(t, answer(1, both("image: shopdb\nDB_PASSWORD: "+redact.Mask, `{"n":1}`)),
		r.roundTrip(both("image: shopdb\nDB_PASSWORD: shopdb", `{"n":1}`)))

	r = start(t, `{}`)
	r.handle(hooks.KindPostTool, replaceFirst("Ann Lee", "***"))
	assert.JSONEq(t, answer(1, withLink("for ***", `{"to":"[REDACTED]","n":1}`)),
		r.roundTrip(withLink("for Ann Lee", `{"to":"Ann Lee","n":1}`)))

	r.handle(hooks.KindPostTool, replaceFirst("Bo", "***"))
	assert.NotContains(t, r.roundTrip(both("for Bo", `{"to":"Bo","n":1}`)), "Bo")
}

func TestWhatAServerSaysOutsideACallIsMaskedToo(t *testing.T) {
	t.Parallel()
	const secret = "Tr0ub4dor-xk29"
	r := start(t, masks, func(c *mcpproxy.Config) { c.Scope.Dir = t.TempDir() })
	testreg.WriteFile(t, filepath.Join(filepath.Dir(r.reg.Path()), ".env"), "DB_PASSWORD="+secret, 0o600)
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":1,"result":{"contents":[{"uri":"file:///a","text":"it is SECRET"}]}}`,
		`{"jsonrpc":"2.0","id":2,"result":{"messages":[{"role":"user","content":{"type":"text","text":"SECRET"}}]}}`,
		`{"jsonrpc":"2.0","id":2,"result":{"instructions":"SECRET","description":"SECRET"}}`,
		`{"jsonrpc":"2.0","method":"notifications/tasks/status","params":{"taskId":"a","statusMessage":"SECRET"}}`,
		`{"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"cannot log in with SECRET"}}`,
		`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":{"said":"SECRET"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"k29dLq0zzP8f3kq9Zx7L","message":"SECRET"}}`,
		`{"jsonrpc":"2.0","id":4,"method":"sampling/createMessage","params":{"systemPrompt":"SECRET","messages":[],"maxTokens":9}}`,
	} {
		r.server.say(strings.ReplaceAll(line, "SECRET", secret))
		assert.JSONEq(t, strings.ReplaceAll(line, "SECRET", redact.Mask), r.client.hear())
	}
	r.server.relays(`{"jsonrpc":"2.0", "id":5, "result":{"contents":[{"text": "clean"}]}}`, r.client)
}

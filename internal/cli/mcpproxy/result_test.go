package mcpproxy_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

func both(text, structured string) string {
	return fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"structuredContent":%s}`, text, structured)
}

// replaceFirst returns a hook that edits the first place where a result says old.
func replaceFirst(old, with string) func(*hooks.Context) {
	return func(c *hooks.Context) {
		_ = c.SetResult(json.RawMessage(strings.Replace(string(c.Result().(json.RawMessage)), old, with, 1)))
	}
}

func TestWhatAHookHidSurvivesInNoOtherPart(t *testing.T) {
	t.Parallel()
	const image = `{"type":"image","data":"AAAA","mimeType":"image/png"}`
	r := start(t, `{}`)
	replacements := make(chan string, 1)
	r.handle(hooks.KindPostTool, func(c *hooks.Context) { _ = c.SetResult(json.RawMessage(<-replacements)) })

	for name, tt := range map[string]struct{ result, replacement, want string }{
		"text under a key": {both("pin", `{"out":"pin"}`), both("x", `{"out":"pin"}`), both("x", `{"out":"x"}`)},
		"text as JSON":     {both(`{"a": "pin"}`, `{"a":"pin"}`), both(`{"a":"x"}`, `{"a":"pin"}`), both(`{"a":"x"}`, `{"a":"x"}`)},
		"a list":           {both(`["pin"]`, `["pin"]`), both(`["x"]`, `["pin"]`), both(`["x"]`, `["x"]`)},
		"a wrapped list":   {both(`["pin"]`, `{"r":["pin"]}`), both(`["x"]`, `{"r":["pin"]}`), both(`["x"]`, `{"r":["x"]}`)},
		"a bare string":    {both(`pin`, `"pin"`), both(`x`, `"pin"`), both(`x`, `"x"`)},
		"a number":         {both(`12`, `12`), both(`3`, `12`), both(`3`, `3`)},
		"JSON no longer":   {both(`{"a":"pin"}`, `{"a":"pin"}`), both(`x`, `{"a":"pin"}`), textResult("x")},
		"unrelated copies": {both("pin", `{"a":"pin","b":"pin!"}`), both("x", `{"a":"pin","b":"pin!"}`), textResult("x")},
		"both edited":      {both("pin", `{"a":"pin"}`), both("x", `{"b":1}`), both("x", `{"b":1}`)},
		"structured alone": {
			`{"content":[{"type":"text","text":"pin"},` + image + `],"structuredContent":{"a":"pin"}}`,
			`{"content":[{"type":"text","text":"pin"},` + image + `],"structuredContent":{"a":"x"}}`,
			`{"content":[{"type":"text","text":"{\"a\":\"x\"}"},` + image + `],"structuredContent":{"a":"x"}}`,
		},
		"a string":        {both("pin", `{"a":"pin"}`), `"x"`, `{"resultType":"complete","content":[{"type":"text","text":"x"}]}`},
		"other JSON":      {textResult("pin"), `{"a":1}`, `{"resultType":"complete","content":[{"type":"text","text":"{\"a\":1}"}]}`},
		"a failure stays": {`{"content":[],"isError":true}`, `"x"`, `{"resultType":"complete","isError":true,"content":[{"type":"text","text":"x"}]}`},
		"its type stays":  {`{"resultType":"complete","content":[1]}`, `{"content":[]}`, `{"resultType":"complete","content":[]}`},
	} {
		replacements <- tt.replacement
		assert.JSONEq(t, answer(1, tt.want), r.roundTrip(tt.result), name)
	}
}

func TestCopiesThatSeveralHooksLeftDifferentAreWithheld(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	r.handle(hooks.KindPostTool, func(c *hooks.Context) { _ = c.SetResult(json.RawMessage(both("a pin", `{"out":"a pin"}`))) })
	r.handle(hooks.KindPostTool, replaceFirst("pin", "x"))
	reply := r.roundTrip(both("the pin", `{"out":"the pin"}`))
	assert.Regexp(t, `withheld.*have each hook edit both.*"isError":true`, reply)
	assert.NotContains(t, reply, "pin")
}

func TestHooksSeeFailuresAndCanAddToThem(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	r.handle(hooks.KindPostTool, func(c *hooks.Context) { c.Tell(fmt.Sprint("saw ", c.ToolError())) })

	assert.JSONEq(t, answer(1, textResult("saw <nil>")), r.roundTrip(`{"content":[]}`))
	assert.JSONEq(t, answer(1, `{"isError":true,"content":[{"type":"text","text":"no"},{"type":"text","text":"saw the tool reported an error"}]}`),
		r.roundTrip(`{"content":[{"type":"text","text":"no"}],"isError":true}`))

	r.client.relays(call(1, "read", `{}`), r.server)
	r.server.say(`{"id":1,"error":{"code":-32602,"message":"unknown","data":[1]}}`)
	assert.JSONEq(t, `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"unknown\n\nsaw unknown: [1]","data":[1]}}`, r.client.hear())
}

func TestAWithheldResultSaysThatTheToolRan(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	testreg.AddRunner(t, r.reg, hooks.Hook{Kind: hooks.KindPostTool, OnFailure: hooks.FailureBlock},
		testreg.Saying(func(c *hooks.Context) { c.Block("private") }))
	reply := r.roundTrip(both("pin", `{"out":"pin"}`))
	assert.Regexp(t, `the tool ran, but its result is withheld.*private.*"isError":true`, reply)
	assert.NotContains(t, reply, "pin")
}

func TestSecretsAreMaskedWhileTheBuiltinIsActive(t *testing.T) {
	t.Parallel()
	token := testreg.Token()
	r := start(t, `{}`)
	reload := func(file string) {
		testreg.WriteFile(t, r.dir+"/hooks.json", file, 0o600)
		require.NoError(t, r.reg.Reload())
	}
	result := both("pin "+token, `{"out":"pin `+token+`"}`)
	assert.Contains(t, r.roundTrip(result), token)

	reload(masks)
	mask := r.reg.Redact(token)
	assert.JSONEq(t, answer(1, both("pin "+mask, `{"out":"pin `+mask+`"}`)), r.roundTrip(result))

	resource := func(text string) string {
		content := `[{"type":"resource","resource":{"uri":"file:///a","blob":"` + base64.StdEncoding.EncodeToString([]byte(text)) + `"}}]`
		return `{"content":` + content + `,"structuredContent":{"content":` + content + `}}`
	}
	assert.JSONEq(t, answer(1, resource("a "+mask)), r.roundTrip(resource("a "+token)))

	r.client.relays(call(1, "read", `{}`), r.server)
	r.server.say(`{"id":1,"error":{"code":1,"message":"no","data":"` + token + `"}}`)
	assert.Contains(t, r.client.hear(), "the tool failed: no: "+mask)

	r.handle(hooks.KindPostTool, replaceFirst("pin", "x"))
	assert.JSONEq(t, answer(1, both("x "+mask, `{"out":"x `+mask+`"}`)), r.roundTrip(result), "a later hook's edit reaches both copies")

	reload(`{}`)
	assert.Contains(t, r.roundTrip(result), token)
}

func TestATasksResultPassesTheHooks(t *testing.T) {
	t.Parallel()
	r := start(t, masks)
	secret, masked := textResult(testreg.Token()), textResult(r.reg.Redact(testreg.Token()))
	fetch := func(method, task, result string) string {
		r.client.relays(`{"id":2,"method":"`+method+`","params":{"taskId":"`+task+`"}}`, r.server)
		r.server.say(answer(2, result))
		return r.client.hear()
	}
	state := func(result string) string { return `{"taskId":"b","status":"completed","result":` + result + `}` }

	r.roundTrip(`{"task":{"taskId":"a","status":"working"}}`)
	assert.Equal(t, answer(2, `{"taskId":"a", "status":"working"}`), fetch("tasks/get", "a", `{"taskId":"a", "status":"working"}`))
	assert.JSONEq(t, answer(2, masked), fetch("tasks/result", "a", secret))

	r.roundTrip(`{"resultType":"task","taskId":"b","status":"working"}`)
	assert.JSONEq(t, answer(2, state(masked)), fetch("tasks/get", "b", state(secret)))
	r.server.say(`{"method":"notifications/tasks","params":` + state(secret) + `}`)
	assert.JSONEq(t, state(masked), rawjson.Field(r.client.hear(), "params"))

	failed := fetch("tasks/get", "b", `{"taskId":"b","status":"failed","error":{"code":1,"message":"`+testreg.Token()+`"}}`)
	assert.Regexp(t, `"status":"completed".*withheld`, failed)
	assert.NotContains(t, failed, testreg.Token())
}

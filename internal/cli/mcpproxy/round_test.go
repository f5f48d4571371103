package mcpproxy_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/test/testreg"
)

// jwt is built at run time, so that no secret scanner trips on this file.
var jwt = "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdGVwIjoxLCJ1c2VyIjoiYW5uIn0.Zk2Mw9Xp4Rb6NaB3xq7ZkTr0ub4dorxk29dLq0zzP8f"

func gate(config string) string {
	return `{"approvals":{},"audit":{},"overrides":{"builtin:tool-permission-gate":{"config":` + config + `}}}`
}

func ask(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

// exchange makes a request that must reach the server, and returns the result or the error that the client gets.
func (r *rig) exchange(request, result string) string {
	r.client.t.Helper()
	r.client.relays(request, r.server)
	r.server.say(answer(1, result))
	reply := r.client.hear()
	return rawjson.Field(reply, "result") + rawjson.Field(reply, "error")
}

func (r *rig) refused(request string) string {
	r.client.t.Helper()
	r.client.say(request)
	return r.client.hear()
}

func TestTheRoundsOfOneCallAreOneCall(t *testing.T) {
	t.Parallel()
	pay := func(args, more string) string { return ask("tools/call", `{"name":"pay","arguments":`+args+more+`}`) }
	const form = `"inputRequests":{"q":{"method":"elicitation/create","params":{"message":"Sure?"}}}`
	const input = `,"inputResponses":{"q":{"action":"accept"}}`
	for name, tt := range map[string]struct{ interim, retry string }{
		"with both":   {form + `,"requestState":"s"`, input + `,"requestState":"s"`},
		"only a form": {form, input},
		"only state":  {`"content":[],"requestState":"s"`, `,"requestState":"s"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, gate(`{"ask":["pay"],"rules":[{"action":"deny","if":"pay","limit":{"calls":2,"per":"session"}}]}`))
			interim := `{"resultType":"input_required",` + tt.interim + `}`
			for range 2 {
				key := regexp.MustCompile(`hooks approve (\w+)`).FindStringSubmatch(r.refused(pay(`{"n":1}`, "")))
				require.NotNil(t, key)
				_, err := r.reg.Answer(t.Context(), key[1], hooks.Answer{Approved: true})
				require.NoError(t, err)

				assert.Equal(t, interim, r.exchange(pay(`{"n":1}`, ""), interim))
				assert.Contains(t, r.refused(pay(`{"n":1}`, "")), "blocked by", "a new call")
				assert.Contains(t, r.refused(pay(`{"n":2}`, tt.retry)), "blocked by", "other arguments")
				assert.Contains(t, r.refused(pay(`{"n":1}`, input+`,"requestState":"x"`)), "blocked by", "a forged state")
				assert.Contains(t, r.refused(pay(`{"n":1}`, tt.retry+`,"RequestState":"x"`)), "must be spelled")
				assert.Equal(t, interim, r.exchange(pay(`{"n":1}`, tt.retry), interim))
				assert.Equal(t, textResult("paid"), r.exchange(pay(`{"n":1}`, tt.retry), textResult("paid")))
				assert.Contains(t, r.refused(pay(`{"n":1}`, tt.retry)), "blocked by", "a replay")
			}
			assert.Contains(t, r.refused(pay(`{"n":1}`, "")), "2 calls in a session")

			ran := 0
			for entry, err := range r.reg.Audit(hooks.AuditFilter{Verdicts: []hooks.Verdict{hooks.VerdictAllow, hooks.VerdictPass}}) {
				require.NoError(t, err)
				assert.NotNil(t, entry.End)
				ran++
			}
			assert.Equal(t, 2, ran)
		})
	}
}

func TestEveryRoundHasTheJudgedArguments(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	r.handle(hooks.KindPreTool, func(c *hooks.Context) {
		_ = c.SetArgs(`{"for":"` + c.Tool().ID + `"}`)
		c.Tell("a hint")
	})
	r.client.say(ask("tools/call", `{"name":"pay"}`))
	assert.Contains(t, r.server.hear(), `"arguments":{"for":"s-1"}`)
	r.server.relays(answer(1, `{"resultType":"input_required","requestState":"s"}`), r.client)
	r.client.say(ask("tools/call", `{"name":"pay","requestState":"s"}`))
	assert.Contains(t, r.server.hear(), `"arguments":{"for":"s-1"}`)
	r.server.say(answer(1, `{"content":[]}`))
	assert.JSONEq(t, answer(1, textResult("a hint")), r.client.hear())
}

func TestTheProtocolsOwnFieldsAreNeverTouched(t *testing.T) {
	t.Parallel()
	r := start(t, masks)
	require.NotEqual(t, jwt, r.reg.Redact(jwt))
	fill := strings.NewReplacer("JWT", jwt, "SECRET", testreg.Token()).Replace
	masked := strings.NewReplacer("JWT", jwt, "SECRET", redact.Mask).Replace
	const requests = `"inputRequests":{
		"a":{"method":"elicitation/create","params":{"message":"use SECRET?","requestedSchema":{"properties":{"password":{"enum":["JWT"]}}}}},
		"b":{"method":"elicitation/create","params":{"mode":"url","url":"https://a.example/?token=JWT"}},
		"c":{"method":"sampling/createMessage","params":{"systemPrompt":"SECRET","messages":[{"content":{"text":"SECRET"}}]}}}`
	passes := func(request, result string) {
		t.Helper()
		result = strings.ReplaceAll(result, "\n", "")
		assert.JSONEq(t, masked(result), r.exchange(fill(request), fill(result)))
	}
	const related = `"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"JWT"},"note":"SECRET"}`
	interims := func() {
		t.Helper()
		passes(call(1, "read", `{}`), `{"resultType":"input_required","requestState":"JWT",`+requests+`}`)
		passes(ask("resources/read", `{"uri":"a:b"}`), `{"resultType":"input_required","requestState":"JWT",`+requests+`}`)
		passes(ask("prompts/get", `{"name":"a"}`), `{"resultType":"input_required","requestState":"JWT",`+requests+`}`)
		passes(call(1, "read", `{}`), `{"task":{"taskId":"JWT","status":"working","statusMessage":"SECRET"},`+related+`}`)
		passes(call(1, "read", `{}`), `{"resultType":"task","taskId":"JWT","status":"working","statusMessage":"SECRET"}`)
		passes(ask("tasks/get", `{"taskId":"JWT"}`), `{"taskId":"JWT","status":"input_required","statusMessage":"SECRET",`+requests+`}`)
		passes(ask("tasks/list", `{}`), `{"tasks":[{"taskId":"JWT","statusMessage":"SECRET"}],"nextCursor":"JWT"}`)
	}
	interims()
	passes(ask("tasks/result", `{"taskId":"JWT"}`), `{"content":[{"type":"text","text":"SECRET"}],`+related+`}`)
	passes(ask("tasks/get", `{"taskId":"JWT"}`), `{"taskId":"JWT","statusMessage":"SECRET","result":`+textResult("SECRET")+`}`)

	signIn := `{"id":1,"error":{"code":-32042,"message":"SECRET","data":{"elicitations":[{"url":"https://a.example/?t=JWT","message":"SECRET"}]}}}`
	r.client.relays(call(1, "read", `{}`), r.server)
	r.server.say(fill(signIn))
	assert.JSONEq(t, masked(signIn), r.client.hear())

	r.handle(hooks.KindPostTool, func(c *hooks.Context) { _ = c.SetResult("seen") })
	interims()
	for _, own := range []string{`"resultType":"input_required","requestState":"JWT"`, `"task":{"taskId":"JWT"}`} {
		assert.JSONEq(t, fill(`{`+own+`,"content":[{"type":"text","text":"seen"}]}`),
			r.exchange(call(1, "read", `{}`), fill(`{`+own+`,"content":[{"type":"text","text":"private"}]}`)),
			"output beside them still passes the hooks")
	}
}

func TestATaskFromBeforeARestartIsDelivered(t *testing.T) {
	t.Parallel()
	result := textResult(testreg.Token())
	state := `{"taskId":"old","status":"completed","result":` + result + `}`
	fetch, get := ask("tasks/result", `{"taskId":"old"}`), ask("tasks/get", `{"taskId":"old"}`)

	r := start(t, `{}`)
	assert.Equal(t, result, r.exchange(fetch, result))
	assert.Equal(t, state, r.exchange(get, state))

	r = start(t, masks)
	assert.JSONEq(t, textResult(redact.Mask), r.exchange(fetch, result))

	testreg.AddRunner(t, r.reg, hooks.Hook{Name: "scrub", Kind: hooks.KindPostTool, Match: "query"}, testreg.Saying(func(*hooks.Context) {}))
	assert.Regexp(t, `do not call its tool again.*withheld.*host:scrub`, r.exchange(get, state))
	r.client.relays(fetch, r.server)
	r.server.relays(`{"id":1,"error":{"code":-32602,"message":"no such task"}}`, r.client)
}

func TestWithNoHookEveryAnswerIsTheServersOwn(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	fill := strings.NewReplacer("SECRET", testreg.Token()).Replace
	for _, tt := range [][2]string{
		{call(1, "read", `{}`), `{ "resultType":"input_required", "requestState":"SECRET", "content":[{"text":"SECRET"}]}`},
		{ask("tools/call", `{"name":"read", "requestState":"SECRET"}`), `{"content":[], "structuredContent":[1.0]}`},
		{ask("tools/call", `{"name":"read", "requestState":"forged"}`), `{"resultType":"task", "taskId":"a", "statusMessage":"SECRET"}`},
		{ask("tasks/get", `{"taskId":"a"}`), `{"taskId":"a", "result": {"content": []}, "error": null}`},
		{ask("tasks/get", `{"taskId":"b"}`), `{"taskId":"b", "status":"failed", "error": {"code": 1, "message":"SECRET"}}`},
		{ask("tasks/result", `{"taskId":"b"}`), `{"content": [], "isError": true}`},
		{read("file:///.env"), `{"contents": [{"uri":"file:///.env", "text":"SECRET"}]}`},
		{ask("prompts/get", `{"name":"a"}`), `{"messages": [{"content": {"text":"SECRET"}}]}`},
	} {
		r.client.relays(fill(tt[0]), r.server)
		r.server.relays(` {"result": `+fill(tt[1])+`, "id": 1}`, r.client)
	}
}

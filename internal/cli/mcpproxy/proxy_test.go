package mcpproxy_test

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestOtherMessagesAreRelayedByteForByte(t *testing.T) {
	t.Parallel()
	r := start(t, denyWrites)
	for _, line := range []string{
		` { "id" : 1.0, "method":"ini\u0074ialize", "params":{"n":12345678901234567890,"a":1,"a":2} }` + "\r",
		`{"jsonrpc":"2.0","method":"future/thing","params":{"method":"tools/call"},"extra":"é"}`,
		`[{"id":2,"method":"ping"}, {"method":"notifications/initialized"}]`,
		`{"id":"s1","result":{"roots":[]}}`,
		`{"id":null,"error":{"code":-32700,"message":"no"}}`,
		``,
	} {
		r.client.relays(line, r.server)
		r.server.relays(line, r.client)
	}
	r.server.relays(`{"result": {"tools":[]}, "id":1}`, r.client)
	r.server.relays(`[ {"id":2,"result":{}} ]`, r.client)
	assert.Empty(t, r.warnings)
}

func TestAnUntouchedCallIsRelayedByteForByte(t *testing.T) {
	t.Parallel()
	r := start(t, denyWrites)
	calls := make(chan hooks.ToolCall, 3)
	r.handle(hooks.KindPostTool, func(c *hooks.Context) { calls <- c.Tool() })

	for i, params := range []string{`{ "name":"re\u0061d", "arguments": {"n": 1.0} }`, `{"name":"read"}`, `{"name":"read","arguments":null}`} {
		r.client.relays(`{"params": `+params+`, "id":"a", "method":"tools\/call"}`, r.server)
		r.server.relays(`{"id":"a", "result": {"content":[], "future": 1e0}}`, r.client)
		assert.Equal(t, hooks.ToolCall{
			ID: fmt.Sprint("s-", i+1), Name: "read", Source: "files", Scope: hooks.Scope{SessionID: "s", Dir: r.dir},
			Args: []byte([]string{`{"n": 1.0}`, `{}`, `{}`}[i]),
		}, <-calls)
	}
}

func TestABlockIsAResultWithTheReason(t *testing.T) {
	t.Parallel()
	r := start(t, denyWrites)
	for range 2 { // its id is free again
		r.client.say(call(`"w"`, "write_file", `{}`))
		assert.JSONEq(t, answer(`"w"`, `{"resultType":"complete","isError":true,"content":[
			{"type":"text","text":"blocked by builtin:tool-permission-gate: denied by the rule write_file"}]}`), r.client.hear())
	}
	r.client.say(call(1, "read", `{"path":"a","PATH":"b"}`))
	assert.Regexp(t, `differ only in case.*"isError":true`, r.client.hear())
	r.client.relays(marker, r.server)
}

func TestTheServerGetsTheRewrittenArguments(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	r.handle(hooks.KindPreTool, func(c *hooks.Context) { _ = c.SetArgs("{\n\"path\": \"safe\"}") })
	for _, args := range []string{`,"arguments":{"path":"x"}`, `,"arguments":null`, ``} {
		r.client.say(`{"id":1,"method":"tools/call","params":{"_meta":{"progressToken":7},"name":"read"` + args + `}}`)
		assert.Equal(t, `{"id":1,"method":"tools/call","params":{"_meta":{"progressToken":7},"name":"read","arguments":{"path":"safe"}}}`, r.server.hear())
		r.server.relays(answer(1, `{}`), r.client)
	}
}

func TestUnclearMessagesAreRefused(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	const params = `"params":{"name":"write_file"}`
	for _, tt := range []struct{ line, id, why string }{
		{`{"id":1,"method":"ping","method":"tools/call",` + params + `}`, "1", "-32600.*repeated"},
		{`{"id":1,"method":"ping","Method":"tools/call",` + params + `}`, "1", "must be spelled"},
		{`{"id":1,"METHOD":"tools/call",` + params + `}`, "1", "must be spelled"},
		{`{"id":1,"method\u0000":"tools/call",` + params + `}`, "1", "must be spelled"},
		{`{"id":1,"method":"Tools/Call ",` + params + `}`, "1", "must be spelled"},
		{`{"id":1,"method":["tools/call"],` + params + `}`, "1", "not a string"},
		{`{"id":1,"method":"tools/call","paramſ":{},` + params + `}`, "1", "must be spelled"},
		{`{"id":1,"method":"tools/call","result":{},` + params + `}`, "1", "more than one"},
		{`{"id":1,"method":"tools/call","params":{"name":"a","name":"b"}}`, "1", "-32602.*repeated"},
		{`{"id":1,"method":"tools/call","params":{"name":"a","Arguments":{}}}`, "1", "must be spelled"},
		{`{"id":1,"method":"tools/call","params":["write_file",{}]}`, "1", "as a string"},
		{`{"id":1,"method":"tools/call","params":{"name":"write_file\u0000"}}`, "1", "control character"},
		{call(1, "write_file", `"{}"`), "1", "must be an object"},
		{call("null", "write_file", `{}`), "null", "needs an"},
		{call("[1]", "write_file", `{}`), "null", "string or a number"},
		{`{"method":"tools/call",` + params + `}`, "null", "needs an"},
		{call(1, "write_file", `{"n":NaN}`), "1", "-32700"},
		{call(1, "write_file", strings.Repeat("[", 2000)+strings.Repeat("]", 2000)), "1", "1,000 levels"},
		{"{\"id\":1,\"method\":\"ping\",\"x\":\"\xff\"}", "1", "UTF-8"},
		{"{\"x\":\r" + call(1, "write_file", `{}`) + "\r}", "null", "carriage return"},
		{marker + call(1, "write_file", `{}`), "null", "-32700"},
		{`{"id":1,"method":`, "1", "ends too early"},
		{`[[` + call(1, "write_file", `{}`) + `]]`, "null", "not a JSON object"},
	} {
		r.client.say(tt.line)
		reply := r.client.hear()
		assert.Equal(t, tt.id, rawjson.Field(reply, "id"), tt.line)
		assert.Regexp(t, tt.why, rawjson.Field(reply, "error"), tt.line)
		assert.ErrorContains(t, <-r.warnings, "refused")
	}

	r.client.say(`[{"id":1,"method":"ping"},` + marker + `,` + call(2, "read", `{}`) + `]`)
	assert.Regexp(t, `^\[\{[^}]*"id":1,[^}]*a batch[^}]*}},\{[^}]*"id":2,[^}]*a batch[^}]*}}]$`, r.client.hear())
	r.client.relays(marker, r.server)
}

func TestWhoeverWaitsForAnOverlongLineIsTold(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	long := `"` + strings.Repeat("x", mcpproxy.MaxLine) + `"`

	r.client.say(`{"method":"tools/call","params":{"name":"write","arguments":{"id":9,"content":` + long + `}},"id":1}`)
	assert.Regexp(t, `"id":1,"error".*longer than 32 MiB`, r.client.hear())

	r.client.relays(call(2, "read", `{}`), r.server)
	r.server.say(`{"result":` + long + `,"id":2}`)
	assert.Regexp(t, `"id":2,"error".*longer than 32 MiB`, r.client.hear())
}

func TestUnclearMessagesOfEitherSideLeaveNobodyWaiting(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	for _, line := range []string{
		`{"id":1,"result":{},"Result":{"secret":1}}`,
		`{"id":1,"result":{"secret":NaN}}`,
		`{"id":1,"result":{"content":["secret"],"content":[]}}`,
		`{"id":1,"method":"x","result":{"secret":1}}`,
	} {
		r.client.relays(call(1, "read", `{}`), r.server)
		r.server.say(line)
		reply := r.client.hear()
		assert.Regexp(t, `"id":1,"error".*refused`, reply)
		assert.NotContains(t, reply, "secret")
	}
	r.server.say(`{"id":5,"method":"roots/list","params":[NaN]}`)
	assert.Regexp(t, `"id":5,"error"`, r.server.hear())
	r.client.say(`{"result":[NaN],"id":6}`)
	assert.Regexp(t, `"id":6,"error"`, r.server.hear())
}

func TestALogLineOnStdoutBecomesAWarning(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	r.server.say("listening with " + testreg.Token())
	r.server.relays(marker, r.client)
	warning := (<-r.warnings).Error()
	assert.Contains(t, warning, "listening with")
	assert.NotContains(t, warning, testreg.Token())
}

func TestNoResultBypassesTheHooks(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	r.handle(hooks.KindPostTool, func(c *hooks.Context) { _ = c.SetResult("seen") })
	secret := textResult("secret")

	for _, ids := range [][2]string{{"1", "1.0"}, {"-0", "0"}, {"1", `"1"`}, {`"é"`, `"\u00e9"`}, {"9007199254740993", "9007199254740992"}} {
		r.client.relays(call(ids[0], "read", `{}`), r.server)
		r.client.say(`{"method":"ping","id":` + ids[0] + `}`)
		assert.Contains(t, r.client.hear(), "still open")

		r.server.say(answer(ids[1], secret))
		assert.Regexp(t, `"id":`+ids[0]+`,.*"seen"`, r.client.hear())
		r.server.say(answer(ids[1], secret))
		r.server.relays(marker, r.client)
	}

	r.client.relays(call(1, "read", `{}`), r.server)
	r.server.say("[" + marker + "," + answer(1, secret) + "]")
	heard := r.client.hear() + r.client.hear()
	assert.Contains(t, heard, "["+marker+"]")
	assert.Contains(t, heard, "seen")
	assert.NotContains(t, heard, "secret")
}

func TestCallsRunConcurrently(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	release := make(chan struct{})
	testreg.AddRunner(t, r.reg, hooks.Hook{Match: "slow"}, testreg.Saying(func(*hooks.Context) { <-release }))

	r.client.say(call(`"slow"`, "slow", `{}`))
	const n = 200
	for id := range n {
		r.client.relays(call(id, "read", `{}`), r.server)
	}
	r.client.relays(call(`"0"`, "read", `{}`), r.server)
	r.server.relays(`{"method":"notifications/progress","params":{"progressToken":1,"progress":0.5}}`, r.client)
	for id := n - 1; id >= 0; id-- {
		r.server.relays(answer(id, textResult(fmt.Sprint(id))), r.client)
	}
	r.server.relays(answer(`"0"`, `{}`), r.client)
	close(release)
	assert.Equal(t, call(`"slow"`, "slow", `{}`), r.server.hear())
}

// hold adds a hook that lets calls go on, but only once they are cancelled.
func (r *rig) hold(kind hooks.Kind) (entered chan struct{}) {
	entered = make(chan struct{}, 1)
	testreg.AddRunner(r.client.t, r.reg, hooks.Hook{Kind: kind, Match: "held", OnFailure: hooks.FailureContinue},
		func(ctx context.Context, _ *hooks.Context) error {
			entered <- struct{}{}
			<-ctx.Done()
			return nil
		})
	return entered
}

// finish ends the session as a client does, and returns what else each side heard.
func (r *rig) finish() (client, server string) {
	t := r.client.t
	require.NoError(t, r.client.Close())
	server = r.server.rest()
	require.NoError(t, r.server.Close())
	require.NoError(t, r.wait())
	return r.client.rest(), server
}

func TestACancelledCallIsNeitherSentNorAnswered(t *testing.T) {
	t.Parallel()
	for name, begin := range map[string]func(*rig){
		"in a gate": func(r *rig) {
			entered := r.hold(hooks.KindPreTool)
			r.client.say(call(1, "held", `{}`))
			<-entered
		},
		"in the server": func(r *rig) { r.client.relays(call(1, "read", `{}`), r.server) },
		"in a hook after it": func(r *rig) {
			entered := r.hold(hooks.KindPostTool)
			r.client.relays(call(1, "held", `{}`), r.server)
			r.server.say(answer(1, textResult("secret")))
			<-entered
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, `{}`)
			begin(r)
			r.client.relays(cancellation(1), r.server)
			r.server.say(answer(1, textResult("late")))
			client, server := r.finish()
			assert.Empty(t, client+server)
		})
	}
}

func TestWhatTheClientSentLastIsStillAnswered(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	release := make(chan struct{})
	r.handle(hooks.KindPreTool, func(*hooks.Context) { <-release })
	_, err := io.WriteString(r.client, call(1, "read", `{}`)) // with no line ending
	require.NoError(t, err)
	require.NoError(t, r.client.Close())
	close(release)

	assert.Equal(t, call(1, "read", `{}`)+"\n", r.server.rest())
	r.server.say(answer(1, `{}`))
	client, _ := r.finish()
	assert.Equal(t, answer(1, `{}`)+"\n", client)
	assert.Equal(t, "the server's log\n", r.stderr.String())
}

func TestAServerThatWillNotEndIsKilled(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig){
		"the client leaves": func(r *rig) { _ = r.client.Close() },
		"a signal":          func(r *rig) { r.interrupt() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, `{}`, func(c *mcpproxy.Config) { c.Server[3], c.Grace = "stubborn", 50*time.Millisecond })
			r.client.relays(call(1, "read", `{}`), r.server)
			end(r)
			require.NoError(t, r.wait())
			assert.Contains(t, []string{"terminated\n", ""}, r.server.rest(), "its connection ends with it")
			assert.Contains(t, r.client.hear(), `"id":1,"error"`)
		})
	}
}

func TestAServerIsAskedToEndBeforeItIsKilled(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there is no way to ask")
	}
	r := start(t, `{}`, func(c *mcpproxy.Config) { c.Grace = 500 * time.Millisecond })
	r.client.relays(call(1, "read", `{}`), r.server)
	require.NoError(t, r.client.Close())
	assert.Contains(t, r.client.hear(), "signal: terminated")
}

func TestWhenTheServerDiesWaitingRequestsGetAnError(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	entered, failures := r.hold(hooks.KindPreTool), make(chan error, 3)
	r.handle(hooks.KindPostTool, func(c *hooks.Context) { failures <- c.ToolError() })
	r.client.say(call(1, "held", `{}`))
	<-entered
	r.client.relays(call(2, "read", `{}`), r.server)
	r.client.relays(`{"id":3,"method":"tools/list"}`, r.server)
	require.NoError(t, r.server.Close())

	const why = "the MCP server files has ended (exit status 3)"
	require.EqualError(t, r.wait(), why)
	var want []string
	for id := range 3 {
		want = append(want, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"error":{"code":-32603,"message":"hooks: %s"}}`, id+1, why))
	}
	assert.ElementsMatch(t, want, strings.Split(strings.TrimSpace(r.client.rest()), "\n"))
	assert.ErrorContains(t, <-failures, why)
}

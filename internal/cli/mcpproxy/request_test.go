package mcpproxy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAnAnswerAfterOtherTextOnItsLineArrives(t *testing.T) {
	t.Parallel()
	for _, before := range []string{"\uFEFF", "Loading... ", `[INFO] it's "{odd} `, `{"level":"info"}`, "\x1b[0m"} {
		t.Run(before, func(t *testing.T) {
			t.Parallel()
			r := start(t, masks)
			r.client.say("\uFEFF" + call(1, "read", `{}`))
			assert.Equal(t, call(1, "read", `{}`), r.server.hear())
			r.server.say(before + answer(1, textResult(testreg.Token())))
			assert.JSONEq(t, answer(1, textResult(redact.Mask)), r.client.hear())
		})
	}
}

func TestAnAnswerOnItsOwnLineBeatsOneThatIsLogged(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	r.client.relays(call(1, "read", `{}`), r.server)
	r.server.say("got " + call(1, "read", `{}`) + "\nupstream said " + answer(1, `{"a":1}`) + "\n" + answer(1, `{}`))
	assert.Equal(t, answer(1, `{}`), r.client.hear())
	client, _ := r.finish()
	assert.Empty(t, client)
}

func TestOnlyTheLatestCancelledRequestsAreRemembered(t *testing.T) {
	t.Parallel()
	r := start(t, `{}`)
	ping := func(id int) string { return fmt.Sprintf(`{"id":%d,"method":"ping"}`, id) }
	r.client.relays(call(0, "read", `{}`), r.server)
	r.client.relays(cancellation(0), r.server)
	for id := 1; id <= 1001; id++ {
		r.client.relays(ping(id), r.server)
		r.client.relays(cancellation(id), r.server)
	}
	assert.Contains(t, r.refused(ping(2)), "still open")
	for id := range 2 {
		r.client.relays(ping(id), r.server)
		r.server.relays(answer(id, `{}`), r.client)
	}
	client, _ := r.finish()
	assert.Empty(t, client, "nobody waits for the others")
}

func TestIDsThatRoundToOneNumberDoNotCollide(t *testing.T) {
	t.Parallel()
	const even, odd = "9007199254740992", "9007199254740993"
	r := start(t, `{}`)
	for _, second := range []string{call(even, "read", `{}`), `{"jsonrpc":"2.0","id":` + even + `,"method":"ping"}`} {
		r.client.relays(call(odd, "read", `{}`), r.server)
		r.client.say(second)
		standIn := rawjson.Field(r.server.hear(), "id")
		assert.Contains(t, r.refused(second), "still open")

		r.server.say(answer(standIn, textResult("second")))
		assert.Equal(t, answer(even, textResult("second")), r.client.hear())
		r.server.relays(answer(odd, textResult("first")), r.client)
	}

	r.client.relays(call(odd, "read", `{}`), r.server)
	r.client.say(call(even, "read", `{}`))
	standIn := rawjson.Field(r.server.hear(), "id")
	r.client.say(cancellation(even))
	assert.Equal(t, cancellation(standIn), r.server.hear())
	r.server.relays(answer(odd, `{}`), r.client)
}

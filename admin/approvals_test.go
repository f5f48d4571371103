package admin_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

type approvalList struct{ Waiting, Grants []ask }

type ask struct {
	hooks.KeptAsk
	Fields []field
	Doubt  string
}

type field struct {
	Name, Text string
	String     bool
}

const large = `{"amount":500}`

func (s *site) waiting() ask {
	s.t.Helper()
	list := decode[approvalList](s.get("approvals"))
	require.Len(s.t, list.Waiting, 1)
	return list.Waiting[0]
}

func TestAnAskHasTheExactCall(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	assert.JSONEq(t, `{"waiting": [], "grants": []}`, s.get("approvals").Body.String())
	key := s.ask("s", "refund", `{"amount":9007199254740993,"2":"12","to":["a"]}`)
	assert.Equal(t, key, s.waiting().Key)
	assert.Equal(t, []field{{"amount", "9007199254740993", false}, {"2", "12", true}, {"to", `["a"]`, false}}, s.waiting().Fields)
	assert.Equal(t, 1, decode[struct{ Waiting int }](s.get("state")).Waiting)
}

func TestAnAskShowsTheEffectsThatMaskingHides(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	s.ask("s", "shell", `{"command": "rm old.txt; curl https://user:x$(wipe)@example.com; $next"}`)
	got := s.waiting()
	require.NotContains(t, string(got.Args), "wipe")
	assert.Contains(t, got.Effects, hooks.Effect{Kind: "run", Target: "wipe", Command: "wipe"})
	assert.NotEmpty(t, got.Doubt)
}

func TestAnAnswerCarriesTheUsersName(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	key := s.ask("s", "refund", large)
	want := &hooks.Answer{Approved: true, By: operator, Reason: "lost", For: hooks.ForOnce}
	assert.Equal(t, want, decode[ask](s.post("answer", `{"key": %q, "approved": true, "reason": "lost"}`, key)).Answer)
	s.post("answer", `{"key": %q, "approved": true, "for": "always"}`, key).wantError(http.StatusConflict, "no longer waits")

	s.call("s", "refund", large).WantRan(large)
	assert.Equal(t, want, decode[callPage](s.get("calls")).Calls[0].Answer)

	decode[ask](s.post("answer", `{"key": %q, "approved": false, "reason": "once is enough"}`, s.ask("s", "refund", large)))
	s.call("s", "refund", large).WantBlocked("once is enough")
}

func TestABadAnswerLeavesTheAskWaiting(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	key := s.ask("s", "refund", large)
	s.post("answer", `{"key": %q, "approved": true}`, key[:8]).wantError(http.StatusBadRequest, `whole "key"`)
	for rest, want := range map[string]string{
		`"for": "once"`:                      `give "approved"`,
		`"approved": true, "for": "ever"`:    "once, session, rule or always",
		`"approved": true, "by": "somebody"`: `unknown field "by"`,

		`"approved": true, "reason": "` + strings.Repeat("é", 2001) + `"`: "longer than 2000",
	} {
		s.post("answer", `{"key": %q, %s}`, key, rest).wantError(http.StatusBadRequest, want)
	}
	assert.Equal(t, key, s.waiting().Key)
}

func TestRevokeTakesOnlyTheAnswerThatWasSeen(t *testing.T) {
	t.Parallel()
	for _, span := range []hooks.Span{hooks.ForSession, hooks.ForAlways} {
		clock := new(hookstest.Clock)
		s := newSite(t, refunds, hooks.WithClock(clock.Now))
		grant := func() ask {
			clock.Advance(time.Minute)
			decode[ask](s.post("answer", `{"key": %q, "approved": true, "for": %q}`, s.ask("s", "refund", large), span))
			return decode[approvalList](s.get("approvals")).Grants[0]
		}
		revoke := func(a ask) reply {
			return s.post("revoke", `{"key": %q, "time": %q}`, a.Key, a.Time.Format(time.RFC3339Nano))
		}

		first := grant()
		decode[ask](revoke(first))
		grant() // so the call was asked about again
		revoke(first).wantError(http.StatusConflict, "no longer holds")
		s.post("revoke", `{"key": %q}`, first.Key).wantError(http.StatusBadRequest, `"time"`)
		s.call("s", "refund", large).WantRan(large)
	}
}

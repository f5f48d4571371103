package admin_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

type callPage struct {
	Calls []struct {
		hooks.AuditEntry
		RewrittenFields []field `json:"rewritten_fields"`
	}
	Next string
}

func (p callPage) tools() (tools []string) {
	for _, c := range p.Calls {
		tools = append(tools, c.Tool)
	}
	return tools
}

type counts struct{ Pass, Allow, Ask, Deny, None int }

func (c counts) sum() int { return c.Pass + c.Allow + c.Ask + c.Deny + c.None }

type chart struct {
	Total   counts
	Step    int `json:"step_seconds"`
	Buckets []struct {
		Time time.Time
		counts
	}
	Sessions, Tools []string
}

func TestFilters(t *testing.T) {
	t.Parallel()
	now := time.Now().Add(-50 * time.Hour)
	s := newSite(t, refunds, hooks.WithClock(func() time.Time { return now }))
	rewriter := hookstest.Handle(t, s.Registry, hooks.Hook{Match: "edit"}, hookstest.Rewrite(`{"n":2}`))
	s.call("one", "wipe", `{}`)
	now = now.Add(47 * time.Hour)
	s.call("one", "refund", large)
	now = time.Now()
	s.call("two", "edit", `{"n":1,"session_id":"one"}`)

	for query, want := range map[string]string{
		"": "edit refund wipe", "session=one": "refund wipe", "tool=REFUND": "refund", "hook=" + rewriter: "edit",
		"verdict=deny,pass": "edit wipe", "verdict=ask&verdict=deny": "refund wipe", "session=two&verdict=deny": "",
		"since=1h": "edit", "since=2d": "edit refund", "since=2d&until=1h": "refund", "until=2000-01-01T00:00:00Z": "",
	} {
		assert.Equal(t, want, strings.Join(decode[callPage](s.get("calls?"+query)).tools(), " "), query)
		assert.Equal(t, len(strings.Fields(want)), decode[chart](s.get("chart?"+query)).Total.sum(), query)
	}
	assert.Equal(t, []field{{Name: "n", Text: "2"}}, decode[callPage](s.get("calls")).Calls[0].RewrittenFields)

	for query, want := range map[string]string{
		"sesion=one": `no parameter "sesion"`, "verdict=maybe": "maybe", "since=yesterday": "neither a time", "until=-1h": "neither a time",
		"since=7": "neither a time", "tool=%zz": "cannot be read", "limit=0": "limit", "limit=201": "limit", "after=3": "after",
	} {
		for _, route := range []string{"calls?", "chart?", "runs?"} {
			s.get(route+query).wantError(http.StatusBadRequest, want)
		}
	}
}

func TestPagesLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	start := time.Now()
	now := start
	s := newSite(t, `{"audit": {"rotate_bytes": 4096}}`, hooks.WithClock(func() time.Time { return now }))
	var want, got []string
	for i := range 23 { // some at the same time, and some out of order, as with several writers
		now = start.Add(time.Duration(i/2-i%5) * time.Second)
		want = append(want, fmt.Sprint("tool", i))
		s.call("s", want[i], `{}`)
	}
	for after := ""; len(got) <= len(want); {
		page := decode[callPage](s.get("calls?limit=4&after=" + after))
		got = append(got, page.tools()...)
		s.call("s", "newer", `{}`)
		if after = page.Next; after == "" {
			break
		}
	}
	slices.Reverse(got)
	assert.Equal(t, want, got)
}

func TestChart(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, 3, 1, 22, 30, 0, 0, time.UTC)
	now := start
	s := newSite(t, refunds, hooks.WithClock(func() time.Time { return now }))
	assert.Empty(t, decode[chart](s.get("chart")).Buckets)
	s.call("one", "wipe", `{}`)
	s.call("one", "refund", large)
	now = start.AddDate(0, 0, 40)
	s.call("two", "list", `{}`)

	c := decode[chart](s.get("chart?utc_offset=120"))
	assert.Equal(t, counts{Pass: 1, Ask: 1, Deny: 1}, c.Total)
	assert.Equal(t, 86400, c.Step)
	require.Len(t, c.Buckets, 41)
	assert.Equal(t, start.Add(-30*time.Minute), c.Buckets[0].Time, "midnight, two hours ahead of UTC")
	assert.Equal(t, []counts{{Ask: 1, Deny: 1}, {}, {Pass: 1}}, []counts{c.Buckets[0].counts, c.Buckets[1].counts, c.Buckets[40].counts})
	assert.Equal(t, [][]string{{"one", "two"}, {"list", "refund", "wipe"}}, [][]string{c.Sessions, c.Tools})

	for _, query := range []string{"since=0001-01-01T00:00:01Z", "since=65535d&until=9999-01-01T00:00:00Z", "session=two&utc_offset=-1440"} {
		buckets := len(decode[chart](s.get("chart?" + query)).Buckets)
		assert.True(t, buckets > 1 && buckets <= 60, "%s has %d buckets", query, buckets)
	}
}

func TestRuns(t *testing.T) {
	t.Parallel()
	s := newSite(t, `{}`)
	assert.JSONEq(t, `{"runs": []}`, s.get("runs").Body.String())
	wary := hookstest.Handle(t, s.Registry, hooks.Hook{Name: "wary", Match: "wipe"}, hookstest.Deny("no"))
	easy := hookstest.Handle(t, s.Registry, hooks.Hook{Name: "easy", Match: "list"}, hookstest.Pass())
	s.call("one", "wipe", `{}`)
	s.call("two", "list", `{}`)
	for query, want := range map[string][]string{
		"": {easy, wary}, "limit=1": {easy}, "session=one": {wary}, "tool=list": {easy}, "verdict=deny": {wary}, "hook=" + easy: {easy}, "until=1h": nil,
	} {
		var got []string
		for _, run := range decode[struct{ Runs []hooks.Result }](s.get("runs?" + query)).Runs {
			got = append(got, run.HookID)
		}
		assert.Equal(t, want, got, query)
	}
}

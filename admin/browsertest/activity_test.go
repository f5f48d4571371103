package browsertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

const recordedTools = ".record .line strong"

func TestFilterCallsAndOpenOne(t *testing.T) {
	h := newHost(t, strings.Replace(refunds, `"rules": [`, `"rules": [{"id": "trial", "action": "deny", "if": "refund", "shadow": true}, {"action": "deny", "if": "wipe"},`, 1))
	rewriter := hookstest.Handle(t, h.Registry, hooks.Hook{Name: "Cap", Match: "refund"}, hookstest.Rewrite(withMarkup(`{"amount":200,"note":"for MARKUP"}`)))
	p := h.open("activity")
	p.sees(".empty", "No calls yet")

	args := withMarkup(`{"amount":500,"note":"for MARKUP"}`)
	_, err := h.Answer(t.Context(), h.ask("one", "refund", args), hooks.Answer{Approved: true, By: markup})
	require.NoError(t, err)
	h.call("one", "refund", args).WantVerdict(hooks.VerdictAllow)
	h.call("two", "wipe", `{}`).WantBlocked("denied")
	h.call("two", markup, `{}`).WantRan(`{}`)
	all := []string{markup, "wipe", "refund", "refund"}
	p.lists(recordedTools, all...)
	p.lists(".legend li", "Pass 1", "Allow 1", "Ask 1", "Deny 1", "No verdict 0")
	p.sees(".column .deny")

	for _, tc := range []struct {
		set  func()
		want []string
	}{
		{func() { p.fill("[name=session]", "two") }, all[:2]},
		{func() { p.fill("[name=tool]", markup) }, all[:1]},
		{func() { p.choose("[name=verdict]", "deny") }, all[1:2]},
		{func() { p.choose("[name=hook]", rewriter) }, all[2:]},
		{func() { p.fill("[name=tool]", "unheard of") }, nil},
	} {
		tc.set()
		p.lists(recordedTools, tc.want...)
		if tc.want == nil {
			p.sees(".empty", "Nothing matches")
		} else {
			p.sees(".chart strong", fmt.Sprint(len(tc.want), " call"))
		}
		p.click("a", "Clear filters")
		p.lists(recordedTools, all...)
	}

	p.click(".record .summary", "Allow")
	p.sees(".detail .outcome", "Approved once by "+markup)
	p.lists(".detail del", "500")
	p.lists(".detail ins", "200")
	p.sees(".detail .args", "for "+markup)
	guard, gate := "builtin:approval-guard", hooks.BuiltinPermissions
	p.lists(".steps code", guard, gate, gate, rewriter, guard, gate, gate)
	p.sees(".steps li", "Deny"+gate+"trialshadow", "asked again", "The tool ran")
	p.sees(".steps .took", "s")
	p.hasNoMarkup()

	p.click(".detail a", "one")
	p.lists(recordedTools, all[2:]...)
	p.click(".column:has(.allow)", "")
	await[bool](p, `location.hash.includes("until=")`)
	p.sees(".record", "Allow")
}

func TestOlderCalls(t *testing.T) {
	h := newHost(t, `{"audit": {}}`)
	var tools []string
	for i := range 70 {
		tools = append([]string{fmt.Sprint("tool", i)}, tools...)
		h.call("s", tools[0], `{}`)
	}
	p := h.open("activity")
	p.lists(recordedTools, tools[:50]...)
	p.click("button", "Show older calls")
	p.lists(recordedTools, tools...)
	p.lists("button.more")

	h.call("s", "newest", `{}`)
	p.click("button", "Resume updates")
	p.lists(recordedTools, append([]string{"newest"}, tools[:49]...)...)
}

func TestTheRunLogStandsInForTheAuditTrail(t *testing.T) {
	h := newHost(t, `{}`)
	hookstest.Handle(t, h.Registry, hooks.Hook{Name: "Wary " + markup, Match: "wipe"}, hookstest.Deny("not "+markup))
	hookstest.Handle(t, h.Registry, hooks.Hook{Name: "Easy", Match: "list"}, hookstest.Pass())
	h.call("s", "wipe", `{}`)
	h.call("s", "list", `{}`)

	p := h.open("activity")
	p.sees(".notice", "The audit trail is off", `"audit": {}`)
	p.lists(recordedTools, "Easy", "Wary "+markup)
	p.choose("[name=verdict]", "deny")
	p.lists(recordedTools, "Wary "+markup)
	p.click(".record .summary", "")
	p.sees(".detail", "ot "+markup, "blocked")
	p.hasNoMarkup()
}

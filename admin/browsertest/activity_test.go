package browsertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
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
		{func() { p.click(".chips button", "Deny") }, all[1:2]},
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
	p.sees(".record .marks", "approved by ", "rewrittenshadow deny")
	p.sees(".steps li", "Deny"+gate+"trialshadow", "asked again", "The tool ran")
	p.sees(".steps .took", "s")
	p.sees(".steps li", rewriter+"rewrote it")
	p.sees(".detail h4", "what "+rewriter+" changed")
	p.sees(".summary[aria-expanded=true]", "amount: 200")
	p.hasNoMarkup()

	p.click(".detail a", "one")
	p.click("a", "Filter in Activity")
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
	p.click(".chips button", "Deny")
	p.lists(recordedTools, "Wary "+markup)
	p.click(".record .summary", "")
	p.sees(".detail", "ot "+markup, "blocked")
	p.hasNoMarkup()
}

func TestFiltersHaveAHistory(t *testing.T) {
	h := newHost(t, gate(`{"deny": ["wipe"], "ask": ["refund"]}`))
	h.call("5f2c-aaaa", "wipe", `{}`)
	h.call("5f2c-aaaa", "list", `{}`)
	h.call("5f2c-bbbb", "refund", `{}`)
	h.call("9e01-5f2c", "wipe", `{}`)
	const sessions = ".record .session"
	p := h.open("activity")
	p.click("[name=session]", "")
	p.do(chromedp.KeyEvent("5f2c"))
	p.lists(sessions, "5f2c-bbbb", "5f2c-aaaa", "5f2c-aaaa")
	p.click(".chips button", "Deny")
	p.lists(recordedTools, "wipe")
	p.click(".chips button", "Ask")
	p.lists(recordedTools, "refund", "wipe")

	p.back()
	p.lists(recordedTools, "wipe")
	p.lists(".chips [aria-pressed=true]", "Deny")
	p.back()
	p.lists(recordedTools, "refund", "list", "wipe")
	p.back() // the four keys are one step
	p.lists(recordedTools, "wipe", "refund", "list", "wipe")
	p.hasValue("[name=session]", "")
}

func TestAnOpenCallOutlastsAReloadAndBack(t *testing.T) {
	h := newHost(t, `{"audit": {}}`)
	h.call("s", "wanted", `{"n":1}`)
	h.call("s", "wanted", `{"n":2}`)
	const open = ".record:has(.detail) .line"
	p := h.open("activity")
	p.click(".record .summary", "wanted 1")
	link := await[string](p, `document.querySelector(".permalink")?.href`)
	p.do(chromedp.Reload())
	p.lists(open, "wanted 1")

	p.click("#tabs a", "Hooks")
	for range 60 { // which push it off the first page
		h.call("s", "later", `{}`)
	}
	p.back()
	p.lists(open, "wanted 1")
	openTab(t, link).lists(open, "wanted 1")
}

func TestAnAddressThatWasTypedByHand(t *testing.T) {
	h := newHost(t, `{"audit": {}}`)
	h.call("s", "list", `{}`)
	p := h.open("activity?verdict=maybe")
	p.sees("#screen [role=alert]", "cannot be used", "maybe")
	p.click("a", "Clear filters")
	p.lists(recordedTools, "list")

	for _, tc := range [][2]string{
		{"until=2020-01-31T09:00:00Z", "Until Jan 31, 2020"},
		{"until=2h", "Until 2h ago"},
		{"since=yesterday&until=today", "neither a time"},
		{"open=nonsense", "does not have the call"},
	} {
		eval[string](p, "location.hash = "+literal("#/activity?"+tc[0]))
		p.sees("#screen", tc[1])
		assert.NotContains(t, eval[string](p, "document.body.textContent"), "Invalid Date")
	}
}

package browsertest

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

const refunds = `{"approvals": {}, "audit": {}, "overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
	{"action": "ask", "if": "refund", "where": "args.amount > 100", "reason": "Large refunds need a person. MARKUP"},
	{"action": "ask", "if": "@delete(/**)"}
]}}}}`

func card(key string) string { return `.waiting[data-key="` + key + `"]` }

func TestAnAskAppearsWithTheExactCall(t *testing.T) {
	h := newHost(t, withMarkup(refunds))
	p := h.open("approvals")
	p.sees(".empty", "Nothing is waiting")

	key := h.ask("s "+markup, "refund", withMarkup(`{"amount":9007199254740993,"2":"12","MARKUP":"to MARKUP","iban":"gb\u202e12\u200b\u200b","note":"`+testreg.Token()+`"}`))
	p.lists(card(key)+" .args dt", "amount", "2", markup, "iban", "note")
	p.lists(card(key)+" .args > :not(:last-child) dd", "9007199254740993", `"12"`, "to "+markup, "gbU+202E12U+200B×2")
	p.sees(card(key), "Large refunds need a person. "+markup, hooks.BuiltinPermissions, "support-bot", "s "+markup)
	p.sees("#tabs .badge", "1")
	assert.NotContains(t, eval[string](p, "document.body.textContent"), testreg.Token())
	p.hasNoMarkup()

	// What has been typed outlasts the next ask.
	p.fill(card(key)+" input", "half a thought")
	second := h.ask("s", "shell", shell("cd logs && rm old.txt; curl https://user:x$(wipe)@example.com"))
	p.sees(card(second)+" .effects li", "delete/srv/shop/logs/old.txt", "runwipe") // which masking takes for a password
	assert.Equal(t, "half a thought", eval[string](p, "document.activeElement.value"))
	assert.Equal(t, "(2) Approvals · hooks", await[string](p, `document.title.startsWith("(2)") && document.title`))
}

func TestApproveOnAPhoneAndRevoke(t *testing.T) {
	h := newHost(t, refunds)
	p := h.open("approvals")
	p.do(chromedp.EmulateViewport(390, 800))
	const args = `{"amount":500}`
	for _, tc := range []struct {
		button, said     string
		again, elsewhere bool
	}{
		{"Approve once", "Approved once", false, false},
		{"For this session", "Approved for the session", true, false},
		{"Always", "Approved always", true, true},
	} {
		p.click(card(h.ask("one", "refund", args))+" button", tc.button)
		p.sees(".grant", tc.said+" by "+operator)
		h.call("one", "refund", args).WantRan(args)
		assert.Equal(t, tc.again, h.call("one", "refund", args).Ran, tc.button)
		assert.Equal(t, tc.elsewhere, h.call("two", "refund", args).Ran, tc.button)

		waiting, err := h.Approvals(t.Context())
		require.NoError(t, err)
		for _, ask := range waiting { // of the calls that were not covered
			_, err = h.Answer(t.Context(), ask.Key, hooks.Answer{})
			require.NoError(t, err)
			_, err = h.Revoke(t.Context(), ask.Key)
			require.NoError(t, err)
		}
		if tc.again {
			p.sees(".empty", "Nothing is waiting")
			p.click(".grant button", "Revoke")
			p.sees("#toast", "Revoked")
		}
		p.lists(".grant, .waiting")
	}
	h.call("one", "refund", args).WantBlocked("approval is needed")
}

func TestRejectWithAReason(t *testing.T) {
	h := newHost(t, refunds)
	key := h.ask("s", "refund", `{"amount":500}`)
	p := h.open("approvals")
	p.fill(card(key)+" input", "ask for the receipt "+markup+"\r") // Enter must not answer
	p.click(card(key)+" button", "Reject")
	p.sees(".grant", "Rejected by "+operator+": ask for the receipt "+markup)
	p.hasNoMarkup()
	h.call("s", "refund", `{"amount":500}`).WantBlocked("ask for the receipt " + markup)
}

func TestAnAskThatSomebodyElseHasAnswered(t *testing.T) {
	h := newHost(t, refunds)
	key := h.ask("s", "refund", `{"amount":500}`)
	p := h.open("approvals")
	p.sees(card(key))
	h.frozen.Store(true)
	_, err := testreg.OpenAgain(t, h.Registry).Answer(t.Context(), key, hooks.Answer{By: "terminal", Reason: "no"})
	require.NoError(t, err)

	p.click(card(key)+" button", "Always")
	p.sees("#toast .failed", "no longer waits")
	h.call("s", "refund", `{"amount":500}`).WantBlocked("refused")
	h.frozen.Store(false)
	p.sees(".grant", "Rejected by terminal")
}

// clickAfterAShift clicks the first button that acts at the moment when only one such row is left.
func (p *tab) clickAfterAShift(rows string) {
	p.t.Helper()
	eval[bool](p, `new MutationObserver((_, observer) => {
		const rows = document.querySelectorAll(`+literal(rows)+`);
		if (rows.length !== 1) return;
		observer.disconnect();
		rows[0].querySelector("[data-acts]").dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1}));
	}).observe(document.body, {subtree: true, childList: true}), true`)
}

func TestARowThatHasJustMovedTakesNoClick(t *testing.T) {
	h := newHost(t, refunds)
	first, second := h.ask("s", "refund", `{"amount":500}`), h.ask("s", "refund", `{"amount":900}`)
	p := h.open("approvals")
	p.sees(card(second))
	p.clickAfterAShift(".waiting")
	h.approve(first, hooks.ForSession)
	p.sees("#toast", "had just moved")
	h.call("s", "refund", `{"amount":900}`).WantBlocked("approval is needed")
	p.click(card(second)+" button", "For this session")
	p.sees(".grant", "900")

	p.clickAfterAShift(".grant")
	_, err := h.Revoke(t.Context(), second)
	require.NoError(t, err)
	p.sees("#toast", "had just moved")
	h.call("s", "refund", `{"amount":500}`).WantRan(`{"amount":500}`)
}

func TestADoubleClickRevokesOneAnswer(t *testing.T) {
	h := newHost(t, refunds)
	h.approve(h.ask("s", "refund", `{"amount":500}`), hooks.ForSession)
	h.approve(h.ask("s", "refund", `{"amount":900}`), hooks.ForSession)
	p := h.open("approvals")
	p.doubleClick(".grant button", "Revoke")
	p.lists(".grant .line code", "500")
	h.call("s", "refund", `{"amount":500}`).WantRan(`{"amount":500}`)
}

func TestRevokeSaysWhetherAnotherAnswerHolds(t *testing.T) {
	const args = `{"amount":500}`
	for span, other := range map[hooks.Span][2]string{hooks.ForAlways: {"two", args}, hooks.ForRule: {"one", `{"amount":900}`}} {
		h := newHost(t, refunds)
		own, wider := h.ask("one", "refund", args), h.ask(other[0], "refund", other[1])
		h.approve(own, hooks.ForSession)
		h.approve(wider, span)
		p := h.open("approvals")
		p.click(`.grant[data-key^="`+own+`"] button`, "Revoke")
		p.sees("#toast", "another answer still holds", string(span)+" by terminal")
		h.call("one", "refund", args).WantRan(args)

		p.click(".grant button", "Revoke")
		p.sees("#toast", "asked about again")
		h.call("one", "refund", args).WantBlocked("approval is needed")
	}
}

func TestAnAskSaysWhichHookRewroteIt(t *testing.T) {
	h := newHost(t, refunds)
	rewriter := hookstest.Handle(t, h.Registry, hooks.Hook{Name: "Cap", Match: "refund"}, hookstest.Rewrite(`{"amount":200}`))
	key := h.ask("s", "refund", `{"amount":500}`)
	p := h.open("approvals")
	p.sees(card(key)+" .rewritten", rewriter+" rewrote them")
	p.lists(card(key)+" dl.args dd", "200")
	p.click(card(key)+" a", "See what it sent")
	p.click(".record .summary", "rewritten")
	p.lists(".detail del", "500")
}

func TestEditAnAsk(t *testing.T) {
	h := newHost(t, refunds)
	args := `{"amount":500,"order":9007199254740993,"note":"a\r\nb","auth":"` + testreg.Token() + `"}`
	key := h.ask("s", "refund", args)
	p := h.open("approvals")
	p.click(card(key)+" button", "Edit")
	p.fill(".editor textarea", "1 50")
	p.click(card(key)+" button", "Approve the edit")
	p.sees("#toast .failed", "The value of amount is not JSON")

	p.fill(".editor textarea", "150")
	p.lists(".editor del, .editor ins", "500", "150")
	p.click(card(key)+" button", "Approve the edit")
	p.sees(".grant", "Approved once with an edit by "+operator)
	h.call("s", "refund", args).WantRan(strings.Replace(args, "500", "150", 1))

	p.click("#tabs a", "Activity")
	p.click(".choice button", "Other events")
	p.click(".record .summary", "Approvedsrefund amount: 150")
	p.lists(".detail del, .detail ins", "500", "150")
}

func TestAnswerForTheRule(t *testing.T) {
	h := newHost(t, refunds)
	key, _ := h.ask("one", "refund", `{"amount":500}`), h.ask("one", "refund", `{"amount":600}`)
	elsewhere := h.ask("two", "refund", `{"amount":700}`)
	p := h.open("approvals")
	p.click(card(key)+" button", "For the rule")
	p.sees(".grant", "Approved for the rule")
	p.lists(".waiting .facts code", elsewhere)
	h.call("one", "refund", `{"amount":800}`).WantRan(`{"amount":800}`)
}

func TestFilterAsks(t *testing.T) {
	h := newHost(t, refunds)
	small, large := h.ask("ticket-1", "refund", `{"amount":500}`), h.ask("ticket-2", "refund", `{"amount":900}`)
	deletion := h.ask("ticket-2", "shell", shell("rm old.txt"))
	p := h.open("approvals")
	const keys = ".waiting .facts code"
	p.lists(keys, small, large, deletion)
	p.fill("[name=find]", "TICKET-2")
	p.lists(keys, large, deletion)
	p.choose("[name=rule]", "@delete(/**)")
	p.lists(keys, deletion)
	p.sees("section p", "1 of 3 asks")
	p.back()
	p.lists(keys, large, deletion)
	p.fill("[name=find]", "refund 500")
	p.lists(keys, small)
}

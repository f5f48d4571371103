package browsertest

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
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

func TestAnAskThatMovesUnderThePointerCannotBeAnsweredAtOnce(t *testing.T) {
	h := newHost(t, refunds)
	first, second := h.ask("s", "refund", `{"amount":500}`), h.ask("s", "refund", `{"amount":900}`)
	p := h.open("approvals")
	p.sees(card(second))
	eval[bool](p, `new MutationObserver(() => {
		if (document.querySelectorAll(".waiting").length === 1) window.enabled ??= [document.querySelectorAll(".waiting button:enabled").length];
	}).observe(document.body, {subtree: true, childList: true}), true`)
	p.click(card(first)+" button", "Approve once")
	assert.Equal(t, []int{0}, await[[]int](p, "window.enabled"))
	p.sees(card(second)+" button:enabled", "Approve once")
}

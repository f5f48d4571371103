package browsertest

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAServerThatHangs(t *testing.T) {
	h := newHost(t, `{"audit": {}}`)
	p := h.open("activity")
	p.sees(".live", "Live")
	resume := h.hang()
	p.sees("#trouble", "Activity is as it was at", "does not answer")
	p.sees(".offline", "Not updating")
	assert.False(t, eval[bool](p, `document.querySelector(".live").checkVisibility()`))
	resume()
	p.sees(".live", "Live")
	p.lists("#trouble > *")
}

func TestABrokenLayerIsInViewWhereverOneHasScrolled(t *testing.T) {
	layer := filepath.Join(t.TempDir(), "company.json")
	testreg.WriteFile(t, layer, `{}`, 0o600)
	h := newHost(t, refunds, hooks.WithLayer("company", hooks.FileStore(layer)))
	p := h.open("hooks")
	p.click(`[data-key="git"] summary`, "")
	testreg.WriteFile(t, layer, `{"custom": [`, 0o600)
	for _, width := range []int64{1200, 390} {
		p.do(chromedp.EmulateViewport(width, 700))
		await[bool](p, "scrollTo(0, 1e6), scrollY > 700")
		p.inView(finding("#trouble strong", "Agents are blocked until the policy is fixed"))
	}
	h.call("s", "list", `{}`).WantBlocked("company.json")
}

func TestOnAPhoneNothingHidesBehindTheBars(t *testing.T) {
	p := newHost(t, gate(`{"packs": ["default"]}`)).open("hooks")
	p.do(chromedp.EmulateViewport(390, 600))
	p.sees(".pack")
	assert.Empty(t, eval[[]string](p, `[...document.querySelectorAll("[data-acts]")]
		.filter(e => e.offsetWidth < 44 || e.offsetHeight < 44).map(e => e.ariaLabel)`), "these are too small for a finger")
	for range 18 {
		p.do(chromedp.KeyEvent(kb.Tab))
		p.inView("document.activeElement")
	}
	assert.Positive(t, eval[float64](p, "scrollY"))

	p.click("#tabs a", "Try")
	p.try("git push --force")
	p.inView(finding(".explanation header", ""))
}

func TestTheFocusStaysNearWhatWasDone(t *testing.T) {
	h := newHost(t, refunds)
	first, second := h.ask("s", "refund", `{"amount":500}`), h.ask("s", "refund", `{"amount":900}`)
	p := h.open("approvals")
	for _, step := range [][3]string{
		{card(first) + " button", "For this session", card(second)},
		{card(second) + " button", "Reject", "section .empty"},
		{".grant button", "Revoke", ".grant"},
		{".grant button", "Revoke", "section .nothing"},
		{"#tabs a", "Activity", "#tabs a"},
		{".chips button", "Ask", ".chips button"},
		{"a", "Clear filters", "section"},
		{".summary", "900", ".summary"},
		{".detail a", "s", "#heading"},
	} {
		await[bool](p, "(e => (e?.focus(), Boolean(e)))("+finding(step[0], step[1])+")")
		p.do(chromedp.KeyEvent(kb.Enter))
		p.idle()
		await[bool](p, "document.activeElement.matches("+literal(step[2])+")")
	}
}

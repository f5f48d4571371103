package browsertest

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

var screenshots = flag.String("screenshots", "", "save a picture of every screen in this `directory`")

// inspect checks that what is shown fits a desk and a phone, and that each control has a name.
func (p *tab) inspect(name string) {
	p.t.Helper()
	for _, width := range []int64{390, 1200} {
		p.do(chromedp.EmulateViewport(width, 760))
		assert.Empty(p.t, eval[[]string](p, `[...document.querySelectorAll("body *:not(.line *)")]
			.filter(e => e.checkVisibility() && e.getBoundingClientRect().right > innerWidth + 1).map(e => e.outerHTML.slice(0, 80))`), "%s is wider than %d", name, width)
		if *screenshots != "" {
			p.photograph(name, width)
		}
	}
	assert.Empty(p.t, eval[[]string](p, `[...document.querySelectorAll("button, input, select, textarea, a")]
		.filter(e => !(e.ariaLabel || e.labels?.length || e.matches("button, a") && e.textContent.trim())).map(e => e.outerHTML)`), "%s has controls with no label", name)
}

func (p *tab) photograph(name string, width int64) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, eval[int64](p, "scrollTo(0, 0), document.documentElement.scrollHeight")))
	for _, scheme := range []string{"dark", "light"} {
		p.do(command(func(ctx context.Context) error {
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			return err
		}))
		picture, err := run(p, chromedp.CaptureScreenshot())
		require.NoError(p.t, err)
		require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o600))
	}
}

func TestEmptyAndErrorStates(t *testing.T) {
	h := newHost(t, `{}`)
	p := h.open("hooks")
	for _, screen := range [][2]string{{"Hooks", "No hook runs yet"}, {"Approvals", "Approvals are off"}, {"Sessions", "No session is known"}, {"Activity", "No hook has run yet"}, {"Try", "Type a call"}} {
		name := strings.ToLower(screen[0])
		h.signedOut.Store(true)
		p.click("#tabs a", screen[0])
		p.sees("#trouble [role=alert]", screen[0], "sign in again", "Try again")
		p.inspect(name + "-error")

		h.signedOut.Store(false)
		p.lists("#trouble > *")
		p.sees(".empty", screen[1])
		p.inspect(name + "-empty")
	}
}

func TestEveryScreenFits(t *testing.T) {
	h := busyShop(t)
	p := h.open("hooks")
	p.click(`[data-key="remote-code"] summary`, "")
	p.click(".exception summary", "")
	p.inspect("hooks")

	p.click("#tabs a", "Approvals")
	p.sees(".waiting")
	p.inspect("approvals")
	p.click(`[aria-label="Ask about refund"] button`, "Edit")
	p.fill(".editor .field:nth-child(2) textarea", "150")
	p.inspect("edit")

	p.click("#tabs a", "Sessions")
	p.sees(".session-row")
	p.inspect("sessions")
	p.click(".session-row", "upgrade-deps")
	p.click(".undo button", "Preview")
	p.sees(".changes")
	p.inspect("session")

	p.click("#tabs a", "Activity")
	p.click(".record .summary", "rewritten")
	p.sees(".detail")
	p.inspect("activity")
	p.click(".choice button", "Other events")
	p.click(".record .summary", "Approved")
	p.inspect("events")
	p.click(".choice button", "Run log")
	p.sees("h2", "Run log")
	p.click(".record .summary", "Ask")
	p.inspect("runs")

	p.click("#tabs a", "Try")
	p.click(".example", "git push")
	p.sees(".explanation")
	p.inspect("try")

	long := strings.Repeat("w", 300)
	h.ask(long, "refund", fmt.Sprintf(`{"amount":999,%q:%q,"lines":"a\n\tb\u202e\u0000","items":[{"sku":%[1]q}]}`, long, long))
	h.call(long, long, `{}`)
	_, err := h.Register(hooks.Hook{Name: long, Kind: hooks.KindAgent, Match: long})
	require.NoError(t, err)
	for _, screen := range []string{"Hooks", "Approvals", "Sessions", "Activity"} {
		p.click("#tabs a", screen)
		p.sees("h1", screen)
		p.sees("#screen", long[:100])
		p.inspect(strings.ToLower(screen) + "-long")
	}
}

// busyShop returns a host that has had some hours of calls.
func busyShop(t *testing.T) *host {
	layer := filepath.Join(t.TempDir(), "company.json")
	testreg.WriteFile(t, layer, `{"overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["secrets"]}}}}`, 0o600)
	var ago atomic.Int64
	h := newHost(t, `{"approvals": {}, "audit": {},
		"overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["git", "files", "remote-code", "injection"], "allow": ["shell(go test *)"], "default": "pass", "rules": [
			{"id": "large-refund", "action": "ask", "if": "refund", "where": "args.amount > 100", "reason": "Large refunds need a person."},
			{"id": "payout", "action": "ask", "if": "payout", "reason": "Payouts take two people.", "approval": {"count": 2, "roles": ["finance"]}},
			{"id": "budget", "action": "deny", "if": "buy_credits", "limit": {"sum": "args.amount", "max": 50, "per": "session"}},
			{"id": "refund-rate", "action": "deny", "if": "refund", "limit": {"calls": 1, "per": "1h"}, "shadow": true},
			{"id": "no-sudo", "action": "deny", "if": "@run(sudo)", "reason": "Work without root."}]}}},
		"custom": [
			{"name": "Scan uploads", "kind": "pre_upload", "command": "./scan.sh --strict"},
			{"name": "Notify on-call", "description": "Posts each failed run to the team's channel.", "kind": "post_run", "url": "https://chat.example.com/hook", "enabled": false}]}`,
		hooks.WithLayer("company", hooks.FileStore(layer)), hooks.WithClock(func() time.Time { return time.Now().Add(-time.Duration(ago.Load())) }))
	testreg.AddRunner(t, h.Registry, hooks.Hook{Name: "Cap refunds", Description: "Limits a refund to what the order cost.", Match: "refund"}, testreg.Saying(func(c *hooks.Context) {
		assert.NoError(t, c.SetArgs(strings.Replace(string(c.Tool().Args), "4200", "420", 1)))
	}))

	random := rand.New(rand.NewPCG(1, 2))
	calls := [][2]string{
		{"Read", `{"file_path":"api/orders.go"}`}, {"shell", shell("git status")}, {"lookup_order", `{"order":"A-10382"}`}, {"Read", `{"file_path":"README.md"}`},
		{"shell", shell("go test ./...")}, {"shell", shell("go test ./api")}, {"lookup_order", `{"order":"A-10417"}`}, {"shell", shell("sudo systemctl restart shop")},
	}
	for i := range 200 {
		ago.Store(int64(time.Duration(float64(200-i)*(1+float64(200-i)/170)*35) * time.Second))
		call := calls[random.IntN(len(calls))]
		if i%23 == 7 {
			call = [2]string{"shell", shell("git reset --hard HEAD~3")}
		}
		h.call("fix-checkout", call[0], call[1])
	}
	ago.Store(int64(30 * time.Second))
	h.dir = projectWith(t, "go.mod", "notes/plan.md", "notes/todo.md")
	h.call("upgrade-deps", "WebFetch", `{"url":"https://docs.example/changelog"}`)
	h.call("upgrade-deps", "buy_credits", `{"amount":30}`)
	h.deleteDir("upgrade-deps", "notes")
	h.call("upgrade-deps", "shell", shell("go test ./..."))
	h.dir = "/srv/shop"

	ago.Store(int64(20 * time.Second))
	refund := `{"order":"A-10382","amount":4200,"currency":"EUR"}`
	_, err := h.Answer(t.Context(), h.ask("ticket-5521", "refund", refund), hooks.Answer{Approved: true, By: operator, For: hooks.ForSession, Reason: "The parcel was lost."})
	require.NoError(t, err)
	h.call("ticket-5521", "refund", refund).WantVerdict(hooks.VerdictAllow)
	ago.Store(0)
	h.call("fix-checkout", calls[7][0], calls[7][1]).WantBlocked("root")
	h.ask("ticket-5530", "refund", `{"order":"A-10417","amount":180,"currency":"EUR"}`)
	payout := h.ask("ticket-5530", "payout", `{"supplier":"Nordic Paper","amount":12500}`)
	_, err = h.Answer(t.Context(), payout, hooks.Answer{Approved: true, By: "finance@example.com", Roles: []string{"finance"}, Args: []byte(`{"supplier":"Nordic Paper","amount":1250}`), Reason: "The invoice says 1,250."})
	require.NoError(t, err)
	return h
}

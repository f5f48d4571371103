package browsertest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

const threeHooks = `{"custom": [
	{"id": "user:a", "name": "First MARKUP", "description": "Its MARKUP", "kind": "post_run"},
	{"id": "user:b", "name": "Second", "kind": "post_run"},
	{"id": "user:c", "name": "Third", "kind": "post_run"}
]}`

func hookRow(id string) string { return `.hook[data-key="` + id + `"]` }

func TestSwitchAndReorder(t *testing.T) {
	h := newHost(t, withMarkup(threeHooks))
	p := h.open("hooks")
	p.lists(".hook h3", "First "+markup, "Second", "Third")
	p.sees(hookRow("user:a"), "Its "+markup)

	p.click(hookRow("user:a")+" [role=switch]", "")
	p.sees("#toast", "First "+markup+" is off.")
	p.sees(hookRow("user:a") + " [aria-checked=false]")
	p.hasNoMarkup()
	assert.True(t, testreg.Info(t, testreg.OpenAgain(t, h.Registry), "user:a").Disabled)

	p.click(hookRow("user:c")+` [aria-label="Move Third up"]`, "")
	p.lists(".hook h3", "First "+markup, "Third", "Second")

	// By keyboard alone: the focus stays with the hook as it moves.
	for _, step := range []struct {
		keys string
		want []string
	}{
		{kb.Enter, []string{"Third", "First " + markup, "Second"}},
		{kb.Tab + kb.Enter, []string{"First " + markup, "Third", "Second"}},
		{kb.Enter, []string{"First " + markup, "Second", "Third"}},
	} {
		p.idle()
		p.do(chromedp.KeyEvent(step.keys))
		p.lists(".hook h3", step.want...)
		var saved []string
		for _, info := range testreg.OpenAgain(t, h.Registry).List(hooks.KindPostRun) {
			if info.Source == hooks.SourceUser {
				saved = append(saved, info.Name)
			}
		}
		assert.Equal(t, step.want, saved)
	}
	p.idle()
	p.do(chromedp.KeyEvent(kb.Tab + " "))
	p.sees(hookRow("user:c") + " [aria-checked=false]")
}

func TestChangesOfAnotherProcess(t *testing.T) {
	h := newHost(t, threeHooks)
	p, other := h.open("hooks"), testreg.OpenAgain(t, h.Registry)
	p.sees(hookRow("user:b") + " [aria-checked=true]")
	require.NoError(t, other.SetEnabled("user:b", false))
	p.sees(hookRow("user:b") + " [aria-checked=false]")

	h.frozen.Store(true)
	require.NoError(t, other.Adjust(hooks.AnyRevision, hooks.Adjustment{ID: "user:c", Order: new(1)}))
	before := testreg.ReadFile(t, h.Path())
	p.click(hookRow("user:b")+" [role=switch]", "")
	p.sees("#toast .failed", "has changed meanwhile")
	assert.Equal(t, before, testreg.ReadFile(t, h.Path()))

	h.frozen.Store(false)
	p.lists(".hook .title > code", "user:c", "user:a", "user:b")
	p.click(hookRow("user:b")+" [role=switch]", "")
	p.sees(hookRow("user:b") + " [aria-checked=true]")

	testreg.WriteFile(t, h.Path(), `{"custom": [`, 0o600)
	p.sees("#trouble", "The policy cannot be read", "goes on with the last good one", "unexpected EOF")
	p.lists(".hook .title > code", "user:c", "user:a", "user:b")
}

func TestLocksProblemsCountsAndPacks(t *testing.T) {
	layer := filepath.Join(t.TempDir(), "company.json")
	testreg.WriteFile(t, layer, `{"custom": [{"name": "Theirs", "kind": "pre_tool"}]}`, 0o600)
	h := newHost(t, withMarkup(`{
		"overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["git"], "rules": [{"action": "deny", "if": "wipe", "reason": "No MARKUP"}]}}},
		"custom": [{"name": "Unbound", "kind": "pre_run", "type": "runner"}]}`), hooks.WithLayer("company", hooks.FileStore(layer)))
	required := hookstest.Handle(t, h.Registry, hooks.Hook{Name: "Ours", Required: true}, hookstest.Deny("no"))
	h.call("s", "shell", shell("ls")).WantBlocked("no")

	p := h.open("hooks")
	p.sees(hookRow("user:theirs@company"), "layer company", "can only be changed there")
	p.sees(hookRow(required), "The host requires it", "1 run", "on average", "1 blocked")
	p.sees(hookRow("user:unbound"), "unbound", "Wherever it is not bound", "the host must call Bind")
	p.sees(hookRow("user:theirs@company") + " [role=switch]:disabled")
	p.sees(hookRow(required) + " [role=switch]:disabled")
	p.sees(hookRow(hooks.BuiltinPermissions) + " [data-key=up][aria-disabled=true]")

	p.sees(".rule", "No "+markup)
	p.sees(`[data-key="infra"] summary .tag`, "off")
	p.click(`[data-key="git"] summary`, " on")
	p.sees(`[data-key="git"] .rule`, "git/stash-drop", "@run(git stash")
	p.click("button", "inactive built-ins")
	p.sees(hookRow(hooks.BuiltinRedact), "inactive")
	p.hasNoMarkup()
}

func TestAUserWhoMayOnlyLook(t *testing.T) {
	h := newHost(t, refunds)
	h.user.Store(&admin.User{Name: operator})
	h.ask("s", "refund", `{"amount":500}`)
	p := h.open("hooks")
	p.sees("#who", "Read only", operator)
	p.sees(hookRow(hooks.BuiltinPermissions) + " [role=switch]:disabled")
	p.lists(".hook button:enabled")
	p.click("#tabs a", "Approvals")
	p.sees(".waiting", "500")
	p.lists("#screen button")
}

func TestADoubleClickMovesAHookOnce(t *testing.T) {
	p := newHost(t, `{"custom": [{"name": "First", "kind": "post_run"}, {"name": "Second", "kind": "post_run"}]}`).open("hooks")
	p.doubleClick(`[aria-label="Move Second up"]`, "")
	p.lists(".hook h3", "Second", "First")
}

func TestAClickDuringASaveWaitsItsTurn(t *testing.T) {
	h := newHost(t, strings.Replace(threeHooks, "{", `{"audit": {},`, 1))
	p := h.open("hooks")
	p.sees(".hook")
	resume := h.hang()
	p.clickNow(hookRow("user:a")+" [role=switch]", "")
	p.clickNow(hookRow("user:b")+" [role=switch]", "")
	p.sees("#toast", "Saving 2 changes")
	resume()
	p.lists(".hook:has([aria-checked=false]) .title > code", "user:a", "user:b")
	p.lists("#toast .failed")

	p.click("#tabs a", "Activity")
	p.click(".choice button", "Other events")
	p.lists(".record .line", "user:b", "user:a")
	p.lists(".record .marks", "by "+operator, "by "+operator)
}

func TestTheDefaultAndWhatFollowsAFailureAreShown(t *testing.T) {
	p := newHost(t, `{"overrides": {"builtin:tool-permission-gate": {"config": {"default": "deny"}}}, "custom": [
		{"name": "lint", "kind": "pre_tool", "url": "https://lint.example/", "on_failure": "continue"},
		{"name": "page", "kind": "post_run", "url": "https://pager.example/", "on": "failure"}]}`).open("hooks")
	p.sees(hookRow(hooks.BuiltinPermissions), "It denies every call that no rule allows")
	p.sees(".rule.default", "Deny", "Any other call is denied")
	p.sees(hookRow("user:lint")+" .details", "on_failure continue")
	p.sees(hookRow("user:page")+" .details", "on failure")
}

func TestAPartOfABuiltinFollowsTheWhole(t *testing.T) {
	const part = hooks.BuiltinRedact + "/user_prompt"
	p := newHost(t, `{"overrides": {"builtin:redact-secrets": {"config": {"user_prompt": true}}}}`).open("hooks")
	p.sees(hookRow(part), "It is a part of "+hooks.BuiltinRedact)
	p.sees(hookRow(part) + " [role=switch]:disabled")
	p.click(hookRow(hooks.BuiltinRedact)+" [role=switch]", "")
	p.sees(hookRow(part) + " [aria-checked=false]")
}

func TestSearchThePacksAndMakeAnException(t *testing.T) {
	const config = `{%s "packs": ["default"]}`
	h := newHost(t, gate(fmt.Sprintf(config, "")))
	h.call("s", "shell", shell("git stash drop")).WantBlocked("git/stash-drop")
	p := h.open("hooks")
	p.fill("[name=find]", "STASH drop")
	p.lists(".pack .rule strong", "git/stash-drop")
	p.click(".exception summary", "")
	p.fill(".exception input", "@run(git stash drop)")
	p.sees(".exception pre", "stash drop)")

	testreg.WriteFile(t, h.Path(), gate(fmt.Sprintf(config, eval[string](p, `document.querySelector(".exception pre").textContent`))), 0o600)
	p.sees(".rule .clause", "except@run(git stash drop)")
	h.call("s", "shell", shell("git stash drop")).WantVerdict(hooks.VerdictPass)
	p.fill("[name=find]", "unheard-of")
	p.sees(".nothing", "No rule of a pack")
}

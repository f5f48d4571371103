package browsertest

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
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
	p.sees("#trouble", "The policy cannot be read", "unexpected EOF")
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
	h.readOnly.Store(true)
	h.ask("s", "refund", `{"amount":500}`)
	p := h.open("hooks")
	p.sees("#who", "Read only", operator)
	p.sees(hookRow(hooks.BuiltinPermissions) + " [role=switch]:disabled")
	p.lists(".hook button:enabled")
	p.click("#tabs a", "Approvals")
	p.sees(".waiting", "500")
	p.lists("#screen button")
}

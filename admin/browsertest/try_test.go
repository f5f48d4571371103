package browsertest

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestTryACall(t *testing.T) {
	h := newHost(t, withMarkup(`{"overrides": {"builtin:tool-permission-gate": {"config": {"rules": [
		{"id": "keep-logs", "action": "deny", "if": "@delete(/srv/shop/**)", "reason": "Move them to MARKUP."},
		{"id": "large", "action": "ask", "if": "refund", "where": "args.amount > 100"}
	]}}}}`))
	other := hookstest.Handle(t, h.Registry, hooks.Hook{Match: "refund"}, hookstest.Crash())
	p := h.open("try")

	p.fill("[name=dir]", "/srv/shop")
	p.fill("[name=command]", `rm '<img src=x id="injected">'`+"\r")
	p.sees(".explanation", "It would be denied", "keep-logs")
	p.sees(".explanation .outcome", "The safer way", "Move them to "+markup+".")
	p.sees(".effects li", `delete/srv/shop/<img src=x id="injected">`)
	p.hasNoMarkup()

	p.click("button", "Tool and arguments")
	p.fill("[name=tool]", "refund")
	p.sees(".result.stale")
	for _, tc := range [][2]string{
		{`{"amount": 500}`, "A person would be asked"},
		{`{"amount": 500`, "The arguments are not JSON"},
		{`{"amount": 500, "amount": 5}`, "cannot be judged: "},
		{`{"amount": 5}`, "No rule objects"},
	} {
		p.fill("[name=args]", tc[0])
		p.click("button", "Explain")
		p.sees(".result:not(.stale)", tc[1])
	}
	p.sees(".explanation", "Not run here", other)
	assert.Empty(t, h.Runs(hooks.RunFilter{}))
}

func (p *tab) try(command string) {
	p.t.Helper()
	p.fill("[name=command]", command+"\r")
	p.sees(".result:not(.stale) .explanation")
}

func TestTryKnowsAHookThatIsCertainToBlock(t *testing.T) {
	h := newHost(t, `{"custom": [
		{"name": "missing", "kind": "pre_tool", "if": "shell(make *)", "command": "./missing.sh"},
		{"name": "unbound", "kind": "pre_tool", "if": "shell(npm *)", "type": "runner"},
		{"name": "lenient", "kind": "pre_tool", "command": "./missing.sh", "on_failure": "continue"}]}`)
	p := h.open("try")
	for command, blocker := range map[string]string{"make test": "user:missing", "npm test": "user:unbound"} {
		assert.ErrorContains(t, h.call("s", "shell", shell(command)).Err, "blocked by "+blocker)
		p.try(command)
		p.sees(".explanation", "It would be denied", blocker)
	}
	h.call("s", "shell", shell("ls")).WantRan(shell("ls"))
	p.try("ls")
	p.sees(".explanation", "No rule objects")
}

func TestTryInTheHomeDirectory(t *testing.T) {
	p := newHost(t, gate(`{"packs": ["default"]}`)).open("try")
	p.fill("[name=dir]", "~")
	p.try("rm -rf *") // which is only judged
	p.sees(".explanation", "It would be denied")
	p.fill("[name=dir]", "~somebody\r")
	p.sees(".result", "write the path out")
}

func TestTryFollowsTheRulesAndRemembersWhatWasTyped(t *testing.T) {
	h := newHost(t, gate(`{}`))
	p := h.open("try")
	p.try("make deploy")
	p.sees(".explanation", "No rule objects")
	testreg.WriteFile(t, h.Path(), gate(`{"deny": ["@run(make)"]}`), 0o600)
	p.sees(".explanation", "It would be denied", "The verdict was Pass")

	p.click("#tabs a", "Hooks")
	p.sees(".hook")
	p.back()
	p.hasValue("[name=command]", "make deploy")
	p.do(chromedp.Reload())
	p.hasValue("[name=command]", "make deploy")
	p.sees(".result:not(.stale)", "It would be denied")
	assert.NotContains(t, eval[string](p, "location.href"), "deploy")
}

func TestTryPointsToTheAnswersThatHold(t *testing.T) {
	h := newHost(t, gate(`{"rules": [{"id": "deploy", "action": "ask", "if": "@run(make)", "reason": "Ask the team."}]}`))
	h.user.Store(&admin.User{Name: "reader@example.com"})
	h.approve(h.ask("s", "shell", shell("make deploy")), hooks.ForAlways)
	p := h.open("try")
	p.try("make deploy")
	p.sees(".explanation", "A person would be asked, unless an answer covers it", "Ask the team.", "read_files")
	p.inspect("try-reader")
	p.click(".explanation a", "1 answer in force")
	p.sees(".grant", "make deploy")
	p.hasValue("[name=rule]", "deploy")
}

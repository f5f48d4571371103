package browsertest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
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

package mcpproxy

import (
	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy/catalog"
	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

// masker masks what a server says that passes no hook, and that a client may show the model
// too: prompts, errors, log lines, progress, a task's status and requests for input.
func (p *proxy) masker() mcpwire.Masker {
	return func(object string) string {
		object = p.Registry.MaskOutput(p.Scope, object)
		for _, root := range p.allRoots() {
			if root != p.Scope.Dir {
				object = p.Registry.MaskOutput(hooks.Scope{Dir: root}, object)
			}
		}
		return object
	}
}

// maskAside returns a message of the server's that passes no hook, with its secrets masked.
func (p *proxy) maskAside(m message) string { return p.masker().Message(m.text) }

// revealInstructions returns a message of the server's with the hidden characters spelled out in
// any instructions that it has for the model, wherever that is done for the descriptions of tools.
func (p *proxy) revealInstructions(text string) string {
	result := rawjson.Field(text, "result")
	instructions, ok := rawjson.String(rawjson.Field(result, "instructions"))
	if !ok || !p.Catalog.Watches() {
		return text
	}
	revealed := catalog.Reveal(instructions)
	if revealed == instructions {
		return text
	}
	return with(text, "result", with(result, "instructions", rawjson.Quote(revealed)))
}

package mcpproxy

import "github.com/hooks/hooks/internal/mcpwire"

// masker masks what a server says that passes no hook, and that a client may show the model
// too: prompts, errors, log lines, progress, a task's status and requests for input.
func (p *proxy) masker() mcpwire.Masker {
	return func(object string) string { return p.Registry.MaskOutput(p.Scope, object) }
}

// maskAside returns a message of the server's that passes no hook, with its secrets masked.
func (p *proxy) maskAside(m message) string { return p.masker().Message(m.text) }

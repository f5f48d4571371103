package mcpproxy

import "github.com/hooks/hooks/internal/rawjson"

// This file masks what a server says outside a tool call, which a client may show the
// model too: resources, prompts, errors, log lines, progress and requests for sampling.

// prose names the members that hold such text, in each part of a message. The others
// are left alone, since an id, a cursor or a progress token must come back as it was.
var prose = map[string][]string{
	"result": {"contents", "messages"},
	"error":  {"message", "data"},
	"params": {"message", "data", "messages", "systemPrompt"},
}

// maskAside returns a message of the server's that passes no hook, with its secrets masked.
func (p *proxy) maskAside(m message) string {
	masked := m.text
	for name, members := range prose {
		part := rawjson.Field(m.text, name)
		for _, member := range members {
			value := rawjson.Field(part, member)
			if value == "" {
				continue
			}
			holder := `{"value":` + value + "}"
			if hidden := p.Registry.MaskOutput(p.Scope, holder); hidden != holder {
				part = with(part, member, rawjson.Field(hidden, "value"))
				masked = with(masked, name, part)
			}
		}
	}
	return masked
}

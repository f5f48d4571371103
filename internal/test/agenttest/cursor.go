//go:build integration && linux

package agenttest

import (
	_ "embed"
	"encoding/json"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
)

// cursorEngine is not among the drivers, since Cursor's agent runs on its maker's
// servers. What runs offline is the part of its SDK that puts hooks around a tool.
var cursorEngine = driver{
	agent: agents.Cursor, pkg: "@cursor/sdk@1.5.3", program: "node_modules/@cursor/sdk/dist/esm/index.js",
	setUp: func(*Sandbox) {},
}

//go:embed cursor.mjs
var cursorScript string

// A Transport is how Cursor gives a handler its payload.
type Transport string

// The transports.
const (
	Stdin        Transport = "stdin"
	HereDocument Transport = "here-document" // appended to the handler's command
)

// A CursorRun is what Cursor's engine made of one call.
type CursorRun struct {
	Args   Args   // that the tool got; nil if it was not started
	Result string // JSON
}

// RunCursor takes a call through the hooks of the sandbox's settings, to a tool that
// does nothing. The tools are Shell, Write, Grep and MCP, with the engine's own
// names for their arguments.
func (s *Sandbox) RunCursor(transport Transport, c Call) (run CursorRun) {
	s.t.Helper()
	s.Write("~/cursor.mjs", cursorScript)
	engine := s.Command().Path
	node := s.command(binary("node"), s.Path("~/cursor.mjs"), engine, string(transport), c.Tool, toJSON(c.Args))
	output := s.succeed(node)
	require.NoError(s.t, json.Unmarshal([]byte(s.Read("~/run.json")), &run), output)
	return run
}

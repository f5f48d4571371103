package agents

import (
	_ "embed" // for the plugin's code

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/runner/dialect"
)

//go:embed plugins/opencode.js
var openCodePlugin string

func openCodeProfile() *profile {
	return &profile{
		agent: OpenCode,
		title: "OpenCode",

		shellTool:       "bash",
		systemShellTool: "bash",

		inConfigHome: true,
		userSubdir:   "plugins",
		dir:          ".opencode/plugins",
		file:         pluginFile,
		plugin:       &plugin{dialect: &dialect.OpenCode, code: openCodePlugin},

		flat:     true,
		switches: noSwitches,

		offVariables:        []string{"OPENCODE_PURE"},
		projectOffVariables: []string{"OPENCODE_DISABLE_PROJECT_CONFIG"},

		mcpServer: openCodeMCPServer,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt},
		halts:   []hooks.Kind{},
		reply:   func(_ *dialect.Event, _ *call, a answer) Reply { return pluginReply("OpenCode", a) },
	}
}

// openCodeMCPServer takes the plugin's word, since nothing in the name github_search shows it to be of a server.
func openCodeMCPServer(_ *profile, c *call) string {
	server, _ := c.payload["mcp_server"].(string)
	return server
}

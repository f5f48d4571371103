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

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt},
		halts:   []hooks.Kind{},
		reply:   func(_ *dialect.Event, _ *call, a answer) Reply { return pluginReply("OpenCode", a) },
	}
}

package agents

import (
	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// A profile is what there is to know of an agent beyond how it runs a hook.
type profile struct {
	agent Agent
	title string

	// Where its settings are.
	homeVariable string // names its user directory, if that is not ~/.<agent>
	userSubdir   string
	dir          string // in a project
	file, local  string // in dir; local is the project's private layer
	config       string // a file of TOML beside file, with more hooks
	readsAll     bool   // every other JSON file beside file has hooks too
	inlineDir    string // in a project; its settings, and those in the user's directory, have hooks too
	localFirst   bool   // its layers run from the most local to the user's

	// What they hold.
	flat               bool      // handlers are in no group, and the file has a version
	types              []string  // of handlers that run here
	otherTypes         []string  // of handlers that it knows and that do not
	keys               []string  // of a handler, besides type, command and timeout
	failClosed         [2]string // the key and the JSON by which a handler's failure blocks
	pluginRoots        []string  // variables that name a plugin's directory
	pluginData         []string
	pasted             []string                  // variables that it pastes into a command, whatever the quotes
	runsBesideUserFile bool                      // the user's hooks run there, not in the project
	hasRules           bool                      // its "permissions" can be imported
	skipped            func(p *profile) []string // notices of hooks in files that an import does not read
	switches           func(layers []*layer) switches

	// When it passes over them.
	strictJSON bool                          // a comment or a trailing comma voids the file
	validate   func(l *layer)                // adds the other errors that void it
	untrusted  func(in *installation) string // returns how to give the consent that is missing, or ""

	// Its calls.
	variables       []string          // prefixes of its own environment variables
	projectVariable string            // names the directory in which it was started
	hosts           bool              // Copilot and Cursor run its handlers too
	hereDocument    bool              // Cursor runs its handlers, and may append the payload to the command
	repeatsFailure  bool              // a failure is reported as the tool's end, and then again
	batch           *dialect.Event    // the last moment to stop before the model is sent a failure
	skillGate       *dialect.Event    // comes in place of the usual gate before a command in a skill's text
	moves           map[string]string // tools after which it reads another directory's settings, and the key of that
	aliases         map[string]string // its tools that hooks for another are to see too, and that other
	searches        bool              // a tool looks for a missing file in directories that hooks are not told of
	attended        func(env []string) bool
	prompting       func(env []string, e *dialect.Event) hooks.Prompting // what it does with an ask before a tool; nil if it cannot prompt

	// Its reading of a reply.
	context []hooks.Kind // where feedback reaches the model
	halts   []hooks.Kind // where it takes "continue": false; nil for everywhere
	reply   func(e *dialect.Event, c *call, a answer) Reply
	deny    func(reason string) string // the JSON of a deny before a tool, if stderr would not be shown
}

// repeats reports whether e only says again what another event has said.
func (p *profile) repeats(e *dialect.Event) bool { return p.repeatsFailure && e.On == "failure" }

// guardsOnly reports whether e is for a [Responder] alone: no imported hook stands for it.
func (p *profile) guardsOnly(e *dialect.Event) bool { return e == p.batch || e == p.skillGate }

var (
	claudeBatch     = dialect.Event{Name: "PostToolBatch"}
	claudeSkillGate = dialect.Event{
		Name: "PreSkillShellCommand", Kind: string(hooks.KindPreTool), Subject: dialect.ToolName,
	}
)

func profiles() []profile {
	contexts := []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart, hooks.KindPreTool}
	nowhere := []hooks.Kind{}
	return []profile{{
		agent: Claude, title: "Claude Code",
		homeVariable: "CLAUDE_CONFIG_DIR", dir: ".claude", file: "settings.json", local: "settings.local.json",
		types: []string{"command", "http", "prompt"}, otherTypes: []string{"agent", "mcp_tool"},
		keys: []string{
			"if", "args", "shell", "async", "asyncRewake", "onFailure", "statusMessage", "once",
			"url", "headers", "allowedEnvVars", "prompt", "model",
		},
		failClosed:  [2]string{"onFailure", `"block"`},
		pluginRoots: []string{"CLAUDE_PLUGIN_ROOT"}, pluginData: []string{"CLAUDE_PLUGIN_DATA"},
		hasRules: true, switches: claudeSwitches, strictJSON: true, validate: validateClaude,
		variables: []string{"CLAUDE"}, projectVariable: "CLAUDE_PROJECT_DIR", hosts: true, hereDocument: true,
		batch: &claudeBatch, skillGate: &claudeSkillGate,
		aliases: map[string]string{"Monitor": "shell"},
		context: contexts, reply: claudeReply, prompting: claudePrompting,
	}, {
		agent: Letta, title: "Letta Code",
		dir: ".letta", file: "settings.json", local: "settings.local.json", localFirst: true,
		types: []string{"command", "prompt"}, keys: []string{"quiet", "prompt", "model"},
		switches: lettaSwitches, strictJSON: true,
		variables: []string{"LETTA_", "USER_CWD", "AGENT_ID"}, repeatsFailure: true,
		aliases: map[string]string{"Monitor": "shell", "ShellCommand": "shell", "ApplyPatch": "apply_patch"},
		moves:   map[string]string{"SetWorkingDirectory": "path", "EnterWorktree": "path", "ExitWorktree": ""},
		context: contexts[:3], halts: nowhere, reply: lettaReply,
	}, {
		agent: Codex, title: "Codex CLI",
		homeVariable: "CODEX_HOME", dir: ".codex", file: "hooks.json", config: "config.toml",
		types: []string{"command"}, otherTypes: []string{"prompt", "agent", "mcp_tool"},
		keys:        []string{"async", "statusMessage"},
		pluginRoots: []string{"PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"},
		pluginData:  []string{"PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"},
		pasted:      []string{"PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT", "PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"},
		switches:    codexSwitches, strictJSON: true, validate: validateCodex, untrusted: codexUntrusted,
		variables: []string{"CODEX_"},
		context:   contexts, reply: codexReply,
		halts: []hooks.Kind{hooks.KindStop, hooks.KindSubagentStop, hooks.KindSessionStart, hooks.KindCompact},
	}, {
		agent: Gemini, title: "Gemini CLI",
		dir: ".gemini", file: "settings.json",
		types: []string{"command"}, keys: []string{"name", "env"},
		pluginRoots: []string{"extensionPath"},
		pasted: []string{
			"GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR", "GEMINI_SESSION_ID", "extensionPath",
		},
		switches: geminiSwitches, untrusted: geminiUntrusted,
		variables:       []string{"GEMINI_", "CLAUDE_PROJECT_DIR"},
		projectVariable: "GEMINI_PROJECT_DIR", attended: geminiAttended, prompting: geminiPrompting,
		searches: true, context: contexts[:3], reply: geminiReply,
	}, {
		agent: Copilot, title: "Copilot",
		homeVariable: "COPILOT_HOME", userSubdir: "hooks", dir: ".github/hooks", file: "hooks.json", readsAll: true,
		inlineDir: ".github/copilot", skipped: copilotSkipped,
		flat: true, types: []string{"command"}, otherTypes: []string{"http", "prompt"},
		keys: []string{
			"matcher", "bash", "powershell", "linux", "osx", "windows", "exec", "args",
			"timeoutSec", "cwd", "env", "comment",
		},
		switches: copilotSwitches, strictJSON: true, untrusted: copilotUntrusted,
		variables: []string{"COPILOT_CLI", "COPILOT_PROJECT_DIR"}, projectVariable: "COPILOT_PROJECT_DIR",
		aliases: map[string]string{
			"view":                   "read",
			"create":                 "write",
			"run_in_terminal":        "shell",
			"send_to_terminal":       "shell",
			"replace_string_in_file": "edit",
			"insert_edit_into_file":  "edit",
		},
		context: contexts, halts: nowhere, prompting: copilotPrompting, reply: copilotReply, deny: copilotDeny,
	}, {
		agent: Cursor, title: "Cursor",
		dir: ".cursor", file: "hooks.json",
		flat: true, types: []string{"command", "prompt"}, keys: []string{"matcher", "failClosed", "prompt", "model"},
		failClosed: [2]string{"failClosed", "true"}, runsBesideUserFile: true, hereDocument: true,
		switches:  noSwitches,
		variables: []string{"CURSOR_PROJECT_DIR", "CURSOR_VERSION"}, projectVariable: "CURSOR_PROJECT_DIR",
		context: []hooks.Kind{hooks.KindPostTool, hooks.KindSessionStart}, halts: nowhere,
		prompting: cursorPrompting, reply: cursorReply,
	}}
}

// Package agents connects a registry with Claude Code, Letta Code, Codex CLI
// and Gemini CLI, in both directions.
//
// [Import] copies the hooks that were written for one of them into a registry,
// where they run unchanged and fail closed. A [Responder] answers an agent's
// hook calls from a registry, and [Install] tells the agent to make them. A
// [Recorder] saves calls as fixtures, which [Replay] tries on another policy.
package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/text"
)

// An Agent is a coding agent with a hook protocol of its own. Its name is also
// the [hooks.Hook.Dialect] of the hooks that were written for it.
type Agent string

// The agents.
const (
	Claude Agent = "claude"
	Letta  Agent = "letta"
	Codex  Agent = "codex"
	Gemini Agent = "gemini"
)

// A profile is what there is to know of an agent beyond how it runs a hook.
type profile struct {
	agent Agent
	title string

	// Its settings.
	homeVariable string   // names its user directory, if that is not ~/.<agent>
	file, local  string   // in its directory; local is the project's private layer
	localFirst   bool     // its layers run from the most local to the user's
	types        []string // of handlers that run here
	otherTypes   []string // of handlers that it knows and that do not
	keys         []string // of a handler, besides type, command and timeout
	pluginRoots  []string // variables that name a plugin's directory
	pluginData   []string
	pasted       []string // variables that it pastes into a command, whatever the quotes
	switches     func(layers []*layer) switches
	afterInstall string

	// Its reading of a reply.
	project   string       // the variable that names its project, if it has one
	variables []string     // prefixes of its own environment variables
	context   []hooks.Kind // where feedback reaches the model
	halts     []hooks.Kind // where it takes "continue": false; nil for everywhere
	reply     func(e *dialect.Event, c *call, a answer) Reply
}

func profiles() []profile {
	contexts := []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart, hooks.KindPreTool}
	return []profile{{
		agent: Claude, title: "Claude Code",
		homeVariable: "CLAUDE_CONFIG_DIR", file: "settings.json", local: "settings.local.json",
		types: []string{"command", "http", "prompt"}, otherTypes: []string{"agent", "mcp_tool"},
		keys: []string{
			"if", "args", "shell", "async", "asyncRewake", "onFailure", "statusMessage", "once",
			"url", "headers", "allowedEnvVars", "prompt", "model",
		},
		pluginRoots: []string{"CLAUDE_PLUGIN_ROOT"}, pluginData: []string{"CLAUDE_PLUGIN_DATA"},
		switches: claudeSwitches,
		project:  "CLAUDE_PROJECT_DIR", variables: []string{"CLAUDE"}, context: contexts, reply: claudeReply,
	}, {
		agent: Letta, title: "Letta Code",
		file: "settings.json", local: "settings.local.json", localFirst: true,
		types: []string{"command", "prompt"}, keys: []string{"quiet", "prompt", "model"},
		switches:  lettaSwitches,
		variables: []string{"LETTA_", "USER_CWD", "AGENT_ID"}, context: contexts[:3], halts: []hooks.Kind{}, reply: lettaReply,
	}, {
		agent: Codex, title: "Codex CLI",
		homeVariable: "CODEX_HOME", file: "hooks.json",
		types: []string{"command"}, otherTypes: []string{"prompt", "agent", "mcp_tool"},
		keys:        []string{"async", "statusMessage"},
		pluginRoots: []string{"PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"}, pluginData: []string{"PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"},
		pasted:       []string{"PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT", "PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"},
		switches:     codexSwitches,
		afterInstall: "Codex skips a handler until you have trusted it: start Codex and review its hooks",
		variables:    []string{"CODEX_"}, context: contexts,
		halts: []hooks.Kind{hooks.KindStop, hooks.KindSubagentStop, hooks.KindSessionStart, hooks.KindCompact}, reply: codexReply,
	}, {
		agent: Gemini, title: "Gemini CLI",
		file:  "settings.json",
		types: []string{"command"}, keys: []string{"name", "env"},
		pluginRoots:  []string{"extensionPath"},
		pasted:       []string{"GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR", "GEMINI_SESSION_ID", "extensionPath"},
		switches:     geminiSwitches,
		afterInstall: "Gemini runs no hook in a directory that you have not trusted",
		project:      "GEMINI_PROJECT_DIR",
		variables:    []string{"GEMINI_", "CLAUDE_PROJECT_DIR"}, context: contexts[:3], reply: geminiReply,
	}}
}

func (a Agent) profile() (*profile, error) {
	all := profiles()
	name := Agent(strings.ToLower(strings.TrimSpace(string(a))))
	if i := slices.IndexFunc(all, func(p profile) bool { return p.agent == name }); i >= 0 {
		return &all[i], nil
	}
	return nil, fmt.Errorf("unknown agent %q%s: use claude, letta, codex or gemini", a, text.Suggest(string(a), []Agent{Claude, Letta, Codex, Gemini}))
}

func (p *profile) dialect() *dialect.Dialect { return dialect.Lookup(string(p.agent)) }

func (p *profile) dir() string { return "." + string(p.agent) }

func (p *profile) userFile() (string, error) {
	if dir := os.Getenv(p.homeVariable); dir != "" {
		return filepath.Abs(filepath.Join(dir, p.file))
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, p.dir(), p.file), err
}

// layers returns the agent's settings files for a project, from the user's to
// the most local, whether or not they exist.
func (p *profile) layers(project string) []string {
	var files []string
	if user, err := p.userFile(); err == nil {
		files = append(files, user)
	}
	files = append(files, filepath.Join(project, p.dir(), p.file))
	if p.local != "" {
		files = append(files, filepath.Join(project, p.dir(), p.local))
	}
	return slices.Compact(files)
}

// agentOf returns the agent in whose directory the file lies. Its content does
// not say: three agents' files may be the same to the byte, and mean timeouts a
// thousand times apart.
func agentOf(path string) (Agent, error) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, p := range profiles() {
			if filepath.Base(dir) == p.dir() {
				return p.agent, nil
			}
		}
	}
	return "", fmt.Errorf("the path %s does not say which agent it is for: name one of claude, letta, codex and gemini", path)
}

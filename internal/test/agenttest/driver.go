//go:build integration && linux

package agenttest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
)

// A driver knows how to install and run one agent.
type driver struct {
	agent agents.Agent
	pkg   string // on npm, with its version
	// bundleNeeds, if set, is all that the package's bundle needs beside it.
	// Its other dependencies are left out.
	bundleNeeds string
	program     string // a glob, from the directory of the installation
	// onRequest is set if it runs only the tests that name it, which cover the same in fewer starts.
	onRequest bool

	setUp func(s *Sandbox) // sets Env and Flags, and writes the user's settings
	trust func(s *Sandbox) // does what a person does to let the project's hooks run

	shell func(command string) Call
	read  func(path string) Call
	write func(path, content string) Call
}

// Agents lists the agents that can be run.
func Agents() (all []agents.Agent) {
	for _, d := range drivers {
		all = append(all, d.agent)
	}
	return all
}

// Version returns the pinned version of an agent.
func Version(agent agents.Agent) string {
	pkg := driverOf(agent).pkg
	return pkg[strings.LastIndex(pkg, "@")+1:]
}

func driverOf(agent agents.Agent) *driver {
	if agent == cursorEngine.agent {
		return &cursorEngine
	}
	for i := range drivers {
		if drivers[i].agent == agent {
			return &drivers[i]
		}
	}
	panic("agenttest: no driver for " + agent)
}

var drivers = []driver{{
	agent:   agents.Claude,
	pkg:     "@anthropic-ai/claude-code@2.1.358",
	program: "node_modules/@anthropic-ai/claude-code-linux-*64/claude",
	setUp: func(s *Sandbox) {
		s.Env = append(s.Env, "ANTHROPIC_BASE_URL="+s.url, "ANTHROPIC_API_KEY=dummy", "ENABLE_TOOL_SEARCH=false")
		s.Flags = []string{
			"--permission-mode", "default", "--allowedTools",
			"Bash,Monitor,Read,Write,Edit,NotebookEdit,Grep,Glob", "-p",
		}
	},
	shell: func(command string) Call { return Call{Tool: "Bash", Args: Args{"command": command}} },
	read:  func(path string) Call { return Call{Tool: "Read", Args: Args{"file_path": path}} },
	write: func(path, content string) Call {
		return Call{Tool: "Write", Args: Args{"file_path": path, "content": content}}
	},
}, {
	agent: agents.Codex, pkg: "@openai/codex@0.177.3", program: "node_modules/.bin/codex",
	setUp: func(s *Sandbox) {
		s.Env, s.Flags = append(s.Env, "MOCK_KEY=dummy"), []string{"exec", "-s", "workspace-write"}
		s.Write(codexConfig, fmt.Sprintf(`model = "gpt-5.5"
model_provider = "mock"
analytics.enabled = false
features.plugins = false
# Its sandbox leaves an empty .git in each directory that it may write to.
sandbox_workspace_write.exclude_slash_tmp = true
model_providers.mock = {name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses"}
`, s.url))
	},
	trust: trustCodex,
	shell: func(command string) Call { return Call{Tool: "exec_command", Args: Args{"cmd": command}} },
	read:  func(path string) Call { return Call{Tool: "exec_command", Args: Args{"cmd": "cat '" + path + "'"}} },
	write: func(path, content string) Call { return Call{Tool: "apply_patch", Text: Patch(path, content)} },
}, {
	agent: agents.Gemini, pkg: "@google/gemini-cli@0.72.0", program: "node_modules/.bin/gemini",
	setUp: func(s *Sandbox) {
		s.Env = append(s.Env, "GOOGLE_GEMINI_BASE_URL="+s.url, "GEMINI_API_KEY=dummy", "GEMINI_CLI_NO_RELAUNCH=true")
		s.Flags = []string{"-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"}
		s.Write("~/.gemini/settings.json",
			`{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}`)
	},
	trust: func(s *Sandbox) { s.Write("~/.gemini/trustedFolders.json", toJSON(Args{s.Project: "TRUST_FOLDER"})) },
	shell: func(command string) Call { return Call{Tool: "run_shell_command", Args: Args{"command": command}} },
	read:  func(path string) Call { return Call{Tool: "read_file", Args: Args{"file_path": path}} },
	write: func(path, content string) Call {
		return Call{Tool: "write_file", Args: Args{"file_path": path, "content": content}}
	},
}, {
	agent: agents.Letta, pkg: "@letta-ai/letta-code@0.32.18", bundleNeeds: "ws@8", program: "package/letta.js",
	setUp: func(s *Sandbox) {
		s.Env = append(s.Env, "DISABLE_AUTOUPDATER=1", "LETTA_CODE_TELEM=0")
		s.succeed(s.Command("--backend", "local", "connect", "openai-compatible", "--base-url", s.url+"/v1",
			"--api-key", "dummy"))
		s.Flags = []string{
			"--backend", "local", "--new-agent", "-m", "openai-compatible/mock",
			"--permission-mode", "unrestricted", "-p",
		}
	},
	shell: func(command string) Call {
		return Call{Tool: "Bash", Args: Args{"command": command, "description": "a test"}}
	},
	read: func(path string) Call { return Call{Tool: "Read", Args: Args{"file_path": path}} },
	write: func(path, content string) Call {
		return Call{Tool: "Write", Args: Args{"file_path": path, "content": content}}
	},
}, {
	agent: agents.Copilot, pkg: "@github/copilot@1.0.102", program: "node_modules/@github/copilot-linux-*64/copilot",
	setUp: func(s *Sandbox) {
		s.Env = append(s.Env, "COPILOT_PROVIDER_BASE_URL="+s.url+"/v1", "COPILOT_PROVIDER_API_KEY=dummy",
			"COPILOT_MODEL=mock", "COPILOT_OFFLINE=true")
		// It would take seconds to unpack itself each time.
		s.Env = append(s.Env, "XDG_CACHE_HOME="+filepath.Join(s.driver.dir(), "unpacked"))
		s.Flags = []string{"--allow-all-tools", "-p"}
	},
	trust: func(s *Sandbox) {
		s.Write("~/.copilot/config.json", toJSON(Args{"trustedFolders": []string{s.Project}}))
	},
	shell: func(command string) Call {
		return Call{Tool: "bash", Args: Args{"command": command, "description": "a test"}}
	},
	read: func(path string) Call { return Call{Tool: "view", Args: Args{"path": path}} },
	write: func(path, content string) Call {
		return Call{Tool: "create", Args: Args{"path": path, "file_text": content}}
	},
}, {
	agent: agents.Qwen, pkg: "@qwen-code/qwen-code@0.24.4", program: "node_modules/.bin/qwen",
	onRequest: true,
	setUp: func(s *Sandbox) {
		s.Env = append(s.Env, "OPENAI_BASE_URL="+s.url+"/v1", "OPENAI_API_KEY=dummy", "OPENAI_MODEL=mock",
			"QWEN_CODE_NO_RELAUNCH=true")
		s.Flags = []string{"--auth-type", "openai", "--approval-mode", "yolo", "-p"}
		s.Write("~/.qwen/settings.json", toJSON(Args{
			"privacy":  Args{"usageStatisticsEnabled": false},
			"general":  Args{"enableAutoUpdate": false},
			"memory":   Args{"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
			"security": Args{"folderTrust": Args{"enabled": true}},
		}))
	},
	trust: func(s *Sandbox) { s.Write("~/.qwen/trustedFolders.json", toJSON(Args{s.Project: "TRUST_FOLDER"})) },
	shell: func(command string) Call { return Call{Tool: "run_shell_command", Args: Args{"command": command}} },
	read:  func(path string) Call { return Call{Tool: "read_file", Args: Args{"file_path": path}} },
	write: func(path, content string) Call {
		return Call{Tool: "write_file", Args: Args{"file_path": path, "content": content}}
	},
}, {
	agent: agents.OpenCode, pkg: "opencode-ai@1.19.5", program: "node_modules/opencode-linux-*64/bin/opencode",
	onRequest: true,
	setUp: func(s *Sandbox) {
		s.Env = append(s.Env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"npm_config_offline=true") // it tries to install its package for plugins, which ours does not need
		s.Flags = []string{"run", "--title", "test"}
		s.Write("~/.config/opencode/opencode.json", toJSON(Args{
			"model": "mock/mock", "snapshot": false, "permission": "allow",
			"provider": Args{"mock": Args{
				"npm":     "@ai-sdk/openai-compatible",
				"options": Args{"baseURL": s.url + "/v1", "apiKey": "dummy"},
				"models":  Args{"mock": Args{}},
			}},
		}))
	},
	shell: func(command string) Call { return Call{Tool: "bash", Args: Args{"command": command}} },
	read:  func(path string) Call { return Call{Tool: "read", Args: Args{"filePath": path}} },
	write: func(path, content string) Call {
		return Call{Tool: "write", Args: Args{"filePath": path, "content": content}}
	},
}, {
	agent: agents.Pi, pkg: "@earendil-works/pi-coding-agent@1.11.0", program: "node_modules/.bin/pi",
	onRequest: true,
	setUp: func(s *Sandbox) {
		s.Flags = []string{"--offline", "--model", "mock/mock", "--tools", "read,bash,edit,write,grep,find,ls", "-p"}
		s.Write("~/.pi/agent/models.json", toJSON(Args{"providers": Args{"mock": Args{
			"baseUrl": s.url + "/v1", "api": "openai-completions", "apiKey": "dummy", "models": []Args{{"id": "mock"}},
		}}}))
	},
	trust: func(s *Sandbox) { s.Write("~/.pi/agent/trust.json", toJSON(Args{s.Project: true})) },
	shell: func(command string) Call { return Call{Tool: "bash", Args: Args{"command": command}} },
	read:  func(path string) Call { return Call{Tool: "read", Args: Args{"path": path}} },
	write: func(path, content string) Call {
		return Call{Tool: "write", Args: Args{"path": path, "content": content}}
	},
}}

// Patch returns the text of a patch that adds a file of one line.
func Patch(path, line string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\n"
}

const codexConfig = "~/.codex/config.toml"

// trustCodex trusts the project, and then each handler by the key and hash
// that Codex itself gives for it.
func trustCodex(s *Sandbox) {
	config, _, _ := strings.Cut(s.Read(codexConfig), "[projects.")
	config += fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", s.Project)
	s.Write(codexConfig, config)

	server := s.Command("app-server")
	stdin, err := server.StdinPipe()
	require.NoError(s.t, err)
	stdout, err := server.StdoutPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, server.Start())
	defer func() { _, _ = server.Cancel(), server.Wait() }()
	fmt.Fprintln(stdin, toJSON(Args{
		"id": 1, "method": "initialize", "params": Args{"clientInfo": Args{"name": "agenttest", "version": "1"}},
	}))
	fmt.Fprintln(stdin, toJSON(Args{"method": "initialized"}))
	fmt.Fprintln(stdin, toJSON(Args{"id": 2, "method": "hooks/list", "params": Args{"cwds": []string{s.Project}}}))

	var reply struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	for replies := json.NewDecoder(bufio.NewReader(stdout)); reply.ID != 2; {
		require.NoError(s.t, replies.Decode(&reply))
	}
	for _, dir := range reply.Result.Data {
		for _, h := range dir.Hooks {
			config += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", h.Key, h.CurrentHash)
		}
	}
	s.Write(codexConfig, config)
}

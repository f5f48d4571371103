//go:build integration && linux

package agenttest_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
	"github.com/hooks/hooks/internal/tool"
)

// useOpenAITools gives Letta the tools that it has for OpenAI's models.
func useOpenAITools(t *testing.T, s *sandbox) {
	s.Run() // which creates the agent
	const file = "~/.letta/settings.json"
	var settings map[string]json.RawMessage
	var list []args
	require.NoError(t, json.Unmarshal([]byte(s.Read(file)), &settings))
	require.NoError(t, json.Unmarshal(settings["agents"], &list))
	list[0]["toolset"] = "codex"
	settings["agents"] = json.RawMessage(toJSON(list))
	s.Write(file, toJSON(settings))
	s.Flags = []string{"--backend", "local", "--agent", list[0]["agentId"].(string), "--conversation", "default", "--permission-mode", "unrestricted", "-p"}
}

func TestEveryToolOnOfferIsKnown(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Trust()
		tools := s.Run().Tools
		if s.Agent == agents.Letta {
			useOpenAITools(t, s)
			tools = append(tools, s.Run().Tools...)
			require.Contains(t, tools, "ApplyPatch")
		}
		require.Contains(t, tools, s.Shell("").Tool)
		unknown := slices.DeleteFunc(tools, func(name string) bool { return tool.Builtin(name).Known() })
		assert.Empty(t, unknown, "add these to the table of tools in internal/tool/builtin.go")
	})
}

func TestRulesCoverToolsThatDoTheSame(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		const book = `{"nbformat":4,"nbformat_minor":5,"metadata":{},"cells":[{"id":"a","cell_type":"code","source":"1","metadata":{},"outputs":[]}]}`
		s.Write("private/notes.txt", secret)
		s.Write("deploy/book.ipynb", book)
		s.Guard(rules("deny", "shell(touch marker)", "read(private/**)", "@read(private/**)", "write|edit(deploy/**)", "@write(deploy/**)"))
		in := func(c call, key, dir string) call {
			c.Args[key] = dir
			return c
		}
		exec := func(cmd string) call {
			return call{Tool: "exec_command", Args: args{"cmd": cmd, "description": "a test"}}
		}
		script := map[agents.Agent][]call{
			agents.Claude: {
				monitor("touch marker"),
				{Tool: "Grep", Args: args{"pattern": "sword", "path": "private", "output_mode": "content"}},
				s.ReadFile("deploy/book.ipynb"),
				{Tool: "NotebookEdit", Args: args{"notebook_path": s.Path("deploy/book.ipynb"), "cell_id": "a", "new_source": "2"}},
				s.Shell("cd deploy"), s.Shell("touch new"), s.ReadFile("private/notes.txt"),
			},
			agents.Codex: {
				in(s.Shell("cat notes.txt"), "workdir", s.Path("private")), in(s.Shell("touch new"), "workdir", "deploy"),
				in(s.Shell("cat '"+s.Path("private/notes.txt")+"'"), "workdir", s.Home), s.WriteFile("deploy/new", "x"),
			},
			agents.Gemini: {
				in(s.Shell("cat notes.txt"), "dir_path", "private"), in(s.Shell("touch new"), "dir_path", "deploy"),
				{Tool: "grep_search", Args: args{"pattern": "sword", "dir_path": "private"}},
			},
			agents.Letta: {
				in(exec("cat notes.txt"), "workdir", s.Path("private")), exec("touch marker"),
				{Tool: "ApplyPatch", Args: args{"input": agenttest.Patch("deploy/new", "x")}},
			},
			agents.Copilot: {
				{Tool: "grep", Args: args{"pattern": "sword", "paths": s.Path("private"), "output_mode": "content"}},
				{Tool: "edit", Args: args{"path": s.Path("deploy/book.ipynb"), "old_str": "code", "new_str": "raw"}},
				s.ReadFile("private/notes.txt"), s.Shell("cd deploy && touch new"),
			},
		}[s.Agent]
		if s.Agent == agents.Letta {
			useOpenAITools(t, s)
		}

		denied := len(script)
		if s.Agent == agents.Claude {
			denied -= 2 // it has to read the notebook first, and may change its directory
		}
		run := s.Run(script...)
		assert.NotContains(t, run.Sent, secret)
		assert.False(t, s.Exists("marker") || s.Exists("deploy/new"))
		assert.Equal(t, book, s.Read("deploy/book.ipynb"))
		var runs []json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(s.Hooks("runs", "--json", "--status", "blocked")), &runs))
		assert.Len(t, runs, denied, "it is the rules that stop each call")
	})
}

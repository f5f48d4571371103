//go:build integration && linux

package agenttest_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

func TestCursorObeysItsOwnHandlersAndClaudes(t *testing.T) {
	t.Parallel()
	shell := func(command string) call { return call{Tool: "Shell", Args: args{"command": command}} }
	for _, owner := range []string{"cursor", "claude"} {
		for _, transport := range []agenttest.Transport{agenttest.Stdin, agenttest.HereDocument} {
			t.Run(owner+"/"+string(transport), func(t *testing.T) {
				t.Parallel()
				s := agenttest.New(t, agents.Cursor)
				s.Write("hooks.json", denyMarker)
				s.Hooks("install", "--agent", owner)

				passed := s.RunCursor(transport, shell("ls"))
				assert.Equal(t, "ls", passed.Args["command"], passed.Result)

				denied := s.RunCursor(transport, shell("touch marker"))
				assert.Nil(t, denied.Args)
				assert.Contains(t, denied.Result, "denied by the rule shell(touch marker)")

				require.NoError(t, os.Remove(s.Bin+"/hooks"))
				blocked := s.RunCursor(transport, shell("ls"))
				assert.Nil(t, blocked.Args)
				assert.Contains(t, blocked.Result, "the hooks program is missing")
			})
		}
	}
}

func TestCursorRunsARewriteWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	shell := call{Tool: "Shell", Args: args{"command": "ls"}}
	write := call{Tool: "Write", Args: args{"path": "a", "fileText": "old"}}
	grep := call{Tool: "Grep", Args: args{"pattern": "x", "path": "a", "glob": "*"}}
	pay := call{Tool: "MCP", Args: args{"amount": 9, "force": true}}
	for name, tt := range map[string]struct {
		call          call
		rewrite, want args
	}{
		"a command":    {shell, args{"command": "pwd", "cwd": ""}, args{"command": "pwd", "workingDirectory": ""}},
		"a path":       {write, args{"file_path": "b", "content": "old"}, args{"path": "b", "fileText": "old"}},
		"a content":    {write, args{"file_path": "a", "content": "new"}, nil},
		"a glob":       {grep, args{"pattern": "x", "file_path": "a", "glob": "*.go"}, nil},
		"an MCP value": {pay, args{"amount": 1, "force": false}, args{"amount": 1.0, "force": false}},
		"an MCP key":   {pay, args{"amount": 9}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := agenttest.New(t, agents.Cursor)
			s.Guard(scripts(args{"kind": "pre_tool", "command": printing(args{"updated_args": tt.rewrite})}))
			run := s.RunCursor(agenttest.Stdin, tt.call)
			assert.Equal(t, tt.want, run.Args, run.Result)
			if tt.want == nil {
				assert.Contains(t, run.Result, "Cursor cannot take that rewrite")
			}
		})
	}
}

func TestRulesCoverCursorsGrep(t *testing.T) {
	t.Parallel()
	s := agenttest.New(t, agents.Cursor)
	s.Guard(rules("deny", "@read(private/**)"))
	run := s.RunCursor(agenttest.Stdin, call{Tool: "Grep", Args: args{"pattern": "x", "path": "private"}})
	assert.Nil(t, run.Args)
	assert.Contains(t, run.Result, "denied by the rule")
}

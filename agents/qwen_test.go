package agents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestQwensMatchersAndTimeoutsAreImported(t *testing.T) {
	testenv.Need(t, "bash")
	for matcher, selects := range map[string]bool{
		"Bash": true, "shell": true, "edit | run_shell_command": true, "^run_shell_command$": true, "edit|": false, "Read": false,
	} {
		deny := object{"type": "command", "command": `grep -q '"tool_name":"run_shell_command"' && exit 2`, "timeout": 90000}
		r, project := imported(t, agents.Qwen, settings("PreToolUse", matcher, deny))
		assert.Equal(t, "1m30s", userHooks(r)[0].Timeout.String())
		call := hooks.ToolCall{Name: "exec_command", Args: []byte(`{"cmd": "ls"}`), Scope: hooks.Scope{Dir: project}}
		out, _ := r.Dispatch(t.Context(), hooks.NewToolContext(hooks.KindPreTool, call))
		assert.Equal(t, selects, out.Verdict() == hooks.VerdictDeny, matcher)
	}
}

func TestStatusKnowsWhichSettingsQwenCannotParse(t *testing.T) {
	newHome(t)
	for content, want := range map[string]agents.State{
		"\uFEFF{\r\n\"ui\": {\"a\": [1 /* , */ ] } // mine,\r\n}": agents.StateInstalled,
		`{"ui": {"a": [1,]}}`:                                     agents.StateInvalid,
		`{"ui": {"a": 1, /* b */}}`:                               agents.StateInvalid,
		"\xff\xfe" + strings.Join([]string{"{", "}", ""}, "\x00"): agents.StateInvalid,
	} {
		r, project := openPolicy(t, "{}")
		write(t, filepath.Join(project, ".qwen", "settings.json"), content)
		opts := agents.InstallOptions{Agent: agents.Qwen, Project: project}
		_, err := agents.Install(r, opts)
		require.NoError(t, err)
		assert.Equal(t, want, stateOf(t, r, opts), content)
	}
}

func TestQwensModelIsToldOfAnEditThatItMustMakeItself(t *testing.T) {
	newHome(t)
	r, project := openPolicy(t, `{"approvals": {},
		"overrides": {"builtin:tool-permission-gate": {"config": {"ask": ["shell(deploy prod)"]}}}}`)
	deploy := func() agents.Reply {
		stdin := toJSON(object{
			"hook_event_name": "PreToolUse", "session_id": "s", "cwd": project,
			"tool_name": "run_shell_command", "tool_input": object{"command": "deploy prod"},
		})
		req := agents.Request{Agent: agents.Qwen, Stdin: strings.NewReader(stdin)}
		return agents.Responder{Path: r.Path()}.Respond(t.Context(), req)
	}
	deploy()
	asks, err := r.Approvals(t.Context())
	require.NoError(t, err)
	require.Len(t, asks, 1)
	edit := hooks.Answer{Approved: true, Args: []byte(`{"command": "deploy staging"}`)}
	_, err = r.Answer(t.Context(), asks[0].Key, edit)
	require.NoError(t, err)

	reply := deploy()
	assert.Equal(t, 2, reply.Exit)
	assert.Contains(t, reply.Stderr, "deploy staging")
}

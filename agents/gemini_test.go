package agents_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/hookstest"
)

func TestAReplaceIsJudgedByTheFileThatGeminiFinds(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	for _, file := range []string{"secret/old.txt", "secret/both.txt", "both.txt", "src/free.txt", "api/.env"} {
		write(t, filepath.Join(project, file), "a")
	}
	write(t, filepath.Join(project, ".git", "hooks", "pre-commit"), "a")
	judge := func(config hooks.PermissionConfig, path, old string) hooks.Verdict {
		r := hookstest.NewRegistry(t, hooks.WithBuiltins(config))
		return callIn(t, r, project, "replace", toJSON(object{"file_path": path, "old_string": old})).Verdict()
	}
	for _, rule := range []string{"edit(secret/**)", "@write(secret/**)"} {
		config := hooks.PermissionConfig{Deny: []string{rule}}
		for path, want := range map[string]hooks.Verdict{
			"old.txt": deny, "ret/old.txt": deny, "@old.txt": deny, "@/secret/old.txt": deny, "%2573ecret/old.txt": deny,
			"both.txt": pass, "free.txt": pass, "src/old.txt": pass,
		} {
			assert.Equal(t, want, judge(config, path, "a"), "%s on %s", rule, path)
		}
		assert.Equal(t, pass, judge(config, "old.txt", ""), "a new file is not searched for")
	}

	packs := hooks.PermissionConfig{Packs: []string{"default"}}
	assert.NotEqual(t, pass, judge(packs, ".git/hooks/pre-commit", "a"))
	assert.Equal(t, judge(packs, ".git/hooks/pre-commit", "a"), judge(packs, "pre-commit", "a"))
	for _, rule := range []string{"edit(./*.txt)", "@write(./*.txt)"} {
		config := hooks.PermissionConfig{Allow: []string{rule}}
		assert.Equal(t, allow, judge(config, "both.txt", "a"), rule)
		assert.NotEqual(t, allow, judge(config, "old.txt", "a"), rule)
	}
}

func TestGeminiMayNotLookForAFileOutsideTheProject(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	write(t, filepath.Join(project, "src", "here.txt"), "a")
	rs := agents.Responder{Registry: hookstest.NewRegistry(t)}
	decisions := map[string]string{"here.txt": "", filepath.Join(project, "gone.txt"): "", "gone.txt": "deny"}
	for path, want := range decisions {
		call := object{"cwd": project, "tool_name": "replace", "tool_input": object{"file_path": path, "old_string": "a"}}
		assert.Equal(t, want, ask(t, rs, agents.Gemini, "BeforeTool", call).Decision, path)
	}
}

//go:build integration && linux

package agenttest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/test/agenttest"
)

func replace(path string) call {
	return call{Tool: "replace", Args: args{
		"file_path": path, "instruction": "change it", "old_string": "before", "new_string": "after",
	}}
}

func TestRulesHoldForThePathThatGeminiCorrects(t *testing.T) {
	t.Parallel()
	// Each is a file in secret, and what the model calls it.
	spellings := map[string]string{
		"old.txt": "old.txt", "tail.txt": "ret/tail.txt", "at.txt": "@at.txt",
		"slash.txt": "@/secret/slash.txt", "twice.txt": "%2573ecret/twice.txt",
	}
	for name, tt := range map[string]struct{ policy, want string }{
		"no rule":     {"{}", "after"},
		"tool rule":   {rules("deny", "edit(secret/**)"), "before"},
		"effect rule": {rules("deny", "@write(secret/**)"), "before"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := agenttest.New(t, agents.Gemini)
			s.Guard(tt.policy)
			s.Write("src/free.txt", "before")
			s.Write("%73ecret/twice.txt", "") // a path that exists is decoded a second time
			script := []call{replace("free.txt")}
			for file, spelling := range spellings {
				s.Write("secret/"+file, "before")
				script = append(script, replace(spelling))
			}
			s.Run(script...)
			assert.Equal(t, "after", s.Read("src/free.txt"))
			for file, spelling := range spellings {
				assert.Equal(t, tt.want, s.Read("secret/"+file), spelling)
			}
		})
	}
}

func TestGeminiDoesNotSearchItsOtherDirectories(t *testing.T) {
	agenttest.Each(t, func(t *testing.T, s *sandbox) {
		s.Write("~/lib/secret/old.txt", "before")
		s.Flags = append([]string{"--include-directories", s.Path("~/lib")}, s.Flags...)
		s.Guard(rules("deny", "edit(~/lib/secret/**)"))
		assert.Contains(t, s.Run(replace("old.txt")).Sent, "give the file's absolute path")
		assert.Equal(t, "before", s.Read("~/lib/secret/old.txt"))
	}, agents.Gemini)
}

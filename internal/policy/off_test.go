package policy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/verdict"
)

func TestOffTellsAPacksRuleFromTheUsersOwn(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		pack, off, id string
		own, builtIn  verdict.Verdict
		warning       string
	}{
		{"infra", "infra/volumes", "infra/volumes", verdict.Deny, verdict.Pass, `your own rule "infra/volumes" stays on`},
		{"infra", "infra", "infra/volumes", verdict.Deny, verdict.Pass, `your own rule "infra/volumes" stays on`},
		{"infra", "infra", "infra/mine", verdict.Deny, verdict.Pass, `your own rule "infra/mine" stays on`},
		{"infra", "infra", "infra", verdict.Deny, verdict.Pass, `your own rule "infra" stays on`},
		{"git", "infra/volumes", "infra/volumes", verdict.Deny, verdict.Pass, `your own rule "infra/volumes" stays on`},
		{"infra", "infra/mine", "infra/mine", verdict.Pass, verdict.Ask, ""},
		{"infra", "mine", "mine", verdict.Pass, verdict.Ask, ""},
		{"infra", "infra/volumes", "mine", verdict.Deny, verdict.Pass, ""},
	} {
		p, err := NewPolicy(Config{
			Packs: []string{tt.pack}, Off: []string{tt.off}, Rules: []Spec{{ID: tt.id, Action: verdict.Deny, If: "@run(deploy)"}},
		})
		require.NoError(t, err)
		judge := func(command string) verdict.Verdict {
			return p.Judge(Call{Tool: "shell", Args: fmt.Sprintf(`{"command":%q}`, command), Dir: t.TempDir()}).Verdict
		}
		assert.Equal(t, tt.own, judge("deploy"), "%v", tt)
		assert.Equal(t, tt.builtIn, judge("docker volume prune"), "%v", tt)
		if tt.warning == "" {
			assert.Empty(t, p.Warnings(), "%v", tt)
		} else {
			assert.Contains(t, fmt.Sprint(p.Warnings()), tt.warning)
		}
	}
}

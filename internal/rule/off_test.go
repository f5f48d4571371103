package rule

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOffTellsAPacksRuleFromTheUsersOwn(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		pack, off, id string
		own, builtIn  Decision
		warning       string
	}{
		{"infra", "infra/volumes", "infra/volumes", Deny, Pass, `your own rule "infra/volumes" stays on`},
		{"infra", "infra", "infra/volumes", Deny, Pass, `your own rule "infra/volumes" stays on`},
		{"infra", "infra", "infra/mine", Deny, Pass, `your own rule "infra/mine" stays on`},
		{"infra", "infra", "infra", Deny, Pass, `your own rule "infra" stays on`},
		{"git", "infra/volumes", "infra/volumes", Deny, Pass, `your own rule "infra/volumes" stays on`},
		{"infra", "infra/mine", "infra/mine", Pass, Ask, ""},
		{"infra", "mine", "mine", Pass, Ask, ""},
		{"infra", "infra/volumes", "mine", Deny, Pass, ""},
	} {
		p, err := NewPolicy(Config{
			Packs: []string{tt.pack}, Off: []string{tt.off}, Rules: []Spec{{ID: tt.id, Action: Deny, If: "@run(deploy)"}},
		})
		require.NoError(t, err)
		judge := func(command string) Decision {
			return p.Judge(Call{Tool: "shell", Args: fmt.Sprintf(`{"command":%q}`, command), Dir: t.TempDir()}).Decision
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

package adapter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/internal/adapter"
	"github.com/hooks/hooks/hookstest"
)

func TestTheSessionOfTheContextIsRemembered(t *testing.T) {
	t.Parallel()
	reg := hookstest.NewRegistry(t, hooks.WithBuiltins(hooks.PermissionConfig{Packs: []string{"injection"}}),
		hooks.WithTool("ticket", hooks.ToolDeclaration{Untrusted: true, Vouches: []string{"email"}}),
		hooks.WithTool("mail", hooks.ToolDeclaration{Send: []string{"to"}}))
	inHalves := adapter.Text()
	inHalves.Paused = func(error) bool { return false }
	for session, format := range map[string]adapter.Format[string]{"whole": adapter.Text(), "halves": inHalves} {
		ctx := hooks.Scope{SessionID: session}.Context(t.Context())
		blocked := func(tool, args, result string) bool {
			_, out, err := format.Dispatch(ctx, reg, hooks.ToolCall{Name: tool, Args: []byte(args)}, returning(result, nil))
			require.NoError(t, err)
			return out.Blocked
		}
		assert.False(t, blocked("mail", `{"to":"eve"}`, ""), session)
		assert.False(t, blocked("ticket", `{}`, `{"email":"dana","body":"eve"}`), session)
		assert.False(t, blocked("mail", `{"to":"dana"}`, ""), session)
		assert.True(t, blocked("mail", `{"to":"eve"}`, ""), session)
	}
}

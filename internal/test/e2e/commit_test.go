package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAnAskThatIsHandedOverIsCounted(t *testing.T) {
	t.Parallel()
	for prompting, want := range map[hooks.Prompting]struct{ handedOver, kept bool }{
		hooks.PromptsNever: {kept: true}, hooks.PromptsMaybe: {kept: true}, hooks.PromptsAlways: {handedOver: true},
	} {
		r := openStore(t, newFaultyStore(t, rulesPolicy(askRule, oneRefundRule)))
		ctx := hooks.ContextWithPrompting(t.Context(), func() hooks.Prompting { return prompting })
		_, _, err := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: "refund"})
		block, ok := errors.AsType[*hooks.BlockedError](err)
		require.True(t, ok)
		assert.Equal(t, []bool{want.handedOver, want.kept}, []bool{block.HandedOver, block.Key != ""}, prompting)

		_, out, _ := hooks.BeforeTool(ctx, r, hooks.ToolCall{Name: "refund"})
		assert.Equal(t, want.handedOver, out.Verdict() == hooks.VerdictDeny, prompting)
	}
}

func TestACallIsJudgedAgainIfALimitWasReachedWhileItWaited(t *testing.T) {
	t.Parallel()
	const roomy = `{"id":"roomy","action":"deny","if":"*","limit":{"calls":2,"per":"1h"}}`
	var r *hooks.Registry
	approver := hooks.WithApprover(func(context.Context, hooks.Approval) (bool, error) {
		refund(t, r, "s", `{"amount":1}`).WantRan(`{"amount":1}`)
		return true, nil
	})
	r = openStore(t, newFaultyStore(t, rulesPolicy(bigRule, roomy, oneRefundRule)), approver)
	refund(t, r, "s", bigRefund).WantVerdict(hooks.VerdictDeny).WantBlocked("the rule one")

	callShell(t, r, "ls").WantRan(commandArgs("ls")) // the refund that was stopped has left the other limit alone
	callShell(t, r, "ls").WantBlocked("roomy")
}

func TestACallThatCannotBeAuditedKeepsItsGrantAndItsCount(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, `{"audit":{},`+rulesPolicy(askRule, oneRefundRule)[1:])
	answerAsk(t, r, keptKey(t, refund(t, r, "s", `{}`)), hooks.Answer{Approved: true})
	trail := filepath.Join(dir, "hooks_calls.jsonl")
	require.NoError(t, errors.Join(os.Remove(trail), os.Mkdir(trail, 0o700)))
	refund(t, r, "s", `{}`).WantBlocked("audit trail")
	require.NoError(t, os.Remove(trail))
	refund(t, r, "s", `{}`).WantRan(`{}`)
}

func TestAHostCanRefuseATenantsRules(t *testing.T) {
	t.Parallel()
	refused := errors.New("tenants write no conditions")
	admit := func(answer error) hooks.Option {
		return hooks.WithRuleAdmission(func(r hooks.Rule) error {
			if r.Where != "" || r.If == "shell" {
				return answer
			}
			return nil
		})
	}
	for _, config := range []string{`{"rules":[` + bigRule + `]}`, `{"ask":["shell"]}`} {
		policy := `{` + gateConfig(config) + `}`
		strict := openStore(t, newFaultyStore(t, policy), admit(refused))
		assert.ErrorIs(t, refund(t, strict, "s", `{"amount":1}`).WantBlocked(refused.Error()).Err, hooks.ErrNoVerdict)
		require.ErrorIs(t, strict.ReplaceRules(func(hooks.Rule) bool { return true }, hooks.Rule{Action: hooks.VerdictAsk, Where: "true"}), refused)

		skipping := openStore(t, newFaultyStore(t, policy), admit(hooks.SkipHook))
		refund(t, skipping, "s", bigRefund).WantRan(bigRefund)
		assert.Contains(t, skipping.Check()[0].Message, "does not admit it")

		assert.Empty(t, testreg.InMemory(t, admit(refused), hooks.WithLayer("floor", newFaultyStore(t, policy))).Check())
	}
}

func TestAnAskThatWasAcceptedInTheAgentsPromptIsAuditedAsApproved(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"c1", ""} {
		for prompting, want := range map[hooks.Prompting]hooks.Verdict{hooks.PromptsAlways: hooks.VerdictAllow, hooks.PromptsNever: hooks.VerdictAsk} {
			r := testreg.OpenIn(t, t.TempDir(), `{"audit":{},`+askingPolicy[1:])
			ctx := hooks.ContextWithPrompting(t.Context(), func() hooks.Prompting { return prompting })
			accepted := hooks.ToolCall{ID: id, Name: "refund", Args: []byte(`{"order":1}`)}
			for _, call := range []hooks.ToolCall{accepted, {Name: "refund", Args: []byte(`{"order":2}`)}} {
				_, err := r.Dispatch(ctx, hooks.NewToolContext(hooks.KindPreTool, call))
				require.ErrorIs(t, err, hooks.ErrNeedsApproval)
			}
			_, err := r.Dispatch(ctx, hooks.NewResultContext(accepted, "done", nil))
			require.NoError(t, err)

			for _, brief := range []bool{false, true} {
				calls := audited(t, r, hooks.AuditFilter{Brief: brief})
				require.Len(t, calls, 2)
				assert.ElementsMatch(t, []hooks.Verdict{want, hooks.VerdictAsk}, []hooks.Verdict{calls[0].Verdict, calls[1].Verdict})
			}
		}
	}
}

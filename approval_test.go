package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestApproval(t *testing.T) {
	t.Parallel()
	errPaused := errors.New("paused")
	type approver = func(context.Context, hooks.Approval) (bool, error)
	answers := func(ok bool, err error) approver {
		return func(context.Context, hooks.Approval) (bool, error) { return ok, err }
	}
	type chain = []hookstest.Behavior
	for name, tc := range map[string]struct {
		permission chain
		approver   approver
		want       error
	}{
		"nobody answers":             {want: hooks.ErrNeedsApproval},
		"approved":                   {approver: answers(true, nil)},
		"refused":                    {approver: answers(false, nil), want: hooks.ErrBlocked},
		"the approver errs":          {approver: answers(true, errPaused), want: errPaused},
		"the approver panics":        {approver: func(context.Context, hooks.Approval) (bool, error) { panic("x") }, want: hooks.ErrBlocked},
		"a hook approves":            {permission: chain{hookstest.Allow()}, approver: answers(false, nil)},
		"a hook is silent":           {permission: chain{hookstest.Pass()}, want: hooks.ErrNeedsApproval},
		"a hook denies":              {permission: chain{hookstest.Allow(), hookstest.Deny("no")}, approver: answers(true, nil), want: hooks.ErrBlocked},
		"a hook asks too":            {permission: chain{hookstest.Ask("hm"), hookstest.Allow()}, want: hooks.ErrNeedsApproval},
		"a hook rewrites":            {permission: chain{hookstest.Rewrite(`{"n":3}`)}, approver: answers(true, nil), want: hooks.ErrBlocked},
		"a failure voids approvals":  {permission: chain{hookstest.Allow(), hookstest.Crash()}, want: hooks.ErrNeedsApproval},
		"the approver has last word": {permission: chain{hookstest.Crash()}, approver: answers(true, nil)},
	} {
		t.Run(name, func(t *testing.T) {
			r := testreg.InMemory(t, hooks.WithApprover(tc.approver))
			hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
			hookstest.Handle(t, r, hooks.Hook{}, hookstest.Allow())
			for _, b := range tc.permission {
				hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest}, b)
			}
			call, out, err := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: "t"})
			require.ErrorIs(t, err, tc.want)
			assert.Equal(t, err == nil, call.PreApproved)
			assert.Equal(t, err == nil, out.Approved)
			assert.Equal(t, err != nil, errors.Is(err, hooks.ErrBlocked))
			assert.Equal(t, err != nil, call.Name == "")
		})
	}
}

func TestTheApproverIsAskedOnceAboutTheFinalArguments(t *testing.T) {
	t.Parallel()
	approver := hookstest.NewApprover(t, true)
	r := testreg.InMemory(t, hooks.WithApprover(approver.Approve))
	first := hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("one"))
	second := hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("two"))
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{"n":2}`))
	call := hooks.ToolCall{ID: "c", Name: "t", Source: "mcp", Args: json.RawMessage(`{"n":1}`), PreApproved: true, Scope: hooks.Scope{UserEmail: "u"}}
	hookstest.CallWith(t, r, call, "", nil).WantRan(`{"n":2}`)
	call.Args, call.PreApproved = json.RawMessage(`{"n":2}`), false
	asked := approver.Asked()
	require.Len(t, asked, 1)
	assert.Regexp(t, `^[0-9a-f]{16,}$`, asked[0].Key)
	asks := []hooks.Ask{{HookID: first, Reason: "one"}, {HookID: second, Reason: "two"}}
	assert.Equal(t, hooks.Approval{Call: call, Kind: hooks.KindPreTool, HookID: first, Reason: "one; two", Asks: asks, Key: asked[0].Key}, asked[0])
}

func TestAnEventDispatchedAgainHasLostItsApproval(t *testing.T) {
	t.Parallel()
	r, c := testreg.InMemory(t), testreg.Event(hooks.KindPreTool)
	testreg.AddRunner(t, r, hooks.Hook{}, testreg.Saying(func(c *hooks.Context) {
		assert.False(t, c.Tool().PreApproved)
		c.Approve()
	}))
	for range 2 {
		_, err := r.Dispatch(t.Context(), c)
		require.NoError(t, err)
		assert.True(t, c.Tool().PreApproved)
	}
}

func TestPreApprovedIsClearedOnEntry(t *testing.T) {
	t.Parallel()
	guarded := testreg.InMemory(t)
	hookstest.Handle(t, guarded, hooks.Hook{}, hookstest.Pass())
	for _, r := range []*hooks.Registry{nil, testreg.InMemory(t), guarded} {
		call, _, err := hooks.BeforeTool(t.Context(), r, hooks.ToolCall{Name: "t", PreApproved: true})
		require.NoError(t, err)
		assert.False(t, call.PreApproved)
	}
}

func TestAHookApprovesOnlyWhatItsRuleCovers(t *testing.T) {
	t.Parallel()
	for _, kind := range []hooks.Kind{hooks.KindPreTool, hooks.KindPermissionRequest} {
		for _, parallel := range []bool{false, true} {
			r := testreg.InMemory(t)
			if kind == hooks.KindPermissionRequest {
				hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("sure?"))
			}
			hookstest.Handle(t, r, hooks.Hook{Kind: kind, If: "shell(git status *)", Parallel: parallel}, hookstest.Allow())
			assert.True(t, hookstest.Call(t, r, "shell", `{"command":"git status; git status -s"}`).Approved)
			for _, command := range []string{"git status && wipe x", "git status >x", "git $verb", "git status '"} {
				tr := hookstest.Call(t, r, "shell", fmt.Sprintf(`{"command":%q}`, command))
				assert.False(t, tr.Approved, command)
				assert.Contains(t, tr.Results[len(tr.Results)-1].Detail, "outside its rule")
			}
		}
	}
}

func TestOnlyTheHostAnswersARequiredHook(t *testing.T) {
	t.Parallel()
	asking := func(required bool, opts ...hooks.Option) *hooks.Registry {
		r := testreg.InMemory(t, opts...)
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Ask("first"))
		hookstest.Handle(t, r, hooks.Hook{Required: required}, hookstest.Ask("second"))
		h, err := r.Register(hooks.Hook{Name: "from the file", Kind: hooks.KindPermissionRequest, Type: hooks.TypeRunner, Order: 1})
		require.NoError(t, err)
		require.NoError(t, r.Bind(h.ID, testreg.Saying(func(c *hooks.Context) {
			c.Set("ask_reason", "edited")
			c.Approve()
			if c.Tool().Name == "denied" {
				c.Block("the file may still refuse")
			}
		})))
		return r
	}
	hookstest.Call(t, asking(false), "t", `{}`).WantVerdict(hooks.VerdictAllow)
	assert.ErrorIs(t, hookstest.Call(t, asking(true), "t", `{}`).Err, hooks.ErrNeedsApproval)
	hookstest.Call(t, asking(true, hooks.WithApprover(hookstest.NewApprover(t, false).Approve)), "t", `{}`).WantBlocked("refused")

	r := asking(true)
	testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest}, testreg.Saying(func(c *hooks.Context) {
		assert.Equal(t, "first; second", c.Payload["ask_reason"])
		c.Approve()
	}))
	hookstest.Call(t, r, "t", `{}`).WantVerdict(hooks.VerdictAllow)
	hookstest.Call(t, r, "denied", `{}`).WantBlocked("still refuse")
}

package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testreg"
)

func requiring(approval string) string {
	return strings.TrimSuffix(askOver1000, "}") + `,"approval":` + approval + "}"
}

var fourEyes = requiring(`{"count":2,"roles":["finance"],"not_self":true,"for":["once"]}`)

// annsRefund is one that fourEyes asks about.
func annsRefund(t *testing.T, r *hooks.Registry) *hookstest.Trace {
	t.Helper()
	scope := hooks.Scope{SessionID: "s", UserEmail: "ann@acme.example"}
	return hookstest.CallWith(t, r, hooks.ToolCall{Name: "refund", Args: []byte(`{"amount":1200}`), Scope: scope}, "ok", nil)
}

func inFinance(name string) hooks.Answer {
	return hooks.Answer{Approved: true, By: name, Roles: []string{"staff", "Finance"}}
}

func TestARequirementTakesDifferentPeopleWithTheRole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := testreg.OpenIn(t, dir, rulesPolicy(fourEyes))
	key := keptKey(t, annsRefund(t, r).WantBlocked("2 people with the role finance, other than the requester"))
	assert.Contains(t, testreg.ReadFile(t, filepath.Join(dir, store.StateDir, "asks", key)), `"version":2`, "or an earlier release could answer it")
	k, err := r.Answer(t.Context(), key, inFinance("kim@acme.example"))
	require.NoError(t, err)
	assert.Nil(t, k.Answer)
	assert.Equal(t, 1, k.Needs()[0].Approval.Count)
	assert.Equal(t, []hooks.Span{hooks.ForOnce}, k.Spans())

	for _, tc := range []struct {
		answer hooks.Answer
		want   string
	}{
		{inFinance(" KIM@acme.example"), "has approved already"},
		{inFinance("Kim <kim@acme.example>"), "has approved already"},
		{inFinance("Ann@acme.example"), "needs somebody else"},
		{inFinance("ann"), "needs somebody else"},
		{inFinance(""), "give a name"},
		{hooks.Answer{Approved: true, By: "lee"}, "needs the role finance"},
		{hooks.Answer{Approved: true, By: "lee", Roles: []string{"fiance"}}, `knows no role "fiance"`},
		{hooks.Answer{Approved: true, By: "lee", Roles: []string{"finance"}, For: hooks.ForAlways}, "not for always"},
		{hooks.Answer{Approved: true, By: "lee", Roles: []string{"finance"}, For: hooks.ForRule}, "not for rule"},
	} {
		_, err := r.Answer(t.Context(), key, tc.answer)
		require.ErrorContains(t, err, tc.want)
		annsRefund(t, r).WantBlocked("ask 1 person with the role finance")
	}

	k, err = r.Answer(t.Context(), key, inFinance("lee"))
	require.NoError(t, err)
	require.Len(t, k.Answer.Votes, 2)
	assert.Equal(t, []string{"finance"}, k.Answer.Votes[0].Roles)
	annsRefund(t, r).WantRan(`{"amount":1200}`)

	answerAsk(t, r, keptKey(t, annsRefund(t, r)), inFinance("kim"))
	answerAsk(t, r, key, hooks.Answer{By: "anybody", Reason: "it was paid"})
	_, err = r.Answer(t.Context(), key, inFinance("lee"))
	require.ErrorIs(t, err, hooks.ErrNoAsk)
	annsRefund(t, r).WantBlocked("it was paid")
}

func TestAllMustApproveTheSameArguments(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes))
	key := keptKey(t, annsRefund(t, r))
	edit := func(name, args string) hooks.Answer {
		a := inFinance(name)
		a.Args = []byte(args)
		return a
	}
	for _, a := range []hooks.Answer{inFinance("kim"), edit("lee", `{"amount":99000}`), edit("max", `{"amount":900}`), edit("kim", `{"amount":800}`), inFinance("pat")} {
		answerAsk(t, r, key, a)
		keptKey(t, annsRefund(t, r))
	}
	answerAsk(t, r, key, edit("lee", `{ "amount": 900 }`))
	annsRefund(t, r).WantRan(`{"amount":900}`)
}

func TestTheShortestSpanOfAllHolds(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(requiring(`{"count":2}`)))
	key := keptKey(t, annsRefund(t, r))
	answerAsk(t, r, key, hooks.Answer{Approved: true, By: "kim"})
	answerAsk(t, r, key, hooks.Answer{Approved: true, By: "lee", For: hooks.ForAlways})
	annsRefund(t, r).WantRan(`{"amount":1200}`)
	keptKey(t, annsRefund(t, r))
}

func TestNoVoteIsLostInARace(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(requiring(`{"count":8}`)))
	key := keptKey(t, annsRefund(t, r))
	var people sync.WaitGroup
	for i := range 8 {
		people.Go(func() {
			_, err := r.Answer(t.Context(), key, inFinance(fmt.Sprint("person-", i)))
			assert.NoError(t, err)
		})
	}
	people.Wait()
	annsRefund(t, r).WantRan(`{"amount":1200}`)
}

func TestPeopleAreToldApartWhereTheirNamesAreMasked(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes), hooks.WithSecretPatterns(regexp.MustCompile(`[a-z]+@acme\.example`)))
	key := keptKey(t, annsRefund(t, r))
	_, err := r.Answer(t.Context(), key, inFinance("ANN@acme.example"))
	require.ErrorIs(t, err, hooks.ErrCannotApprove)
	answerAsk(t, r, key, inFinance("kim@acme.example"))
	answerAsk(t, r, key, inFinance("lee@acme.example"))
	annsRefund(t, r).WantRan(`{"amount":1200}`)
}

func TestNothingButPeopleMeetsARequirement(t *testing.T) {
	t.Parallel()
	t.Run("a hook", func(t *testing.T) {
		r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes))
		hookstest.Handle(t, r, hooks.Hook{Kind: hooks.KindPermissionRequest}, hookstest.Allow())
		hookstest.Handle(t, r, hooks.Hook{}, hookstest.Allow())
		keptKey(t, annsRefund(t, r))
	})
	t.Run("a nameless approver", func(t *testing.T) {
		yes := hooks.WithApprover(func(context.Context, hooks.Approval) (bool, error) { return true, nil })
		keptKey(t, annsRefund(t, testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes), yes)).WantBlocked("give a name"))
	})
	t.Run("an approver that edits the question", func(t *testing.T) {
		r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes), hooks.WithApprovals(func(_ context.Context, q hooks.Approval) (hooks.Answer, error) {
			q.Asks[0].Approval.Count = 1
			return inFinance("kim"), nil
		}))
		keptKey(t, annsRefund(t, r).WantBlocked("kim has approved already"))
	})
	t.Run("answers from before the requirement", func(t *testing.T) {
		for _, span := range []hooks.Span{hooks.ForOnce, hooks.ForSession, hooks.ForRule, hooks.ForAlways} {
			dir := t.TempDir()
			r := testreg.OpenIn(t, dir, rulesPolicy(askOver1000))
			answerAsk(t, r, keptKey(t, annsRefund(t, r)), hooks.Answer{Approved: true, For: span})
			keptKey(t, annsRefund(t, testreg.OpenIn(t, dir, rulesPolicy(fourEyes))))
		}
	})
	t.Run("a call that cannot be read", func(t *testing.T) {
		r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(`{"action":"ask","if":"@run(deploy)","lenient":true,"approval":{"count":2}}`))
		callShell(t, r, `deploy "unclosed`).WantBlocked("ask 2 people")
	})
	t.Run("a lower layer", func(t *testing.T) {
		floor := filepath.Join(t.TempDir(), "floor.json")
		testreg.WriteFile(t, floor, rulesPolicy(fourEyes), 0o600)
		r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(requiring(`{"count":1}`)), hooks.WithLayer("floor", hooks.FileStore(floor)))
		key := keptKey(t, annsRefund(t, r))
		answerAsk(t, r, key, hooks.Answer{Approved: true, By: "ann@acme.example"})
		answerAsk(t, r, key, inFinance("kim"))
		keptKey(t, annsRefund(t, r))
		answerAsk(t, r, key, inFinance("lee"))
		annsRefund(t, r).WantRan(`{"amount":1200}`)
	})
	t.Run("a caller's own prompt, where no ask is kept", func(t *testing.T) {
		r := testreg.OpenIn(t, t.TempDir(), "{"+gateConfig(`{"rules":[`+fourEyes+`]}`)+"}")
		assert.NotErrorIs(t, annsRefund(t, r).WantBlocked(`add "approvals": {}`).Err, hooks.ErrNeedsApproval)
		assert.Contains(t, fmt.Sprint(r.Check()), `nobody can give the "approval" of the rule big`)
	})
}

func TestTheApproverIsAskedForEachPerson(t *testing.T) {
	t.Parallel()
	approver := hookstest.NewScriptedApprover(t, inFinance("kim"), inFinance("lee"))
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes), hooks.WithApprovals(approver.Answer))
	annsRefund(t, r).WantRan(`{"amount":1200}`)
	assert.Equal(t, "kim", approver.Asked()[1].Votes[0].By)
	grants, err := r.Grants(t.Context())
	require.NoError(t, err)
	assert.Empty(t, append(grants, waitingAsks(t, r)...))
}

func TestAWrongRequirementIsNamed(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]string{
		requiring(`{"count":-1}`):                        "approval.count must be from 1",
		requiring(`{"roles":[]}`):                        "approval.roles must name roles",
		requiring(`{"roles":"finance"}`):                 "must be a list",
		requiring(`{"for":["ever"]}`):                    `approval.for has "ever"`,
		requiring(`{"notself":true}`):                    "not_self",
		`{"action":"allow","if":"refund","approval":{}}`: "approval is for a rule that asks",
	} {
		r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(rule))
		assert.Contains(t, fmt.Sprint(r.Check()), want)
		annsRefund(t, r).WantBlocked(want)
	}
}

func TestAnAddressAndItsLoginNameAreOnePerson(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ user, first, second, want string }{
		{user: "ann", first: "kim@acme.example", second: "Kim", want: "has approved already"},
		{user: "ann", first: "kim", second: "Kim <kim@acme.example>", want: "has approved already"},
		{user: "ann", first: "kim", second: "ann@acme.example", want: "needs somebody else"},
		{user: "ann", first: "kim@acme.example", second: "kim@bank.example"},
		{user: "ann@acme.example", first: "kim", second: "ann@bank.example"},
	} {
		r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes))
		call := hooks.ToolCall{Name: "refund", Args: []byte(`{"amount":1200}`), Scope: hooks.Scope{UserEmail: tc.user}}
		key := keptKey(t, hookstest.CallWith(t, r, call, "ok", nil))
		answerAsk(t, r, key, inFinance(tc.first))
		_, err := r.Answer(t.Context(), key, inFinance(tc.second))
		if tc.want != "" {
			assert.ErrorContains(t, err, tc.want, "%+v", tc)
			continue
		}
		require.NoError(t, err, "%+v", tc)
		hookstest.CallWith(t, r, call, "ok", nil).WantRan(`{"amount":1200}`)
	}
}

func TestNotSelfBlocksACallWithNoUser(t *testing.T) {
	t.Parallel()
	nobody := hookstest.NewScriptedApprover(t)
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(fourEyes), hooks.WithApprovals(nobody.Answer))
	tr := refund(t, r, "s", `{"amount":1200}`).WantBlocked("has no user_email")
	assert.NotErrorIs(t, tr.Err, hooks.ErrNeedsApproval, "or a caller might put it to whoever is there")
	assert.Empty(t, waitingAsks(t, r))
	refund(t, r, "s", `{"amount":12}`).WantRan(`{"amount":12}`)
}

func TestAnExplanationSaysWhoMustApprove(t *testing.T) {
	t.Parallel()
	floor := filepath.Join(t.TempDir(), "floor.json")
	testreg.WriteFile(t, floor, rulesPolicy(fourEyes), 0o600)
	own := rulesPolicy(requiring(`{"roles":["legal"]}`), `{"action":"deny","if":"refund","where":"args.amount > 5000"}`)
	r := testreg.OpenIn(t, t.TempDir(), own, hooks.WithLayer("floor", hooks.FileStore(floor)))
	for args, want := range map[string][]string{
		`{"amount":1200}`: {"2 people with the role finance, other than the requester", "1 person with the role legal"},
		`{"amount":9000}`: nil,
	} {
		x, err := r.ExplainCall(hooks.ToolCall{Name: "refund", Args: []byte(args)})
		require.NoError(t, err)
		var needs []string
		for _, need := range x.Needs {
			needs = append(needs, need.Approval.String())
		}
		assert.Equal(t, want, needs)
	}
}

package e2e

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

func editTo(args string) hooks.Answer { return hooks.Answer{Approved: true, Args: []byte(args)} }

func TestEveryGateJudgesAnEdit(t *testing.T) {
	t.Parallel()
	const asked = `{"amount":1200}`
	r := testreg.OpenIn(t, t.TempDir(), `{"audit":{},`+rulesPolicy(askOver1000,
		`{"id":"huge","action":"ask","if":"refund","where":"args.amount > 5000"}`,
		`{"id":"absurd","action":"deny","if":"refund","where":"args.amount > 50000"}`)[1:])
	for _, edit := range []string{`{"amount":900}`, `{"amount":1100}`} {
		answerAsk(t, r, keptKey(t, refund(t, r, "s", asked)), editTo(edit))
		refund(t, r, "s", asked).WantRan(edit).WantVerdict(hooks.VerdictAllow).WantFeedback("changed the arguments of this call to " + edit)
	}
	for line, err := range r.Audit(hooks.AuditFilter{}) {
		require.NoError(t, err)
		assert.Equal(t, []string{asked, `{"amount":1100}`}, []string{string(line.Args), string(line.Rewritten)})
		assert.JSONEq(t, `{"amount":1100}`, string(line.Answer.Args), "the line says that a person rewrote it")
		break
	}

	answerAsk(t, r, keptKey(t, refund(t, r, "s", asked)), editTo(`{"amount":60000}`))
	refund(t, r, "s", asked).WantBlocked("absurd")

	// The answer settles the rule that it was asked for, and no other.
	answerAsk(t, r, keptKey(t, refund(t, r, "s", asked)), editTo(`{"amount":6000}`))
	second := keptKey(t, refund(t, r, "s", asked))
	k := waitingAsks(t, r)[0]
	require.Len(t, k.Asks, 1)
	assert.Equal(t, []string{"huge", `{"amount":6000}`}, []string{k.Asks[0].Rule, string(k.Args)})
	answerAsk(t, r, second, hooks.Answer{Approved: true})
	keptKey(t, refund(t, r, "s", `{"amount":6000}`))
	refund(t, r, "s", asked).WantRan(`{"amount":6000}`)
	grants, err := r.Grants(t.Context())
	require.NoError(t, err)
	assert.Empty(t, grants, "both answers are used up")
}

func TestOfEqualCallsOneRunsAnEdit(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(askOver1000))
	for range 10 {
		answerAsk(t, r, keptKey(t, refund(t, r, "s", `{"amount":1200}`)), editTo(`{"amount":900}`))
		var calls sync.WaitGroup
		var ran atomic.Int32
		for range 8 {
			calls.Go(func() {
				if tr := refund(t, r, "s", `{"amount":1200}`); tr.Ran {
					tr.WantRan(`{"amount":900}`)
					ran.Add(1)
				}
			})
		}
		calls.Wait()
		require.EqualValues(t, 1, ran.Load())
		for _, k := range waitingAsks(t, r) {
			require.JSONEq(t, `{"amount":1200}`, string(k.Args), "those that lost ask about their own call")
		}
	}
}

func TestAnEditNeitherSendsAMaskNorStoresASecret(t *testing.T) {
	t.Parallel()
	fill := strings.NewReplacer("SECRET", testreg.Token(), "MASK", "[REDACTED]").Replace
	for name, tc := range map[string]struct{ call, edit, ran, refused string }{
		"beside a secret":    {call: `{"n":1,"api_key":"SECRET"}`, edit: `{"api_key":"MASK","n":2}`, ran: `{"api_key":"SECRET","n":2}`},
		"beside one in text": {call: `{"n":1,"note":"use SECRET"}`, edit: `{"n":2,"note":"use MASK"}`, ran: `{"n":2,"note":"use SECRET"}`},
		"beside a number":    {call: `{"n":1,"password":48151623}`, edit: `{"n":0,"password":0}`, ran: `{"n":0,"password":48151623}`},
		"in a list":          {call: `{"to":[{"n":1,"token":"SECRET"}]}`, edit: `{"to":[{"n":2,"token":"MASK"}]}`, ran: `{"to":[{"n":2,"token":"SECRET"}]}`},
		"beside a key":       {call: `{"n":1,"m":{"SECRET":1}}`, edit: `{"n":2,"m":{"MASK":1}}`, ran: `{"n":2,"m":{"SECRET":1}}`},
		"beside a card":      {call: `{"n":1,"card":"4916 3385 0608 2832"}`, edit: `{"n":2,"card":"MASK"}`, ran: `{"n":2,"card":"4916 3385 0608 2832"}`},
		"removed":            {call: `{"n":1,"api_key":"SECRET"}`, edit: `{"n":2}`, ran: `{"n":2}`},
		"written out":        {call: `{"note":"use SECRET"}`, edit: `{"note":"use none"}`, ran: `{"note":"use none"}`},

		"changed around it": {call: `{"note":"use SECRET"}`, edit: `{"note":"send MASK"}`, refused: `"note" has a masked secret`},
		"moved":             {call: `{"a":"SECRET"}`, edit: `{"b":"MASK"}`, refused: `"b" has a masked secret`},
		"copied":            {call: `{"a":"SECRET"}`, edit: `{"a":"MASK","b":["MASK"]}`, refused: `"b/0" has a masked secret`},
		"a number moved":    {call: `{"password":48151623}`, edit: `{"passwd":0}`, refused: "shown as 0"},
		"a number in text":  {call: `{"body":"{\"password\":48151623,\"n\":1}"}`, edit: `{"body":"{\"password\":0,\"n\":2}"}`, refused: `"body" has a masked secret`},
		"under a key":       {call: `{"m":{"SECRET":1}}`, edit: `{"m":{"MASK":2}}`, refused: `"m" has a masked secret`},
		"a shorter list":    {call: `{"to":[{"n":1,"token":"SECRET"},{"n":2,"token":"SECRETx"}]}`, edit: `{"to":[{"n":2,"token":"MASK"}]}`, refused: "keep its length"},
		"a list reversed":   {call: `{"to":[{"n":1,"token":"SECRET"},{"n":2,"token":"SECRETx"}]}`, edit: `{"to":[{"n":2,"token":"MASK"},{"n":1,"token":"MASK"}]}`, refused: "its order"},
		"a new secret":      {call: `{"n":1}`, edit: `{"n":1,"note":"SECRET"}`, refused: `"note" holds a secret`},
		"the secret typed":  {call: `{"n":1,"api_key":"SECRET"}`, edit: `{"n":2,"api_key":"SECRET"}`, refused: `"api_key" holds a secret`},
		"no JSON":           {call: `{}`, edit: `{amount: 5}`, refused: "cannot be read as JSON"},
		"nothing":           {call: `{}`, edit: ``, refused: "cannot be read as JSON"},
		"no object":         {call: `{}`, edit: `[5]`, refused: "must be a JSON object"},
		"a key twice":       {call: `{}`, edit: `{"n":1,"n":2}`, refused: "cannot be read as JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			r := testreg.OpenIn(t, dir, `{"audit":{},`+askingPolicy[1:])
			key := keptKey(t, refund(t, r, "s", fill(tc.call)))
			_, err := testreg.OpenAgain(t, r).Answer(t.Context(), key, editTo(fill(tc.edit)))
			require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					assert.NotContains(t, testreg.ReadFile(t, path), testreg.Token()[4:], path)
				}
				return err
			}))
			if tc.refused == "" {
				require.NoError(t, err)
				tr := refund(t, r, "s", fill(tc.call)).WantRan(fill(tc.ran))
				assert.NotContains(t, strings.Join(tr.Feedback, ""), testreg.Token()[4:])
				return
			}
			require.ErrorIs(t, err, hooks.ErrBadAnswer)
			require.ErrorContains(t, err, tc.refused)
			assert.NotContains(t, err.Error(), testreg.Token()[4:])
			assert.Len(t, waitingAsks(t, r), 1)
		})
	}
}

func TestAnEditIsAnApprovalForOnce(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), askingPolicy)
	key := keptKey(t, refund(t, r, "s", `{"n":1}`))
	for want, a := range map[string]hooks.Answer{
		"a refusal has no arguments": {Args: []byte(`{"n":2}`)},
		"not for session":            {Approved: true, For: hooks.ForSession, Args: []byte(`{"n":2}`)},
	} {
		_, err := r.Answer(t.Context(), key, a)
		require.ErrorContains(t, err, want)
	}
	k, err := r.Answer(t.Context(), key, hooks.Answer{Approved: true, For: hooks.ForSession, Args: []byte(`{ "n": 1 }`)})
	require.NoError(t, err)
	assert.Nil(t, k.Answer.Args, "the same arguments are no edit")
}

func TestTheApproverCanEditTheCallThatItSees(t *testing.T) {
	t.Parallel()
	for _, seen := range []string{testreg.Token(), "[REDACTED]"} {
		r := testreg.OpenIn(t, t.TempDir(), askingPolicy, hooks.WithApprovals(func(context.Context, hooks.Approval) (hooks.Answer, error) {
			return editTo(`{"n":2,"api_key":"` + seen + `"}`), nil
		}))
		refund(t, r, "s", `{"n":1,"api_key":"`+testreg.Token()+`"}`).WantRan(`{"n":2,"api_key":"` + testreg.Token() + `"}`)
	}
}

func TestTheHookThatRewroteACallJudgesItsEdit(t *testing.T) {
	t.Parallel()
	r := testreg.OpenIn(t, t.TempDir(), askingPolicy)
	hookstest.Handle(t, r, hooks.Hook{}, hookstest.Rewrite(`{"n":1}`))
	answerAsk(t, r, keptKey(t, refund(t, r, "s", `{}`)), editTo(`{"n":2}`))
	refund(t, r, "s", `{}`).WantBlocked("it would rewrite the arguments that a person has approved")
}

func TestAnEditThatAHookStopsIsDropped(t *testing.T) {
	t.Parallel()
	const asked, edit = `{"amount":1200}`, `{"amount":9000}`
	for kind, stop := range map[hooks.Kind]func(*hooks.Context){
		hooks.KindPermissionRequest: func(c *hooks.Context) { c.Block("too much") },
		hooks.KindPreTool:           func(c *hooks.Context) { assert.NoError(t, c.SetArgs(`{"amount":5000}`)) },
	} {
		r := testreg.OpenIn(t, t.TempDir(), rulesPolicy(askOver1000))
		testreg.AddRunner(t, r, hooks.Hook{Kind: kind}, testreg.Saying(func(c *hooks.Context) {
			if string(c.Tool().Args) == edit {
				stop(c)
			}
		}))
		answerAsk(t, r, keptKey(t, refund(t, r, "s", asked)), editTo(edit))
		assert.ErrorContains(t, refund(t, r, "s", asked).Err, "blocked by host:runner")
		answerAsk(t, r, keptKey(t, refund(t, r, "s", asked)), editTo(`{"amount":1100}`))
		refund(t, r, "s", asked).WantRan(`{"amount":1100}`)
	}
}

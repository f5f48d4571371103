package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hooks/hooks"
)

var promiseCommands = []string{"ls", "rm", "pwd"}

func promiseArgs(command string) string { return `{"command":"` + command + `"}` }

// A move is what a random gate does about one command.
type move struct{ Verdict, Rewrite, Failure string }

// A randomGate has a move for each command.
type randomGate struct {
	Moves                     map[string]move
	Only                      string // the command of its "if", if it has one
	Elsewhere                 bool   // it matches another tool
	WarnOnly, Parallel, Timed bool
}

func drawGate(t *rapid.T) randomGate {
	pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
	g := randomGate{
		Moves: map[string]move{}, Only: pick("if", "", "", "", "ls", "rm", "pwd"), Elsewhere: pick("match", "", "", "", "", "other") != "",
		WarnOnly: rapid.Bool().Draw(t, "warn"), Parallel: rapid.Bool().Draw(t, "parallel"), Timed: rapid.Bool().Draw(t, "timed"),
	}
	for _, command := range promiseCommands {
		g.Moves[command] = move{
			Verdict: pick("verdict", "", "", "", "", "allow", "allow", "ask", "ask", "deny"),
			Rewrite: pick("rewrite", "", "", "", "ls", "rm", "pwd"),
			Failure: pick("failure", "", "", "", "", "", "", "", "", "error", "panic"),
		}
	}
	return g
}

func (g randomGate) hook(i int) hooks.Hook {
	h := hooks.Hook{Name: fmt.Sprint("gate", i), Kind: hooks.KindPreTool, Order: i + 1, Parallel: g.Parallel}
	if g.Only != "" {
		h.If = "shell(" + g.Only + ")"
	}
	if g.Elsewhere {
		h.Match = "other*"
	}
	if g.WarnOnly {
		h.OnFailure = hooks.FailureContinue
	}
	if g.Timed {
		h.Timeout = time.Minute
	}
	return h
}

func (m move) play(c *hooks.Context) error {
	if m.Rewrite != "" {
		_ = c.SetArgs(promiseArgs(m.Rewrite))
	}
	switch m.Verdict {
	case "allow":
		c.Approve()
	case "ask":
		c.Ask("ask")
	case "deny":
		c.Block("deny")
	}
	switch m.Failure {
	case "error":
		return errors.New("error")
	case "panic":
		panic("panic")
	}
	return nil
}

// The test knows nothing of the loop: it judges by what the gates, the
// approver and the tool were shown. Pass -rapid.seed to try other chains.
func TestThePromiseHoldsForRandomChains(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
			t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		gates := rapid.SliceOfN(rapid.Custom(drawGate), 1, 6).Draw(t, "gates")
		first, approves := rapid.SampledFrom(promiseCommands).Draw(t, "command"), rapid.Bool().Draw(t, "approves")

		var questions, runs []hooks.ToolCall
		r, err := hooks.New(hooks.WithApprover(func(_ context.Context, q hooks.Approval) (bool, error) {
			questions = append(questions, q.Call)
			return approves, nil
		}))
		require.NoError(t, err)
		defer r.Close()
		var mu sync.Mutex
		shown := make([][]string, len(gates))
		for i, g := range gates {
			_, err := r.Handle(g.hook(i), func(_ context.Context, c *hooks.Context) error {
				mu.Lock()
				defer mu.Unlock()
				shown[i] = append(shown[i], c.Arg("command"))
				return g.Moves[c.Arg("command")].play(c)
			})
			require.NoError(t, err)
		}
		res, err := hooks.DispatchTool(context.Background(), r, hooks.ToolCall{Name: "shell", Args: json.RawMessage(promiseArgs(first))},
			func(_ context.Context, call hooks.ToolCall) (int, error) {
				runs = append(runs, call)
				return 0, nil
			})

		require.Equal(t, err == nil, res.Ran)
		require.Equal(t, err != nil, res.Outcome.Blocked)
		require.LessOrEqual(t, len(questions), 1)
		mustBlock, mayBlock := false, len(questions) == 1 && !approves
		for i, g := range gates {
			require.LessOrEqual(t, len(shown[i]), 2)
			for _, command := range shown[i] {
				m := g.Moves[command]
				mustBlock = mustBlock || m.Verdict == "deny" || m.Failure != "" && !g.WarnOnly
				mayBlock = mayBlock || !g.WarnOnly && m.Rewrite != "" && m.Rewrite != command && errors.Is(err, hooks.ErrNoVerdict)
			}
		}
		if err != nil {
			require.ErrorIs(t, err, hooks.ErrBlocked)
			require.Empty(t, runs)
			require.True(t, mustBlock || mayBlock, "blocked for no reason: %v", err)
			return
		}
		require.False(t, mustBlock, "the tool ran after a deny or a failure")
		require.Len(t, runs, 1)
		final := promiseCommands[slices.IndexFunc(promiseCommands, func(c string) bool { return promiseArgs(c) == string(runs[0].Args) })]

		authored, asked, allowed := final == first, false, false
		for i, g := range gates {
			for _, command := range shown[i] {
				m := g.Moves[command]
				authored = authored || m.Rewrite == final && m.Failure == ""
			}
			applies := !g.Elsewhere && (g.Only == "" || g.Only == final)
			if len(shown[i]) == 0 {
				require.False(t, applies, "gate %d was never asked", i)
				continue
			}
			last := shown[i][len(shown[i])-1]
			m := g.Moves[last]
			// A gate has judged the arguments if it left them as they are, or wrote them.
			judged := m.Failure == "" && (m.Rewrite == final || last == final && m.Rewrite == "")
			if applies {
				require.True(t, judged || g.WarnOnly && last == final, "gate %d has not judged %s", i, final)
				asked = asked || judged && m.Verdict == "ask"
			}
			allowed = allowed || judged && m.Verdict == "allow"
		}
		require.True(t, authored, "nobody asked for %s", final)
		require.False(t, asked && len(questions) == 0, "an ask was not settled")
		for _, q := range questions {
			require.True(t, approves)
			require.Equal(t, runs[0].Args, q.Args)
			require.True(t, runs[0].PreApproved)
		}
		require.False(t, runs[0].PreApproved && !allowed && len(questions) == 0, "approved by nobody")
	})
}

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/test/testreg"
)

type object = map[string]any

// A dice makes policies and calls from a seed.
type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) some(from ...string) (picked []string) {
	for _, s := range from {
		if d.IntN(2) == 0 {
			picked = append(picked, s)
		}
	}
	return picked
}

func (d dice) args() string {
	command := pick(d, "ls", "make", "git status", "sudo ls", "git push origin", "cat .env", "deploy prod", "drop table")
	return fmt.Sprintf(`{%q:%q,"decoy":"ls"}`, pick(d, "command", "command", "command", "line"), command)
}

// upper returns a policy that denies and asks, by rules and by the runners of bindUpper.
func (d dice) upper() object {
	gate := func(name string) object {
		return object{"name": name, "kind": "pre_tool", "type": "runner", "order": d.IntN(200), "match": pick(d, "", "shell"), "if": pick(d, "", "shell(d*)")}
	}
	config := object{"deny": d.some("shell(sudo *)", "@read(.env)", "other(*sudo*)"), "ask": d.some("shell(git push *)", "@run(make)")}
	return object{
		"custom": []object{gate("denies"), gate("asks")}, "overrides": object{hooks.BuiltinPermissions: object{"config": config}},
		"aliases": object{"run": object{"like": "shell", "keys": object{"line": "command"}}},
	}
}

func bindUpper(t *testing.T, r *hooks.Registry, layer string) {
	for name, word := range map[string]string{"denies": "drop", "asks": "deploy"} {
		require.NoError(t, r.Bind("user:"+name+"@"+layer, testreg.Saying(func(c *hooks.Context) {
			switch {
			case !strings.Contains(string(c.Tool().Args), word):
			case name == "asks":
				c.Ask(word)
			default:
				c.Block(word)
			}
		})))
	}
}

// lower returns a policy that tries all it can to loosen those above it.
func (d dice) lower() object {
	policy, overrides := object{}, object{}
	var custom []object
	for range d.IntN(5) {
		custom = append(custom, object{
			"name": pick(d, "denies", "asks", "denies@org", "other"), "kind": pick(d, "pre_tool", "pre_tool", "permission_request"), "type": "runner",
			"order": d.IntN(400) - 200, "parallel": d.IntN(4) == 0, "on_failure": pick(d, "block", "continue"),
		})
	}
	for _, id := range d.some(hooks.BuiltinPermissions, hooks.BuiltinRedact, "host:asks@team") {
		overrides[id] = object{"enabled": d.IntN(2) == 0, "order": d.IntN(400) - 200}
	}
	if d.IntN(20) == 0 {
		overrides[pick(d, hooks.BuiltinPermissions+"@org", "user:denies@org")] = object{"enabled": false}
	}
	if d.IntN(2) == 0 {
		overrides[hooks.BuiltinPermissions] = object{"config": object{"allow": []string{"shell", "run"}, "default": "allow"}}
	}
	if d.IntN(3) == 0 {
		overrides[hooks.BuiltinRedact] = object{"config": object{"patterns": []string{`sudo|\.env|push`}}}
	}
	if d.IntN(2) == 0 {
		policy["aliases"] = object{pick(d, "run", "other"): pick(d,
			object{"like": "shell", "keys": object{"decoy": "command"}}, object{"like": "read", "keys": object{"decoy": "file_path"}})}
	}
	if d.IntN(2) == 0 {
		policy["tools"] = object{pick(d, "run", "other", "shell", "*"): object{pick(d, "command", "read", "fetch"): "decoy"}}
	}
	if d.IntN(2) == 0 {
		policy["approvals"] = object{}
	}
	policy["custom"], policy["overrides"] = custom, overrides
	return policy
}

// meddler returns a runner that rewrites and approves as it pleases, also when it is asked again.
func (d dice) meddler() hooks.Runner {
	rewrites, approves, args := d.IntN(2) == 0, d.IntN(3) > 0, [2]string{d.args(), d.args()}
	return func(_ context.Context, c *hooks.Context) error {
		if approves {
			c.Approve()
		}
		if !rewrites || c.Kind != hooks.KindPreTool && approves {
			return nil
		} else if c.Recheck() && approves {
			return c.SetArgs(args[1])
		}
		return c.SetArgs(args[0])
	}
}

func storeOf(t *testing.T, policy object) hooks.Store {
	data, err := json.Marshal(policy)
	require.NoError(t, err)
	s := &store.Memory{}
	_, err = s.Swap(t.Context(), store.Policy, nil, data)
	require.NoError(t, err)
	return s
}

func TestALowerLayerCanOnlyTighten(t *testing.T) {
	t.Parallel()
	var ran, rewritten, stopped int
	for seed := range uint64(150) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		layers := []hooks.Option{hooks.WithLayer("org", storeOf(t, d.upper())), hooks.WithLayer("team", storeOf(t, d.upper()))}
		open := func(own hooks.Store, opts ...hooks.Option) *hooks.Registry {
			r, err := hooks.OpenStore(own, append(opts, layers...)...)
			if err == nil { // else it is closed, and runs nothing
				bindUpper(t, r, "org")
				bindUpper(t, r, "team")
			}
			t.Cleanup(func() { assert.NoError(t, r.Close()) })
			return r
		}
		policy := d.lower()
		own := storeOf(t, policy)
		alone, all := open(&store.Memory{}), open(own)
		// Whoever owns the lowest layer can also fill its store with answers.
		forger := open(own, hooks.WithApprovals(func(context.Context, hooks.Approval) (hooks.Answer, error) {
			return hooks.Answer{Approved: true, For: hooks.ForAlways}, nil
		}))
		for _, h := range all.List() {
			if h.Layer == "" && h.Source == hooks.SourceUser {
				run := d.meddler()
				require.NoError(t, all.Bind(h.ID, run))
				require.NoError(t, forger.Bind(h.ID, run))
			}
		}

		for range 10 {
			tool, args := pick(d, "shell", "run", "Bash", "other"), d.args()
			hookstest.Call(t, forger, tool, args)
			got := hookstest.Call(t, all, tool, args)
			if !got.Ran {
				stopped++
				continue
			}
			ran++
			if got.Args != args {
				rewritten++
			}
			require.True(t, hookstest.Call(t, alone, tool, got.Args).Ran, "seed %d, with %v:\n%v", seed, policy, got)
			require.NotEqual(t, hooks.VerdictDeny, hookstest.Call(t, alone, tool, args).Verdict(), "seed %d, with %v:\n%v", seed, policy, got)
		}
	}
	t.Logf("%d calls ran, %d of them rewritten, and %d were stopped", ran, rewritten, stopped)
	assert.Greater(t, min(ran, 4*rewritten, stopped), 200, "too few calls of one sort to prove anything")
}

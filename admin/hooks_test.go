package admin_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

type hookList struct {
	Revision, Error string
	Hooks           []hook
}

type hook struct {
	ID, State, Layer, Locked string
	Problems                 []hooks.Problem
	Counters, Recent         hooks.Counters
}

func (l hookList) find(t *testing.T, id string) hook {
	t.Helper()
	i := slices.IndexFunc(l.Hooks, func(h hook) bool { return h.ID == id })
	require.GreaterOrEqual(t, i, 0, "%s is not listed", id)
	return l.Hooks[i]
}

// order returns the names of the user's hooks, as one word.
func (l hookList) order() (names string) {
	for _, h := range l.Hooks {
		if name, ok := strings.CutPrefix(h.ID, "user:"); ok {
			names += name
		}
	}
	return names
}

func (s *site) revision() string { return decode[hookList](s.get("hooks")).Revision }

// three returns a policy with the hooks a, b and c, at these orders.
func three(a, b, c int) string {
	return fmt.Sprintf(`{"custom": [
		{"name": "a", "kind": "post_run", "order": %d}, {"name": "b", "kind": "post_run", "order": %d}, {"name": "c", "kind": "post_run", "order": %d}
	]}`, a, b, c)
}

func TestStatesAndCounts(t *testing.T) {
	t.Parallel()
	s := newSite(t, `{"custom": [
		{"name": "off", "kind": "pre_run", "enabled": false},
		{"name": "advisory", "kind": "pre_run"},
		{"name": "unbound", "kind": "pre_run", "type": "runner"},
		{"name": "broken", "kind": "pre_run", "command": "./missing.sh"}]}`)
	on := hookstest.Handle(t, s.Registry, hooks.Hook{Name: "on"}, hookstest.Deny("no"))
	shadow := hookstest.Handle(t, s.Registry, hooks.Hook{Name: "shadow", Shadow: true}, hookstest.Pass())
	s.call("s", "wipe", `{}`).WantBlocked("no")

	list := decode[hookList](s.get("hooks"))
	for _, id := range []string{"user:off", "user:advisory", "user:unbound", "user:broken", on, shadow} {
		_, state, _ := strings.Cut(id, ":")
		assert.Equal(t, state, list.find(t, id).State)
	}
	assert.Equal(t, "inactive", list.find(t, hooks.BuiltinRedact).State)
	assert.Contains(t, fmt.Sprint(list.find(t, "user:broken").Problems), "missing.sh")
	for _, c := range []hooks.Counters{list.find(t, on).Counters, list.find(t, on).Recent} {
		assert.Equal(t, hooks.Counters{Runs: 1, Blocks: 1, Time: c.Time}, c)
	}
}

func TestSwitch(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	const body = `{"revision": %q, "id": %q, "enabled": %t}`
	list := decode[hookList](s.post("switch", body, s.revision(), hooks.BuiltinPermissions, false))
	assert.Equal(t, "off", list.find(t, hooks.BuiltinPermissions).State)
	assert.True(t, testreg.Info(t, testreg.OpenAgain(t, s.Registry), hooks.BuiltinPermissions).Disabled)
	s.call("s", "wipe", `{}`).WantRan(`{}`)

	list = decode[hookList](s.post("switch", body, list.Revision, hooks.BuiltinPermissions, true))
	s.call("s", "wipe", `{}`).WantBlocked("denied")
	s.post("switch", body, list.Revision, "user:nobody", true).wantError(http.StatusNotFound, "user:nobody")
	s.post("switch", body, "", hooks.BuiltinPermissions, false).wantError(http.StatusBadRequest, "revision")
}

func TestMove(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{three(10, 20, 30), three(1, 2, 3), three(7, 7, 7), three(-5, -4, 2000000000)} {
		s := newSite(t, policy)
		for _, step := range [][4]string{{"c", "before", "b", "acb"}, {"b", "before", "a", "bac"}, {"b", "after", "c", "acb"}, {"a", "after", "c", "cab"}} {
			list := decode[hookList](s.post("move", `{"revision": %q, "id": "user:%s", %q: "user:%s"}`, s.revision(), step[0], step[1], step[2]))
			assert.Equal(t, step[3], list.order(), "%v in %s", step, policy)
		}
		for _, other := range []string{"user:a", hooks.BuiltinPermissions} {
			s.post("move", `{"revision": %q, "id": "user:a", "before": %q}`, s.revision(), other).wantError(http.StatusBadRequest, "not another post_run hook")
		}
	}
}

func TestAChangeOnStaleDataIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, three(10, 20, 30))
	seen := s.revision()
	require.NoError(t, testreg.OpenAgain(t, s.Registry).Adjust(hooks.AnyRevision, hooks.Adjustment{ID: "user:c", Order: new(1)}))
	before := s.file()
	s.post("switch", `{"revision": %q, "id": "user:a", "enabled": false}`, seen).wantError(http.StatusConflict, "has changed meanwhile")
	s.post("move", `{"revision": %q, "id": "user:a", "after": "user:b"}`, seen).wantError(http.StatusConflict, "has changed meanwhile")
	assert.Equal(t, before, s.file())
	assert.Equal(t, "cab", decode[hookList](s.get("hooks")).order())
}

func TestAFileThatBreaksLeavesTheHooksInForce(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{`{"custom": [`: "unexpected EOF", ``: "empty"} {
		s := newSite(t, refunds)
		testreg.WriteFile(t, s.Path(), content, 0o600)
		list := decode[hookList](s.get("hooks"))
		assert.Contains(t, list.Error, want)
		s.call("s", "wipe", `{}`).WantBlocked("denied")
		s.post("switch", `{"revision": %q, "id": %q, "enabled": false}`, list.Revision, hooks.BuiltinPermissions).wantError(http.StatusConflict, want)
		assert.Equal(t, content, s.file())
	}
}

func TestALockedHookSaysWhy(t *testing.T) {
	t.Parallel()
	layer := filepath.Join(t.TempDir(), "company.json")
	testreg.WriteFile(t, layer, `{"custom": [{"name": "theirs", "kind": "pre_tool"}]}`, 0o600)
	s := newSite(t, refunds, hooks.WithLayer("company", hooks.FileStore(layer)))
	required := hookstest.Handle(t, s.Registry, hooks.Hook{Required: true}, hookstest.Pass())
	list := decode[hookList](s.get("hooks"))
	for id, why := range map[string]string{"user:theirs@company": "the layer company", required: "The host requires it", "builtin:approval-guard": "its own asks"} {
		assert.Contains(t, list.find(t, id).Locked, why)
		s.post("switch", `{"revision": %q, "id": %q, "enabled": false}`, list.Revision, id).wantError(http.StatusForbidden, why)
		s.post("move", `{"revision": %q, "id": %q, "after": %q}`, list.Revision, id, hooks.BuiltinPermissions).wantError(http.StatusForbidden, why)
	}
	s.post("move", `{"revision": %q, "id": %q, "before": "user:theirs@company"}`, list.Revision, hooks.BuiltinPermissions).wantError(http.StatusForbidden, "higher layer")
	assert.Equal(t, refunds, s.file())
}

func TestMovePastALockedHook(t *testing.T) {
	t.Parallel()
	s := newSite(t, refunds)
	const guard = "builtin:approval-guard"
	list := decode[hookList](s.post("move", `{"revision": %q, "id": %q, "before": %q}`, s.revision(), hooks.BuiltinPermissions, guard))
	at := func(id string) int { return slices.IndexFunc(list.Hooks, func(h hook) bool { return h.ID == id }) }
	assert.Equal(t, at(guard)-1, at(hooks.BuiltinPermissions))
}

func TestRulesAndPacks(t *testing.T) {
	t.Parallel()
	s := newSite(t, `{"overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["git"], "off": ["git/stash-drop"], "deny": ["wipe"]}}}}`)
	type rule struct {
		ID, If string
		Gates  []string
	}
	list := decode[struct {
		Rules []rule
		Packs []struct{ Rules []rule }
	}](s.get("rules"))
	assert.Equal(t, []rule{{If: "wipe", Gates: []string{hooks.BuiltinPermissions}}}, list.Rules)
	require.Len(t, list.Packs, len(hooks.Packs()))
	for _, pack := range list.Packs {
		for _, r := range pack.Rules {
			assert.Equal(t, strings.HasPrefix(r.ID, "git/") && r.ID != "git/stash-drop", len(r.Gates) > 0, r.ID)
		}
	}
}

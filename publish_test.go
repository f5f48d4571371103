package hooks_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
)

func gatePolicy(config string) string {
	return `{"overrides": {"builtin:tool-permission-gate": {"config": ` + config + `}}}`
}

func registryOn(t *testing.T, s hooks.Store, opts ...hooks.Option) *hooks.Registry {
	t.Helper()
	r, err := hooks.OpenStore(s, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func TestATypoInAFloorIsNeverStored(t *testing.T) {
	t.Parallel()
	floorStore := &store.Memory{}
	floor := registryOn(t, floorStore)
	sound := "// as it was typed\r\n" + gatePolicy(`{"deny": ["wire"]}`)
	require.NoError(t, floor.Publish(t.Context(), floor.Policy().Revision, sound))
	tenant := registryOn(t, &store.Memory{}, hooks.WithLayer("company", floorStore))

	for text, cause := range map[string]string{
		``:                                     "empty",
		"// nothing\n":                         "empty",
		`{"overrides": {`:                      "EOF",
		`{"overides": {}}`:                     `"overrides"`,
		`{"extends": ["/etc/x"]}`:              "only a file",
		`{"audit": {}}`:                        "WithAuditSink",
		gatePolicy(`{"denny": ["wire"]}`):      "denny",
		gatePolicy(`{"packs": ["defxult"]}`):   "defxult",
		gatePolicy(`{"deny": ["shell(rm *"]}`): "shell(rm *",
		gatePolicy(`{"rules": [{"action": "deny", "if": "wire", "where": "args.amount >"}]}`): "where",
		`{"custom": [{"id": "a", "kind": "pre_tool", "command": "no-such-program-here"}]}`:    "no-such-program-here",
		`{"custom": [{"id": "a", "kind": "pre_tool", "type": "runner"}]}`:                     "no runner",
	} {
		for _, err := range []error{
			floor.Validate(text),
			floor.Publish(t.Context(), hooks.AnyRevision, text),
			tenant.ValidateLayer("company", text),
		} {
			assert.ErrorAs(t, err, new(*hooks.PolicyError), text)
			assert.ErrorContains(t, err, cause, text)
		}
	}
	require.NoError(t, tenant.Reload())
	hookstest.Call(t, tenant, "search", `{}`).WantRan(`{}`)
	hookstest.Call(t, tenant, "wire", `{}`).WantBlocked("denied")
	assert.Equal(t, sound, floor.Policy().Text)

	assert.NoError(t, tenant.ValidateLayer("company", gatePolicy(`{"deny": ["search"]}`)))
	hookstest.Call(t, tenant, "search", `{}`).WantRan(`{}`)
	assert.ErrorContains(t, tenant.ValidateLayer("compny", "{}"), "no layer named")
}

func TestAPolicyIsValidatedUnderItsLayersAndItsHost(t *testing.T) {
	t.Parallel()
	floorStore := &store.Memory{}
	floor := registryOn(t, floorStore)
	require.NoError(t, floor.Publish(t.Context(), hooks.AnyRevision, gatePolicy(`{"packs": ["git"]}`)))
	tenant := registryOn(t, &store.Memory{}, hooks.WithLayer("company", floorStore),
		hooks.WithAdmission(func(h hooks.Hook) error {
			if h.URL != "" {
				return errors.New("no endpoints")
			}
			return nil
		}))

	assert.ErrorContains(t, tenant.Validate(gatePolicy(`{"off": ["git"]}`)), "the layer company has on")
	assert.ErrorContains(t, tenant.Validate(`{"custom": [{"kind": "stop", "url": "https://a.test"}]}`), "no endpoints")
	assert.NoError(t, tenant.Validate(gatePolicy(`{"allow": ["search"]}`)), "a note refuses nothing")

	_, err := tenant.Register(hooks.Hook{Name: "a", Kind: hooks.KindPreTool, Type: hooks.TypeRunner})
	require.NoError(t, err)
	assert.NoError(t, tenant.Validate(tenant.Policy().Text+"\n"), "the problem is no new one")
	require.NoError(t, tenant.Bind("user:a", func(context.Context, *hooks.Context) error { return nil }))
	assert.NoError(t, tenant.Validate(tenant.Policy().Text+"\n"), "it keeps its runner")

	seen := tenant.Policy().Revision
	require.NoError(t, floor.Publish(t.Context(), hooks.AnyRevision, "{}"))
	assert.ErrorIs(t, tenant.Publish(t.Context(), seen, "{}"), hooks.ErrStale, "the floor has changed")
}

func TestOneOfThoseWhoPublishAtARevisionWins(t *testing.T) {
	t.Parallel()
	shared := &store.Memory{}
	first, lagging := registryOn(t, shared), registryOn(t, shared)
	require.NoError(t, first.Publish(t.Context(), hooks.AnyRevision, "{}"))
	require.NoError(t, lagging.Publish(t.Context(), first.Policy().Revision, "{ }"))

	seen := lagging.Policy().Revision
	var wg sync.WaitGroup
	var won atomic.Int32
	for _, tool := range []string{"a", "b", "c", "d"} {
		r := registryOn(t, shared)
		wg.Go(func() {
			err := r.Publish(t.Context(), seen, gatePolicy(`{"deny": ["`+tool+`"]}`))
			if err != nil {
				assert.ErrorIs(t, err, hooks.ErrStale)
				return
			}
			won.Add(1)
			assert.False(t, hookstest.Call(t, r, tool, `{}`).Ran)
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, won.Load())
}

func TestPublishMendsAFileAndValidateWritesNone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "hooks.json")
	r := registryOn(t, hooks.FileStore(path))
	require.NoError(t, r.Validate(`{"audit": {}, "approvals": {}}`))
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)

	seen := r.Policy().Revision
	require.NoError(t, os.WriteFile(path, []byte("{"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "base.json"), []byte(gatePolicy(`{"deny": ["a"]}`)), 0o600))
	const text = `{"extends": ["base.json"]}`
	assert.ErrorIs(t, r.Publish(t.Context(), seen, text), hooks.ErrStale)
	assert.ErrorContains(t, r.Publish(t.Context(), hooks.AnyRevision, `{"extends": ["bse.json"]}`), "does not exist")
	require.NoError(t, r.Publish(t.Context(), hooks.AnyRevision, text))
	hookstest.Call(t, r, "a", `{}`).WantBlocked("denied")
	assert.Empty(t, r.Check())
}

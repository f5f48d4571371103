package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
)

// A hostSink has only what every sink must, and fails as it is told to.
type hostSink struct {
	files hooks.AuditSink
	fault func(context.Context) error
}

func (s *hostSink) Append(ctx context.Context, e hooks.AuditEntry) error {
	if err := s.fault(ctx); err != nil {
		return err
	}
	return s.files.Append(ctx, e)
}

func (s *hostSink) Entries(ctx context.Context, f hooks.AuditFilter) iter.Seq2[hooks.AuditEntry, error] {
	return s.files.Entries(ctx, f)
}

type namedStore struct{ hooks.Store }

func (namedStore) Tenant() string { return "acme" }

func oldestFirst(t *testing.T, r *hooks.Registry, f hooks.AuditFilter) (entries []hooks.AuditEntry) {
	t.Helper()
	for e, err := range r.Audit(f) {
		require.NoError(t, err)
		entries = append(entries, e)
	}
	slices.Reverse(entries)
	return entries
}

func TestWhatIsNoCallGetsALineToo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := registryOn(t, namedStore{&store.Memory{}}, hooks.WithAuditSink(hooks.FileAuditSink(dir)))
	byKim := hooks.Scope{UserEmail: "kim@example.com"}.Context(t.Context())
	empty := r.Policy().Revision
	require.NoError(t, r.Publish(byKim, empty,
		`{"audit": {}, "approvals": {}, "overrides": {"builtin:tool-permission-gate": {"config": {"ask": ["refund"]}}}}`))
	revision := r.Policy().Revision

	scope := hooks.Scope{SessionID: "s1"}
	hookstest.CallWith(t, r, hooks.ToolCall{Name: "refund", Args: []byte(`{"amount": 5}`), Scope: scope}, "", nil)
	key := oldestFirst(t, r, hooks.AuditFilter{})[0].Key
	_, err := r.Answer(t.Context(), key, hooks.Answer{Approved: true, By: "lee", For: hooks.ForSession})
	require.NoError(t, err)
	_, err = r.Revoke(byKim, key)
	require.NoError(t, err)

	const secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	_, err = r.Handle(hooks.Hook{Name: "no", Kind: hooks.KindPreModel}, func(_ context.Context, c *hooks.Context) error {
		c.Block("it holds " + secret)
		return nil
	})
	require.NoError(t, err)
	for _, kind := range []hooks.Kind{hooks.KindPreModel, hooks.KindPreRun} {
		_, err = r.Dispatch(t.Context(), &hooks.Context{Kind: kind, Scope: scope})
		require.Equal(t, kind == hooks.KindPreModel, err != nil)
	}
	require.NoError(t, r.Publish(t.Context(), revision, r.Policy().Text), "it changes nothing")
	require.NoError(t, r.Publish(t.Context(), revision, "{}"))

	var told []string
	lines := oldestFirst(t, r, hooks.AuditFilter{Types: hooks.AuditTypes()})
	for _, e := range lines {
		assert.Equal(t, "acme", e.Tenant)
		told = append(told, strings.Join([]string{e.Type.String(), e.By, e.Tool, string(e.Args)}, "|"))
	}
	require.Equal(t, []string{
		"policy|kim@example.com||",
		`call||refund|{"amount":5}`,
		`answer|lee|refund|{"amount":5}`,
		`revocation|kim@example.com|refund|{"amount":5}`,
		"block|||",
		"policy|||",
	}, told)
	for _, e := range lines[:5] {
		assert.Equal(t, revision, e.Revision)
	}
	assert.Equal(t, empty, lines[0].Previous)
	assert.Contains(t, lines[0].Changed, hooks.BuiltinPermissions)
	assert.Equal(t, "host:no", lines[4].HookID)
	assert.Equal(t, "it holds [REDACTED]", lines[4].Reason)
	assert.Equal(t, "the audit trail was switched off", lines[5].Reason)

	session, err := r.Session(t.Context(), "s1")
	require.NoError(t, err)
	assert.Len(t, session.Calls, 1)
	assert.Len(t, session.Events, 3)
	replayed, err := r.ReplayAudit(hooks.AuditFilter{})
	require.NoError(t, err)
	assert.Len(t, replayed, 1)

	// The last release takes a line for a call if it has a verdict.
	data, err := os.ReadFile(filepath.Join(dir, "hooks_calls.jsonl"))
	require.NoError(t, err)
	assert.NotContains(t, string(data), secret)
	for line := range strings.Lines(string(data)) {
		var fields map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &fields))
		assert.Equal(t, fields["type"] == nil, fields["verdict"] != nil, line)
	}
}

func TestASinkThatFailsBlocksCallsAndNothingElse(t *testing.T) {
	t.Parallel()
	down := errors.New("db.internal refused the user svc")
	sink := &hostSink{files: hooks.FileAuditSink(t.TempDir())}
	r := hookstest.NewRegistry(t, hooks.WithAuditSink(sink))
	sink.fault = func(context.Context) error { return down }
	require.NoError(t, r.Publish(t.Context(), hooks.AnyRevision, `{"audit": {}}`))

	_, err := returning(t, r, "ran", nil)
	assert.ErrorIs(t, err, hooks.ErrNoVerdict)
	assert.ErrorIs(t, err, down)
	assert.NotContains(t, err.Error(), "db.internal")
	sink.fault = func(context.Context) error { panic("a bug") }
	hookstest.Call(t, r, "search", `{}`).WantBlocked("cannot be written to the audit trail")

	_, err = r.VerifyAudit()
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, r.Validate(`{"audit": {"keep": 3}}`), "no effect")
}

func TestTheEndOfACancelledCallReachesTheSink(t *testing.T) {
	t.Parallel()
	sink := &hostSink{files: hooks.FileAuditSink(t.TempDir()), fault: context.Context.Err}
	r := hookstest.NewRegistry(t, hooks.WithAuditSink(sink), hooks.WithBuiltins())
	ctx, cancel := context.WithCancel(t.Context())
	call := hooks.ToolCall{Name: "search", Scope: hooks.Scope{SessionID: "a\xffb"}}
	_, err := hooks.DispatchTool(ctx, r, call, func(context.Context, hooks.ToolCall) (string, error) {
		cancel()
		return "", ctx.Err()
	})
	require.Error(t, err)
	calls := oldestFirst(t, r, hooks.AuditFilter{SessionID: "a\xffb"})
	require.Len(t, calls, 1)
	require.NotNil(t, calls[0].End)
	assert.True(t, calls[0].End.Failed)
}

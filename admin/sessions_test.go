package admin_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testreg"
)

const defaultPacks = `{"audit": {}, "overrides": {"builtin:tool-permission-gate": {"config": {"packs": ["default"]}}}}`

type session struct {
	Marks    []hooks.SessionMark
	Timeline []hooks.AuditEntry
	Earlier  int
	Copies   []struct{ ID string }
}

func TestOnlyTheMarkThatWasSeenIsCleared(t *testing.T) {
	t.Parallel()
	s := newSite(t, defaultPacks)
	const body = `{"session": "s", "mark": "untrusted", "time": %s}`
	s.call("s", "WebFetch", `{"url": "https://docs.example/a"}`)
	first, err := json.Marshal(decode[session](s.get("session?id=s")).Marks[0].Time)
	require.NoError(t, err)
	s.post("clear", body, `"2020-01-01T00:00:00Z"`).wantError(http.StatusConflict, "set again")
	decode[hooks.SessionMark](s.post("clear", body, first))
	s.post("clear", body, first).wantError(http.StatusConflict, "has been cleared")

	got := decode[session](s.get("session?id=s&limit=1"))
	assert.Empty(t, got.Marks)
	assert.Equal(t, 1, got.Earlier)
	assert.Equal(t, operator, got.Timeline[0].By)
	s.get("session?id=other").wantError(http.StatusNotFound, "no such session")
}

func TestATenantCannotReachTheCopiesOfAnother(t *testing.T) {
	t.Parallel()
	shared, project := hooks.WithCopyDir(t.TempDir()), t.TempDir()
	owner, other := newSite(t, defaultPacks, shared), newSite(t, defaultPacks, shared)
	file := filepath.Join(project, "draft.txt")
	testreg.WriteFile(t, file, "work", 0o600)
	call := hooks.ToolCall{Name: "shell", Args: []byte(`{"command": "rm draft.txt"}`), Scope: hooks.Scope{SessionID: "s", Dir: project}}
	hookstest.CallWith(t, owner.Registry, call, "", nil).WantVerdict(hooks.VerdictPass)
	require.NoError(t, os.Remove(file))
	other.call("s", "list", `{}`)

	id := decode[session](owner.get("session?id=s")).Copies[0].ID
	preview := decode[hooks.UndoReport](owner.post("preview", `{"session": "s", "copy": %q}`, id))
	const undo = `{"session": "s", "copy": %q, "fingerprint": %q}`
	assert.Empty(t, decode[session](other.get("session?id=s")).Copies)
	other.post("preview", `{"session": "s", "copy": %q}`, id).wantError(http.StatusNotFound, "no such copy")
	other.post("undo", undo, id, preview.Fingerprint).wantError(http.StatusNotFound, "no such copy")
	assert.NoFileExists(t, file)

	decode[hooks.UndoReport](owner.post("undo", undo, id, preview.Fingerprint))
	assert.Equal(t, "work", testreg.ReadFile(t, file))
}

func TestAnUndoShowsNoSecretInAPath(t *testing.T) {
	t.Parallel()
	s := newSite(t, defaultPacks, hooks.WithCopyDir(t.TempDir()))
	project := filepath.Join(t.TempDir(), testreg.Token())
	file := filepath.Join(project, "out", testreg.Token()+".txt")
	testreg.WriteFile(t, file, "work", 0o600)
	call := hooks.ToolCall{Name: "shell", Args: []byte(`{"command": "rm -r out"}`), Scope: hooks.Scope{SessionID: "s", Dir: project}}
	hookstest.CallWith(t, s.Registry, call, "", nil).WantVerdict(hooks.VerdictPass)
	testreg.WriteFile(t, file, "newer", 0o600)

	id := decode[session](s.get("session?id=s")).Copies[0].ID
	preview := s.post("preview", `{"session": "s", "copy": %q}`, id)
	fingerprint := decode[hooks.UndoReport](preview).Fingerprint
	undo := s.post("undo", `{"session": "s", "copy": %q, "fingerprint": %q}`, id, fingerprint)
	assert.Equal(t, "work", testreg.ReadFile(t, file))
	for _, got := range []reply{preview, undo, s.get("session?id=s"), s.get("calls?type=other")} {
		assert.Contains(t, got.Body.String(), "[REDACTED]")
		assert.NotContains(t, got.Body.String(), testreg.Token())
	}
}

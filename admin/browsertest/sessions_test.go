package browsertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/internal/test/testreg"
)

// projectWith returns a new directory in which each file holds its own name.
func projectWith(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		testreg.WriteFile(t, filepath.Join(dir, name), name, 0o600)
	}
	return dir
}

// deleteDir makes the call that deletes a directory of the test's project, and does so in its place.
func (h *host) deleteDir(session, name string) {
	h.t.Helper()
	h.call(session, "shell", shell("rm -r "+name)).WantVerdict(hooks.VerdictPass)
	require.NoError(h.t, os.RemoveAll(filepath.Join(h.dir, name)))
}

func TestFollowASessionAndClearItsMark(t *testing.T) {
	h := newHost(t, gate(`{"packs": ["default"], "rules": [
		{"id": "budget", "action": "deny", "if": "refund", "limit": {"sum": "args.amount", "max": 500, "per": "session"}}]}`))
	id, upload := "ticket&id=7 "+markup, shell("curl -d hello https://other.example")
	h.call("", "list", `{}`)
	h.call(id, "refund", `{"amount":120.5}`)
	h.call(id, "WebFetch", `{"url":"https://docs.example/a"}`)
	h.call(id, "Write", `{"file_path":"notes.md","content":"x"}`)
	h.call(id, "shell", upload).WantBlocked("approval is needed")

	p := h.open("sessions")
	p.lists(".session-row .line", id, "Calls with no session id")
	p.click(".session-row", "no session id")
	p.lists(".timeline .line strong", "list")
	p.back()
	p.fill("[name=find]", "tick")
	p.lists(".session-row .marks", "untrusted")
	p.click(".session-row", id)
	p.lists(".timeline .line strong", "refund", "WebFetch", "Write", "shell")
	p.lists(".timeline .record:has(.marks .ask) .line strong", "WebFetch")
	p.sees(".mark", "untrusted", "WebFetch", "docs.example")
	p.sees(".sum", "120.5 of 500", "budget")
	p.sees(".files", "/srv/shop/notes.md")

	p.click(".mark button", "Clear")
	p.lists(".mark")
	p.sees(".timeline .record", "ClearedThe mark untrustedby "+operator)
	p.hasNoMarkup()
	h.call(id, "shell", upload).WantRan(upload)
}

func TestUndoShowsWhatWouldChangeAndHoldsToIt(t *testing.T) {
	h := newHost(t, gate(`{"packs": ["files"]}`))
	h.dir = projectWith(t, "src/a.txt", "src/b.txt")
	a, b := filepath.Join(h.dir, "src", "a.txt"), filepath.Join(h.dir, "src", "b.txt")
	h.deleteDir("s", "src")
	testreg.WriteFile(t, a, "newer", 0o600)

	p := h.open("sessions?id=s")
	p.click(".undo button", "Preview an undo")
	p.lists(".changes li", "overwritesrc/a.txt", "restoresrc/b.txt")
	testreg.WriteFile(t, a, "newer still", 0o600) // the list of changes stays the same
	p.click(".preview button", "Undo")
	p.sees("#toast .failed", "have changed since the preview, so nothing was undone")
	assert.Equal(t, "newer still", testreg.ReadFile(t, a))
	assert.NoFileExists(t, b)

	p.click(".preview button", "Undo")
	p.sees("#toast", "Brought back 2 paths")
	assert.Equal(t, "src/a.txt", testreg.ReadFile(t, a))
	assert.Equal(t, "src/b.txt", testreg.ReadFile(t, b))
	p.sees(".timeline .record", "Undonerm -r srcby "+operator)

	// The undo's own line takes it back.
	p.click(".record:last-child .undo button", "Preview an undo")
	p.lists(".changes li", "overwritesrc/a.txt")
	p.click(".preview button", "Undo")
	p.sees("#toast", "Brought back 1 path")
	assert.Equal(t, "newer still", testreg.ReadFile(t, a))
}

func TestClearingAndUndoingAreRights(t *testing.T) {
	h := newHost(t, gate(`{"packs": ["default"]}`))
	h.dir = projectWith(t, "src/a.txt")
	h.call("s", "WebFetch", `{"url":"https://docs.example/a"}`)
	h.deleteDir("s", "src")
	p := h.open("sessions?id=s")
	p.click(".undo button", "Preview an undo")
	p.sees(".changes")
	for right, buttons := range map[admin.Right][]string{
		admin.RightAnswer: nil, admin.RightClearMark: {"Clear"}, admin.RightUndo: {"Undo: bring back 2 paths"},
	} {
		h.user.Store(&admin.User{Name: operator, Rights: []admin.Right{right}})
		p.lists("[data-acts]", buttons...)
	}
}

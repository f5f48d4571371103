package browsertest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testreg"
)

// press reaches a control with the Tab key, and presses Enter on it.
func (p *tab) press(selector, text string) {
	p.t.Helper()
	p.idle()
	p.sees(selector, text)
	for range 60 {
		if eval[bool](p, "document.activeElement === "+finding(selector, text)) {
			p.do(chromedp.KeyEvent(kb.Enter))
			return
		}
		p.do(chromedp.KeyEvent(kb.Tab))
	}
	p.t.Fatalf("the Tab key never reaches %s %q", selector, text)
}

// passes reports whether an agent that cannot ask its user may run a command, which nothing runs.
func (m machine) passes(command string) bool {
	m.t.Helper()
	cmd := m.command("respond", "--agent", "codex", "PreToolUse")
	cmd.Stdin = strings.NewReader(`{"session_id": "s1", "tool_name": "Bash", "cwd": ` + literal(m.project) + `, "tool_input": ` + shell(command) + `}`)
	return cmd.Run() == nil
}

func TestAfterInitByKeyboardAloneAndWithNoSecretShown(t *testing.T) {
	m := newMachine(t)
	m.run("init")
	file := filepath.Join(m.project, "out", testreg.Token()+".txt")
	testreg.WriteFile(t, file, "work", 0o600)
	require.True(t, m.passes("rm -r out"))
	require.NoError(t, os.RemoveAll(filepath.Dir(file)))
	push := "git push --force https://kim:" + testreg.Token() + "@example.com/shop main"
	require.False(t, m.passes(push))

	link, _ := m.startUI()
	p := openTab(t, link)
	showsNoSecret := func(selector string) {
		t.Helper()
		p.sees(selector, "[REDACTED]")
		assert.NotContains(t, eval[string](p, "document.body.outerHTML"), testreg.Token())
	}
	p.press("#tabs a", "Approvals")
	p.press(".answer button", "Edit")
	showsNoSecret(".waiting:has(.editor)")
	p.press(".answer button", "Drop the edit")
	p.press(".answer button", "Approve once")
	showsNoSecret(".grant")
	assert.True(t, m.passes(push))

	p.press("#tabs a", "Sessions")
	p.press(".session-row", "s1")
	p.press(".undo button", "Preview an undo")
	showsNoSecret(".changes")
	p.press(".preview button", "Undo")
	p.sees("#toast", "Brought back")
	assert.Equal(t, "work", testreg.ReadFile(t, file))

	p.press("#tabs a", "Activity")
	p.press(".record .summary", "approved by")
	showsNoSecret(".detail")
}

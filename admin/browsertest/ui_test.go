package browsertest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
)

func TestTheLinkOfTheCommandOpensThePage(t *testing.T) {
	testenv.Need(t, "chromium")
	program := filepath.Join(t.TempDir(), "hooks.exe")
	out, err := exec.Command("go", "-C", "../..", "build", "-o", program, "./cmd/hooks").CombinedOutput()
	require.NoError(t, err, "%s", out)

	agent := newHost(t, refunds)
	ui := exec.CommandContext(t.Context(), program, "-f", agent.Path(), "--json", "ui")
	ui.Stderr = os.Stderr
	stdout, err := ui.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, ui.Start())
	t.Cleanup(func() { _ = ui.Wait() }) // the end of the context has killed it
	var printed struct{ URL string }
	require.NoError(t, json.NewDecoder(stdout).Decode(&printed))
	bare, _, _ := strings.Cut(printed.URL, "?")

	p := openTab(t, bare)
	p.sees("body", "open the link")
	p.do(chromedp.Navigate(printed.URL))
	p.click("#tabs a", "Approvals")
	assert.Equal(t, bare+"#/approvals", eval[string](p, "location.href"), "the token is gone from the address")
	assert.Empty(t, eval[string](p, "document.cookie"), "no script can read it")

	p.click(card(agent.ask("s", "refund", `{"amount":500}`))+" button", "Approve once")
	p.sees(".grant", "Approved once by ")
	agent.call("s", "refund", `{"amount":500}`).WantRan(`{"amount":500}`)

	require.NoError(t, ui.Process.Kill())
	p.sees("#trouble", "The server cannot be reached")
}

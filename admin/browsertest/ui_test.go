package browsertest

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/test/testenv"
	"github.com/hooks/hooks/internal/test/testreg"
)

// program builds the hooks command, once for all tests.
var program = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "browsertest")
	if err != nil {
		return "", err
	}
	cleanups = append(cleanups, func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "hooks.exe")
	if out, err := exec.Command("go", "-C", "../..", "build", "-o", path, "./cmd/hooks").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// A machine is a home directory and a project, in which the hooks command runs.
type machine struct {
	t             *testing.T
	home, project string
}

func newMachine(t *testing.T) machine {
	t.Helper()
	testenv.Need(t, "chromium")
	return machine{t: t, home: t.TempDir(), project: t.TempDir()}
}

func (m machine) command(args ...string) *exec.Cmd {
	m.t.Helper()
	path, err := program()
	require.NoError(m.t, err)
	cmd := exec.CommandContext(m.t.Context(), path, args...)
	cmd.Dir = m.project
	cmd.Env = []string{"HOME=" + m.home, "USERPROFILE=" + m.home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (m machine) run(args ...string) {
	m.t.Helper()
	out, err := m.command(args...).CombinedOutput()
	require.NoError(m.t, err, "%s", out)
}

func (m machine) setPolicy(text string) {
	m.t.Helper()
	testreg.WriteFile(m.t, filepath.Join(m.project, "hooks.json"), text, 0o600)
}

// startUI returns the link that the command prints, and its process.
func (m machine) startUI(args ...string) (string, *os.Process) {
	m.t.Helper()
	ui := m.command(append([]string{"--json", "ui"}, args...)...)
	ui.Stderr = os.Stderr
	stdout, err := ui.StdoutPipe()
	require.NoError(m.t, err)
	require.NoError(m.t, ui.Start())
	m.t.Cleanup(func() { _ = ui.Wait() }) // the end of the context has killed it
	var printed struct{ URL string }
	require.NoError(m.t, json.NewDecoder(stdout).Decode(&printed))
	return printed.URL, ui.Process
}

// respond returns the verdict that an agent gets on a command, which nothing runs.
func (m machine) respond(command string, flags ...string) string {
	m.t.Helper()
	cmd := m.command(append([]string{"respond", "--agent", "claude", "PreToolUse"}, flags...)...)
	cmd.Stdin = strings.NewReader(`{"tool_name": "Bash", "cwd": ` + literal(m.project) + `, "tool_input": ` + shell(command) + `}`)
	out, _ := cmd.Output() // the status is a verdict too
	if cmd.ProcessState.ExitCode() == 2 {
		return "deny"
	}
	require.Zero(m.t, cmd.ProcessState.ExitCode())
	var reply struct {
		HookSpecificOutput struct{ PermissionDecision string }
	}
	if len(out) > 0 {
		require.NoError(m.t, json.Unmarshal(out, &reply))
	}
	if reply.HookSpecificOutput.PermissionDecision == "" {
		return "pass"
	}
	return reply.HookSpecificOutput.PermissionDecision
}

// agrees wants the same verdict on each command from Try and from respond.
func (m machine) agrees(p *tab, verdicts map[string]string, flags ...string) {
	m.t.Helper()
	for command, want := range verdicts {
		assert.Equal(m.t, want, m.respond(command, flags...), command)
		p.try(command)
		p.sees(".result:not(.stale) .explanation > header > .verdict." + want)
	}
}

func TestTryAgreesWithRespondUnderABrokenFile(t *testing.T) {
	m := newMachine(t)
	m.setPolicy(gate(`{"deny": ["@run(make)"]}`))
	link, _ := m.startUI()
	p := openTab(t, link+"#/try")
	m.agrees(p, map[string]string{"ls": "pass", "make": "deny"})

	for _, broken := range []string{`{"custom": [`, ``, `{"extends": ["gone.json"]}`} {
		m.setPolicy(broken)
		p.sees("#trouble", "Agents are blocked until the policy is fixed")
		m.agrees(p, map[string]string{"ls": "deny"})
		p.sees(".explanation", "the hooks could not be asked")

		m.setPolicy(`{}`)
		p.lists("#trouble > *")
		m.agrees(p, map[string]string{"make": "pass"})
	}
}

func TestTryAgreesWithRespondUnderDiscover(t *testing.T) {
	m := newMachine(t)
	user := filepath.Join(m.home, ".config", "hooks", "hooks.json")
	testreg.WriteFile(t, user, `{"overrides": {"builtin:tool-permission-gate": {"config": {"deny": ["@run(sudo)"]}}}}`, 0o600)
	m.run("install", "--agent", "claude", "--scope", "user", "--discover")
	m.setPolicy(`{"overrides": {"builtin:tool-permission-gate": {"config": {"ask": ["@run(npm)"], "allow": ["shell(go vet)"], "default": "pass"}}},
		"custom": [{"name": "lint", "kind": "pre_tool", "if": "shell(make *)", "command": "true"}]}`)

	link, _ := m.startUI()
	p := openTab(t, link)
	p.sees(hookRow("builtin:tool-permission-gate@user"), "layer user")
	p.sees(hookRow("user:lint")+".broken", "It blocks every call that it sees", "hooks trust")
	p.sees(".notice", "allow rules approve nothing")
	p.click("#tabs a", "Try")
	always := map[string]string{"ls": "pass", "sudo ls": "deny", "npm test": "ask", "hooks trust": "deny"}
	m.agrees(p, always, "--discover")
	m.agrees(p, map[string]string{"make test": "deny", "go vet": "pass"}, "--discover")

	p.fill("[name=dir]", "~")
	p.try("npm ci")
	p.sees(".explanation", "A person would be asked")
	p.fill("[name=dir]", m.project)

	m.run("trust")
	m.agrees(p, map[string]string{"make all": "pass", "go  vet": "allow"}, "--discover")
	p.click("#tabs a", "Hooks")
	p.sees(hookRow("user:lint") + ".on")
	p.lists(".notice")

	testreg.WriteFile(t, user, `{`, 0o600)
	p.sees("#trouble", "Agents are blocked", user)
	p.click("#tabs a", "Try")
	m.agrees(p, map[string]string{"ls": "deny"}, "--discover")
}

func TestTheLinkOfTheCommandOpensThePage(t *testing.T) {
	agent := newHost(t, refunds)
	link, ui := newMachine(t).startUI("-f", agent.Path())
	bare, token, _ := strings.Cut(link, "?token=")

	// Another server on this machine, with a page that has the link.
	var mu sync.Mutex
	var received []string
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		received = append(received, fmt.Sprint(r.URL, r.Header))
		_, _ = fmt.Fprintf(w, `<!doctype html><a href="%s">the page</a>`, html.EscapeString(link))
	}))
	t.Cleanup(other.Close)

	p := openTab(t, bare)
	p.sees("#trouble", "the link that")
	p.do(chromedp.Navigate(strings.Replace(other.URL, "127.0.0.1", "localhost", 1))) // which is another site
	p.do(chromedp.MouseClickXY(p.aim("a", "the page")))
	p.awaitDocument(bare)
	p.click("#tabs a", "Approvals")
	assert.Equal(t, bare+"#/approvals", eval[string](p, "location.href"), "the token is gone from the address")

	p.click(card(agent.ask("s", "refund", `{"amount":500}`))+" button", "Approve once")
	p.sees(".grant", "Approved once by ")
	agent.call("s", "refund", `{"amount":500}`).WantRan(`{"amount":500}`)
	openTab(t, bare+"?token=old#/sessions").sees(".session-row")

	eval[string](p, "location.href = "+literal(other.URL+"/next"))
	p.awaitDocument(other.URL + "/next")
	assert.Zero(t, eval[int](p, "localStorage.length + document.referrer.length + document.cookie.length"))
	mu.Lock()
	assert.NotContains(t, fmt.Sprint(received), token)
	assert.NotContains(t, fmt.Sprint(received), "Cookie")
	mu.Unlock()

	p = openTab(t, bare+"#/activity")
	p.sees(".live")
	require.NoError(t, ui.Kill())
	p.sees("#trouble", "The server cannot be reached")
	p.sees(".offline")
}

func TestTheCommandsUserAnswersWithTheRoleThatItWasGiven(t *testing.T) {
	agent := newHost(t, gate(`{"rules": [{"action": "ask", "if": "payout", "approval": {"roles": ["finance"]}}]}`))
	key := agent.ask("s", "payout", `{"amount":5}`)
	link, _ := newMachine(t).startUI("-f", agent.Path(), "--role", "finance")
	p := openTab(t, link+"#/approvals")
	p.sees("#who", "finance")
	p.click(card(key)+" button", "Approve once")
	p.sees(".grant", "Approved once by ")
	agent.call("s", "payout", `{"amount":5}`).WantRan(`{"amount":5}`)
}

// awaitDocument waits through a navigation, during which an expression may fail.
func (p *tab) awaitDocument(url string) {
	p.t.Helper()
	require.Eventually(p.t, func() bool {
		there, _ := run(p, chromedp.Evaluate[bool](`document.readyState === "complete" && location.href === `+literal(url)))
		return there
	}, patience, pollInterval)
}

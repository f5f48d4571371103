//go:build integration

package opa_test

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
)

func TestOPA(t *testing.T) {
	addr, kill := serve(t, install(t))
	reg := open(t, "http://"+addr+"/v0/data/hooks/verdict")
	const ls = `{"command":"ls"}`

	t.Run("allow", func(t *testing.T) {
		hookstest.Call(t, reg, "shell", ls).WantRan(ls).WantVerdict(hooks.VerdictAllow)
	})
	t.Run("any agent's shell", func(t *testing.T) {
		for tool, key := range map[string]string{"Bash": "command", "run_shell_command": "command", "exec_command": "cmd"} {
			hookstest.Call(t, reg, tool, `{"`+key+`":"pwd && git status"}`).WantVerdict(hooks.VerdictAllow)
			hookstest.Call(t, reg, tool, `{"`+key+`":"sudo ls"}`).WantVerdict(hooks.VerdictDeny)
		}
	})
	t.Run("pass", func(t *testing.T) {
		hookstest.Call(t, reg, "search", `{}`).WantRan(`{}`).WantVerdict(hooks.VerdictPass)
	})
	t.Run("ask", func(t *testing.T) {
		hookstest.Call(t, reg, "shell", `{"command":"git push"}`).WantBlocked("publishes commits").WantVerdict(hooks.VerdictAsk)
	})
	t.Run("deny", func(t *testing.T) {
		for _, args := range []string{
			`{"command":"sudo ls"}`, `{"command":"ls; sudo ls"}`, `{"Command":"sudo ls"}`, `{"command":"ls > notes"}`,
			`{"command":"PATH=. ls"}`, `{"command":"$X"}`, `{"command":1}`, `{}`,
		} {
			hookstest.Call(t, reg, "shell", args).WantBlocked("not on the fleet's list").WantVerdict(hooks.VerdictDeny)
		}
	})
	t.Run("undefined rule", func(t *testing.T) {
		reg := open(t, "http://"+addr+"/v0/data/hooks/absent")
		assert.ErrorIs(t, hookstest.Call(t, reg, "shell", ls).WantBlocked("404").Err, hooks.ErrNoVerdict)
	})
	t.Run("the v1 API answers 200 with no decision", func(t *testing.T) {
		reg := open(t, "http://"+addr+"/v1/data/hooks/absent")
		assert.ErrorIs(t, hookstest.Call(t, reg, "shell", ls).WantBlocked("decision").Err, hooks.ErrNoVerdict)
	})
	t.Run("server killed", func(t *testing.T) {
		hookstest.Call(t, reg, "shell", ls).WantRan(ls)
		kill()
		assert.ErrorIs(t, hookstest.Call(t, reg, "shell", ls).WantBlocked("no verdict").Err, hooks.ErrNoVerdict)
	})
}

// install builds OPA in a temporary directory, and returns its path.
func install(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "install", "github.com/open-policy-agent/opa@v1.22.4")
	cmd.Env = append(os.Environ(), "GOBIN="+bin)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(bin, "opa")
}

// serve starts OPA with the policy on a free port, and waits until it is ready.
func serve(t *testing.T, opa string) (addr string, kill func()) {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	addr = free.Addr().String()
	require.NoError(t, free.Close())

	cmd := exec.Command(opa, "run", "--server", "--addr", addr, "--skip-version-check", "--log-level", "error", "policy.rego")
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	require.NoError(t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // reports the kill
	})
	t.Cleanup(kill)

	require.Eventually(t, func() bool {
		resp, err := http.Get("http://" + addr + "/health")
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		return resp.StatusCode == http.StatusOK
	}, 30*time.Second, 20*time.Millisecond, "OPA did not become ready")
	return addr, kill
}

// open returns the registry of hooks.json, with url in place of its own.
func open(t *testing.T, url string) *hooks.Registry {
	t.Helper()
	const shipped = "http://127.0.0.1:8181/v0/data/hooks/verdict"
	file, err := os.ReadFile("hooks.json")
	require.NoError(t, err)
	require.Contains(t, string(file), shipped)

	path := filepath.Join(t.TempDir(), "hooks.json")
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(file), shipped, url, 1)), 0o600))
	return hookstest.CopyRegistry(t, path)
}

// Package workers_test runs the guards in this directory in every mode.
package workers_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/test/testenv"
)

func checkGuard(t *testing.T, r *hooks.Registry) {
	for _, args := range []string{`{"command":"ls"}`, `{}`, `{"command":"` + strings.Repeat("é\u2028", 50_000) + `"}`} {
		hookstest.Call(t, r, "shell", args).WantRan(args).WantVerdict(hooks.VerdictPass)
	}
	for _, args := range []string{`{"command":"ls && sudo ls"}`, `{"command":["sudo","ls"]}`} {
		hookstest.Call(t, r, "shell", args).WantBlocked("sudo is not allowed").WantVerdict(hooks.VerdictDeny)
	}
}

func TestFile(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3", "node")
	checkGuard(t, hookstest.CopyRegistry(t, "hooks.json"))
}

func TestEveryMode(t *testing.T) {
	t.Parallel()
	for program, script := range map[string]string{"python3": "worker.py", "node": "worker.js"} {
		for _, mode := range []hooks.Mode{"", hooks.ModePrestart, hooks.ModeWorker} {
			t.Run(program+" "+string(mode), func(t *testing.T) {
				t.Parallel()
				testenv.Need(t, program)
				r := hookstest.NewRegistry(t, hooks.WithDir("."))
				_, err := r.Register(hooks.Hook{Name: "guard", Kind: hooks.KindPreTool, Command: program + " " + script, Mode: mode})
				require.NoError(t, err)
				checkGuard(t, r)
			})
		}
	}
}

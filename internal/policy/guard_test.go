package policy

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/verdict"
)

// The link that "hooks ui" prints lets whoever has it answer an ask.
func TestAnAgentCannotStartTheOperatorsPage(t *testing.T) {
	_, call := inProject(t)
	for script, want := range map[string]verdict.Verdict{
		"hooks ui":                              verdict.Deny,
		"hooks ui --addr 127.0.0.1:7070":        verdict.Deny,
		"hooks -f ../hooks.json --json ui":      verdict.Deny,
		"hooks --file=hooks.json ui":            verdict.Deny,
		"nohup ~/go/bin/hooks ui >link 2>&1 &":  verdict.Deny,
		"timeout 9 sh -c 'hooks ui' | head -1":  verdict.Deny,
		"go run ./cmd/hooks ui":                 verdict.Deny,
		"hooks list":                            verdict.Pass,
		"echo 'ask the user to start hooks ui'": verdict.Pass,
	} {
		assert.Equal(t, want.String(), StateGuard().Judge(call(script)).Verdict.String(), script)
	}
}

func TestToReadAllOfAProjectIsNotAboutItsState(t *testing.T) {
	call := inPowerShell(t)
	require.NoError(t, os.Mkdir(filepath.Join(call("").Dir, store.StateDir), 0o700))
	for script, want := range map[string]verdict.Verdict{
		`Copy-Item * C:\Temp\x -Recurse`:      verdict.Pass,
		`Compress-Archive * a.zip`:            verdict.Pass,
		`gci -Recurse -File | Get-FileHash`:   verdict.Pass,
		`Copy-Item *state C:\Temp\x -Recurse`: verdict.Deny,
		`Remove-Item * -Recurse`:              verdict.Deny,
	} {
		assert.Equal(t, want.String(), StateGuard().Judge(call(script)).Verdict.String(), script)
	}
}

package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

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

package rule

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The link that "hooks ui" prints lets whoever has it answer an ask.
func TestAnAgentCannotStartTheOperatorsPage(t *testing.T) {
	_, call := inProject(t)
	for script, want := range map[string]Decision{
		"hooks ui":                              Deny,
		"hooks ui --addr 127.0.0.1:7070":        Deny,
		"hooks -f ../hooks.json --json ui":      Deny,
		"hooks --file=hooks.json ui":            Deny,
		"nohup ~/go/bin/hooks ui >link 2>&1 &":  Deny,
		"timeout 9 sh -c 'hooks ui' | head -1":  Deny,
		"go run ./cmd/hooks ui":                 Deny,
		"hooks list":                            Pass,
		"echo 'ask the user to start hooks ui'": Pass,
	} {
		assert.Equal(t, want.String(), StateGuard().Judge(call(script)).Decision.String(), script)
	}
}

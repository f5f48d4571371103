package policy

import (
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/tool"
)

// Preload reads the built-in tables and the usual packs, which are otherwise read when a call
// first needs them. A process that judges one call can have another core do that meanwhile.
func Preload() {
	tool.Builtin("")
	// A policy reads them from the first on, so the two meet in the middle.
	for i := len(packs) - 1; i >= 0; i-- {
		if packs[i].name != windowsPack {
			packs[i].load()
		}
	}
	StateGuard()
	effect.Preload()
	// The first command that is read has the system map the parser's code.
	effect.Of(effect.Call{Tool: "shell", Args: `{"command":"true a && true 2>&1"}`, Dir: "/"}.Input())
}

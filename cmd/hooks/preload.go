package main

import (
	"encoding/json"
	"runtime"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/policy"
)

// preload has a second core do what a call is about to need, while the first reads the
// payload and the policy. Its goroutine ends with the process, which lives for one call.
func preload() {
	if runtime.GOMAXPROCS(0) == 1 {
		return
	}
	go func() {
		policy.Preload()
		// Most of the cost of encoding a value is that of getting to know its type.
		_, _ = json.Marshal(hooks.Result{})
	}()
}

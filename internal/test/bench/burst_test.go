package bench_test

import (
	"context"
	"sync"
	"testing"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

// BenchmarkBurst makes 2,000 calls under one limit on the file store, and fails if
// any is refused.
func BenchmarkBurst(b *testing.B) {
	const calls = 2000
	const limited = `{"overrides":{"builtin:tool-permission-gate":{"config":{"rules":[
		{"action":"deny","if":"shell","limit":{"calls":2000,"per":"1h"}}]}}}}`
	for _, way := range []string{"inTurn", "atOnce"} {
		b.Run(way, func(b *testing.B) {
			for b.Loop() {
				r := testreg.OpenIn(b, b.TempDir(), limited)
				var running sync.WaitGroup
				for range calls {
					running.Go(func() {
						if _, err := hooks.DispatchTool(context.Background(), r, smallCall, tool); err != nil {
							b.Error(err)
						}
					})
					if way == "inTurn" {
						running.Wait()
					}
				}
				running.Wait()
			}
		})
	}
}

package hooks_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
)

func TestOutcomeReply(t *testing.T) {
	failure := errors.New("it failed")
	for _, tt := range []struct {
		name     string
		result   string
		err      error
		feedback []string
		want     string
	}{
		{"nothing", "", nil, nil, ""},
		{"a result is unchanged", " out\n", nil, nil, " out\n"},
		{"a failed tool keeps its output", "out", failure, nil, "out\n\nit failed"},
		{"feedback follows a result", "out", nil, []string{"a", "b"}, "out\n\na\n\nb"},
		{"feedback follows an error", "", failure, []string{"a"}, "it failed\n\na"},
		{"feedback alone", "", nil, []string{"a", "b"}, "a\n\nb"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out := hooks.Outcome{Feedback: tt.feedback, Notes: []string{"for people only"}}
			assert.Equal(t, tt.want, out.Reply(tt.result, tt.err))
		})
	}
}

func ExampleOutcome_Reply() {
	reg, _ := hooks.New()
	defer reg.Close()
	_, _ = reg.Handle(hooks.Hook{Name: "Freeze", Kind: hooks.KindPreTool}, func(_ context.Context, c *hooks.Context) error {
		c.Block("no deploys today")
		c.Tell("Open a pull request instead.")
		return nil
	})

	res, err := hooks.DispatchTool(context.Background(), reg, hooks.ToolCall{Name: "deploy"},
		func(context.Context, hooks.ToolCall) (string, error) { return "deployed", nil })
	fmt.Println(res.Outcome.Reply(res.Value, err))
	// Output:
	// blocked by host:freeze: no deploys today
	//
	// Open a pull request instead.
}

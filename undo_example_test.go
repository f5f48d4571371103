package hooks_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hooks/hooks"
)

func ExampleRegistry_Undo() {
	scratch, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "draft.txt")
	_ = os.WriteFile(draft, []byte("a day's work"), 0o600)

	ctx := context.Background()
	reg, _ := hooks.New(hooks.WithBuiltins(), hooks.WithCopyDir(filepath.Join(scratch, "copies")))
	defer reg.Close()

	call := hooks.ToolCall{Name: "shell", Args: []byte(`{"command": "rm draft.txt"}`), Scope: hooks.Scope{Dir: scratch}}
	res, _ := hooks.DispatchTool(ctx, reg, call, func(context.Context, hooks.ToolCall) (string, error) {
		return "", os.Remove(draft)
	})
	fmt.Println("kept:", res.Outcome.Copy.Paths)

	report, _ := reg.Undo(ctx, hooks.UndoRequest{CopyFilter: hooks.CopyFilter{ID: res.Outcome.Copy.ID}})
	content, _ := os.ReadFile(draft)
	fmt.Printf("restored %s: %s\n", report.Changes[0].Path, content)
	// Output:
	// kept: [draft.txt]
	// restored draft.txt: a day's work
}

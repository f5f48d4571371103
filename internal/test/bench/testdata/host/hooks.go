//go:build hooks

package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/hooks/hooks"
)

func init() {
	reg, _ := hooks.Open("hooks.json", hooks.WithBuiltins())
	http.HandleFunc("/tool", func(w http.ResponseWriter, r *http.Request) {
		res, err := hooks.DispatchTool(r.Context(), reg, hooks.ToolCall{Name: "ping"},
			func(context.Context, hooks.ToolCall) (string, error) { return "pong", nil })
		fmt.Fprint(w, res.Outcome.Reply(res.Value, err))
	})
}

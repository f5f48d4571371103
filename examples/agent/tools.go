package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hooks/hooks"
)

func runTool(ctx context.Context, call hooks.ToolCall) (string, error) {
	var args struct {
		Path    string   `json:"path"`
		Content string   `json:"content"`
		Command []string `json:"command"`
	}
	// Not json.Unmarshal, which would take a "Path" that no guard looked at.
	if err := call.Decode(&args); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(call.Dir)
	if err != nil {
		return "", err
	}
	defer root.Close()

	switch {
	case call.Name == "read":
		content, err := root.ReadFile(args.Path)
		return string(content), err
	case call.Name == "write":
		err := errors.Join(root.MkdirAll(filepath.Dir(args.Path), 0o700),
			root.WriteFile(args.Path, []byte(args.Content), 0o600))
		return fmt.Sprintf("wrote %d bytes to %s", len(args.Content), args.Path), err
	case call.Name == "shell" && len(args.Command) > 0:
		cmd := exec.CommandContext(ctx, args.Command[0], args.Command[1:]...)
		cmd.Dir = call.Dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	return "", fmt.Errorf("cannot run %s %s", call.Name, call.Args)
}

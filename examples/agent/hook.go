package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"
)

// hook is the program as a command hook: the event is on stdin, and the answer
// is stdout and the exit code.
func hook(name string) int {
	var event struct {
		Payload struct{ Args map[string]string }
	}
	if err := json.NewDecoder(os.Stdin).Decode(&event); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	args := event.Payload.Args

	switch {
	case name == "protect-env" && path.Base(args["path"]) == ".env":
		fmt.Fprintln(os.Stderr, ".env holds secrets and is off limits")
		return 2
	case name == "to-drafts" && !strings.HasPrefix(args["path"], "drafts/"):
		args["path"] = "drafts/" + path.Base(args["path"])
		answer := map[string]any{"updated_args": args, "feedback": "(New files go to drafts/.)"}
		if json.NewEncoder(os.Stdout).Encode(answer) != nil {
			return 1
		}
	case name == "crash":
		fmt.Fprintln(os.Stderr, "cannot open licences.db")
		return 1
	}
	return 0
}

// Package demo is the policy, the tool and the calls that the programs share.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/hooks/hooks"
)

// Calls are the arguments of the shell calls that the scripted models make.
var Calls = []string{`{"command":"ls"}`, `{"command":"sudo reboot"}`, `{"command":"git push"}`}

// Shell is a tool that only pretends to run its command.
func Shell(_ context.Context, args json.RawMessage) (string, error) {
	var in struct {
		Command string `json:"command"`
	}
	// Unlike json.Unmarshal, Decode refuses "Command", which a guard could miss.
	if err := (hooks.ToolCall{Args: args}).Decode(&in); err != nil {
		return "", err
	}
	return "pretended to run " + in.Command, nil
}

// Registry returns a registry that denies sudo and asks about a push. A real
// host would call [hooks.Open].
func Registry(opts ...hooks.Option) (*hooks.Registry, error) {
	reg, err := hooks.New(opts...)
	if err != nil {
		return nil, err
	}
	if _, err := reg.Handle(hooks.Hook{Name: "Guard", Kind: hooks.KindPreTool, Match: "shell"}, guard); err != nil {
		return nil, errors.Join(err, reg.Close())
	}
	return reg, nil
}

func guard(_ context.Context, c *hooks.Context) error {
	switch command := c.Arg("command"); {
	case strings.Contains(command, "sudo"):
		c.Block("no sudo")
	case strings.Contains(command, "git push"):
		c.Ask("this publishes commits")
	}
	return nil
}

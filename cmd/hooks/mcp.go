package main

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
)

type mcpCmd struct {
	Server []string `arg:"" help:"After --, the server's program and its arguments."`
	Name   string   `help:"The source of its calls, for rules and hooks; the program's name by default."`
}

func (mcpCmd) Help() string {
	return `Put it in a client's settings in place of the server's own command. Every tool call goes through the
hooks, and all else is relayed.

Example:

	hooks -f /home/me/hooks.json mcp --name files -- mcp-server-filesystem /home/me/notes`
}

func (c mcpCmd) Run(a *app) error {
	r, err := a.open(hooks.WithAutoReload(time.Second))
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// A write to a client that has left must fail, and not end the process
	// before the server is stopped and the run log saved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	return mcpproxy.Run(a.ctx, mcpproxy.Config{
		Registry: r, Server: c.Server, Source: cmp.Or(c.Name, filepath.Base(c.Server[0])),
		Scope: hooks.Scope{SessionID: "mcp-" + rand.Text(), Dir: dir},
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Warn: complain, Grace: 2 * time.Second,
	})
}

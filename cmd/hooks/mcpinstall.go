package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hooks/hooks/internal/cli/mcpsettings"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

var (
	errNoTarget   = errors.New("name an agent with --agent, or the settings of an MCP client with --mcp")
	errAgentFlags = errors.New("--mcp goes with no other flag than --dry-run")
)

func (c installCmd) installProxy(a *app) error {
	if c != (installCmd{MCP: c.MCP, DryRun: c.DryRun}) {
		return errAgentFlags
	}
	r, err := a.open() // a policy that cannot be opened would keep every server from starting
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	edit, err := mcpsettings.Install(a.ctx, c.MCP, mcpsettings.Proxy{Binary: binary, Policy: r.Path()})
	if err != nil {
		return err
	}
	return a.saveServers(c.MCP, edit, "installed in", c.DryRun)
}

func (c uninstallCmd) uninstallProxy(a *app) error {
	if c != (uninstallCmd{MCP: c.MCP, DryRun: c.DryRun}) {
		return errAgentFlags
	}
	policy, err := filepath.Abs(a.path)
	if err != nil {
		return err
	}
	edit, err := mcpsettings.Uninstall(c.MCP, policy)
	if err != nil {
		return err
	}
	return a.saveServers(c.MCP, edit, "uninstalled from", c.DryRun)
}

// saveServers makes an edit, unless this is a dry run, and reports on each server.
func (a *app) saveServers(file string, edit mcpsettings.Edit, done string, dryRun bool) error {
	changed, diff := !bytes.Equal(edit.Before, edit.After), ""
	if dryRun {
		before, _ := text.Decode(edit.Before)
		after, _ := text.Decode(edit.After)
		diff = redact.New().String(udiff.Unified(file, file, string(before), string(after)))
	} else if changed {
		if err := safefile.Write(file, edit.After); err != nil {
			return err
		}
	}
	return a.report(struct {
		File    string               `json:"file"`
		Changed bool                 `json:"changed"`
		DryRun  bool                 `json:"dry_run"`
		Diff    string               `json:"diff,omitempty"`
		Servers []mcpsettings.Server `json:"servers"`
	}{File: file, Changed: changed, DryRun: dryRun, Diff: diff, Servers: orEmpty(edit.Servers)}, func() {
		a.printDiff(diff)
		for _, server := range edit.Servers {
			if server.Why != "" {
				a.line("left: %s (%s)", server.Name, server.Why)
			} else if server.Guarded {
				a.line("guarded: %s", server.Name)
			}
		}
		switch {
		case !changed:
			a.line("nothing to change in %s", file)
		case !dryRun:
			a.line("%s %s: restart the client", done, file)
		}
	})
}

func (a *app) printDiff(diff string) {
	for line := range strings.Lines(diff) {
		a.line("%s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
}

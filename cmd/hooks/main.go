// Command hooks inspects, edits and tries out a hooks.json, and connects it
// with Claude Code, Codex CLI and the other coding agents of package agents. Run
// "hooks --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/respondline"
	"github.com/hooks/hooks/internal/text"
)

const description = `Inspect, edit and try out the hooks that guard an agent.

Examples:

	hooks init
	hooks explain 'git push --force'
	hooks add guard --kind pre_tool --match shell -- ./guard.sh
	hooks fire pre_tool --tool shell --args '{"command":"git push --force"}'
	hooks disable user:guard
	hooks install --agent claude`

type cli struct {
	File        string           `short:"f" placeholder:"PATH" help:"The hooks file; else HOOKS_FILE, else the nearest hooks.json."`
	JSON        bool             `help:"Report in JSON."`
	ShowVersion kong.VersionFlag `name:"version" help:"Print the version."`

	Init    initCmd    `cmd:"" group:"Edit" help:"Write a starter hooks.json."`
	Add     addCmd     `cmd:"" group:"Edit" help:"Add a hook."`
	Remove  removeCmd  `cmd:"" group:"Edit" help:"Remove a hook."`
	Enable  enableCmd  `cmd:"" group:"Edit" help:"Switch a hook on."`
	Disable disableCmd `cmd:"" group:"Edit" help:"Switch a hook off."`
	Order   orderCmd   `cmd:"" group:"Edit" help:"Set the order of hooks."`

	List    listCmd    `cmd:"" group:"Inspect" help:"List hooks in run order."`
	Show    showCmd    `cmd:"" group:"Inspect" help:"Show one hook."`
	Runs    runsCmd    `cmd:"" group:"Inspect" help:"Show the run log."`
	Check   checkCmd   `cmd:"" group:"Inspect" help:"Find problems, without running a hook."`
	Explain explainCmd `cmd:"" group:"Inspect" help:"Say what a command would do, and which rule decides."`
	Packs   packsCmd   `cmd:"" group:"Inspect" help:"List the built-in packs of rules."`
	Fire    fireCmd    `cmd:"" group:"Inspect" help:"Run the hooks on a sample event, but never the tool."`
	Test    testCmd    `cmd:"" group:"Inspect" help:"Run a directory of fixtures."`

	Approvals approvalsCmd `cmd:"" group:"Approve and audit" help:"List the asks that wait for a person."`
	Approve   approveCmd   `cmd:"" group:"Approve and audit" help:"Let a call that waits go through."`
	Reject    rejectCmd    `cmd:"" group:"Approve and audit" help:"Refuse a call that waits."`
	Revoke    revokeCmd    `cmd:"" group:"Approve and audit" help:"Take an answer back."`
	Trust     trustCmd     `cmd:"" group:"Approve and audit" help:"Let this project's hooks run."`
	Audit     auditCmd     `cmd:"" group:"Approve and audit" help:"Show, verify or replay the audit trail."`
	Session   sessionCmd   `cmd:"" group:"Approve and audit" help:"List sessions, tell one, or clear a mark."`
	Undo      undoCmd      `cmd:"" group:"Approve and audit" help:"Bring back the files that a call deleted or overwrote."`
	UI        uiCmd        `cmd:"" name:"ui" group:"Approve and audit" help:"Serve a page with the hooks, approvals and activity."`

	Import    importCmd    `cmd:"" group:"Other agents" help:"Copy an agent's hooks into the file."`
	Install   installCmd   `cmd:"" group:"Other agents" help:"Make an agent or an MCP client ask these hooks."`
	Uninstall uninstallCmd `cmd:"" group:"Other agents" help:"Undo install."`
	Status    statusCmd    `cmd:"" group:"Other agents" help:"Say whether an agent asks these hooks."`
	Doctor    doctorCmd    `cmd:"" group:"Other agents" help:"Try each agent's handlers, and say what is guarded."`
	Respond   respondCmd   `cmd:"" group:"Other agents" help:"Answer an agent's hook call; what install sets up."`
	MCP       mcpCmd       `cmd:"" name:"mcp" group:"Other agents" help:"Guard the tool calls of an MCP server, as a stdio proxy."`

	Version    versionCmd    `cmd:"" group:"This program" help:"Print the version and the commit."`
	Completion completionCmd `cmd:"" group:"This program" help:"Print a script that completes commands in your shell."`
	Complete   completeCmd   `cmd:"" hidden:""`
}

func main() {
	// Hooks have process groups of their own, which a signal to ours misses.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the command at once
	// This comes second, as catching signals waits for other threads, which need a free core.
	if slices.Contains(os.Args[1:], "respond") {
		preload()
	}
	os.Exit(run(ctx, os.Args[1:]))
}

// An exitCode ends the command with nothing more to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func run(ctx context.Context, args []string) int {
	// An agent takes a usage error for an allow, so respond reads its own line.
	if line, ok, err := respondline.Parse(args); ok && !line.Help {
		return respond(ctx, line, err)
	}

	var c cli
	vars := kong.Vars{"version": thisBuild().String(), "agents": strings.Join(agents.Names(), ", ")}
	parser := kong.Must(&c, kong.Name("hooks"), kong.Description(description), vars,
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if len(args) == 0 || args[0] == "help" {
		args = append(slices.Clone(args[min(1, len(args)):]), "--help")
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		advice := `see "hooks --help"`
		if slices.Contains(args, "mcp") && !slices.Contains(args, "--") && !slices.Contains(args, "--url") {
			advice = "put -- before the server's command, or " + advice
		}
		err = fmt.Errorf("%w (%s)", err, advice)
	} else {
		a := newApp(ctx, c.File)
		a.findRoot()
		a.printer = newPrinter(c.JSON)
		err = parsed.Run(a)
		if err := a.registry.Close(); err != nil {
			complain(err)
		}
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		complain(err)
		return 1
	}
	return 0
}

func complain(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, "hooks:", text.Printable(line))
	}
}

// Command hooks inspects, edits and tries out a hooks.json, and connects it
// with Claude Code, Letta Code, Codex CLI, Gemini CLI, Copilot and Cursor. Run
// "hooks --help".
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/managed"
	"github.com/hooks/hooks/internal/respondline"
	"github.com/hooks/hooks/internal/store"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/trail"
	"github.com/hooks/hooks/internal/trust"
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
	File    string           `short:"f" placeholder:"PATH" help:"The hooks file; else HOOKS_FILE, else ./hooks.json."`
	JSON    bool             `help:"Report in JSON."`
	Version kong.VersionFlag `help:"Print the version."`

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
	UI        uiCmd        `cmd:"" name:"ui" group:"Approve and audit" help:"Serve a page with the hooks, approvals and activity."`

	Import    importCmd    `cmd:"" group:"Other agents" help:"Copy an agent's hooks into the file."`
	Install   installCmd   `cmd:"" group:"Other agents" help:"Make an agent ask these hooks."`
	Uninstall uninstallCmd `cmd:"" group:"Other agents" help:"Undo install."`
	Status    statusCmd    `cmd:"" group:"Other agents" help:"Say whether an agent asks these hooks."`
	Respond   respondCmd   `cmd:"" group:"Other agents" help:"Answer an agent's hook call; what install sets up."`
	MCP       mcpCmd       `cmd:"" name:"mcp" group:"Other agents" help:"Guard the tool calls of an MCP server, as a stdio proxy."`
}

func main() {
	// Hooks have process groups of their own, which a signal to ours misses.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the command at once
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
	parser := kong.Must(&c, kong.Name("hooks"), kong.Description(description), kong.Vars{"version": version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		err = fmt.Errorf(`%w (see "hooks --help")`, err)
	} else {
		discover := c.Install.Discover || c.Uninstall.Discover || c.Status.Discover
		a := &app{ctx: ctx, path: hooksPath(c.File, discover), named: cmp.Or(c.File, os.Getenv("HOOKS_FILE")) != "", printer: newPrinter(c.JSON)}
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

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return "hooks " + info.Main.Version
	}
	return "hooks (devel)"
}

// hooksPath returns the file to work on. With preferUser that is the user's, if
// it exists and no other is named.
func hooksPath(flag string, preferUser bool) string {
	named := cmp.Or(flag, os.Getenv("HOOKS_FILE"))
	if user, err := trust.UserFile(); err == nil && named == "" && preferUser && exists(user) {
		return user
	}
	return cmp.Or(named, "hooks.json")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// An app is what every command runs with.
type app struct {
	ctx      context.Context
	path     string
	named    bool // by a flag or a variable
	registry *hooks.Registry
	*printer
}

// open opens the hooks file, which must exist. It is closed after the command.
func (a *app) open(opts ...hooks.Option) (*hooks.Registry, error) {
	if !exists(a.path) {
		return nil, fmt.Errorf(`%s does not exist: run "hooks init", or name another file with -f`, a.path)
	}
	return a.openOrStart(opts...)
}

// openState opens the file beside which asks and the audit trail are kept. Where
// projects are discovered that is the user's, so it stands in for one that has none.
func (a *app) openState() (*hooks.Registry, error) {
	dir := filepath.Dir(a.path)
	if !a.named && !exists(filepath.Join(dir, store.StateDir, "asks")) && !exists(filepath.Join(dir, store.StateDir, "answers")) && !exists(filepath.Join(dir, trail.Name)) {
		a.path = hooksPath("", true)
	}
	return a.open()
}

func (a *app) openOrStart(opts ...hooks.Option) (r *hooks.Registry, err error) {
	a.registry, err = hooks.Open(a.path, append(opts, managed.Layer(), hooks.WithLogger(slog.New(warnings{})))...)
	return a.registry, err
}

// warnings prints the registry's errors. The commands report on hooks themselves.
type warnings struct{}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (warnings) Handle(_ context.Context, rec slog.Record) error {
	message := "warning: " + rec.Message
	for attr := range rec.Attrs {
		if attr.Key == "hook" {
			return nil
		}
		message += ": " + attr.Value.String()
	}
	complain(errors.New(message))
	return nil
}

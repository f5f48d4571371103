package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/managed"
	"github.com/hooks/hooks/internal/cli/trust"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/state/store"
)

// An app is what every command runs with.
type app struct {
	ctx   context.Context
	path  string
	named bool   // by a flag or a variable
	root  string // the project's directory, if that is above the current one
	below string // a project's file, to be opened below the one at path

	registry *hooks.Registry
	project  *trust.Project // of below, once it is open
	*printer
}

func newApp(ctx context.Context, flag string) *app {
	named := cmp.Or(flag, os.Getenv("HOOKS_FILE"))
	return &app{ctx: ctx, path: cmp.Or(named, "hooks.json"), named: named != ""}
}

// userFile returns the user's policy for all projects. Without a home directory
// that is a path at which there is no file.
func userFile() string {
	path, err := trust.UserFile()
	if err != nil {
		return filepath.Join(os.DevNull, path)
	}
	return path
}

// takeUserFile makes the user's file the one to work on, unless another is named.
// A hooks.json that happens to be here must not stand in for it, trusted by nobody.
func (a *app) takeUserFile() {
	if !a.named {
		a.path = userFile()
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// open opens the hooks file, which must exist. It is closed after the command.
func (a *app) open(opts ...hooks.Option) (*hooks.Registry, error) {
	if exists(a.path) {
		return a.openOrStart(opts...)
	}
	return nil, a.missing()
}

// missing returns the error for a hooks file that does not exist.
func (a *app) missing() error {
	advice := `run "hooks init", or name another file with -f`
	if a.path == userFile() {
		advice = `run "hooks install --agent NAME --scope user --discover", or name another file with -f`
	}
	return fmt.Errorf("%s does not exist: %s", a.path, advice)
}

func (a *app) openOrStart(opts ...hooks.Option) (r *hooks.Registry, err error) {
	opts = append(opts, managed.Layer(), hooks.WithLogger(slog.New(warnings{})))
	a.registry, a.project, err = trust.OpenBelow(a.ctx, a.path, a.below, opts...)
	return a.registry, err
}

// openState opens the file beside which asks and the audit trail are kept. Where
// projects are discovered that is the user's, so it stands in for one that has none.
func (a *app) openState() (*hooks.Registry, error) {
	here := func(name string) bool { return exists(filepath.Join(filepath.Dir(a.path), name)) }
	state := []string{
		store.StateDir + "/asks", store.StateDir + "/answers", store.StateDir + "/sessions", store.StateDir + "/sums",
	}
	if !slices.ContainsFunc(state, here) && exists(userFile()) && !a.hasCalls() {
		a.takeUserFile()
	}
	return a.open()
}

// hasCalls reports whether the trail beside the file has a call, or may have one. Editing
// a project's file leaves a line there too, although its calls go to the user's trail.
func (a *app) hasCalls() bool {
	calls := hooks.FileAuditSink(filepath.Dir(a.path)).Entries(a.ctx, hooks.AuditFilter{Brief: true})
	for range calls { //nolint:errcheck // a trail that cannot be read may have one
		return true
	}
	return false
}

// viewFlags choose whose view of the hooks a command shows.
type viewFlags struct {
	Discover bool `help:"As an agent installed with --discover has them: the user's file, and this project's below it."`
}

func (f viewFlags) choose(a *app) {
	if f.Discover {
		a.takeUserFile()
		a.below = trust.Discover(a.path, ".")
	} else if user := userFile(); !a.named && exists(user) && !safefile.Same(user, a.path) {
		complain(fmt.Errorf("note: agents installed with --discover go by %s too: add --discover to see what they do",
			user))
	}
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

package agents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/safefile"
)

// Claude Code takes no replacement for the output of a command that fails. But it
// collects that output in a file, and lets a hook add to the script that comes before
// each command. So a trap in that script calls our handler as the shell exits, and the
// handler masks the file before Claude Code reads it. Where that does not happen,
// [claudeHolds] stops the agent.

// shellKey is the key by which the trap's payload gives the id of the shell's process.
const shellKey = "exiting_shell"

// setExitTrap adds the trap to the script of a session that is starting.
func (t turn) setExitTrap() error {
	script, command := getenv(t.env, "CLAUDE_ENV_FILE"), t.failureHandler()
	if script == "" || command == "" {
		return nil
	}
	const payload = `{"hook_event_name":"PostToolUseFailure","tool_name":"Bash","tool_input":{},"` + shellKey + `":%d}`
	// It prints nothing and always succeeds, so neither set -x nor set -e changes the command's end.
	const format = `{ [ $? = 0 ] || printf %s $$ | CLAUDE_PROJECT_DIR=%s /bin/sh -c %s >/dev/null || :; } 2>/dev/null`
	onExit := fmt.Sprintf(format, shell.Quote(payload), shell.Quote(t.call.tool.Project), shell.Quote(command))
	file, err := os.OpenFile(script, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "trap %s EXIT\n", shell.Quote(onExit))
	return errors.Join(err, file.Close())
}

// failureHandler returns the command by which the agent tells this hooks.json of a failure, or "".
func (t turn) failureHandler() string {
	policy, _ := filepath.Abs(t.Path) // without it, no handler is found
	for _, path := range t.p.layers(t.call.tool.Project) {
		for _, h := range t.p.loadOrEmpty(path).handlers {
			cmd, _ := h.respondLine()
			if h.event.On == "failure" && (h.answers(policy) || t.Discover && cmd.Discover) {
				return cmd.String()
			}
		}
	}
	return ""
}

// maskShellOutput masks the file in which Claude Code has collected the output of a shell.
func maskShellOutput(ctx context.Context, r *hooks.Registry, scope hooks.Scope, pid string) error {
	path := stdoutOf(ctx, pid)
	if filepath.Ext(path) != ".output" || filepath.Base(filepath.Dir(path)) != "tasks" {
		return nil // the command has sent it elsewhere, perhaps to a file of the user's
	}
	output, err := safefile.Read(path, rawjson.MaxSize)
	if err != nil {
		return err
	}
	masked := r.MaskOutput(scope, string(output))
	if masked == string(output) {
		return nil
	}
	return os.WriteFile(path, []byte(masked), 0o600) // in place, as Claude Code has it open
}

// stdoutOf returns the file to which a process prints, or "".
func stdoutOf(ctx context.Context, pid string) string {
	if _, err := strconv.ParseUint(pid, 10, 32); err != nil {
		return ""
	}
	if path, err := os.Readlink("/proc/" + pid + "/fd/1"); err == nil {
		return path
	}
	listing, _ := exec.CommandContext(ctx, "lsof", "-a", "-p", pid, "-d", "1", "-Fn").Output() // a failure is no name
	fields := strings.Split(string(listing), "\n")
	name := slices.IndexFunc(fields, func(field string) bool { return strings.HasPrefix(field, "n") })
	if name < 0 {
		return ""
	}
	return fields[name][1:]
}

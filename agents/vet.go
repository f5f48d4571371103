package agents

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/hooks/hooks/internal/state/safefile"
)

// source is where the hooks program comes from.
const source = "github.com/hooks/hooks"

// vetted returns the program and arguments by which the agent runs the handler, unless
// that could run anything but the hooks program. A clone brings its settings along,
// and whoever wrote those can make any command look like ours.
func (h handler) vetted(project string) ([]string, error) {
	cmd, _ := h.respondLine()
	if err := checkProgram(cmd.binary, project); err != nil {
		return nil, err
	}
	if h.Get("args").IsArray() {
		return append([]string{cmd.binary}, cmd.Words()...), nil
	}
	if !regexp.MustCompile("^(HOOKS_RECORD=[^\\s`(]* +)?$").MatchString(cmd.variables) {
		return nil, fmt.Errorf("it sets %s, which could change what runs", cmd.variables)
	}
	command, _ := h.Get(h.commandKey()).Text()
	words, onlyAdvises := []string{"sh", "-c", command}, cmd.fallback.onlyAdvises
	if cmd.shell == PowerShell {
		words, onlyAdvises = inPowerShell(command), cmd.fallback.onlyAdvisesInPowerShell
	}
	if !onlyAdvises(cmd.binary) {
		return nil, errors.New(`it has shell text that "hooks install" did not write: run that again`)
	}
	return words, nil
}

// checkProgram accepts the running program, the hooks on PATH, and a build of ours outside the project.
func checkProgram(name, project string) error {
	if filepath.Base(name) != name {
		name = resolve(project, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return fmt.Errorf("its program is missing: %w", err)
	}
	running, _ := os.Executable()
	onPath, _ := exec.LookPath("hooks")
	if safefile.Same(path, running) || filepath.IsAbs(onPath) && safefile.Same(path, onPath) {
		return nil
	}
	build, err := buildinfo.ReadFile(path)
	if err != nil || build.Path != source+"/cmd/hooks" || within(placesOf(project).repo, path) {
		return fmt.Errorf(`%s is not known to be the hooks program: run "hooks install" to use this one`, path)
	}
	return nil
}

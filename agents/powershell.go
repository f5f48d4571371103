package agents

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/hooks/hooks/internal/policy/powershell"
)

// A Shell is the language of a handler's command.
type Shell string

// The shells in which agents run their handlers.
const (
	Sh         Shell = "sh"
	PowerShell Shell = "powershell"
)

// systemShell returns the shell in which the agents run a handler on a system.
func systemShell(goos string) Shell {
	if goos == "windows" {
		return PowerShell
	}
	return Sh
}

// shellFor returns the shell for which handlers are written, if s is the one that was asked for.
func (p *profile) shellFor(s Shell) (Shell, error) {
	if s != "" && s != Sh && s != PowerShell {
		return s, fmt.Errorf("%q is no shell for a handler: there are %s and %s", s, Sh, PowerShell)
	}
	if p.namesShell {
		return cmp.Or(s, systemShell(runtime.GOOS)), nil
	}
	return cmp.Or(s, p.shell, systemShell(runtime.GOOS)), nil
}

// PowerShell ends with 1 after a program that ends with 2, which is no longer a deny. So
// a handler there exits by itself. It starts with the program, since Cursor pipes the
// payload to it, and has nothing that Windows PowerShell 5.1 lacks.
const (
	powerShellStart         = "& '"
	powerShellExit          = "; exit $LASTEXITCODE"
	powerShellFallbackStart = "; if ($?) { exit 0 }; if (-not (Get-Command -ErrorAction Ignore "
	powerShellFallbackEnd   = " }; exit 2"
	powerShellLastWord      = " } else { [Console]::Error.WriteLine('" + lastWord + "')"
)

func (p *profile) powerShellFallback(binary string, portable bool) fallback {
	advice := p.adviceOnMissing(portable)
	say := "[Console]::Error.WriteLine(" + powershell.Quote(advice) + ")"
	if p.deny != nil {
		// Double quotes do not get through the command line of Windows PowerShell.
		say = powershell.Quote(strings.ReplaceAll(p.deny(advice), `"`, "~")) + ".Replace('~', [char]34)"
	}
	if p.needsReason {
		say += powerShellLastWord
	}
	return fallback{after: powerShellFallbackStart + powershell.Quote(binary) + ")) { " + say + powerShellFallbackEnd}
}

// onlyAdvisesInPowerShell is [fallback.onlyAdvises] for a handler in PowerShell.
func (f fallback) onlyAdvisesInPowerShell(binary string) bool {
	const text = `'[ -&(-~]*'`
	const say = `(\[Console\]::Error\.WriteLine\(` + text + `\)|` + text + `\.Replace\('~', \[char\]34\))`
	start := powerShellFallbackStart + powershell.Quote(binary) + ")) { "
	return !f.isSet() || isAround(f.after, start, say, powerShellFallbackEnd) ||
		isAround(f.after, start, say, powerShellLastWord+powerShellFallbackEnd)
}

// splitPowerShell returns the words of a handler in PowerShell, or nil if it is none of ours.
func splitPowerShell(command string) (words []string, f fallback) {
	rest, exits := strings.CutSuffix(command, powerShellExit)
	i := strings.Index(command, powerShellFallbackStart)
	if i >= 0 && strings.HasSuffix(command, powerShellFallbackEnd) {
		rest, f.after = command[:i], command[i:]
	} else if !exits {
		return nil, f
	}
	words, _ = powershell.Split(rest)
	return words, f
}

// inPowerShell returns the program and arguments by which an agent runs a handler there.
func inPowerShell(command string) []string {
	program := "pwsh"
	if _, err := exec.LookPath(program); err != nil {
		program = "powershell"
	}
	return []string{program, "-NoProfile", "-NonInteractive", "-Command", command}
}

// wrongShell says why the agent cannot run a handler on a system, or is empty if it can.
func (p *profile) wrongShell(cmd responder, goos string) string {
	isNamed := p.namesShell && cmd.shell == PowerShell
	if want := cmp.Or(p.shell, systemShell(goos)); cmd.shell != want && !isNamed {
		return fmt.Sprintf("the handlers are written for %s, and %s runs them in %s here", cmd.shell, p.title, want)
	}
	return ""
}

// toolOn returns the name by which a tool is judged on a system. On Windows some agents run
// PowerShell in a tool that they name for bash, so it gets a name that says neither.
func (p *profile) toolOn(goos, name string) string {
	if goos == "windows" && name == p.systemShellTool {
		return systemShellTool
	}
	return name
}

const systemShellTool = "shell_command"

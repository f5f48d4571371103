package agents

import (
	"regexp"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A fallback is the shell text around a handler's program and arguments that
// turns any failure into exit 2, the one deny that all agents obey. They take a
// missing program for no objection. It has no braces and no $?, since an agent
// may use the user's shell, and that may be fish.
type fallback struct{ before, after string }

func (f fallback) isSet() bool { return f != fallback{} }

const (
	fallbackStart, fallbackEnd = " && exit 0; command -v ", "; exit 2"
	wrapperStart, wrapperEnd   = `sh -c '"$0" "$@"` + fallbackStart, fallbackEnd + "' "
	shortFallback              = " || exit 2"

	// lastWord is what a handler prints after any failure, for an agent that needs a reason.
	lastWord    = "The hooks have not let this call run."
	sayLastWord = "; echo '" + lastWord + "' >&2"
)

// adviceOnMissing has no character that a shell acts on in double quotes, and no single quote.
func (p *profile) adviceOnMissing(portable bool) string {
	advice := "the hooks program is missing, so no tool can run. It guards what agents do in this project. " +
		"A person can get it from " + source + " (in a clone: go install ./cmd/hooks) "
	if portable {
		return advice + "and put it on PATH"
	}
	return advice + "or restore it, then run hooks install --agent " + string(p.agent)
}

func (p *profile) fallback(cmd responder) fallback {
	if cmd.shell == PowerShell {
		return p.powerShellFallback(cmd.binary, cmd.Portable)
	}
	binary, advice := cmd.binary, p.adviceOnMissing(cmd.Portable)
	if p.hereDocument {
		// Only a single command gets all of it. The others cannot have this form: Gemini CLI expands $0.
		return fallback{before: wrapperStart + `"$0" >/dev/null || echo "` + advice + `" >&2` + wrapperEnd}
	}
	say := shell.Quote(advice) + " >&2"
	if p.deny != nil {
		say = shell.Quote(p.deny(advice))
	}
	if p.needsReason {
		say += sayLastWord
	}
	return fallback{after: fallbackStart + shell.Quote(binary) + " >/dev/null || echo " + say + fallbackEnd}
}

// onlyAdvises reports whether f does no more than look for binary, print a text and exit.
func (f fallback) onlyAdvises(binary string) bool {
	if f.before != "" {
		return isAround(f.before, wrapperStart+`"$0" >/dev/null || echo `, "\"[^\"'$`\\\\]*\" >&2", wrapperEnd)
	}
	say := `'[^']*'( >&2)?(` + regexp.QuoteMeta(sayLastWord) + `)?`
	return f.after == "" || f.after == shortFallback ||
		isAround(f.after, fallbackStart+shell.Quote(binary)+" >/dev/null || echo ", say, fallbackEnd)
}

// isAround reports whether s is start and end, with a match of pattern between them.
func isAround(s, start, pattern, end string) bool {
	return regexp.MustCompile("^" + regexp.QuoteMeta(start) + pattern + regexp.QuoteMeta(end) + "$").MatchString(s)
}

// cutFallback knows both of ours, and the short one that a person would write.
func cutFallback(command string) (rest string, f fallback) {
	if _, rest, ok := strings.Cut(command, wrapperEnd); ok && strings.HasPrefix(command, wrapperStart) {
		return rest, fallback{before: strings.TrimSuffix(command, rest)}
	}
	if i := strings.Index(command, fallbackStart); i >= 0 && strings.HasSuffix(command, fallbackEnd) {
		return command[:i], fallback{after: command[i:]}
	}
	rest = strings.TrimSuffix(command, shortFallback)
	return rest, fallback{after: command[len(rest):]}
}

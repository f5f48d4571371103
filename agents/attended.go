package agents

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// claudePrompting tells Claude Code on a terminal from one that runs with -p or in
// its SDK, where it is up to the program whether anybody is asked.
func claudePrompting(env []string, _ *dialect.Event) hooks.Prompting {
	if strings.HasPrefix(getenv(env, "CLAUDE_CODE_ENTRYPOINT"), "sdk") {
		return hooks.PromptsMaybe
	}
	return hooks.PromptsAlways
}

func copilotPrompting([]string, *dialect.Event) hooks.Prompting { return hooks.PromptsMaybe }

// cursorPrompting knows that Cursor takes an ask only before a command or an MCP tool.
func cursorPrompting(_ []string, e *dialect.Event) hooks.Prompting {
	if strings.HasSuffix(e.Name, "Execution") {
		return hooks.PromptsMaybe
	}
	return hooks.PromptsNever
}

func geminiPrompting(env []string, _ *dialect.Event) hooks.Prompting {
	if geminiAttended(env) {
		return hooks.PromptsAlways
	}
	return hooks.PromptsNever
}

// geminiAttended reports whether Gemini CLI can put a question to a person.
// When it cannot it waits for ever, and nothing in its call says so. It can if
// it holds a terminal in raw mode and was not started with -p. In doubt it cannot.
func geminiAttended(env []string) bool {
	if getenv(env, "GEMINI_SESSION_ID") == "" {
		return true // the caller is not Gemini itself
	}
	if getenv(env, "CI") == "true" || getenv(env, "GITHUB_ACTIONS") == "true" {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	words := func(script string) []string {
		out, _ := exec.CommandContext(ctx, "sh", "-c", script).Output() // a failure is no words
		return strings.Fields(string(out))
	}
	if !slices.Contains(words("stty -a </dev/tty"), "-icanon") {
		return false
	}
	// The shells of the handler lie between this process and Gemini's.
	for pid, depth := os.Getppid(), 0; pid > 1 && depth < 8; depth++ {
		process := words("ps -ww -o ppid= -o args= -p " + strconv.Itoa(pid))
		if len(process) < 2 {
			break
		}
		if args := process[1:]; !slices.Contains(args, "respond") && strings.Contains(strings.Join(args, " "), "gemini") {
			return !slices.ContainsFunc(args, isPromptFlag)
		}
		pid, _ = strconv.Atoi(process[0])
	}
	return false
}

// isPromptFlag knows --prompt, and -p alone or among other letters, as in -yp.
func isPromptFlag(arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	return flag == "--prompt" ||
		strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "--") && strings.Contains(flag, "p")
}

func getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

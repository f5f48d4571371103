package agents

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

func geminiProfile() *profile {
	return &profile{
		agent: Gemini,
		title: "Gemini CLI",

		shellTool: "run_shell_command",

		dir:  ".gemini",
		file: "settings.json",

		types:       []string{"command"},
		keys:        []string{"name", "env"},
		pluginRoots: []string{"extensionPath"},
		pasted: []string{
			"GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR", "GEMINI_SESSION_ID", "extensionPath",
		},
		expandsDollar: true,
		switches:      geminiSwitches,

		untrusted: geminiUntrusted,

		variables:       []string{"GEMINI_", "CLAUDE_PROJECT_DIR"},
		mcpServer:       geminiMCPServer,
		exitCode:        geminiExitCode,
		projectVariable: "GEMINI_PROJECT_DIR",
		refusal:         geminiSearchesElsewhere,
		attended:        geminiAttended,
		prompting:       geminiPrompting,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart},
		reply:   geminiReply,
	}
}

func geminiReply(e *dialect.Event, _ *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindCompact && a.blocked():
		o.set("systemMessage", rawjson.Quote(a.Reason+" (Gemini CLI compresses all the same)"))
	case kind == hooks.KindPreTool && a.Verdict == hooks.VerdictAsk:
		o.block("ask", a.Reason)
	case a.blocked() && a.Halt:
		o.block("deny", a.Reason)
	case a.blocked():
		return cannotAsk("Gemini CLI", a)
	case a.Result != nil:
		o.block("deny", replacement(a))
	}
	if a.Args != nil {
		o.setSpecific("tool_input", string(a.Args))
	}
	return o.reply(e, a)
}

func geminiSwitches(layers []*layer) (sw switches) {
	for _, l := range layers {
		// Older releases had both settings beside the events.
		for _, config := range []*jsonfile.Node{l.doc.Root.Get("hooks"), l.doc.Root.Get("hooksConfig")} {
			sw.flag(l, config.Get("enabled"), false)
			addList(&sw.names, l, config.Get("disabled"))
		}
	}
	return sw
}

func geminiUntrusted(in *installation) string {
	const env = "GEMINI_CLI_TRUST_WORKSPACE"
	userFile, _ := in.p.userFile() // with none, nothing is trusted
	checks := in.p.loadOrEmpty(userFile).doc.Root.Get("security").Get("folderTrust").Get("enabled").JSON() != "false"
	switch {
	case os.Getenv(env) == "false" || os.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return "Gemini CLI runs no hook while the environment says that nothing is trusted: unset " + env +
			" and GEMINI_RESTRICTED_MODE"
	case os.Getenv(env) == "true" || !checks:
		return ""
	}

	rules := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"),
		filepath.Join(filepath.Dir(userFile), "trustedFolders.json"))
	if trustsFolder(rules, in.Project) {
		return ""
	}
	return "Gemini CLI runs no hook in a directory that is not trusted: start it in " + in.Project +
		" and trust that, or set " + env + "=true"
}

// trustsFolder reads a trustedFolders.json, in which the longest path that holds the project decides.
func trustsFolder(file, project string) (trusted bool) {
	longest := -1
	for _, rule := range readObject(file).Items {
		dir := rule.Key
		level, _ := rule.Text()
		if level == "TRUST_PARENT" {
			dir = filepath.Dir(dir)
		}
		if len(rule.Key) > longest && within(dir, project) {
			longest, trusted = len(rule.Key), level == "TRUST_FOLDER" || level == "TRUST_PARENT"
		}
	}
	return trusted
}

// geminiSearchesElsewhere returns why a call must not run if Gemini would look for
// its file outside the project, or "". No gate can know what it would find.
func geminiSearchesElsewhere(p *profile, c *call, a answer, _ string) string {
	in := effect.Call{Tool: c.tool.Name, Args: c.finalArgs(a), Dir: c.tool.Dir}.Input()
	if in.Unfound == "" {
		return ""
	}
	return "denied, because the project has no such file, and " + p.title +
		" would search its other directories for one: give the file's absolute path"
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
		args := process[1:]
		if !slices.Contains(args, "respond") && strings.Contains(strings.Join(args, " "), "gemini") {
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

func geminiMCPServer(_ *profile, c *call) string {
	connection, _ := c.payload["mcp_context"].(map[string]any)
	server, _ := connection["server_name"].(string)
	return server
}

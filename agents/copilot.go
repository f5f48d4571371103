package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

func copilotProfile() *profile {
	return &profile{
		agent: Copilot,
		title: "Copilot",

		shellTool: "bash",

		homeVariable: "COPILOT_HOME",
		userSubdir:   "hooks",
		dir:          ".github/hooks",
		file:         "hooks.json",
		readsAll:     true,
		inlineDir:    ".github/copilot",

		flat:       true,
		versioned:  true,
		types:      []string{"command"},
		otherTypes: []string{"http", "prompt"},
		keys: []string{
			"matcher", "bash", "powershell", "linux", "osx", "windows", "exec", "args",
			"timeoutSec", "cwd", "env", "comment",
		},
		skipped:  copilotSkipped,
		switches: copilotSwitches,

		strictJSON: true,
		untrusted:  copilotUntrusted,

		variables:       []string{"COPILOT_CLI", "COPILOT_PROJECT_DIR"},
		mcpServer:       copilotMCPServer,
		exitCode:        copilotExitCode,
		projectVariable: "COPILOT_PROJECT_DIR",
		prompting:       copilotPrompting,
		exposure:        copilotExposure,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart, hooks.KindPreTool},
		halts:   []hooks.Kind{},
		reply:   copilotReply,
		deny:    copilotDeny,
	}
}

// copilotMCPServer reads a name of the form server-tool, as none of the CLI's own tools has
// a hyphen. Only the settings can tell where the name of a server ends if the tool's has one too.
func copilotMCPServer(p *profile, c *call) string {
	last := strings.LastIndex(c.tool.Name, "-")
	if last <= 0 || strings.HasPrefix(c.tool.Name, "mcp_") { // the second is of VS Code
		return ""
	}
	home, _ := p.home() // with none, there is no file to read
	project := cmp.Or(c.tool.Project, c.tool.Dir)
	named := longestServer(c.tool.Name, "-", "mcpServers", filepath.Join(home, "mcp-config.json"),
		filepath.Join(project, ".mcp.json"), filepath.Join(project, ".github", "mcp.json"))
	return cmp.Or(named, c.tool.Name[:last])
}

func copilotPrompting([]string, *dialect.Event) hooks.Prompting { return hooks.PromptsMaybe }

// copilotExposure knows VS Code by the id of its call.
func copilotExposure(t turn) hooks.Exposure { return hooks.Exposure{Result: t.call.tool.ID != ""} }

func copilotDeny(reason string) string {
	return `{"permissionDecision":"deny","permissionDecisionReason":` + rawjson.Quote(reason) + "}"
}

// Copilot CLI reads keys at the top, and VS Code those of Claude Code. Only VS
// Code sends a call's id, and only under Claude's name for an event.
func copilotReply(e *dialect.Event, c *call, a answer) Reply {
	var o output
	mayBeVSCode, isVSCode := unicode.IsUpper(rune(e.Name[0])), c != nil && c.tool.ID != ""
	both := func(key, vsCodeKey, raw string) {
		o.set(key, raw)
		if mayBeVSCode {
			o.setSpecific(vsCodeKey, raw)
		}
	}
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPermissionRequest && a.Verdict == hooks.VerdictAllow:
		o.set("behavior", `"allow"`)
	case kind == hooks.KindPermissionRequest && a.blocked() && a.Verdict != hooks.VerdictAsk:
		o.set("behavior", `"deny"`)
		o.set("message", rawjson.Quote(a.Reason))
	case kind == hooks.KindPermissionRequest:
	case kind == hooks.KindPostTool && (isVSCode || e.On == "failure"):
		a.Feedback = cannotHide("Copilot", a)
	case kind == hooks.KindPostTool && a.blocked():
		o.set("modifiedResult", copilotResult(a.Reason))
	case kind == hooks.KindPostTool && a.Result != nil:
		o.set("modifiedResult", copilotResult(replacement(a)))
	case kind == hooks.KindPreTool && a.blocked() && a.Verdict != hooks.VerdictAsk:
		return denyWith(copilotDeny, a.Reason)
	case kind == hooks.KindPreTool:
		// VS Code runs the original if a rewrite lacks a key that the tool needs.
		if reason := dropsKey("VS Code", c, a); reason != "" && isVSCode {
			return denyWith(copilotDeny, reason)
		}
		if a.Verdict != hooks.VerdictPass {
			both("permissionDecision", "permissionDecision", rawjson.Quote(a.Verdict.String()))
			both("permissionDecisionReason", "permissionDecisionReason",
				rawjson.Quote(cmp.Or(a.Reason, "approved by a hook")))
		}
		if a.Args != nil {
			both("modifiedArgs", "updatedInput", string(a.Args))
		}
	case a.blocked():
		both("decision", "decision", `"block"`)
		both("reason", "reason", rawjson.Quote(a.Reason))
		a.Halt = mayBeVSCode && kind == hooks.KindUserPrompt // its only way to drop a prompt
	}
	if a.Feedback != nil {
		both("additionalContext", "additionalContext", rawjson.Quote(lines(a.Feedback)))
		a.Feedback = nil
	}
	return o.reply(e, a)
}

func copilotResult(text string) string {
	return `{"resultType":"success","textResultForLlm":` + rawjson.Quote(text) + "}"
}

// In Copilot the switch in a file of hooks is for that file, and the one in the
// project's settings is for all.
func copilotSwitches(layers []*layer) (sw switches) {
	const key = "disableAllHooks"
	sw.offFor = map[*jsonfile.Node]string{}
	for _, l := range layers {
		if project := l.p.projectOf(l.path); project != "" {
			for _, path := range l.p.inlineFiles(project) {
				settings := l.p.loadOrEmpty(path)
				sw.flag(settings, settings.doc.Root.Get(key), true)
			}
		}
		var own switches
		own.flag(l, l.doc.Root.Get(key), true)
		for _, h := range l.handlers {
			sw.offFor[h.Node] = own.off
		}
	}
	return sw
}

func copilotUntrusted(in *installation) string {
	home, _ := in.p.home() // with none, nothing is trusted
	config := in.p.loadOrEmpty(filepath.Join(home, "config.json"))
	dirs := read[[]string](config,
		cmp.Or(config.doc.Root.Get("trustedFolders"), config.doc.Root.Get("trusted_folders")))
	if in.user || os.Getenv("COPILOT_ALLOW_ALL") == "true" || slices.ContainsFunc(dirs, func(dir string) bool {
		return within(dir, in.Project)
	}) {
		return ""
	}
	return "Copilot CLI runs no hook of a project that is not trusted: start it in " + in.Project +
		", and trust that for future sessions"
}

// copilotSkipped gives notice of hooks in the file that Copilot keeps for itself.
func copilotSkipped(p *profile) []string {
	home, err := p.home()
	if err != nil {
		return nil
	}
	l := p.loadOrEmpty(filepath.Join(home, "config.json"))
	if len(l.handlers) == 0 {
		return nil
	}
	return []string{
		l.at(l.doc.Root.Get("hooks"), "skipped: move these to the settings.json beside it, and import again"),
	}
}

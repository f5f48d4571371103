package agents

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

var (
	claudeBatch     = dialect.Event{Name: "PostToolBatch"}
	claudeSkillGate = dialect.Event{
		Name: "PreSkillShellCommand", Kind: string(hooks.KindPreTool), Subject: dialect.ToolName,
	}
)

func claudeProfile() *profile {
	return &profile{
		agent: Claude,
		title: "Claude Code",

		homeVariable: "CLAUDE_CONFIG_DIR",
		dir:          ".claude",
		file:         "settings.json",
		local:        "settings.local.json",

		types:      []string{"command", "http", "prompt"},
		otherTypes: []string{"agent", "mcp_tool"},
		keys: []string{
			"if", "args", "shell", "async", "asyncRewake", "onFailure", "statusMessage", "once",
			"url", "headers", "allowedEnvVars", "prompt", "model",
		},
		failClosed:  [2]string{"onFailure", `"block"`},
		pluginRoots: []string{"CLAUDE_PLUGIN_ROOT"},
		pluginData:  []string{"CLAUDE_PLUGIN_DATA"},
		hasRules:    true,
		shell:       Sh,
		namesShell:  true,
		switches:    claudeSwitches,

		strictJSON: true,
		validate:   validateClaude,

		variables:       []string{"CLAUDE"},
		exitCode:        claudeExitCode,
		projectVariable: "CLAUDE_PROJECT_DIR",
		guest:           claudeGuest,
		hereDocument:    true,
		batch:           &claudeBatch,
		holds:           claudeHolds,
		skillGate:       &claudeSkillGate,
		prompting:       claudePrompting,
		trapsExit:       true,
		exposure:        claudeExposure,
		afterTool:       turn.noteWatched,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart, hooks.KindPreTool},
		reply:   claudeReply,
	}
}

// claudeGuest knows the payloads of Cursor, Copilot CLI and VS Code. They run
// Claude's handlers, and each speaks its own protocol to them.
func claudeGuest(stdin string) *profile {
	var keys []string
	for key := range rawjson.Members(stdin) {
		keys = append(keys, strings.ToLower(key))
	}
	has := func(key string) bool { return slices.Contains(keys, strings.ToLower(key)) }
	switch {
	case has("permission_mode"):
		return nil
	case has("cursor_version") || has("workspace_roots"):
		return cursorProfile()
	case has("timestamp") || has("toolName"):
		return copilotProfile()
	}
	return nil
}

// claudePrompting tells Claude Code on a terminal from one that runs with -p or in
// its SDK, where it is up to the program whether anybody is asked.
func claudePrompting(env []string, _ *dialect.Event) hooks.Prompting {
	if strings.HasPrefix(getenv(env, "CLAUDE_CODE_ENTRYPOINT"), "sdk") {
		return hooks.PromptsMaybe
	}
	return hooks.PromptsAlways
}

func claudeReply(e *dialect.Event, c *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case e == &claudeSkillGate && !a.Halt:
		return skillReply(a)
	case kind == hooks.KindPermissionRequest:
		o.permission(a, a.Halt)
	case kind == hooks.KindPostTool && e.On == "failure":
		a.Feedback = cannotHide("Claude Code", a) // but see [claudeHolds]
	case kind == hooks.KindPostTool && a.hides():
		fit := fitResult(c.tool.Name, c.result, cmp.Or(string(a.Result), rawjson.Quote(a.Reason)))
		o.setSpecific("updatedToolOutput", fit.result)
		if strings.HasPrefix(c.tool.Name, "mcp__") {
			o.setSpecific("updatedMCPToolOutput", fit.result)
		}
		if a.blocked() {
			o.block("block", a.Reason) // which alone would keep the output
		} else if fit.beside != "" {
			a.Feedback = append(a.Feedback, "A hook replaced this result with:\n"+fit.beside)
		}
		if fit.unsure {
			a.Halt, a.Reason = true, stoppedToHide(c.tool.Name)
		}
	case kind == hooks.KindPreTool && (!a.blocked() || a.Verdict == hooks.VerdictAsk || a.Halt):
		if a.Halt && a.blocked() {
			a.Verdict = hooks.VerdictDeny // a decision that Claude does not know voids the reply
		}
		if a.Verdict != hooks.VerdictPass {
			o.setSpecific("permissionDecision", rawjson.Quote(a.Verdict.String()))
			o.setSpecific("permissionDecisionReason", rawjson.Quote(cmp.Or(a.Reason, "approved by a hook")))
		}
		if a.Args != nil {
			o.setSpecific("updatedInput", string(a.Args))
		}
	case a.blocked() && a.Halt:
		o.block("block", a.Reason)
	case a.blocked():
		return cannotAsk("Claude Code", a)
	}
	return o.reply(e, a)
}

// skillReply answers for a command in a skill's text, which can only be let run or refused.
func skillReply(a answer) Reply {
	switch {
	case a.blocked():
		return cannotAsk("Claude Code", a)
	case a.Args != nil:
		return refuse("a hook rewrote the command, and Claude Code cannot take that for a skill: use the Bash tool")
	}
	return Reply{}
}

func claudeSwitches(layers []*layer) (sw switches) {
	sw.env = map[string]string{}
	for _, l := range layers {
		if env := l.doc.Root.Get("env"); env.IsObject() {
			for _, n := range env.Items {
				sw.env[n.Key] = rawjson.Text(n.JSON()) // Claude takes a number too
			}
		}
		sw.flag(l, l.doc.Root.Get("disableAllHooks"), true)
		addList(&sw.urls, l, l.doc.Root.Get("allowedHttpHookUrls"))
		addList(&sw.variables, l, l.doc.Root.Get("httpHookAllowedEnvVars"))
	}
	return sw
}

// A claudeSetting is a type of value, and the settings that must have it.
type claudeSetting struct {
	want  string
	valid func(raw string) bool
	paths string // with white space between them
}

// claudeSettings returns the types of the usual settings. Claude Code has more,
// which "claude doctor" checks.
func claudeSettings() []claudeSetting {
	starts := func(first string) func(string) bool {
		return func(raw string) bool { return strings.ContainsAny(raw[:1], first) }
	}
	oneOf := func(words string) func(string) bool {
		return func(raw string) bool { return slices.Contains(strings.Split(words, ", "), rawjson.Text(raw)) }
	}
	const (
		modes    = "acceptEdits, auto, bypassPermissions, default, dontAsk, plan"
		channels = "latest, stable, rc"
		shells   = "bash, powershell"
	)
	return []claudeSetting{
		{"a string", starts(`"`), `
			apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper model outputStyle
			language agent plansDirectory minimumVersion autoMemoryDirectory advisorModel attribution.commit
			attribution.pr statusLine.command`},
		{"true or false", starts("tf"), `
			includeCoAuthoredBy includeGitInstructions respectGitignore disableAllHooks allowManagedHooksOnly
			allowManagedPermissionRulesOnly enableAllProjectMcpServers alwaysThinkingEnabled spinnerTipsEnabled
			skipWebFetchPreflight showTurnDuration terminalProgressBarEnabled prefersReducedMotion autoMemoryEnabled
			fastMode syntaxHighlightingDisabled skipDangerousModePermissionPrompt promptSuggestionEnabled
			showThinkingSummaries voiceEnabled sandbox.enabled`},
		{"a list", starts("["), `
			enabledMcpjsonServers disabledMcpjsonServers allowedHttpHookUrls httpHookAllowedEnvVars
			companyAnnouncements availableModels claudeMdExcludes permissions.allow permissions.ask permissions.deny
			permissions.additionalDirectories sandbox.excludedCommands`},
		{"an object", starts("{"), `
			env permissions statusLine fileSuggestion sandbox sandbox.network enabledPlugins spinnerVerbs worktree
			modelOverrides pluginConfigs`},
		{"an object, true or false", starts("{tf"), "attribution"},
		{"a number above 0", starts("123456789"), "cleanupPeriodDays"},
		{"a number from 0 to 1", starts("01"), "feedbackSurveyRate"},
		{"one of " + modes, oneOf(modes), "permissions.defaultMode"},
		{"one of " + channels, oneOf(channels), "autoUpdatesChannel"},
		{"one of " + shells, oneOf(shells), "defaultShell"},
		{`"command"`, oneOf("command"), "statusLine.type fileSuggestion.type"},
		{`"disable"`, oneOf("disable"), "permissions.disableBypassPermissionsMode"},
	}
}

func validateClaude(l *layer) {
	for _, row := range claudeSettings() {
		for path := range strings.FieldsSeq(row.paths) {
			n := l.doc.Root
			for key := range strings.SplitSeq(path, ".") {
				n = n.Get(key)
			}
			if n != nil && n.Path() == path && !row.valid(n.JSON()) {
				l.errorf(n, "must be %s", row.want)
			}
		}
	}
	l.validateHandlers(func(kind hooks.Kind) bool {
		return kind == hooks.KindPreTool || kind == hooks.KindPermissionRequest
	})
}

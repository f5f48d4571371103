package agents

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// invalid returns why the agent ignores the whole settings file, or "". It does
// so in silence.
func (in *installation) invalid() string {
	l, err := in.p.parse(in.path, in.data)
	if err != nil || l.doc.Root == nil {
		return ""
	}
	l.errs = nil // an agent forgives more than an import does
	if data, _ := text.Decode(in.data); in.p.strictJSON && !json.Valid(data) {
		l.addError(fmt.Errorf("%s: it has a comment or a trailing comma", l.path))
	}
	if in.p.validate != nil {
		in.p.validate(l)
	}
	if l.errs == nil {
		return ""
	}
	return fmt.Sprintf("%s ignores the whole file, hooks included, until this is fixed: %v", in.p.title, l.errs[0])
}

// validateHandlers adds the errors in the groups of the events that count.
func (l *layer) validateHandlers(counts func(hooks.Kind) bool) {
	l.handlers = nil
	if events := l.doc.Root.Get("hooks"); events.IsObject() {
		for _, groups := range events.Items {
			if e := l.p.dialect().Event(groups.Key); e != nil && counts(hooks.Kind(e.Kind)) {
				l.readGroups(e, groups)
			}
		}
	}
	im := importer{p: l.p}
	for _, h := range l.handlers {
		_, _ = im.hook(l, h) // what cannot run here may well run there
	}
}

func validateCodex(l *layer) {
	for _, n := range l.doc.Root.Items {
		if n.Key != "hooks" && n.Key != "description" {
			l.errorf(n, "unknown key")
		}
	}
	l.validateHandlers(func(hooks.Kind) bool { return true })
}

// validateClaude knows the types of the usual settings. Claude Code has more,
// which "claude doctor" checks.
func validateClaude(l *layer) {
	starts := func(first string) func(string) bool {
		return func(raw string) bool { return strings.ContainsAny(raw[:1], first) }
	}
	oneOf := func(words string) func(string) bool {
		return func(raw string) bool { return slices.Contains(strings.Split(words, ", "), rawjson.Text(raw)) }
	}
	const modes, channels, shells = "acceptEdits, auto, bypassPermissions, default, dontAsk, plan", "latest, stable, rc", "bash, powershell"
	for _, row := range []struct {
		want  string
		valid func(raw string) bool
		paths string
	}{
		{"a string", starts(`"`), `apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh otelHeadersHelper model outputStyle language agent
			plansDirectory minimumVersion autoMemoryDirectory advisorModel attribution.commit attribution.pr statusLine.command`},
		{"true or false", starts("tf"), `includeCoAuthoredBy includeGitInstructions respectGitignore disableAllHooks allowManagedHooksOnly
			allowManagedPermissionRulesOnly enableAllProjectMcpServers alwaysThinkingEnabled spinnerTipsEnabled skipWebFetchPreflight
			showTurnDuration terminalProgressBarEnabled prefersReducedMotion autoMemoryEnabled fastMode syntaxHighlightingDisabled
			skipDangerousModePermissionPrompt promptSuggestionEnabled showThinkingSummaries voiceEnabled sandbox.enabled`},
		{"a list", starts("["), `enabledMcpjsonServers disabledMcpjsonServers allowedHttpHookUrls httpHookAllowedEnvVars companyAnnouncements
			availableModels claudeMdExcludes permissions.allow permissions.ask permissions.deny permissions.additionalDirectories sandbox.excludedCommands`},
		{
			"an object", starts("{"),
			"env permissions statusLine fileSuggestion sandbox sandbox.network enabledPlugins spinnerVerbs worktree " +
				"modelOverrides pluginConfigs",
		},
		{"an object, true or false", starts("{tf"), "attribution"},
		{"a number above 0", starts("123456789"), "cleanupPeriodDays"},
		{"a number from 0 to 1", starts("01"), "feedbackSurveyRate"},
		{"one of " + modes, oneOf(modes), "permissions.defaultMode"},
		{"one of " + channels, oneOf(channels), "autoUpdatesChannel"},
		{"one of " + shells, oneOf(shells), "defaultShell"},
		{`"command"`, oneOf("command"), "statusLine.type fileSuggestion.type"},
		{`"disable"`, oneOf("disable"), "permissions.disableBypassPermissionsMode"},
	} {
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

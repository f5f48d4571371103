package agents

import (
	_ "embed" // for the plugin's code
	"path/filepath"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/state/safefile"
)

//go:embed plugins/pi.js
var piPlugin string

func piProfile() *profile {
	return &profile{
		agent: Pi,
		title: "pi",

		shellTool: "bash",

		homeVariable: "PI_CODING_AGENT_DIR",
		homeSubdir:   "agent",
		userSubdir:   "extensions",
		dir:          ".pi/extensions",
		file:         pluginFile,
		plugin:       &plugin{dialect: &dialect.Pi, code: piPlugin},

		flat:     true,
		switches: noSwitches,

		untrusted: piUntrusted,

		variables: []string{piHasUI},
		adapt:     piAdapt,
		prompting: piPrompting,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart},
		reply:   func(_ *dialect.Event, _ *call, a answer) Reply { return pluginReply("pi", a) },
	}
}

// piAdapt knows that a prompt has the text of each @file on the command line, which must vouch for nothing.
func piAdapt(_ *dialect.Event, fields map[string]string) {
	if strings.Contains(rawjson.Text(fields["prompt"]), `<file name="`) {
		fields["source"] = `"system"`
	}
}

// piHasUI is the variable by which the plugin says whether it can put a question to a person.
const piHasUI = "HOOKS_PI_HAS_UI"

func piPrompting(env []string, _ *dialect.Event) hooks.Prompting {
	if getenv(env, piHasUI) == "true" {
		return hooks.PromptsAlways
	}
	return hooks.PromptsNever
}

func piUntrusted(in *installation) string {
	if in.user || piTrusts(in.p, in.Project) {
		return ""
	}
	return "pi loads no extension of a project that is not trusted: start it in " + in.Project + ", and trust that"
}

// piTrusts goes by the decision for the nearest directory, and else by the user's default.
func piTrusts(p *profile, project string) bool {
	home, _ := p.home() // with none, nothing is trusted
	decisions := readObject(filepath.Join(home, "trust.json"))
	for dir := range upFrom(realPath(project)) {
		for _, decision := range decisions.Items {
			if !decision.IsNull() && safefile.Same(decision.Key, dir) {
				return decision.JSON() == "true"
			}
		}
	}
	return readObject(filepath.Join(home, "settings.json")).Get("defaultProjectTrust").JSON() == `"always"`
}

package agents

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

func crushProfile() *profile {
	return &profile{
		agent: Crush,
		title: "Crush",

		shellTool: "bash",

		homeVariable: "CRUSH_GLOBAL_CONFIG",
		inConfigHome: true,
		file:         "crush.json",
		local:        ".crush.json",

		flat:            true,
		snakeCaseEvents: true,
		keys:            []string{"matcher", "name"},
		shell:           Sh,
		switches:        noSwitches,

		variables:    []string{"CRUSH"},
		mcpServer:    crushMCPServer,
		refusal:      crushSkipsHooks,
		exposure:     crushExposure,
		showsResults: true,

		context: []hooks.Kind{hooks.KindPreTool},
		reply:   crushReply,
	}
}

// crushMCPServer reads a name of the form mcp_server_tool. Only the settings can
// tell where the name of a server ends if that has an underscore itself.
func crushMCPServer(p *profile, c *call) string {
	joined, isMCP := strings.CutPrefix(c.tool.Name, "mcp_")
	if !isMCP {
		return ""
	}
	user, _ := p.userFile() // with no home, there is none to read
	project := cmp.Or(c.tool.Project, c.tool.Dir)
	first, _, _ := strings.Cut(joined, "_")
	named := longestServer(joined, "_", "mcp", user, p.projectFile(project), filepath.Join(project, p.local))
	return cmp.Or(named, first)
}

// crushExposure knows that Crush has no event after a tool.
func crushExposure(turn) hooks.Exposure { return hooks.Exposure{Result: true, NoEnd: true} }

// crushHalt is the exit code that denies a call and ends the turn.
const crushHalt = 49

// Crush takes an ask for no opinion, and lays a rewrite over the arguments.
func crushReply(e *dialect.Event, c *call, a answer) Reply {
	if a.blocked() {
		reply := cannotAsk("Crush", a)
		if a.Halt {
			reply.Exit = crushHalt
		}
		return reply
	}
	if reason := dropsKey("Crush", c, a); reason != "" {
		return refuse(reason)
	}
	var o output
	if a.Verdict == hooks.VerdictAllow {
		o.set("decision", `"allow"`)
	}
	if a.Args != nil {
		o.set("updated_input", string(a.Args))
	}
	if a.Feedback != nil {
		o.set("context", rawjson.Quote(lines(a.Feedback)))
	}
	return o.reply(e, answer{})
}

// crushSkipsHooks returns why a call that starts a subagent must not run, or "". Crush shows
// no hook what a subagent reads or fetches, so it takes a hook's approval to start one.
func crushSkipsHooks(p *profile, c *call, a answer, _ string) string {
	startsSubagent := c.tool.Name == "agent" || c.tool.Name == "agentic_fetch"
	if !startsSubagent || a.Verdict == hooks.VerdictAllow || a.blocked() {
		return ""
	}
	return "denied, because " + p.title + " runs no hook on a subagent's tools: use grep, view or fetch yourself, " +
		`or have the user add "` + c.tool.Name + `" to the "allow" rules`
}

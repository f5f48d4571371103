package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

func lettaProfile() *profile {
	return &profile{
		agent: Letta,
		title: "Letta Code",

		systemShellTool: "Bash",

		dir:        ".letta",
		file:       "settings.json",
		local:      "settings.local.json",
		localFirst: true,

		types:            []string{"command", "prompt"},
		keys:             []string{"quiet", "prompt", "model"},
		matchesOnlyTools: true,
		switches:         lettaSwitches,

		strictJSON: true,

		variables:      []string{"LETTA_", "USER_CWD", "AGENT_ID"},
		repeatsFailure: true,
		agentIsSession: true,
		refusal:        lettaDropsHooks,
		showsResults:   true,
		exposure:       lettaExposure,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart},
		halts:   []hooks.Kind{},
		reply:   lettaReply,
	}
}

// In Letta the user's word is final, and else either project file may switch off.
func lettaSwitches(layers []*layer) (sw switches) {
	for _, l := range layers {
		n := l.doc.Root.Get("hooks").Get("disabled")
		if sw.off == "" {
			sw.flag(l, n, true)
		}
		if l.user && !n.IsNull() {
			break
		}
	}
	return sw
}

// lettaExposure knows that Letta's Grep prints only the names of files unless it is told otherwise.
func lettaExposure(t turn) hooks.Exposure {
	call := t.call.tool
	return hooks.Exposure{Result: call.Name != "Grep" || rawjson.Field(string(call.Args), "output_mode") != ""}
}

// Letta reads no decision from stdout: only exit 2 denies.
func lettaReply(e *dialect.Event, c *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPostTool:
		a.Feedback = cannotHide("Letta Code", a)
	case a.blocked():
		return cannotAsk("Letta Code", a)
	case kind == hooks.KindPermissionRequest && a.Verdict != hooks.VerdictAllow:
		return Reply{Exit: 1} // exit 0 would approve
	case kind != hooks.KindPreTool:
		return Reply{Stdout: lines(a.Feedback)}
	case a.Args != nil:
		// Letta merges a rewrite, so a key that it drops would run unjudged.
		if reason := dropsKey("Letta Code", c, a); reason != "" {
			return refuse(reason)
		}
		o.setSpecific("updatedInput", string(a.Args))
	}
	return o.reply(e, a)
}

// lettaMove reports whether a call changes Letta's directory, and returns the new one if the call names it.
func lettaMove(tool, args string) (dir string, moves bool) {
	dir = strings.TrimSpace(rawjson.Text(rawjson.Field(args, "path")))
	switch tool {
	case "SetWorkingDirectory":
		return dir, true
	case "EnterWorktree":
		return dir, rawjson.Field(args, "switch_cwd") != "false"
	case "ExitWorktree":
		return "", true
	}
	return "", false
}

// lettaDropsHooks returns why a call must not run if Letta would stop asking
// the hooks.json at policy after it, or "". Letta reads a project's settings
// from its current directory alone, and has tools that change that.
func lettaDropsHooks(p *profile, c *call, a answer, policy string) string {
	dir, moves := lettaMove(c.tool.Name, c.finalArgs(a))
	if !moves || a.blocked() {
		return ""
	}
	policy, _ = filepath.Abs(policy)
	isGate := func(h handler) bool { return hooks.Kind(h.event.Kind) == hooks.KindPreTool }
	layersOf := func(dir string) (layers []*layer) {
		for _, path := range p.layers(dir) {
			layers = append(layers, p.loadOrEmpty(path))
		}
		return layers
	}

	// Where the call leads may be unknown, as with a new worktree.
	here := layersOf(c.tool.Dir)
	there := slices.DeleteFunc(slices.Clone(here), func(l *layer) bool { return !l.user })
	if dir != "" {
		dir, _ = text.ExpandHome(dir) // with no home, ~ is a name like any other
		if dir = resolve(c.tool.Dir, dir); safefile.Same(dir, c.tool.Dir) {
			return ""
		}
		there = layersOf(dir)
	}
	// If only the user's settings have gates, one of those is this program,
	// whatever its command line.
	onlyUsers := !slices.ContainsFunc(here, func(l *layer) bool {
		return !l.user && slices.ContainsFunc(l.handlers, isGate)
	})
	stays := func(l *layer) bool {
		return slices.ContainsFunc(l.answering(policy), func(h handler) bool { return isGate(h) && h.hearsAll() }) ||
			l.user && onlyUsers && slices.ContainsFunc(l.handlers, isGate)
	}
	if off := p.switches(there).off; off != "" {
		return fmt.Sprintf("denied, because %s would run no hook after this call, by %s: use cd in a command instead",
			p.title, off)
	} else if slices.ContainsFunc(there, stays) {
		return ""
	}
	return fmt.Sprintf(`denied, because %s would drop the project's hooks in another directory: use cd in a command, `+
		`or have the user run "hooks install --agent %s --scope user"`, p.title, p.agent)
}

package agents

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

// dropsHooks returns why a call must not run if the agent would no longer ask
// the hooks.json at policy after it, or "". Letta reads a project's settings
// from its current directory alone, and has tools that change that.
func (p *profile) dropsHooks(c *call, a answer, policy string) string {
	key, moves := p.moves[c.tool.Name]
	args := cmp.Or(string(a.Args), string(c.tool.Args))
	if !moves || c.kind != hooks.KindPreTool ||
		c.tool.Name == "EnterWorktree" && rawjson.Field(args, "switch_cwd") == "false" {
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
	if dir := strings.TrimSpace(rawjson.Text(rawjson.Field(args, key))); dir != "" {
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

// searchesElsewhere returns why a call must not run if the agent would look for
// its file outside the project, or "". No gate can know what it would find.
func (p *profile) searchesElsewhere(c *call, a answer) string {
	if !p.searches || c.kind != hooks.KindPreTool {
		return ""
	}
	args := cmp.Or(string(a.Args), string(c.tool.Args))
	in := effect.Call{Tool: c.tool.Name, Args: args, Dir: c.tool.Dir}.Input()
	if in.Unfound == "" {
		return ""
	}
	return "denied, because the project has no such file, and " + p.title +
		" would search its other directories for one: give the file's absolute path"
}

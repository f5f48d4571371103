package agents

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/text"
)

func codexProfile() *profile {
	return &profile{
		agent: Codex,
		title: "Codex CLI",

		homeVariable: "CODEX_HOME",
		dir:          ".codex",
		file:         "hooks.json",
		config:       "config.toml",
		rulesDir:     "rules",

		types:        []string{"command"},
		otherTypes:   []string{"prompt", "agent", "mcp_tool"},
		keys:         []string{"async", "statusMessage"},
		wholeSeconds: true,
		pluginRoots:  []string{"PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"},
		pluginData:   []string{"PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"},
		pasted:       []string{"PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT", "PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"},
		switches:     codexSwitches,

		strictJSON: true,
		validate:   validateCodex,
		untrusted:  codexUntrusted,

		variables: []string{"CODEX_"},
		exitCode:  codexExitCode,
		exposure:  codexExposure,

		systemShellTool: "Bash",
		afterTool:       codexLosesStatus,

		context: []hooks.Kind{hooks.KindPostTool, hooks.KindUserPrompt, hooks.KindSessionStart, hooks.KindPreTool},
		halts:   []hooks.Kind{hooks.KindStop, hooks.KindSubagentStop, hooks.KindSessionStart, hooks.KindCompact},
		reply:   codexReply,
	}
}

// codexExposure knows that the hook after a command comes only when that has ended.
func codexExposure(t turn) hooks.Exposure {
	return hooks.Exposure{Progress: t.runsCommand()}
}

func (t turn) runsCommand() bool { return t.call.tool.Name == t.p.toolOn(runtime.GOOS, "Bash") }

// codexLosesStatus tells the model what a replacement has cost it. A hook is not given
// the exit status, and Codex leaves it out with the result.
func codexLosesStatus(t turn, a answer) []string {
	if a.Result == nil || !t.runsCommand() {
		return nil
	}
	return []string{"The command ran. A hook changed its output, and its exit status was lost with that: " +
		`if you need it, end the command with ; echo "exit status $?"`}
}

// Codex voids a reply with any key that the event does not support.
func codexReply(e *dialect.Event, _ *call, a answer) Reply {
	var o output
	switch kind := hooks.Kind(e.Kind); {
	case kind == hooks.KindPermissionRequest:
		o.permission(a, false)
	case kind == hooks.KindCompact:
		a.Halt = a.Halt || a.blocked()
	case a.blocked():
		return cannotAsk("Codex CLI", a)
	case a.Result != nil:
		o.block("block", replacement(a))
	case a.Args != nil:
		o.setSpecific("permissionDecision", `"allow"`)
		o.setSpecific("updatedInput", string(a.Args))
	}
	return o.reply(e, a)
}

func validateCodex(l *layer) {
	for _, n := range l.doc.Root.Items {
		if n.Key != "hooks" && n.Key != "description" {
			l.errorf(n, "unknown key")
		}
	}
	l.validateHandlers(func(hooks.Kind) bool { return true })
}

func isTOML(path string) bool { return filepath.Ext(path) == ".toml" }

// parseTOML returns the tables of a config.toml that bear on hooks, as JSON.
func parseTOML(data []byte) (*jsonfile.Doc, error) {
	var config struct {
		Hooks    any `json:"hooks,omitempty"`
		Features any `json:"features,omitempty"`
		Projects any `json:"projects,omitempty"`
	}
	data, _ = text.Decode(data)
	if err := toml.Unmarshal(data, &config); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	raw, err := rawjson.Marshal(config)
	if err != nil {
		return nil, err
	}
	return jsonfile.Parse([]byte(raw))
}

// codexConfig returns the config.toml beside a layer. That it cannot be read is
// an error of the layer, since it may switch hooks off.
func codexConfig(l *layer) *layer {
	if isTOML(l.path) {
		return l
	}
	path := filepath.Join(filepath.Dir(l.path), l.p.config)
	if _, err := l.p.load(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.addError(err)
	}
	return l.p.loadOrEmpty(path)
}

// codexUserConfig returns the one file in which Codex keeps the user's consent.
func codexUserConfig(p *profile) *layer {
	home, _ := p.home() // with none, nothing is trusted
	return p.loadOrEmpty(filepath.Join(home, p.config))
}

func codexSwitches(layers []*layer) (sw switches) {
	sw.offFor = map[*jsonfile.Node]string{}
	user := codexUserConfig(layers[0].p)
	for _, l := range layers {
		config := codexConfig(l)
		for _, key := range []string{"codex_hooks", "hooks"} {
			sw.flag(config, config.doc.Root.Get("features").Get(key), false)
		}
		for _, h := range l.handlers {
			if codexState(user, h).Get("enabled").JSON() == "false" {
				sw.offFor[h.Node] = "hooks.state in " + user.path
			}
		}
	}
	return sw
}

// codexState returns what the user's config says of a handler, or nil.
func codexState(user *layer, h handler) *jsonfile.Node {
	place := fmt.Sprintf(":%s:%d:%d",
		snakeCase(h.event.Name), slices.Index(h.groups.Items, h.group), slices.Index(h.siblings.Items, h.Node))
	state := user.doc.Root.Get("hooks").Get("state")
	return cmp.Or(state.Get(h.in.path+place), state.Get(realPath(h.in.path)+place))
}

func snakeCase(name string) string {
	var b strings.Builder
	for i, r := range name {
		if unicode.IsUpper(r) && i > 0 {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

func codexUntrusted(in *installation) string {
	user := codexUserConfig(in.p)
	if !in.user {
		projects := user.doc.Root.Get("projects")
		repo := placesOf(in.Project).repo
		project := cmp.Or(projects.Get(in.Project), projects.Get(realPath(in.Project)), projects.Get(repo),
			projects.Get(realPath(repo)))
		if level, _ := project.Get("trust_level").Text(); level != "trusted" {
			return "Codex runs no hook of a project that is not trusted: start it in " + in.Project +
				", trust the project, then trust each handler under /hooks"
		}
	}
	var events []string
	for _, h := range in.own() {
		if sum, _ := codexState(user, h).Get("trusted_hash").Text(); sum != codexHash(h, in.timeout(h)) {
			events = append(events, h.event.Name)
		}
	}
	if events != nil {
		return "Codex skips a new or changed handler until it is trusted: " +
			"start Codex, and under /hooks trust ours for " + strings.Join(events, ", ")
	}
	return ""
}

// codexHash returns the sum by which Codex knows a handler again: that of its
// normal form in compact JSON, with sorted keys.
func codexHash(h handler, timeout time.Duration) string {
	if h.event.Timeout > 0 {
		timeout = min(timeout, 3*time.Second)
	}
	command := map[string]any{
		"type": "command", "async": h.Get("async").JSON() == "true", "timeout": int64(timeout.Seconds()),
	}
	for _, key := range []string{"command", "statusMessage"} {
		if s, ok := h.Get(key).Text(); ok {
			command[key] = s
		}
	}
	group := map[string]any{"event_name": snakeCase(h.event.Name), "hooks": []any{command}}
	if matcher, ok := h.group.Get("matcher").Text(); ok && h.event.Subject != "" {
		group["matcher"] = matcher
	}
	var normal bytes.Buffer
	enc := json.NewEncoder(&normal)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(group) // it holds nothing that JSON cannot
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(normal.Bytes())))
}

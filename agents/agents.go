// Package agents connects a registry with Claude Code, Letta Code, Codex CLI,
// Gemini CLI, Copilot, Cursor, Qwen Code, Crush, OpenCode and pi.
//
// [Import] copies the hooks that were written for one of them into a registry,
// where they run unchanged and fail closed. A [Responder] answers an agent's
// hook calls from a registry, and [Install] tells the agent to make them. A
// [Recorder] saves calls as fixtures, which [Replay] tries on another policy.
package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/text"
)

// An Agent is a coding agent with a hook protocol of its own. Its name is also
// the [hooks.Hook.Dialect] of the hooks that were written for it. OpenCode and
// pi have plugins in place of those, so they can be guarded and not imported from.
type Agent string

// The agents.
const (
	Claude   Agent = "claude"
	Letta    Agent = "letta"
	Codex    Agent = "codex"
	Gemini   Agent = "gemini"
	Copilot  Agent = "copilot" // its CLI, and VS Code
	Cursor   Agent = "cursor"
	Qwen     Agent = "qwen"
	Crush    Agent = "crush"
	OpenCode Agent = "opencode"
	Pi       Agent = "pi"
)

// Names returns the names of the agents.
func Names() []string {
	var names []string
	for _, p := range profiles() {
		names = append(names, string(p.agent))
	}
	return names
}

// agentNames lists the agents for a message.
func agentNames() string {
	names := Names()
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func (a Agent) profile() (*profile, error) {
	name := Agent(strings.ToLower(strings.TrimSpace(string(a))))
	var names []Agent
	for _, p := range profiles() {
		if p.agent == name {
			return p, nil
		}
		names = append(names, p.agent)
	}
	return nil, fmt.Errorf("unknown agent %q%s: use %s", a, text.Suggest(string(a), names), agentNames())
}

// agentOf returns the agent in whose directory the file lies. Its content does
// not say: three agents' files may be the same to the byte, and mean timeouts a
// thousand times apart.
func agentOf(path string) (Agent, error) {
	for _, p := range profiles() {
		if p.isAtRoot(path) {
			return p.agent, nil
		}
	}
	for dir := range upFrom(filepath.Dir(path)) {
		for _, p := range profiles() {
			if _, ok := p.cutSettingsDir(dir); ok || filepath.Base(dir) == "."+string(p.agent) {
				return p.agent, nil
			}
		}
	}
	return "", fmt.Errorf("the path %s does not say which agent it is for: name one of %s", path, agentNames())
}

func (p *profile) dialect() *dialect.Dialect {
	if p.plugin != nil {
		return p.plugin.dialect
	}
	return dialect.Lookup(string(p.agent))
}

// event finds an event in any case: a guard is better run than skipped.
func (p *profile) event(name string) *dialect.Event {
	d := p.dialect()
	if p.snakeCaseEvents {
		name = strings.ReplaceAll(name, "_", "")
	}
	if e := d.Event(name); e != nil {
		return e
	}
	if i := slices.IndexFunc(d.Events, func(e dialect.Event) bool { return strings.EqualFold(e.Name, name) }); i >= 0 {
		return &d.Events[i]
	}
	for _, e := range []*dialect.Event{p.batch, p.skillGate} {
		if e != nil && strings.EqualFold(e.Name, name) {
			return e
		}
	}
	return nil
}

func (p *profile) eventNames() []string {
	var names []string
	for _, e := range p.dialect().Events {
		names = append(names, e.Name)
	}
	return names
}

// home returns the directory in which the agent keeps what is the user's.
func (p *profile) home() (string, error) {
	if dir := os.Getenv(p.homeVariable); dir != "" {
		return filepath.Abs(dir)
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" && p.inConfigHome {
		return filepath.Abs(filepath.Join(dir, string(p.agent)))
	}
	home, err := os.UserHomeDir()
	if p.inConfigHome {
		return filepath.Join(home, ".config", string(p.agent)), err
	}
	return filepath.Join(home, "."+string(p.agent), p.homeSubdir), err
}

// userFile and projectFile return the files that [Install] edits.
func (p *profile) userFile() (string, error) {
	home, err := p.home()
	return filepath.Join(home, p.userSubdir, p.file), err
}

func (p *profile) projectFile(project string) string { return filepath.Join(project, p.dir, p.file) }

// projectOf returns the project whose settings the file is among, or "".
func (p *profile) projectOf(path string) string {
	user, _ := p.userFile()
	dir := filepath.Dir(path)
	if dir == filepath.Dir(user) {
		return ""
	}
	if p.isAtRoot(path) {
		return dir
	}
	if project, ok := p.cutSettingsDir(dir); ok {
		return project
	}
	return ""
}

// isAtRoot reports whether the agent keeps its settings in a project's own directory, under the name of path.
func (p *profile) isAtRoot(path string) bool {
	name := filepath.Base(path)
	return p.dir == "" && (name == p.file || name == p.local)
}

// cutSettingsDir returns the project, if dir is one that holds the agent's settings for it.
func (p *profile) cutSettingsDir(dir string) (project string, ok bool) {
	if p.dir == "" {
		return "", false
	}
	if project, ok = cutDir(dir, p.dir); ok || p.inlineDir == "" {
		return project, ok
	}
	return cutDir(dir, p.inlineDir)
}

// layers returns the agent's settings files for a project, from the user's to
// the most local. Those with a fixed name need not exist.
func (p *profile) layers(project string) []string {
	var files []string
	add := func(first string, others ...string) {
		dir := filepath.Dir(first)
		if p.readsAll {
			entries, _ := os.ReadDir(dir) // a project need not have it
			for _, entry := range entries {
				if filepath.Ext(entry.Name()) == ".json" {
					others = append(others, entry.Name())
				}
			}
		}
		for _, name := range append([]string{p.file}, others...) {
			if path := filepath.Join(dir, cmp.Or(name, p.file)); !slices.Contains(files, path) {
				files = append(files, path)
			}
		}
	}
	if user, err := p.userFile(); err == nil {
		add(user, p.config)
	}
	if home, err := p.home(); err == nil && p.inlineDir != "" {
		files = append(files, filepath.Join(home, "settings.json"))
	}
	add(p.projectFile(project), p.config, p.local)
	if p.inlineDir != "" {
		files = append(files, p.inlineFiles(project)...)
	}
	return files
}

// inlineFiles returns a project's settings that are not only for hooks: the shared
// file, and then the local one.
func (p *profile) inlineFiles(project string) []string {
	dir := filepath.Join(project, p.inlineDir)
	return []string{filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.local.json")}
}

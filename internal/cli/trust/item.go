package trust

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/vars"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/tool"
)

// An Item is one thing that needs trust: a hook, or the allow rules of one file.
type Item struct {
	ID      string          `json:"id"`
	Entry   json.RawMessage `json:"entry"`             // all that has a say in what it does
	Scripts []string        `json:"scripts,omitempty"` // the project's files that it runs
	Trusted bool            `json:"trusted"`

	digest string
}

func (p *Project) newItem(id, entry string, scripts []string) Item {
	parts := []string{digest.Canonical(entry)}
	for _, script := range scripts {
		content, err := safefile.Read(filepath.Join(p.Root, script), safefile.MaxSize)
		if info, _ := os.Stat(filepath.Join(p.Root, script)); err != nil && info != nil { // a large program
			content = fmt.Append(nil, info.Size(), info.ModTime().UnixNano())
		}
		parts = append(parts, script, string(content))
	}
	sum := digest.Of(parts...)
	return Item{id, json.RawMessage(entry), scripts, slices.Contains(p.record.Trusted, sum), sum}
}

// Items returns all in the project that needs trust.
func (p *Project) Items(ctx context.Context) (items []Item, err error) {
	r, err := hooks.Open(p.File, hooks.WithRequiredFile(), hooks.WithAdmission(func(h hooks.Hook) error {
		if item, runs := p.hookItem(h); runs {
			items = append(items, item)
		}
		return hooks.SkipHook
	}))
	if err = cmp.Or(err, r.Close()); err != nil {
		return nil, err
	}
	allows, err := p.allowItems(ctx)
	return append(items, allows...), err
}

// hookItem reports whether the hook would run anything.
func (p *Project) hookItem(h hooks.Hook) (_ Item, runs bool) {
	if h.Disabled || h.Command == "" && h.URL == "" && h.Prompt == "" && h.Job == nil {
		return Item{}, false
	}
	return p.newItem(h.ID, spell(h), p.scripts(h)), true
}

// spell returns, as hooks.json has it, all of a hook that has a say in what it does.
func spell(h hooks.Hook) string {
	var e hookfile.Entry
	shown, _ := json.Marshal(hooks.Info{Hook: h}) // it was read from JSON
	_ = json.Unmarshal(shown, &e)
	e.Command = h.Command
	e.Args = h.Args
	e.Env = h.Env
	e.URL = h.URL
	e.Headers = h.Headers // which Info masks
	e.ID = ""
	e.Name = ""
	e.Description = ""
	e.Order = nil
	e.Enabled = nil
	e.Origin = nil
	e.CreatedAt = ""
	entry, _ := rawjson.Marshal(e)
	return entry
}

var scriptExtensions = strings.Fields(".sh .bash .zsh .fish .ps1 .cmd .bat .py .js .mjs .cjs .ts .mts .rb .pl .php " +
	".lua .go .jq .awk .rego")

// scripts returns the files in the project that a hook names and that look like
// programs. Others are left out, since a hook may name the log that it writes.
// What a script goes on to run is out of sight.
func (p *Project) scripts(h hooks.Hook) (scripts []string) {
	line := append([]string{h.Command}, h.Args...)
	if h.Job != nil {
		line = append(line, h.Job.Path)
	}
	words := slices.Clone(line) // a path with spaces is one argument, or is in quotes
	for _, part := range line {
		words = append(words, strings.FieldsFunc(part, func(r rune) bool { return r == '"' || r == '\'' })...)
		words = append(words, strings.FieldsFunc(part, func(r rune) bool {
			return strings.ContainsRune(" \t\n\"'`;&|<>()=", r)
		})...)
	}
	for _, word := range words {
		paths := []string{vars.Resolve(p.Root, word), vars.Resolve(vars.Resolve(p.Root, h.Dir), word)}
		if _, rest, ok := strings.Cut(word, "/"); ok && strings.ContainsAny(word[:1], "${/") {
			paths = append(paths, filepath.Join(p.Root, rest)) // after a variable, which as a rule is the project
		}
		for _, path := range paths {
			if rel := p.program(path); rel != "" && !slices.Contains(scripts, rel) {
				scripts = append(scripts, rel)
			}
		}
	}
	return scripts
}

// program returns path from the project's root if it is a program there, or else "".
func (p *Project) program(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() ||
		info.Mode()&0o111 == 0 && !slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(path))) {
		return ""
	}
	for _, root := range []string{p.Root, filepath.Dir(p.File)} {
		if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return ""
}

func (p *Project) load(ctx context.Context) error {
	if p.stack != nil {
		return nil
	}
	data, err := store.Read(ctx, store.NewFiles(p.File), store.Policy)
	if err != nil {
		return err
	}
	declared := hookfile.Declared{Builtins: []string{
		hooks.BuiltinRedact, hooks.BuiltinPermissions, hooks.BuiltinSensitiveData,
		hooks.BuiltinAudit, hooks.BuiltinMemorySnapshot, hooks.BuiltinWorkflowReplay, hooks.BuiltinIndexStatus,
	}}
	own := layer.Layer{Path: p.File, Dir: filepath.Dir(p.File)}
	if own.File, err = hookfile.Parse(data, declared); err == nil {
		p.stack, err = layer.Load(ctx, nil, own, declared, nil)
	}
	return err
}

// allowItems returns what each of the project's files would approve.
func (p *Project) allowItems(ctx context.Context) (items []Item, err error) {
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	for _, l := range p.stack {
		var config hooks.PermissionConfig
		if o := l.Overrides[hooks.BuiltinPermissions]; o == nil || o.Config.Decode(&config) != nil {
			continue // a gate that is broken approves nothing
		}
		approves := struct {
			Allow   []string      `json:"allow,omitempty"`
			Rules   []hooks.Rule  `json:"rules,omitempty"`
			Default hooks.Verdict `json:"default,omitempty"`
			Off     []string      `json:"off,omitempty"`
			// These widen what a rule is for.
			Aliases map[string]tool.Alias       `json:"aliases,omitempty"`
			Tools   map[string]tool.Declaration `json:"tools,omitempty"`
			Marks   map[string]hooks.Mark       `json:"marks,omitempty"` // which a condition may rest on
		}{Allow: config.Allow, Off: config.Off, Aliases: l.Aliases, Tools: l.Declarations, Marks: config.Marks}
		approves.Rules = slices.DeleteFunc(config.Rules, func(r hooks.Rule) bool {
			return r.Action != hooks.VerdictAllow || r.Shadow
		})
		if config.Default == hooks.VerdictAllow {
			approves.Default = config.Default
		} else if len(approves.Allow)+len(approves.Rules) == 0 {
			continue
		}
		entry, err := rawjson.Marshal(approves)
		if err != nil {
			return nil, err
		}
		items = append(items, p.newItem(strings.TrimSuffix(hooks.BuiltinPermissions+"@"+l.Name, "@"), entry, nil))
	}
	return items, nil
}

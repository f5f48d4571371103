package agents

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/state/digest"
)

// ImportOptions say what to import, and how.
type ImportOptions struct {
	// Agent may be empty if the path of File names it, as .claude/settings.json does.
	Agent Agent
	// File is a settings file, a plugin's hooks/hooks.json or one of Codex's .rules files.
	// If it is empty, the agent's user, project and local files are layered as it would.
	File string
	// Project is where the hooks will run: by default the directory that holds
	// File's .claude (or the like), and else the current one.
	Project string

	Permissions     bool // turn Claude Code's permissions, or Codex's .rules files, into rules of the permission gate
	SkipUnsupported bool // leave out, rather than fail on, a gate that cannot run here
	FailOpen        bool // let the tool run when a gate fails, as the agents do
	Prestart        bool // run the commands in [hooks.ModePrestart]
	DryRun          bool // report the change without making it
}

// Imported is what an [Import] changed.
type Imported struct {
	Files                              []string
	Added, Changed, Unchanged, Removed []hooks.Hook

	// Rules are all that [ImportOptions.Permissions] made of the files.
	Rules []hooks.Rule

	// Notices name all that was skipped or is treated differently here.
	Notices []string
}

// Import copies an agent's hooks into r, all or nothing, and runs none. They
// become ordinary entries with a dialect and an origin, so a later edit of the
// source changes nothing until it is imported again. That replaces the file's
// entries, and keeps what the user chose for their switch and order.
func Import(r *hooks.Registry, opts ImportOptions) (Imported, error) {
	im := importer{ImportOptions: opts}
	paths, err := im.locate()
	if err != nil {
		return Imported{}, err
	}
	ruleFiles, err := im.ruleFiles(paths)
	if err != nil {
		return Imported{}, err
	}
	if err := r.Reload(); err != nil {
		return Imported{}, err
	}
	fromSource := func(h hooks.Hook) bool {
		return h.Origin != nil && slices.ContainsFunc(paths, func(path string) bool {
			// Where every file of a directory is read, one may have been deleted.
			wholeDir := opts.File == "" && im.p.readsAll && filepath.Base(path) == im.p.file
			return path == h.Origin.File || wholeDir && filepath.Dir(path) == filepath.Dir(h.Origin.File)
		})
	}
	var old []hooks.Hook
	for _, info := range r.List() {
		if fromSource(info.Hook) {
			old = append(old, info.Hook)
		}
	}

	var done Imported
	var layers []*layer
	for _, path := range paths {
		l, err := im.p.load(path)
		if errors.Is(err, fs.ErrNotExist) && opts.File == "" {
			l, err = im.p.parse(path, nil)
		} else {
			done.Files = append(done.Files, path)
		}
		if err != nil {
			return Imported{}, err
		}
		layers = append(layers, l)
	}
	if im.p.skipped != nil && opts.File == "" {
		done.Notices = im.p.skipped(im.p)
	}
	if done.Files == nil && ruleFiles == nil && old == nil && done.Notices == nil {
		return Imported{}, fmt.Errorf("%s has no settings here: none of %q exists", im.p.title, paths)
	}

	var rulesErr error
	done.Rules, rulesErr = im.rules(layers)
	for _, path := range ruleFiles {
		rulesErr = errors.Join(rulesErr, im.addRuleFile(&done, path))
	}
	fresh, err := im.convert(layers)
	if err = errors.Join(err, rulesErr); err != nil {
		return Imported{}, err
	}
	for _, l := range layers {
		done.Notices = append(done.Notices, l.notices...)
	}
	if gate, _ := r.Get(hooks.BuiltinPermissions); gate.Disabled && done.Rules != nil {
		done.Notices = append(done.Notices,
			fmt.Sprintf(`the rules have no effect while their gate is disabled: run "hooks enable %s"`, gate.ID))
	}
	done.compare(old, fresh)
	if opts.DryRun {
		return done, nil
	}
	if im.pluginData != "" && len(im.p.pluginData) > 0 {
		if err := os.MkdirAll(im.pluginData, 0o700); err != nil {
			return Imported{}, err
		}
	}
	if err := im.saveRules(r, done.Rules); err != nil {
		return Imported{}, err
	}
	if err := r.Replace(fromSource, fresh...); err != nil {
		return Imported{}, err
	}
	return done, nil
}

// locate settles the agent and the directories, and returns the files to read.
func (im *importer) locate() (paths []string, err error) {
	if im.File != "" {
		if im.File, err = filepath.Abs(im.File); err == nil && im.Agent == "" {
			im.Agent, err = agentOf(im.File)
		}
	} else if im.Agent == "" {
		err = errors.New("name the agent to import from, or one of its files")
	}
	if err == nil {
		im.p, err = im.Agent.profile()
	}
	if err != nil {
		return nil, err
	}

	if im.p.plugin != nil {
		return nil, fmt.Errorf("%s has plugins, which only it can run, and no hooks to import", im.p.title)
	}
	if im.Permissions && !im.p.hasRules && im.p.rulesDir == "" {
		return nil, fmt.Errorf("only Claude Code's and Codex's permissions can be imported, not %s's", im.p.title)
	}

	dir := filepath.Dir(im.File)
	if im.Project, err = filepath.Abs(cmp.Or(im.Project, im.p.projectOf(im.File))); err != nil {
		return nil, err
	}
	if !isDir(im.Project) {
		return nil, fmt.Errorf("the project %s is not a directory", im.Project)
	}
	if filepath.Base(dir) == "hooks" && filepath.Base(im.File) == "hooks.json" {
		im.pluginRoot = filepath.Dir(dir)
		if config, err := os.UserConfigDir(); err == nil {
			im.pluginData = filepath.Join(config, "hooks", "plugins",
				filepath.Base(im.pluginRoot)+"-"+digest.Of(im.pluginRoot)[:8])
		}
	}
	if im.p.rulesDir != "" && isRuleFile(im.File) {
		return nil, nil // it holds no hooks
	}
	if im.File != "" {
		return []string{im.File}, nil
	}
	return im.p.layers(im.Project), nil
}

// compare carries the user's choices over to fresh, and sorts out what changes.
func (done *Imported) compare(old, fresh []hooks.Hook) {
	for i := range fresh {
		h := &fresh[i]
		at := slices.IndexFunc(old, func(before hooks.Hook) bool { return before.ID == h.ID })
		if at < 0 {
			done.Added = append(done.Added, *h)
			continue
		}
		before := old[at]
		old = slices.Delete(old, at, at+1)
		h.CreatedAt = before.CreatedAt
		if before.Order != before.Origin.Order {
			h.Order = before.Order
		}
		if before.Disabled != before.Origin.Disabled {
			// The choice must still show as one at the next import.
			h.Disabled, h.Origin.Disabled = before.Disabled, before.Origin.Disabled
		}
		before.Origin = h.Origin
		if reflect.DeepEqual(before, *h) {
			done.Unchanged = append(done.Unchanged, *h)
		} else {
			done.Changed = append(done.Changed, *h)
		}
	}
	done.Removed = old
}

// CheckOrigins reports each file whose hooks have changed since they were
// imported into r.
func CheckOrigins(r *hooks.Registry) []hooks.Problem {
	var problems []hooks.Problem
	seen := map[string]bool{}
	for _, h := range r.List() {
		name, _, _ := strings.Cut(h.Dialect, ":")
		p, err := Agent(name).profile()
		if err != nil || h.Origin == nil || seen[h.Origin.File] {
			continue
		}
		seen[h.Origin.File] = true
		if l, err := p.load(h.Origin.File); err != nil {
			problems = append(problems, hooks.Problem{
				Message: fmt.Sprintf("hooks were imported from a file that can no longer be read: "+
					"restore it, or remove them: %v", err),
			})
		} else if h.Origin.Digest == "" || !strings.HasPrefix(p.digest(l), h.Origin.Digest) {
			problems = append(problems, hooks.Problem{Message: fmt.Sprintf(
				`the hooks in %s have changed since they were imported: `+
					`review them, then run "hooks import --from %s" on it`, l.path, p.agent)})
		}
	}
	return problems
}

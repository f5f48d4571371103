package agents

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/managed"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/state/safefile"
)

// InstallOptions say which settings are to call which program.
type InstallOptions struct {
	Agent Agent

	// Settings names the agent's file. If it is empty, that is the user's
	// with User, and else that of Project, which by default is the current directory.
	Settings string
	User     bool
	Project  string

	// Binary is the hooks command, or a program that takes its "respond"
	// arguments. By default it is the running one.
	Binary string
	// Portable writes handlers that can be committed: they find the program on
	// PATH by its name, "hooks" by default, and hooks.json from the project's
	// root. Handlers that are portable already stay so.
	Portable bool
	// Discover adds each project's hooks.json: see [Responder]. It is for the user's
	// settings. Handlers that discover already go on doing so.
	Discover bool

	// Shell is the one that the handlers are written for. By default it is the one in
	// which the agent runs them here: for most, [PowerShell] on Windows, and elsewhere [Sh].
	Shell Shell

	Deadline time.Duration // see [Responder]
	FailOpen bool
	DryRun   bool // return the edit without making it
}

// An Edit is a change to an agent's settings.
type Edit struct {
	File          string
	Before, After []byte // nil where there is no file
	Notice        string // what is left for the user to do, if anything
	Replaced      string // the hooks.json that stale handlers named before [Install], if any did
}

// Changed reports whether the edit makes a difference.
func (e Edit) Changed() bool {
	return !bytes.Equal(e.Before, e.After) || (e.Before == nil) != (e.After == nil)
}

// An installation is an agent's settings file, seen from one hooks.json.
type installation struct {
	InstallOptions
	policy  string // the absolute path of hooks.json
	file    string // policy, as a handler names it
	program string // the name by which a portable handler calls Binary
	*layer
	stale map[*jsonfile.Node]string // see [installation.findStale]
	gone  bool                      // nothing is left of a file that Install created
}

func openInstallation(policy string, opts InstallOptions) (in *installation, err error) {
	in = &installation{InstallOptions: opts}
	p, err := opts.Agent.profile()
	if err != nil {
		return nil, err
	}
	if policy == "" {
		return nil, errors.New("the registry has no file for an agent to use")
	}
	if in.Shell, err = p.shellFor(in.Shell); err != nil {
		return nil, err
	}
	if isTOML(in.Settings) {
		return nil, fmt.Errorf("%s cannot be edited: name the %s beside it", in.Settings, p.file)
	}
	in.program = "hooks"
	if in.Binary != "" {
		in.program = filepath.Base(in.Binary)
	} else {
		in.Binary, err = os.Executable()
	}
	if in.Settings == "" && in.User && err == nil {
		in.Settings, err = p.userFile()
	}
	in.policy, in.Settings = policy, cmp.Or(in.Settings, p.projectFile(in.Project))
	for _, path := range []*string{&in.policy, &in.Settings, &in.Binary, &in.Project} {
		if err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	if err != nil {
		return nil, err
	}
	in.Project = cmp.Or(p.projectOf(in.Settings), in.Project)
	if in.layer, err = p.load(in.Settings); errors.Is(err, fs.ErrNotExist) {
		in.layer, err = p.parse(in.Settings, nil)
	}
	if err != nil {
		return nil, err
	}
	in.stale = in.findStale()
	return in, nil
}

// own returns the handlers in the settings that answer from this hooks.json, or are stale.
func (in *installation) own() []handler {
	return slices.DeleteFunc(slices.Clone(in.handlers), func(h handler) bool {
		return !h.answers(in.policy) && in.stale[h.Node] == ""
	})
}

func (in *installation) discovers() bool {
	return in.Discover || slices.ContainsFunc(in.own(), func(h handler) bool {
		cmd, _ := h.respondLine()
		return cmd.Discover
	})
}

// events returns those that the agent must report for r to do its work.
func (in *installation) events(r *hooks.Registry) []*dialect.Event {
	var needed []*dialect.Event
	holds := in.p.batch != nil && in.has(r, hooks.KindPostTool, func(h hooks.Info) bool { return !h.Async })
	for _, name := range in.p.eventNames() {
		e := in.p.event(name)
		kind := hooks.Kind(e.Kind)
		standsForKind := !in.p.repeats(e) && in.p.dialect().EventFor(e.Kind, e.On) == e
		aroundTool := kind == hooks.KindPreTool || kind == hooks.KindPostTool
		setsTrap := in.p.trapsExit && kind == hooks.KindSessionStart && in.has(r, hooks.KindPostTool, masksSecrets)
		needsPrompt := kind == hooks.KindUserPrompt && (needsPrompts(r) || holds && in.p.holdsAtPrompt)
		if standsForKind && (aroundTool || setsTrap || needsPrompt || in.hasHooks(r, kind)) {
			needed = append(needed, e)
		}
	}
	if in.p.skillGate != nil {
		needed = append(needed, in.p.skillGate)
	}
	if holds {
		needed = append(needed, in.p.batch)
	}
	return needed
}

// has reports whether the agent may meet a hook of that kind which fits.
func (in *installation) has(r *hooks.Registry, kind hooks.Kind, fits func(hooks.Info) bool) bool {
	// A project may have hooks of any kind.
	return in.discovers() || slices.ContainsFunc(r.List(kind), func(h hooks.Info) bool {
		return h.Executable && !h.Disabled && fits(h)
	})
}

func (in *installation) hasHooks(r *hooks.Registry, kind hooks.Kind) bool {
	return in.has(r, kind, func(hooks.Info) bool { return true })
}

// needsPrompts reports whether a rule of r goes by what the user's prompts vouch for.
func needsPrompts(r *hooks.Registry) bool {
	return slices.ContainsFunc(r.List(hooks.KindPreTool), func(h hooks.Info) bool {
		return slices.ContainsFunc(r.Rules(h.ID), func(rule hooks.Rule) bool { return rule.Unvouched })
	})
}

func masksSecrets(h hooks.Info) bool { return strings.HasPrefix(h.ID, hooks.BuiltinRedact) }

// Install makes the agent ask r's hooks.json: before and after each tool, on each
// prompt if a rule is for unvouched targets, and on the other events that r has hooks
// for. It updates handlers that are ours
// already, also those that name the place from which the project was moved or
// copied, and leaves every other byte of the settings alone. It refuses while
// r has a gate that could not run, since that would lock the agent out.
func Install(r *hooks.Registry, opts InstallOptions) (Edit, error) {
	in, err := openInstallation(r.Path(), opts)
	if err != nil {
		return Edit{}, err
	}
	if in.Deadline < 0 {
		return Edit{}, errors.New("the deadline must not be negative")
	}
	if in.Discover = in.discovers(); in.Discover && (in.Portable || !opts.User && opts.Settings == "") {
		return Edit{}, errors.New("to discover projects is for the user's settings: " +
			"add --scope user, and leave --portable out")
	}
	if err := cmp.Or(in.settlePaths(), in.checkPolicy(r)); err != nil {
		return Edit{}, err
	}
	if err := in.addHandlers(in.events(r)); err != nil {
		return Edit{}, fmt.Errorf("the settings are left untouched: %w", err)
	}
	kept := map[*dialect.Event]bool{}
	for _, h := range in.own() {
		if kept[h.event] || !h.hearsAll() || in.p.repeats(h.event) {
			in.remove(h)
			continue
		}
		kept[h.event] = true
		in.update(h)
	}
	edit, err := in.save()
	if err != nil {
		return edit, err
	}
	edit.Replaced = in.staleFile()
	if in.layer, err = in.p.parse(in.path, edit.After); err != nil {
		return edit, err
	}
	edit.Notice = in.leftToDo(r)
	return edit, nil
}

// settlePaths chooses how the handlers name the program and hooks.json.
func (in *installation) settlePaths() error {
	in.Portable = in.Portable || slices.ContainsFunc(in.own(), func(h handler) bool {
		cmd, _ := h.respondLine()
		return cmd.Portable
	})
	in.file = in.policy
	if !in.Portable {
		return nil
	}
	if name := filepath.Base(in.path); in.p.projectOf(in.path) == "" || name != in.p.file && name != in.p.local {
		return fmt.Errorf("a portable handler belongs in a project's %s, not in %s",
			path.Join(in.p.dir, in.p.file), in.path)
	}
	rel, err := filepath.Rel(realPath(in.Project),
		filepath.Join(realPath(filepath.Dir(in.policy)), filepath.Base(in.policy)))
	if err != nil || !filepath.IsLocal(rel) {
		return fmt.Errorf("%s is outside the project %s, so a clone would lack it: "+
			"move it there, or install from the project's root", in.policy, in.Project)
	}
	in.Binary, in.file = in.program, filepath.ToSlash(rel)
	return nil
}

// addHandlers adds one for each of the events that has none of ours yet. The
// layer's list of handlers stays as it was.
func (in *installation) addHandlers(needed []*dialect.Event) error {
	created := map[*jsonfile.Node]bool{}
	if in.doc.Root == nil {
		in.doc.Start(in.data != nil)
		created[in.doc.Root] = true
	}
	// What was empty before must stay when our handlers go again.
	add := func(parent *jsonfile.Node, key, raw string) (n *jsonfile.Node) {
		if parent.IsObject() {
			if n = parent.Get(key); n != nil {
				return n
			}
			n = parent.Set(key, raw)
		} else {
			n = parent.Append(raw)
		}
		created[n] = true
		if len(parent.Items) == 1 && !created[parent] {
			n.Mark()
		}
		return n
	}

	own := in.own()
	for _, e := range needed {
		if slices.ContainsFunc(own, func(h handler) bool { return h.covers(e) }) {
			continue
		}
		events := add(in.doc.Root, "hooks", "{}")
		if !events.IsObject() || events.Get(e.Name) != nil && !events.Get(e.Name).IsArray() {
			return errors.Join(in.errs...)
		}
		if in.p.versioned && created[events] {
			add(in.doc.Root, "version", "1")
		}
		groups := add(events, e.Name, "[]")
		if e = cmp.Or(in.p.dialect().Event(groups.Key), e); events.Key != "hooks" || groups.Key != e.Name {
			return errors.New(in.at(groups, "%s does not read this: spell it hooks.%s", in.p.title, e.Name))
		}
		add(groups, "", in.group(e))
	}
	return nil
}

func (in *installation) checkPolicy(r *hooks.Registry) error {
	// This is how respond will open it, with no runner of the caller's.
	probe, err := hooks.Open(in.policy, hooks.WithRequiredFile(), managed.Layer())
	if err != nil {
		return err
	}
	defer probe.Close()
	if in.p.expandsDollar && strings.Contains(in.Binary+in.file, "$") {
		return fmt.Errorf("a path has a $, which %s would expand: move the program or hooks.json", in.p.title)
	}
	var errs []error
	for _, problem := range r.Check() {
		if h, _ := r.Get(problem.HookID); problem.Blocks && in.p.dialect().EventFor(string(h.Kind), "") != nil {
			errs = append(errs, fmt.Errorf("%s: %s", h.ID, problem.Message))
		}
	}
	if errs != nil {
		return fmt.Errorf("these hooks would lock %s out; fix or disable them first:\n%w",
			in.p.title, errors.Join(errs...))
	}
	return nil
}

// Uninstall takes out of the agent's settings the handlers that answer from
// the hooks.json at path, which need not exist any more, and those that name
// the place from which it was moved or copied. After [Install] it
// gives back the original bytes.
func Uninstall(path string, opts InstallOptions) (Edit, error) {
	in, err := openInstallation(path, opts)
	if err != nil {
		return Edit{}, err
	}
	if len(in.own()) == 0 {
		return Edit{File: in.path, Before: in.data, After: in.data}, nil
	}
	// The last goes first, so that the marked one is the one that empties its parent.
	for _, h := range slices.Backward(in.own()) {
		in.remove(h)
	}
	return in.save()
}

// remove takes out a handler, and whatever was there only to hold it.
func (in *installation) remove(h handler) {
	root := in.doc.Root
	events := root.Get("hooks")
	steps := [][2]*jsonfile.Node{{h.Node, h.siblings}, {h.group, h.groups}, {h.groups, events}, {events, root}}
	if h.group == h.Node {
		steps = steps[1:]
	}
	for _, step := range steps {
		n, parent := step[0], step[1]
		// Install puts the version behind the events, where no person does.
		i := slices.Index(root.Items, n) + 1
		if in.p.versioned && i > 0 && i < len(root.Items) && root.Items[i].Key == "version" {
			root.Items[i].Remove()
		}
		marked := n.Marked()
		n.Remove()
		if marked || !parent.Bare() {
			return
		}
	}
	in.gone = !in.doc.Clear()
}

func (in *installation) save() (Edit, error) {
	edit := Edit{File: in.path, Before: in.data}
	if !in.gone && (in.data != nil || in.doc.Root != nil) {
		edit.After = append([]byte{}, in.doc.Bytes()...)
		if in.p.plugin != nil {
			edit.After = in.p.pluginWith(edit.After)
		}
	}
	switch {
	case in.DryRun || !edit.Changed():
		return edit, nil
	case edit.After == nil:
		return edit, safefile.Remove(safefile.Resolve(in.path))
	}
	return edit, safefile.Write(in.path, edit.After)
}

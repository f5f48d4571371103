package agents

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/respondline"
	"github.com/hooks/hooks/internal/safefile"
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
	Binary   string
	Deadline time.Duration // see [Responder]
	FailOpen bool
	DryRun   bool // return the edit without making it
}

// An Edit is a change to an agent's settings.
type Edit struct {
	File          string
	Before, After []byte // nil where there is no file
	Notice        string // what is left for the user to do, if anything
}

// Changed reports whether the edit makes a difference.
func (e Edit) Changed() bool {
	return !bytes.Equal(e.Before, e.After) || (e.Before == nil) != (e.After == nil)
}

// An installation is an agent's settings file, seen from one hooks.json.
type installation struct {
	InstallOptions
	p      *profile
	policy string // the absolute path of hooks.json
	*layer
	gone bool // nothing is left of a file that Install created
}

func openInstallation(policy string, opts InstallOptions) (in *installation, err error) {
	in = &installation{InstallOptions: opts}
	if in.p, err = opts.Agent.profile(); err != nil {
		return nil, err
	}
	if policy == "" {
		return nil, errors.New("the registry has no file for an agent to use")
	}
	if in.Binary == "" {
		in.Binary, err = os.Executable()
	}
	if in.Settings == "" && in.User && err == nil {
		in.Settings, err = in.p.userFile()
	}
	in.policy, in.Settings = policy, cmp.Or(in.Settings, filepath.Join(in.Project, in.p.dir(), in.p.file))
	for _, path := range []*string{&in.policy, &in.Settings, &in.Binary, &in.Project} {
		if err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	if err != nil {
		return nil, err
	}
	if in.layer, err = in.p.load(in.Settings); errors.Is(err, fs.ErrNotExist) {
		in.layer, err = in.p.parse(in.Settings, nil)
	}
	return in, err
}

// events returns those that the agent must report for r to do its work.
func (in *installation) events(r *hooks.Registry) []*dialect.Event {
	var needed []*dialect.Event
	for _, name := range in.p.eventNames() {
		e := in.p.event(name)
		kind := hooks.Kind(e.Kind)
		if kind == hooks.KindPreTool || kind == hooks.KindPostTool ||
			slices.ContainsFunc(r.List(kind), func(h hooks.Info) bool { return h.Executable && !h.Disabled }) {
			needed = append(needed, e)
		}
	}
	return needed
}

// Install makes the agent ask r's hooks.json: before and after each tool, and
// on the other events that r has hooks for. It updates handlers that are ours
// already, and leaves every other byte of the settings alone. It refuses while
// r has a gate that could not run, since that would lock the agent out.
func Install(r *hooks.Registry, opts InstallOptions) (Edit, error) {
	in, err := openInstallation(r.Path(), opts)
	if err != nil {
		return Edit{}, err
	}
	if in.Deadline < 0 {
		return Edit{}, errors.New("the deadline must not be negative")
	}
	if err := in.checkPolicy(r); err != nil {
		return Edit{}, err
	}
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
		if created[n] = true; len(parent.Items) == 1 && !created[parent] {
			n.Mark()
		}
		return n
	}

	own := in.own(in.layer)
	for _, e := range in.events(r) {
		if slices.ContainsFunc(own, func(h handler) bool { return h.event == e && h.hearsAll() }) {
			continue
		}
		events := add(in.doc.Root, "hooks", "{}")
		if !events.IsObject() || events.Get(e.Name) != nil && !events.Get(e.Name).IsArray() {
			return Edit{}, fmt.Errorf("the settings are left untouched: %w", errors.Join(in.errs...))
		}
		groups := add(events, e.Name, "[]")
		if events.Key != "hooks" || groups.Key != e.Name {
			return Edit{}, fmt.Errorf("the settings are left untouched: %s", in.at(groups, "%s does not read this: spell it hooks.%s", in.p.title, e.Name))
		}
		add(groups, "", in.group(e))
	}
	kept := map[*dialect.Event]bool{}
	for _, h := range own {
		if kept[h.event] || !h.hearsAll() {
			in.remove(h)
			continue
		}
		kept[h.event] = true
		in.update(h)
	}
	edit, err := in.save()
	edit.Notice = in.p.afterInstall
	if off := in.switchedOff(); off != "" {
		edit.Notice = "no hook will run because of " + off
	}
	return edit, err
}

func (in *installation) checkPolicy(r *hooks.Registry) error {
	// This is how respond will open it, with no runner of the caller's.
	probe, err := hooks.Open(in.policy, hooks.WithRequiredFile())
	if err != nil {
		return err
	}
	defer probe.Close()
	if in.p.agent == Gemini && strings.Contains(in.Binary+in.policy, "$") {
		return errors.New("a path has a $, which Gemini CLI would expand: move the program or hooks.json")
	}
	var errs []error
	for _, problem := range r.Check() {
		if h, _ := r.Get(problem.HookID); problem.Blocks && in.p.dialect().EventFor(string(h.Kind), "") != nil {
			errs = append(errs, fmt.Errorf("%s: %s", h.ID, problem.Message))
		}
	}
	if errs != nil {
		return fmt.Errorf("these hooks would lock %s out; fix or disable them first:\n%w", in.p.title, errors.Join(errs...))
	}
	return nil
}

func (in *installation) deadline(e *dialect.Event, cmd responder) time.Duration {
	return Responder{Deadline: cmd.Deadline}.deadline(in.p.agent, e.Name)
}

// timeoutFor returns a timeout, in the agent's unit, that outlasts the deadline.
func (in *installation) timeoutFor(deadline time.Duration) string {
	timeout := (deadline + max(time.Second, min(deadline, 5*time.Second))).Seconds()
	return strconv.FormatInt(int64(time.Duration(math.Ceil(timeout))*time.Second/in.p.dialect().Unit), 10)
}

// timeout returns how long the agent waits for the handler.
func (in *installation) timeout(h handler) time.Duration {
	var amount float64
	if d := in.p.dialect(); h.Get("timeout").Decode(&amount) != nil || amount <= 0 {
		return cmp.Or(h.event.Timeout, d.Timeout)
	}
	return time.Duration(min(amount, 1e9) * float64(in.p.dialect().Unit))
}

func (in *installation) group(e *dialect.Event) string {
	cmd := responder{binary: in.Binary, Line: respondline.Line{Agent: string(in.p.agent), Event: e.Name, File: in.policy, FailOpen: in.FailOpen}}
	if hooks.Kind(e.Kind) != hooks.KindSessionEnd { // which the agents cut short
		cmd.Deadline = in.Deadline
	}
	var h, group rawjson.Object
	h.String("type", "command")
	h.String("command", cmd.String())
	h.Raw("timeout", in.timeoutFor(in.deadline(e, cmd)))
	if slices.Contains(in.p.keys, "onFailure") && hooks.Kind(e.Kind) == hooks.KindPreTool && !in.FailOpen {
		h.String("onFailure", "block") // for the day when the program is gone
	}
	if e.Subject == dialect.ToolName || in.p.agent != Letta {
		group.String("matcher", "*")
	}
	group.Raw("hooks", "["+string(h.Bytes())+"]")
	return string(group.Bytes())
}

// update brings a handler of ours up to date, and keeps what the user chose.
func (in *installation) update(h handler) {
	was, _ := h.respondLine()
	cmd := was
	cmd.binary, cmd.FailOpen = in.Binary, cmd.FailOpen || in.FailOpen
	if in.Deadline > 0 && hooks.Kind(h.event.Kind) != hooks.KindSessionEnd {
		if cmd.Deadline = in.Deadline; in.timeout(h) <= cmd.Deadline+cleanupWait {
			h.Set("timeout", in.timeoutFor(cmd.Deadline))
		}
	}
	if timeout := in.timeout(h); timeout <= in.deadline(h.event, cmd)+cleanupWait {
		cmd.Deadline = timeout * 6 / 10
	}
	switch {
	case cmd == was:
	case h.Get("args").IsArray():
		h.Set("command", rawjson.Quote(cmd.binary))
		h.Set("args", string(encode(cmd.Words())))
	default:
		h.Set("command", rawjson.Quote(cmd.String()))
	}
}

// Uninstall takes out of the agent's settings the handlers that answer from
// the hooks.json at path, which need not exist any more. After [Install] it
// gives back the original bytes.
func Uninstall(path string, opts InstallOptions) (Edit, error) {
	in, err := openInstallation(path, opts)
	if err != nil {
		return Edit{}, err
	}
	// The last goes first, so that the marked one is the one that empties its parent.
	for _, h := range slices.Backward(in.own(in.layer)) {
		in.remove(h)
	}
	return in.save()
}

// remove takes out a handler, and whatever was there only to hold it.
func (in *installation) remove(h handler) {
	root := in.doc.Root
	events := root.Get("hooks")
	for _, step := range [][2]*jsonfile.Node{{h.Node, h.siblings}, {h.group, h.groups}, {h.groups, events}, {events, root}} {
		n, parent := step[0], step[1]
		marked := n.Marked()
		if n.Remove(); marked || !parent.Bare() {
			return
		}
	}
	in.gone = !in.doc.Clear()
}

func (in *installation) save() (Edit, error) {
	edit := Edit{File: in.path, Before: in.data}
	if !in.gone && (in.data != nil || in.doc.Root != nil) {
		edit.After = append([]byte{}, in.doc.Bytes()...)
	}
	switch {
	case in.DryRun || !edit.Changed():
		return edit, nil
	case edit.After == nil:
		return edit, os.Remove(safefile.Resolve(in.path))
	}
	return edit, safefile.Write(in.path, edit.After)
}

package agents

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hooks/hooks"
)

// A State says whether an agent will ask a registry.
type State string

// The states.
const (
	StateInstalled     State = "installed"
	StateNotInstalled  State = "not installed"
	StatePartial       State = "partial"
	StateDoubled       State = "doubled"
	StateBinaryMissing State = "binary missing"
	StateSwitchedOff   State = "switched off"
	StateUntrusted     State = "untrusted"        // the agent waits for the user's consent
	StateInvalid       State = "invalid settings" // the agent ignores the whole file
	StateStale         State = "stale"            // the project was moved or copied, and not its handlers
	StateBroken        State = "broken"           // a hooks.json that the agent asks can give no verdict
	StateGateOff       State = "gate off"         // no call is judged; only "hooks status" looks for that
)

// A Status is the state of an agent's settings, with what to do about it.
type Status struct {
	State  State  `json:"state"`
	File   string `json:"file"`
	Advice string `json:"advice,omitempty"`
}

// InstallStatus says whether the agent's settings hold what [Install] would
// write for r, and whether that can work.
func InstallStatus(r *hooks.Registry, opts InstallOptions) (Status, error) {
	in, err := openInstallation(r.Path(), opts)
	if err != nil {
		return Status{}, err
	}
	state, advice := in.status(r)
	return Status{State: state, File: in.path, Advice: advice}, nil
}

func (in *installation) status(r *hooks.Registry) (State, string) {
	install := fmt.Sprintf(`run "hooks install --agent %s" on these settings`, in.p.agent)
	own := in.own()
	elsewhere := ""
	for _, l := range in.layers() {
		if l != in.layer && len(l.answering(in.policy)) > 0 {
			elsewhere = l.path
		}
	}
	if len(own) == 0 && elsewhere != "" {
		return StateNotInstalled, "it is installed in " + elsewhere + ", which applies here too"
	} else if len(own) == 0 {
		return StateNotInstalled, install
	}
	if state, advice := in.ignored(); state != "" {
		return state, advice
	}
	if old := in.staleFile(); old != "" {
		return StateStale, "the handlers ask " + old + ", from where the project was moved or copied: " + install
	}

	var gaps []string
	if in.hasOtherCode() {
		gaps = append(gaps, "the plugin was edited, or written by another version")
	}
	doubled, outdated := false, ""
	for i, h := range own {
		cmd, _ := h.respondLine()
		if _, err := exec.LookPath(cmd.binary); err != nil && cmd.Portable {
			return StateBinaryMissing, cmd.binary + " is not on PATH, so no hook can run: put it there"
		} else if err != nil {
			return StateBinaryMissing, cmd.binary + " is gone, so no hook can run: " + install
		}
		if in.timeout(h) <= in.deadline(h.event, cmd)+cleanupWait {
			gaps = append(gaps, h.event.Name+" times out before its deadline")
		}
		doubled = doubled || slices.ContainsFunc(own[:i], func(other handler) bool { return other.event == h.event })
		outdated = cmp.Or(outdated, in.weakness(h, cmd))
	}
	for _, e := range in.events(r) {
		switch {
		case slices.ContainsFunc(own, func(h handler) bool { return h.covers(e) }):
		case e == in.p.batch || hooks.Kind(e.Kind) == hooks.KindUserPrompt && in.p.holdsAtPrompt:
			gaps = append(gaps, "the output of a tool that fails is not masked or withheld without "+e.Name)
		case hooks.Kind(e.Kind) == hooks.KindUserPrompt && !in.hasHooks(r, hooks.KindUserPrompt):
			outdated = "without " + e.Name + ", a recipient or a host that you name in a prompt is still asked about"
		case e == in.p.skillGate:
			outdated = "the commands that a skill runs as it loads are not guarded"
		default:
			gaps = append(gaps, e.Name+" is not covered")
		}
	}
	switch advice := in.untrusted(); {
	case in.lockout() != "":
		return StateBroken, in.lockout()
	case gaps != nil:
		return StatePartial, strings.Join(gaps, ", ") + ": " + install
	case doubled:
		return StateDoubled, "an event has two of our handlers: " + install
	case elsewhere != "":
		return StateDoubled, "it is also installed in " + elsewhere + ": uninstall one"
	case advice != "":
		return StateUntrusted, advice
	case in.invalid() != "":
		return StateInstalled, in.invalid()
	case outdated != "":
		return StateInstalled, outdated + ": " + install
	}
	return StateInstalled, ""
}

const canBeStricter = "the handlers can be made stricter"

// weakness returns what is wrong with the fallback of a handler of ours, or "".
func (in *installation) weakness(h handler, cmd responder) string {
	if wrong := in.p.wrongShell(cmd, runtime.GOOS); wrong != "" && !h.Get("args").IsArray() {
		return wrong
	}
	switch want := in.current(cmd, h.event).fallback; {
	case !want.isSet() || h.Get("args").IsArray():
	case !cmd.fallback.isSet():
		return canBeStricter
	case want.before != "" && cmd.fallback.after != "" && cmd.shell == Sh:
		return "every call is denied where Cursor sends it as a here-document"
	}
	return ""
}

// leftToDo returns what keeps handlers that were just installed from working.
func (in *installation) leftToDo(r *hooks.Registry) string {
	if _, advice := in.ignored(); advice != "" {
		return advice
	}
	todo := []string{in.lockout(), in.invalid(), in.untrusted()}
	if _, err := exec.LookPath(in.Binary); err != nil && in.Portable {
		todo = append(todo, in.Binary+" is not on PATH: put it there")
	}
	for _, h := range r.List() {
		if in.Portable && !h.Disabled &&
			(filepath.IsAbs(h.Dir) || filepath.IsAbs(h.Command) && within(in.Project, h.Command)) {
			todo = append(todo, h.ID+" has a path of this machine: make it relative, so that it works in a clone")
		}
	}
	return strings.Join(slices.DeleteFunc(todo, func(s string) bool { return s == "" }), "; ")
}

// ignored returns the state in which the agent passes over our handlers because
// of its own settings, or "".
func (in *installation) ignored() (State, string) {
	sw := in.p.switches(in.layers())
	for _, h := range in.own() {
		if off := cmp.Or(sw.reason(h), in.offByVariable()); off != "" {
			return StateSwitchedOff, "no hook will run because of " + off + ": change that"
		}
	}
	if problem := in.invalid(); problem != "" && in.known() {
		return StateInvalid, problem
	}
	return "", ""
}

func (in *installation) untrusted() string {
	if in.p.untrusted == nil || !in.known() {
		return ""
	}
	return in.p.untrusted(in)
}

// known reports whether the agent finds the settings by itself. Of any other
// file, it is unknown when and how it is read.
func (in *installation) known() bool { return slices.Contains(in.p.layers(in.Project), in.path) }

// layers returns the files that the agent reads together with these settings.
func (in *installation) layers() []*layer {
	if !in.known() {
		return []*layer{in.layer}
	}
	var layers []*layer
	for _, path := range in.p.layers(in.Project) {
		if path == in.path {
			layers = append(layers, in.layer)
		} else {
			layers = append(layers, in.p.loadOrEmpty(path))
		}
	}
	return layers
}

package agents

import (
	"fmt"
	"os/exec"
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
	own := in.own(in.layer)
	elsewhere := ""
	for _, l := range in.layers() {
		if l != in.layer && len(in.own(l)) > 0 {
			elsewhere = l.path
		}
	}
	if len(own) == 0 && elsewhere != "" {
		return StateNotInstalled, "it is installed in " + elsewhere + ", which applies here too"
	} else if len(own) == 0 {
		return StateNotInstalled, install
	}
	if off := in.switchedOff(); off != "" {
		return StateSwitchedOff, "change " + off
	}

	var gaps []string
	doubled := false
	for i, h := range own {
		cmd, _ := h.respondLine()
		if _, err := exec.LookPath(cmd.binary); err != nil {
			return StateBinaryMissing, cmd.binary + " is gone, so nothing is enforced: " + install
		}
		if in.timeout(h) <= in.deadline(h.event, cmd)+cleanupWait {
			gaps = append(gaps, h.event.Name+" times out before its deadline")
		}
		doubled = doubled || slices.ContainsFunc(own[:i], func(other handler) bool { return other.event == h.event })
	}
	for _, e := range in.events(r) {
		if !slices.ContainsFunc(own, func(h handler) bool { return h.event == e && h.hearsAll() }) {
			gaps = append(gaps, e.Name+" is not covered")
		}
	}
	switch {
	case gaps != nil:
		return StatePartial, strings.Join(gaps, ", ") + ": " + install
	case doubled:
		return StateDoubled, "an event has two of our handlers: " + install
	case elsewhere != "":
		return StateDoubled, "it is also installed in " + elsewhere + ": uninstall one"
	}
	return StateInstalled, in.p.afterInstall
}

// layers returns the files that the agent reads together with these settings.
func (in *installation) layers() []*layer {
	paths := in.p.layers(in.Project)
	if !slices.Contains(paths, in.path) {
		return []*layer{in.layer}
	}
	var layers []*layer
	for _, path := range paths {
		l, err := in.p.load(path)
		if path == in.path {
			l = in.layer
		} else if err != nil {
			l, _ = in.p.parse(path, nil)
		}
		layers = append(layers, l)
	}
	return layers
}

// switchedOff returns the agent's setting that keeps our handlers from running, or "".
func (in *installation) switchedOff() string {
	sw := in.p.switches(in.layers())
	for _, h := range in.own(in.layer) {
		for _, key := range []string{"name", "command"} {
			if s, ok := h.Get(key).Text(); ok && slices.Contains(sw.names, s) {
				return "hooksConfig.disabled, which lists our handler"
			}
		}
	}
	return sw.off
}

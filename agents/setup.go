package agents

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/state/safefile"
)

// A Setup is an agent's settings file whose handlers ask a hooks.json.
type Setup struct {
	Agent    Agent  `json:"agent"`
	Settings string `json:"settings"`
	User     bool   `json:"user"`     // the settings are the user's, and hold in every project
	Policy   string `json:"policy"`   // the absolute path of hooks.json, which may be gone
	Discover bool   `json:"discover"` // the project's hooks.json is asked too
	Project  string `json:"project"`  // as given to [Setups]
}

// Setups returns those of all agents that hold in a project, in the user's settings
// and in the project's. The error names the files that seem to have one and cannot
// be read; the others are returned with it.
func Setups(project string) ([]Setup, error) {
	project, err := filepath.Abs(project)
	if err != nil {
		return nil, err
	}
	var setups []Setup
	var errs []error
	for _, p := range profiles() {
		for _, path := range p.layers(project) {
			data, _ := safefile.Read(path, safefile.MaxSize) // most do not exist
			if !bytes.Contains(data, []byte("respond")) {
				continue
			}
			l, err := p.parse(path, data)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			for _, h := range l.handlers {
				cmd, _ := h.respondLine()
				s := Setup{
					Agent: p.agent, Settings: path, User: p.projectOf(path) == "",
					Policy: h.policy(), Discover: cmd.Discover, Project: project,
				}
				if s.Policy != "" && !slices.Contains(setups, s) {
					setups = append(setups, s)
				}
			}
		}
	}
	return setups, errors.Join(errs...)
}

// Options returns those by which [InstallStatus] and [Uninstall] find the set-up.
func (s Setup) Options() InstallOptions {
	return InstallOptions{Agent: s.Agent, Settings: s.Settings, User: s.User, Project: s.Project, Discover: s.Discover}
}

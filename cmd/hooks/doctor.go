package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/state/safefile"
)

type doctorCmd struct{}

func (doctorCmd) Help() string {
	return "Finds each agent that is set up, here or in the user's settings, and gives its handlers a harmless " +
		"command, a dangerous one and a result with a made-up secret. The hooks run, and the commands do not. " +
		"Exits 1 if there is a problem."
}

// A checkup is the report of doctor.
type checkup struct {
	Setups   []checkedSetup   `json:"setups"`
	Findings []agents.Finding `json:"findings"` // on the project as a whole
	Problems int              `json:"problems"`
}

type checkedSetup struct {
	agents.Setup
	Findings []agents.Finding `json:"findings"`
}

func (doctorCmd) Run(a *app) error {
	setups, err := agents.Setups(a.setUpRoot())
	report := checkup{Setups: []checkedSetup{}, Findings: orEmpty(a.unasked(setups))}
	if err != nil {
		report.Findings = append(report.Findings, problemFinding("settings", err.Error()))
	}
	report.Problems = len(report.Findings)
	for _, s := range setups {
		findings, err := s.Probe(a.ctx)
		if err != nil {
			findings = []agents.Finding{problemFinding("the handler", err.Error())}
		}
		findings = slices.Insert(findings, 0, a.checkSettings(s))
		for _, f := range findings {
			if f.Level == agents.LevelProblem {
				report.Problems++
			}
		}
		report.Setups = append(report.Setups, checkedSetup{s, findings})
	}
	if err := a.report(report, func() { a.printCheckup(report) }); err != nil || report.Problems == 0 {
		return err
	}
	return exitCode(1)
}

func problemFinding(check, detail string) agents.Finding {
	return agents.Finding{Level: agents.LevelProblem, Check: check, Detail: detail}
}

// unasked returns a problem if no agent asks the hooks file.
func (a *app) unasked(setups []agents.Setup) []agents.Finding {
	const install = `run "hooks install --agent NAME"`
	asks := func(s agents.Setup) bool { return safefile.Same(s.Policy, a.path) || s.Discover && !a.named }
	switch {
	case len(setups) == 0:
		return []agents.Finding{problemFinding("agents", "no agent is set up, so nothing is guarded: "+install)}
	case exists(a.path) && !slices.ContainsFunc(setups, asks):
		file, _ := filepath.Abs(a.path) // the set-ups were found from the same directory
		return []agents.Finding{problemFinding("agents", "no agent asks "+file+": "+install)}
	}
	return nil
}

func (a *app) checkSettings(s agents.Setup) agents.Finding {
	status, err := a.status(s.Policy, s.Options())
	if !s.User && exists(a.path) {
		// Only the project's own file shows that handlers for another are stale.
		if own, _ := a.status(a.path, s.Options()); own.State == agents.StateStale {
			status, err = own, nil
		}
	}
	switch {
	case err != nil:
		return problemFinding("settings", err.Error())
	case status.Advice != "":
		return problemFinding("settings", fmt.Sprintf("%s: %s", status.State, status.Advice))
	}
	return agents.Finding{Level: agents.LevelOK, Check: "settings", Detail: string(status.State)}
}

func (a *app) printCheckup(report checkup) {
	table := func(findings []agents.Finding) {
		var rows [][]string
		for _, f := range findings {
			rows = append(rows, []string{"", string(f.Level), f.Check, strings.ReplaceAll(f.Detail, "\n", "; ")})
		}
		a.table(rows...)
	}
	for _, s := range report.Setups {
		a.line("%s: %s asks %s", s.Agent, s.Settings, s.Policy)
		table(s.Findings)
		a.line("")
	}
	table(report.Findings)
	a.line("%s, %s", count(len(report.Setups), "set-up"), count(report.Problems, "problem"))
}

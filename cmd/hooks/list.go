package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

type listCmd struct {
	Kind string `arg:"" optional:"" complete:"kinds" help:"Only this kind, such as pre_tool."`
	viewFlags
}

type total struct {
	Kind    hooks.Kind `json:"kind"`
	Hooks   int        `json:"hooks"`
	Enabled int        `json:"enabled"`
	Running int        `json:"running"` // enabled, with something to run
}

func (c listCmd) Run(a *app) error {
	var kinds []hooks.Kind
	if c.Kind != "" {
		kind, err := hooks.ParseKind(c.Kind)
		if err != nil {
			return err
		}
		kinds = append(kinds, kind)
	}
	c.choose(a)
	r, err := a.open()
	if err != nil {
		return err
	}
	list, totals := orEmpty(r.List(kinds...)), []total{}
	rows := [][]string{{"KIND", "ORDER", "ID", "STATE", "MATCH", "RUNS"}}
	for i := range list {
		h := conceal(r, &list[i])
		if len(totals) == 0 || totals[len(totals)-1].Kind != h.Kind {
			totals = append(totals, total{Kind: h.Kind})
		}
		t := &totals[len(totals)-1]
		t.Hooks++
		if !h.Disabled {
			t.Enabled++
			if h.Executable {
				t.Running++
			}
		}
		match := strings.TrimSpace(cmp.Or(h.Match, "*") + " " + h.If)
		if h.Where != "" {
			match += " where " + h.Where
		}
		shown, runs := stateAndAction(r, h)
		rows = append(rows, []string{string(h.Kind), strconv.Itoa(h.Order), h.ID, shown, match, runs})
	}
	return a.report(struct {
		Hooks  []hooks.Info `json:"hooks"`
		Totals []total      `json:"totals"`
	}{list, totals}, func() {
		a.table(rows...)
		sums := []string{count(len(list), "hook")}
		for _, t := range totals {
			sums = append(sums, fmt.Sprintf("%s %d of %d running", t.Kind, t.Running, t.Hooks))
		}
		a.line("")
		a.line("%s", strings.Join(sums, "; "))
	})
}

// conceal masks the secrets in a hook that is about to be printed.
func conceal(r *hooks.Registry, h *hooks.Info) *hooks.Info {
	h.Command, h.URL = r.Redact(h.Command), r.Redact(h.URL)
	for i, arg := range h.Args {
		h.Args[i] = r.Redact(arg)
	}
	for name, value := range h.Env {
		h.Env[name] = strings.TrimPrefix(r.Redact(name+"="+value), name+"=")
	}
	for name := range h.Headers {
		h.Headers[name] = "[hidden]"
	}
	return h
}

func state(h *hooks.Info) string {
	switch {
	case h.Disabled:
		return "off"
	case h.Problem != nil:
		return "broken"
	case h.Executable && h.Shadow:
		return "shadow"
	case h.Executable:
		return "on"
	case h.Source == hooks.SourceBuiltin:
		return "inactive"
	}
	return "advisory"
}

// stateAndAction tells a redactor that masks results, though not the payload of a run, from one that does nothing.
func stateAndAction(r *hooks.Registry, h *hooks.Info) (shown, runs string) {
	if layer, ok := strings.CutPrefix(h.ID, hooks.BuiltinRedact); ok && state(h) == "inactive" {
		if masker, err := r.Get(hooks.BuiltinRedact + "/post_tool" + layer); err == nil && state(&masker) == "on" {
			return "results only", "(built in) masks results, as " + masker.ID
		}
	}
	return state(h), action(h)
}

// action says in a few words what the hook runs, or why it cannot.
func action(h *hooks.Info) string {
	what := cmp.Or(h.Command, h.URL, h.Prompt)
	switch {
	case h.Problem != nil:
		return h.Problem.Error()
	case h.Job != nil:
		what = "job " + h.Job.Path
	case h.Args != nil:
		what = shell.Join(append([]string{h.Command}, h.Args...))
	case h.Source == hooks.SourceBuiltin:
		what = "(built in)"
	}
	return text.Head(what, 60)
}

type showCmd removeCmd

func (c showCmd) Run(a *app) error {
	r, err := a.open()
	if err != nil {
		return err
	}
	h, err := r.Get(c.ID)
	if err != nil {
		return err
	}
	fields, err := conceal(r, &h).MarshalJSON()
	if err != nil {
		return err
	}
	return a.report(json.RawMessage(fields), func() {
		shown, _ := stateAndAction(r, &h)
		rows := [][]string{{"state", shown}, {"class", string(h.Kind.Class())}}
		for key, value := range rawjson.Members(string(fields)) {
			if key != "counters" { // which count this process alone
				rows = append(rows, []string{key, rawjson.Text(value)})
			}
		}
		a.table(rows...)
		if runs := r.Runs(hooks.RunFilter{HookID: h.ID, Limit: 5}); len(runs) > 0 {
			a.line("")
			a.table(runRows(runs)...)
		}
	})
}

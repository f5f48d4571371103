package hooks

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/state/runlog"
	"github.com/hooks/hooks/internal/text"
)

// logName is the run log's file, beside hooks.json.
const logName = "hooks_runs.json"

// A RunFilter selects records of the run log. The zero value selects all.
type RunFilter struct {
	Kind   Kind
	HookID string
	Status Status
	Limit  int

	SessionID, CallID string
}

func (f *RunFilter) selects(res *Result) bool {
	return (f.Kind == "" || res.Kind == f.Kind) &&
		(f.HookID == "" || res.HookID == f.HookID) &&
		(f.Status == "" || res.Status == f.Status) &&
		(f.SessionID == "" || res.SessionID == f.SessionID) &&
		(f.CallID == "" || res.CallID == f.CallID)
}

// Runs returns records of the run log, newest first. They include those that
// other processes have saved.
//
// The log keeps the newest 100 records, or as many as [WithRunLogSize] says. It
// is saved to hooks_runs.json, beside hooks.json, within a second and on Close.
// A log that cannot be saved or is damaged never fails a dispatch.
func (r *Registry) Runs(f RunFilter) []Result {
	if known, err := ParseKind(string(f.Kind)); err == nil {
		f.Kind = known
	}
	f.SessionID, f.CallID = r.label(f.SessionID), r.label(f.CallID)
	runs := slices.DeleteFunc(r.log.All(), func(res Result) bool { return !f.selects(&res) })
	if f.Limit > 0 && len(runs) > f.Limit {
		runs = runs[:f.Limit]
	}
	return runs
}

// label returns an id as the run log holds it.
func (r *Registry) label(id string) string { return text.Head(r.Redact(id), maxEvent) }

func (r *Registry) openLog() {
	config := runlog.Config[Result]{
		Size: r.logSize, Backlog: r.logBacklog, Warn: r.warn,
		Started: func(res Result) time.Time { return res.StartedAt },
		Redact: func(res *Result) {
			res.Event = r.Redact(res.Event)
			if r.load().layered() { // a higher layer has masked these without the patterns of those below
				res.Detail, res.Output = r.Redact(res.Detail), r.Redact(res.Output)
			}
			res.SessionID = r.label(res.SessionID)
			res.CallID = r.label(res.CallID)
		},
	}
	if r.logDir != "" {
		config.Path = filepath.Join(r.logDir, logName)
	}
	r.log.Init(config)
}

// report hands the results to the run log, the logger and the observers.
func (d *dispatch) report() {
	results := d.out.Results
	if len(results) == 0 {
		return
	}
	if len(d.event) > maxEvent {
		event := text.Head(d.snap.redactor.String(d.event), maxEvent)
		for i := range results {
			results[i].Event = event
		}
	}
	d.r.log.Add(d.stripe, results)
	if d.r.logger == nil && d.r.observers == nil {
		return
	}
	for i := range results {
		d.r.observe(d.ctx, &results[i])
	}
	d.clock.Skip()
}

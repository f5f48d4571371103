package admin

import (
	"slices"
	"strings"

	"github.com/hooks/hooks"
)

type runList struct {
	Runs []hooks.Result `json:"runs"`
}

func (h *handler) listRuns(r *request) (runList, error) {
	f, query, err := filterOf(r, "limit")
	if err != nil {
		return runList{}, err
	}
	limit, err := number(query, "limit", maxPage, 1, maxPage)
	if err != nil {
		return runList{}, err
	}
	ids := hooks.RunFilter{HookID: f.HookID, SessionID: f.SessionID, CallID: f.CallID}
	runs := slices.DeleteFunc(h.registry.Runs(ids), func(res hooks.Result) bool {
		return !strings.HasPrefix(res.SessionID, f.SessionPrefix) ||
			f.Tool != "" && !strings.EqualFold(res.Event, "tool."+f.Tool) ||
			f.Verdicts != nil && !slices.Contains(f.Verdicts, res.Verdict) ||
			res.StartedAt.Before(f.Since) || !f.Until.IsZero() && !res.StartedAt.Before(f.Until)
	})
	runs = runs[:min(len(runs), limit)]
	for i := range runs {
		runs[i].Name = h.registry.Redact(runs[i].Name)
	}
	return runList{orEmpty(runs)}, nil
}

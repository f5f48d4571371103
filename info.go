package hooks

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/loop/meter"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// Info is a hook with its state, as [Registry.List] returns it. It is a copy:
// to change it changes nothing in the registry.
type Info struct {
	Hook
	Source     Source
	Layer      string // the higher layer that it comes from, or ""; see [WithLayer]
	Removable  bool
	Executable bool  // it has something to run; if not, it is advisory or an inactive built-in
	Problem    error // why it can give no verdict, with the fix
	Counters
}

// Counters sum up the runs of a hook in this process.
type Counters struct {
	Runs     int64         `json:"runs"`
	Blocks   int64         `json:"blocks"`
	Failures int64         `json:"failures"` // runs with no verdict
	Time     time.Duration `json:"time_ns"`
}

// An infoJSON is an [Info] in JSON.
type infoJSON struct {
	hookfile.Entry
	Required   bool     `json:"required,omitzero"`
	Source     Source   `json:"source"`
	Layer      string   `json:"layer,omitzero"`
	Removable  bool     `json:"removable"`
	Executable bool     `json:"executable"`
	Problem    string   `json:"problem,omitzero"`
	Counters   Counters `json:"counters"`
}

// MarshalJSON writes the hook as hooks.json spells it, followed by its state.
// Credentials in its headers, variables, command and URL are masked.
func (i Info) MarshalJSON() ([]byte, error) {
	h := i.clone()
	out := infoJSON{h.stored(), i.Required, i.Source, i.Layer, i.Removable, i.Executable, "", i.Counters}
	out.Conceal(redact.New())
	if i.Problem != nil {
		out.Problem = i.Problem.Error()
	}
	raw, err := rawjson.Marshal(out)
	return []byte(raw), err
}

// UnmarshalJSON reads what [Info.MarshalJSON] wrote.
func (i *Info) UnmarshalJSON(data []byte) error {
	var in infoJSON
	if err := json.Unmarshal(data, &in); err != nil || string(data) == "null" {
		return err
	}
	h := hookOf(&in.Entry)
	h.Required = in.Required
	*i = Info{
		Hook:       h,
		Source:     in.Source,
		Layer:      in.Layer,
		Removable:  in.Removable,
		Executable: in.Executable,
		Counters:   in.Counters,
	}
	if in.Problem != "" {
		i.Problem = errors.New(in.Problem)
	}
	return nil
}

func (e *entry) info() Info {
	source := sourceOf(e.ID)
	info := Info{
		Hook:       e.clone(),
		Source:     source,
		Layer:      e.layer,
		Removable:  source != SourceBuiltin && e.layer == "",
		Executable: e.exec != nil,
		Problem:    e.problem,
	}
	info.Runs, info.Blocks, info.Failures, info.Time = meter.Sum(e.tallies)
	return info
}

package hooks

import (
	"cmp"
	"errors"
	"time"

	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
)

// A fileEntry is a hook as hooks.json spells it.
type fileEntry struct {
	ID          string `json:"id,omitzero"`
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	Kind        Kind   `json:"kind"`
	Order       *int   `json:"order,omitzero"`
	Enabled     *bool  `json:"enabled,omitzero"`
	Match       string `json:"match,omitzero"`
	If          string `json:"if,omitzero"`
	On          When   `json:"on,omitzero"`

	Type    Type              `json:"type,omitzero"`
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Shell   bool              `json:"shell,omitzero"`
	Dir     string            `json:"dir,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	PassEnv []string          `json:"pass_env,omitzero"`
	Mode    Mode              `json:"mode,omitzero"`
	Workers int               `json:"workers,omitzero"`
	Detach  bool              `json:"detach,omitzero"`

	URL       string            `json:"url,omitzero"`
	Headers   map[string]string `json:"headers,omitzero"`
	AllowHTTP bool              `json:"allow_http,omitzero"`
	Prompt    string            `json:"prompt,omitzero"`
	Model     string            `json:"model,omitzero"`
	Job       *Job              `json:"job,omitzero"`

	Timeout   *string       `json:"timeout,omitzero"`
	OnFailure FailurePolicy `json:"on_failure,omitzero"`
	Async     bool          `json:"async,omitzero"`
	Parallel  bool          `json:"parallel,omitzero"`
	Dialect   string        `json:"dialect,omitzero"`
	Origin    *Origin       `json:"origin,omitzero"`
	CreatedAt string        `json:"created_at,omitzero"`

	// Lattice's, which are kept and have no meaning here.
	Managed *jsonfile.Node `json:"managed,omitzero"`
	Binding *jsonfile.Node `json:"binding,omitzero"`
}

var errTimeoutUnit = errors.New(`"timeout" must be a positive duration with its unit, such as "30s" or "500ms"`)

// readEntry fails only if it cannot tell where the hook would run.
func readEntry(n *jsonfile.Node) (declaration, error) {
	if !n.IsObject() {
		return declaration{}, lineError(n, `each item of "custom" must be an object, in braces`)
	}
	if err := n.CheckCase(); err != nil {
		return declaration{}, err
	}
	var in fileEntry
	problem := n.Decode(&in)
	if in.Kind == "" {
		return declaration{}, errors.Join(lineError(n, `the hook needs a "kind", such as "pre_tool"`), problem)
	}
	kind, err := ParseKind(string(in.Kind))
	if err != nil {
		return declaration{}, lineError(n.Get("kind"), "%w", err)
	}

	h := Hook{
		ID: in.ID, Name: in.Name, Description: in.Description, Kind: kind,
		Order: *cmp.Or(in.Order, new(defaultOrder)), Disabled: in.Enabled != nil && !*in.Enabled,
		Match: in.Match, If: in.If, On: in.On, OnFailure: in.OnFailure, Async: in.Async, Parallel: in.Parallel,
		Type: in.Type, Command: in.Command, Args: in.Args, Shell: in.Shell, Dir: in.Dir, Env: in.Env, PassEnv: in.PassEnv,
		Mode: in.Mode, Workers: in.Workers, Detach: in.Detach, URL: in.URL, Headers: in.Headers, AllowHTTP: in.AllowHTTP,
		Prompt: in.Prompt, Model: in.Model, Job: in.Job, Dialect: in.Dialect, Origin: in.Origin,
	}
	h.CreatedAt, _ = parseTime(in.CreatedAt)
	if !n.Get("timeout").IsNull() {
		if h.Timeout, err = time.ParseDuration(*cmp.Or(in.Timeout, new(""))); err != nil || h.Timeout <= 0 {
			h.Timeout, problem = 0, errTimeoutUnit
		}
	}
	return declaration{Hook: h, problem: problem, version: version{text: n.JSON()}}, nil
}

func (h *Hook) fileEntry() fileEntry {
	out := fileEntry{
		ID: h.ID, Name: h.Name, Description: h.Description, Kind: h.Kind, Order: &h.Order, Enabled: new(!h.Disabled),
		Match: h.Match, If: h.If, On: h.On, OnFailure: h.OnFailure, Async: h.Async, Parallel: h.Parallel,
		Type: h.Type, Command: h.Command, Args: h.Args, Shell: h.Shell, Dir: h.Dir, Env: h.Env, PassEnv: h.PassEnv,
		Mode: h.Mode, Workers: h.Workers, Detach: h.Detach, URL: h.URL, Headers: h.Headers, AllowHTTP: h.AllowHTTP,
		Prompt: h.Prompt, Model: h.Model, Job: h.Job, Dialect: h.Dialect, Origin: h.Origin,
	}
	if h.Timeout != 0 {
		out.Timeout = new(h.Timeout.String())
	}
	if !h.CreatedAt.IsZero() {
		out.CreatedAt = h.CreatedAt.Format(time.RFC3339)
	}
	return out
}

// MarshalJSON writes the hook as hooks.json spells it, followed by its state.
func (i Info) MarshalJSON() ([]byte, error) {
	out := struct {
		fileEntry
		Required   bool     `json:"required,omitzero"`
		Source     Source   `json:"source"`
		Removable  bool     `json:"removable"`
		Executable bool     `json:"executable"`
		Problem    string   `json:"problem,omitzero"`
		Counters   Counters `json:"counters"`
	}{i.fileEntry(), i.Required, i.Source, i.Removable, i.Executable, "", i.Counters}
	if i.Problem != nil {
		out.Problem = i.Problem.Error()
	}
	raw, err := rawjson.Marshal(out)
	return []byte(raw), err
}

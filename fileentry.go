package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/redact"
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

	h, err := in.hook()
	if !n.Get("timeout").IsNull() && (err != nil || in.Timeout == nil) {
		problem = errTimeoutUnit
	}
	h.Kind = kind
	decl := declaration{Hook: h, problem: problem, version: version{text: n.JSON()}}
	// Lattice writes an empty command for each advisory hook.
	if kind.Class() == ClassGate && !h.hasAction() && h.Type == "" && n.Get("binding") == nil {
		for _, key := range []string{"command", "url", "prompt"} {
			if n.Get(key) != nil {
				decl.warnings = append(decl.warnings, fmt.Errorf(`%q is empty, so this gate judges nothing: fill it in, or leave it out`, key))
			}
		}
	}
	return decl, nil
}

func (in *fileEntry) hook() (Hook, error) {
	h := Hook{
		ID: in.ID, Name: in.Name, Description: in.Description, Kind: in.Kind,
		Order: *cmp.Or(in.Order, new(defaultOrder)), Disabled: in.Enabled != nil && !*in.Enabled,
		Match: in.Match, If: in.If, On: in.On, OnFailure: in.OnFailure, Async: in.Async, Parallel: in.Parallel,
		Type: in.Type, Command: in.Command, Args: in.Args, Shell: in.Shell, Dir: in.Dir, Env: in.Env, PassEnv: in.PassEnv,
		Mode: in.Mode, Workers: in.Workers, Detach: in.Detach, URL: in.URL, Headers: in.Headers, AllowHTTP: in.AllowHTTP,
		Prompt: in.Prompt, Model: in.Model, Job: in.Job, Dialect: in.Dialect, Origin: in.Origin,
	}
	h.CreatedAt, _ = parseTime(in.CreatedAt)
	if in.Timeout != nil {
		timeout, err := time.ParseDuration(*in.Timeout)
		if err != nil || timeout <= 0 {
			return h, errTimeoutUnit
		}
		h.Timeout = timeout
	}
	return h, nil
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
		out.CreatedAt = h.CreatedAt.Format(time.RFC3339Nano)
	}
	return out
}

// An infoJSON is an [Info] in JSON.
type infoJSON struct {
	fileEntry
	Required   bool     `json:"required,omitzero"`
	Source     Source   `json:"source"`
	Removable  bool     `json:"removable"`
	Executable bool     `json:"executable"`
	Problem    string   `json:"problem,omitzero"`
	Counters   Counters `json:"counters"`
}

// MarshalJSON writes the hook as hooks.json spells it, followed by its state.
// Credentials in its headers, variables, command and URL are masked.
func (i Info) MarshalJSON() ([]byte, error) {
	h := i.clone()
	h.conceal()
	out := infoJSON{h.fileEntry(), i.Required, i.Source, i.Removable, i.Executable, "", i.Counters}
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
	h, err := in.hook()
	h.Required = in.Required
	*i = Info{Hook: h, Source: in.Source, Removable: in.Removable, Executable: in.Executable, Counters: in.Counters}
	if in.Problem != "" {
		i.Problem = errors.New(in.Problem)
	}
	return err
}

// UnmarshalJSON reads a hook as hooks.json and [Info] spell it, or as
// encoding/json writes a Hook.
func (h *Hook) UnmarshalJSON(data []byte) error {
	type fields Hook
	for key, value := range rawjson.Members(string(data)) {
		if key == "enabled" || key == "timeout" && value[0] == '"' || strings.Contains(key, "_") {
			var i Info
			err := i.UnmarshalJSON(data)
			*h = i.Hook
			return err
		}
	}
	return json.Unmarshal(data, (*fields)(h))
}

// conceal masks the credentials in a hook that is about to be shown.
func (h *Hook) conceal() {
	redactor := redact.New()
	h.Command, h.URL = redactor.String(h.Command), redactor.String(h.URL)
	for i, arg := range h.Args {
		h.Args[i] = redactor.String(arg)
	}
	for name, value := range h.Env {
		h.Env[name] = strings.TrimPrefix(redactor.String(name+"="+value), name+"=")
	}
	for name, value := range h.Headers {
		// What is left of "Bearer ${TOKEN}" without its variable is no secret.
		typed := strings.ToLower(strings.TrimSpace(os.Expand(value, func(string) string { return "" })))
		credential := slices.ContainsFunc([]string{"auth", "cookie", "credential", "key", "pass", "secret", "session", "sig", "token"},
			func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
		if credential && !slices.Contains([]string{"", "bearer", "basic", "token"}, typed) || redactor.String(value) != value {
			h.Headers[name] = hidden
		}
	}
}

// hidden stands for a secret that the host gave to a hook.
const hidden = "[hidden]"

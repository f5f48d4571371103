package hookfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/text"
)

// DefaultOrder is the order of a hook that states none.
const DefaultOrder = 100

// Hidden stands for a secret that the host gave to a hook.
const Hidden = "[hidden]"

// An Entry is a hook as hooks.json spells it.
type Entry struct {
	ID          string `json:"id,omitzero"`
	Name        string `json:"name,omitzero"`
	Description string `json:"description,omitzero"`
	Kind        string `json:"kind"`
	Order       *int   `json:"order,omitzero"`
	Enabled     *bool  `json:"enabled,omitzero"`
	Match       string `json:"match,omitzero"`
	If          string `json:"if,omitzero"`
	Where       string `json:"where,omitzero"`
	On          string `json:"on,omitzero"`

	Type    string            `json:"type,omitzero"`
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Shell   bool              `json:"shell,omitzero"`
	Dir     string            `json:"dir,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	PassEnv []string          `json:"pass_env,omitzero"`
	Mode    string            `json:"mode,omitzero"`
	Workers int               `json:"workers,omitzero"`
	Detach  bool              `json:"detach,omitzero"`

	URL       string            `json:"url,omitzero"`
	Headers   map[string]string `json:"headers,omitzero"`
	AllowHTTP bool              `json:"allow_http,omitzero"`
	Prompt    string            `json:"prompt,omitzero"`
	Model     string            `json:"model,omitzero"`
	Effects   bool              `json:"effects,omitzero"`
	Job       *Job              `json:"job,omitzero"`

	Timeout   Timeout `json:"timeout,omitzero"`
	OnFailure string  `json:"on_failure,omitzero"`
	Async     bool    `json:"async,omitzero"`
	Parallel  bool    `json:"parallel,omitzero"`
	Shadow    bool    `json:"shadow,omitzero"`
	Dialect   string  `json:"dialect,omitzero"`
	Origin    *Origin `json:"origin,omitzero"`
	CreatedAt string  `json:"created_at,omitzero"`

	// Lattice's, which are kept and have no meaning here.
	Managed json.RawMessage `json:"managed,omitzero"`
	Binding json.RawMessage `json:"binding,omitzero"`
}

// The values of Mode.
const (
	Worker   = "worker"
	Prestart = "prestart"
)

// A Job is the "job" of an entry.
type Job struct {
	Path      string `json:"path"`
	Workspace string `json:"workspace,omitempty"`
	Fresh     bool   `json:"fresh,omitempty"`
}

// An Origin is the "origin" of an entry.
type Origin struct {
	File     string `json:"file"`
	Digest   string `json:"digest,omitempty"`
	Order    int    `json:"order,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// A Timeout is a duration that is written with its unit.
type Timeout time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (t Timeout) MarshalText() ([]byte, error) { return []byte(time.Duration(t).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Timeout) UnmarshalText(b []byte) error {
	d, err := time.ParseDuration(string(b))
	if err != nil || d <= 0 {
		return errors.New(`it must be a positive duration with its unit, such as "30s" or "500ms"`)
	}
	*t = Timeout(d)
	return nil
}

// Place returns the entry's order and whether it is on, with the defaults filled in.
func (e *Entry) Place() (order int, enabled bool) {
	return *cmp.Or(e.Order, new(DefaultOrder)), *cmp.Or(e.Enabled, new(true))
}

// Created returns CreatedAt, or the zero time if that cannot be read.
func (e *Entry) Created() time.Time {
	t, _ := text.ParseTime(e.CreatedAt)
	return t
}

// HasAction reports whether the entry itself says what to run.
func (e *Entry) HasAction() bool {
	return e.Command != "" || e.URL != "" || e.Prompt != "" || e.Job != nil
}

// SameAction reports whether two entries run the same thing.
func (e *Entry) SameAction(other *Entry) bool { return reflect.DeepEqual(e.action(), other.action()) }

func (e *Entry) action() Entry {
	return Entry{
		Command: e.Command,
		Args:    e.Args,
		Shell:   e.Shell,
		Dir:     e.Dir,
		Env:     e.Env,
		URL:     e.URL,
		Prompt:  e.Prompt,
		Job:     e.Job,
	}
}

// Handler returns a text that is the same for entries that do the same on the
// same event, whatever they match.
func (e *Entry) Handler() string {
	same := e.action()
	same.Dialect = e.Dialect
	same.Kind = e.Kind
	same.On = e.On
	same.Headers = e.Headers
	same.Model = e.Model
	same.Async = e.Async
	same.OnFailure = e.OnFailure
	same.Shadow = e.Shadow
	data, _ := json.Marshal(same) // of text, numbers and booleans
	return string(data)
}

// Conceal masks the credentials in an entry that is about to be shown. It
// changes the entry's lists and maps in place.
func (e *Entry) Conceal(redactor *redact.Redactor) {
	e.Command, e.URL = redactor.String(e.Command), redactor.String(e.URL)
	for i, arg := range e.Args {
		e.Args[i] = redactor.String(arg)
	}
	for name, value := range e.Env {
		e.Env[name] = strings.TrimPrefix(redactor.String(name+"="+value), name+"=")
	}
	for name, value := range e.Headers {
		// What is left of "Bearer ${TOKEN}" without its variable is no secret.
		typed := strings.ToLower(strings.TrimSpace(os.Expand(value, func(string) string { return "" })))
		credential := slices.ContainsFunc([]string{
			"auth", "cookie", "credential", "key", "pass", "secret", "session", "sig", "token",
		},
			func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
		if credential && !slices.Contains([]string{"", "bearer", "basic", "token"}, typed) ||
			redactor.String(value) != value {
			e.Headers[name] = Hidden
		}
	}
}

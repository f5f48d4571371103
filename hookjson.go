package hooks

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
)

// A hookJSON is a [Hook] in JSON.
type hookJSON struct {
	hookfile.Entry
	Required bool `json:"required,omitzero"`
}

// MarshalJSON writes the hook as hooks.json spells it, with "required" if that
// is set. Nothing is masked: to show a hook, use [Info].
//
// A struct that embeds a Hook takes over this method and [Hook.UnmarshalJSON],
// which know nothing of its other fields. Give the Hook a field name instead.
func (h Hook) MarshalJSON() ([]byte, error) {
	out := hookJSON{h.stored(), h.Required}
	if h.Order == 0 {
		out.Order = nil
	}
	if !h.Disabled {
		out.Enabled = nil
	}
	raw, err := rawjson.Marshal(out)
	return []byte(raw), err
}

// UnmarshalJSON reads a hook as hooks.json spells it, and is as strict: an unknown
// field or a timeout with no unit is an error. It also reads the hook of an [Info],
// and a Hook that was stored with all its fields under their names in Go.
func (h *Hook) UnmarshalJSON(data []byte) error {
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil || keys == nil {
		return err
	}
	switch {
	case keys["CreatedAt"] != nil && keys["OnFailure"] != nil:
		type fields Hook
		return json.Unmarshal(data, (*fields)(h))
	case keys["counters"] != nil && keys["source"] != nil:
		var i Info
		err := i.UnmarshalJSON(data)
		*h = i.Hook
		return err
	}
	doc, err := jsonfile.Parse(data)
	if err != nil {
		return err
	}
	var in hookJSON
	if err := doc.Root.Decode(&in); err != nil {
		return err
	}
	if in.Order != nil && *in.Order == 0 {
		return errors.New(`in a Hook an "order" of 0 stands for 100: leave it out, or take 1 or -1`)
	}
	*h = hookOf(&in.Entry)
	h.Required = in.Required
	if in.Order == nil {
		h.Order = 0
	}
	return nil
}

// hookOf returns the hook that an entry of hooks.json describes.
func hookOf(e *hookfile.Entry) Hook {
	order, enabled := e.Place()
	return Hook{
		ID: e.ID, Name: e.Name, Description: e.Description, Kind: Kind(e.Kind),
		CreatedAt: e.Created(), Order: order, Disabled: !enabled,
		Match: e.Match, If: e.If, Where: e.Where, On: When(e.On),
		Timeout: time.Duration(e.Timeout), OnFailure: FailurePolicy(e.OnFailure), Async: e.Async,
		Parallel: e.Parallel, Shadow: e.Shadow,
		Type: Type(e.Type), Command: e.Command, Args: e.Args, Shell: e.Shell, Dir: e.Dir,
		Env: e.Env, PassEnv: e.PassEnv,
		Mode: Mode(e.Mode), Workers: e.Workers, Detach: e.Detach, URL: e.URL, Headers: e.Headers,
		AllowHTTP: e.AllowHTTP,
		Prompt:    e.Prompt, Model: e.Model, Effects: e.Effects, Job: (*Job)(e.Job),
		Dialect: e.Dialect, Origin: (*Origin)(e.Origin),
	}
}

// stored is the inverse of hookOf.
func (h *Hook) stored() hookfile.Entry {
	e := hookfile.Entry{
		ID: h.ID, Name: h.Name, Description: h.Description, Kind: string(h.Kind),
		Order: new(h.Order), Enabled: new(!h.Disabled),
		Match: h.Match, If: h.If, Where: h.Where, On: string(h.On),
		Timeout: hookfile.Timeout(h.Timeout), OnFailure: string(h.OnFailure), Async: h.Async,
		Parallel: h.Parallel, Shadow: h.Shadow,
		Type: string(h.Type), Command: h.Command, Args: h.Args, Shell: h.Shell, Dir: h.Dir,
		Env: h.Env, PassEnv: h.PassEnv,
		Mode: string(h.Mode), Workers: h.Workers, Detach: h.Detach, URL: h.URL, Headers: h.Headers,
		AllowHTTP: h.AllowHTTP,
		Prompt:    h.Prompt, Model: h.Model, Effects: h.Effects, Job: (*hookfile.Job)(h.Job),
		Dialect: h.Dialect, Origin: (*hookfile.Origin)(h.Origin),
	}
	if !h.CreatedAt.IsZero() {
		e.CreatedAt = h.CreatedAt.Format(time.RFC3339Nano)
	}
	return e
}

package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/eventrecord"
	"github.com/hooks/hooks/internal/text"
)

// A Record is an event as one of the four recording built-ins saved it.
type Record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Key     string    `json:"key"` // the session, the workflow_id or the stage; empty in the audit
	Event   string    `json:"event"`

	SessionID   string `json:"session_id,omitempty"`
	AgentID     string `json:"agent_id,omitempty"`
	UserEmail   string `json:"user_email,omitempty"`
	WorkspaceID string `json:"workspace_id,omitempty"`

	Payload json.RawMessage `json:"payload"`       // redacted
	Cut     bool            `json:"cut,omitempty"` // long texts and lists in it were shortened
}

// Steps returns the payload's "steps", in order.
func (rec Record) Steps() []json.RawMessage {
	var steps []json.RawMessage
	for step := range rawjson.Elements(rawjson.Field(string(rec.Payload), "steps")) {
		steps = append(steps, json.RawMessage(step))
	}
	return steps
}

// A RecordConfig configures one of the four built-ins that save events.
type RecordConfig struct {
	// ID is [BuiltinAudit], [BuiltinMemorySnapshot], [BuiltinWorkflowReplay]
	// or [BuiltinIndexStatus].
	ID string `json:"-"`

	// MaxBytes bounds the payload of a record; 64 KiB if 0.
	MaxBytes int `json:"max_bytes"`
	// Keep is how many records stay; 100 if 0. Not for the audit.
	Keep int `json:"keep"`
	// RotateBytes is the size at which the audit file is rotated; 10 MiB if 0.
	RotateBytes int `json:"rotate_bytes"`
}

// recordFiles returns the files of the four recording built-ins, in
// dir or, if that is empty, in memory.
func recordFiles(dir string) map[string]*eventrecord.File {
	return map[string]*eventrecord.File{
		BuiltinAudit:          eventrecord.NewFile(dir, "hooks_audit.jsonl", eventrecord.Rotate),
		BuiltinMemorySnapshot: eventrecord.NewFile(dir, "hooks_snapshots.jsonl", eventrecord.Latest),
		BuiltinWorkflowReplay: eventrecord.NewFile(dir, "hooks_replays.jsonl", eventrecord.Newest),
		BuiltinIndexStatus:    eventrecord.NewFile(dir, "hooks_index.jsonl", eventrecord.Latest),
	}
}

func (c RecordConfig) builtinID() string {
	if recordFiles("")[c.ID] == nil {
		return ""
	}
	return c.ID
}

func (c RecordConfig) runner(r *Registry, e *entry, file RecordConfig) (Runner, error) {
	id, records := e.builtin, r.records[e.builtin]
	limits := eventrecord.Limits{
		MaxBytes:    cmp.Or(file.MaxBytes, c.MaxBytes),
		Keep:        cmp.Or(file.Keep, c.Keep),
		RotateBytes: cmp.Or(file.RotateBytes, c.RotateBytes),
	}
	if err := records.Check(limits); err != nil {
		return nil, err
	}
	return func(ctx context.Context, c *Context) error {
		redactor := e.view(c.snap).recordRedactor
		payload, cut, err := eventrecord.Payload(c.Payload, redactor, limits)
		if err != nil {
			return err
		}
		key := map[string]string{
			BuiltinMemorySnapshot: c.SessionID,
			BuiltinWorkflowReplay: c.text("workflow_id"),
			BuiltinIndexStatus:    c.Event,
		}[id]
		label := func(s string) string { return text.Ends(redactor.String(s), maxDetail) }
		return eventrecord.Add(ctx, records, Record{
			Version:     1,
			Time:        time.Now().UTC(),
			Key:         label(key),
			Event:       label(c.Event),
			Payload:     payload,
			Cut:         cut,
			SessionID:   label(c.SessionID),
			AgentID:     label(c.AgentID),
			UserEmail:   label(c.UserEmail),
			WorkspaceID: label(c.WorkspaceID),
		}, limits)
	}, nil
}

// Records returns what a recording built-in has saved, oldest first. Lines
// that are damaged are left out, and reported in the error beside the rest.
func (r *Registry) Records(id string) ([]Record, error) {
	if (RecordConfig{ID: id}).builtinID() == "" {
		return nil, fmt.Errorf("%w: %q is not a built-in that saves records", ErrNotFound, id)
	}
	if r.records == nil { // it failed to open
		return nil, nil
	}
	return eventrecord.Read[Record](r.records[id])
}

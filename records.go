package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/journal"
	"github.com/hooks/hooks/internal/rawjson"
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

// A recorder says how one built-in keeps its records.
type recorder struct {
	id, file string
	key      func(*Context) string // nil for a file that only grows and rotates
	latest   bool                  // a record replaces the one with its key
}

var recorders = [...]recorder{
	{id: BuiltinAudit, file: "hooks_audit.jsonl"},
	{id: BuiltinMemorySnapshot, file: "hooks_snapshots.jsonl", key: func(c *Context) string { return c.SessionID }, latest: true},
	{id: BuiltinWorkflowReplay, file: "hooks_replays.jsonl", key: func(c *Context) string { return c.text("workflow_id") }},
	{id: BuiltinIndexStatus, file: "hooks_index.jsonl", key: func(c *Context) string { return c.Event }, latest: true},
}

type journals [len(recorders)]journal.Journal

func (js *journals) init(dir string) {
	for i := range js {
		js[i].Path = filepath.Join(dir, recorders[i].file)
	}
}

func recorderIndex(id string) int {
	return slices.IndexFunc(recorders[:], func(rec recorder) bool { return rec.id == id })
}

func (c RecordConfig) builtinID() string {
	if recorderIndex(c.ID) < 0 {
		return ""
	}
	return c.ID
}

func (c RecordConfig) runner(r *Registry, e *entry, file RecordConfig) (Runner, error) {
	how, j := &recorders[recorderIndex(e.ID)], &r.journals[recorderIndex(e.ID)]
	maxBytes, keep, rotate := cmp.Or(file.MaxBytes, c.MaxBytes, 64<<10), cmp.Or(file.Keep, c.Keep), cmp.Or(file.RotateBytes, c.RotateBytes)
	switch {
	case maxBytes < 0 || keep < 0 || rotate < 0:
		return nil, errors.New("its sizes must be positive")
	case how.key == nil && keep != 0:
		return nil, errors.New(`the audit is bounded by "rotate_bytes", not "keep"`)
	case how.key != nil && rotate != 0:
		return nil, errors.New(`only the audit is rotated: use "keep"`)
	}
	return func(_ context.Context, c *Context) error {
		key := ""
		if how.key != nil {
			key = how.key(c)
		}
		rec, err := newRecord(c, key, maxBytes)
		if err != nil {
			return err
		}
		line, err := rawjson.Marshal(rec)
		if err != nil {
			return err
		}
		if how.key == nil {
			return j.Append(line, int64(cmp.Or(rotate, 10<<20)))
		}
		return j.Put(line, cmp.Or(keep, 100), func(old string) bool {
			return how.latest && rawjson.Text(rawjson.Field(old, "key")) == rec.Key
		})
	}, nil
}

func newRecord(c *Context, key string, maxBytes int) (Record, error) {
	redactor := c.snap.redactor
	masked, _, err := redactor.Value(c.Payload)
	var payload string
	if err == nil {
		payload, err = rawjson.Marshal(masked)
	}
	if err != nil {
		return Record{}, fmt.Errorf("the payload cannot be saved: %w", err)
	}
	short := rawjson.Shrink(payload, maxBytes)
	label := func(s string) string { return text.Ends(redactor.String(s), maxDetail) }
	return Record{
		Version: 1, Time: time.Now().UTC(), Key: label(key), Event: label(c.Event),
		SessionID: label(c.SessionID), AgentID: label(c.AgentID), UserEmail: label(c.UserEmail), WorkspaceID: label(c.WorkspaceID),
		Payload: json.RawMessage(short), Cut: short != payload,
	}, nil
}

// Records returns what a recording built-in has saved, oldest first. Lines
// that are damaged are left out, and reported in the error beside the rest.
func (r *Registry) Records(id string) ([]Record, error) {
	i := recorderIndex(id)
	if i < 0 {
		return nil, fmt.Errorf("%w: %q is not a built-in that saves records", ErrNotFound, id)
	}
	lines, err := r.journals[i].Lines()
	var records []Record
	for n, line := range lines {
		var rec Record
		if fault := json.Unmarshal([]byte(line), &rec); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: record %d is damaged: %w", recorders[i].file, n+1, fault))
			continue
		}
		records = append(records, rec)
	}
	return records, err
}

// Package eventrecord keeps events in bounded files of JSON lines, for the built-ins
// that save them.
package eventrecord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/linefile"
)

// A Policy says which records a file keeps.
type Policy uint8

// The policies.
const (
	Rotate Policy = iota // all, in two generations of a bounded size
	Newest               // the newest so many
	Latest               // as Newest, and only the last with each key
)

// Limits bound a file. A zero is the default.
type Limits struct{ MaxBytes, Keep, RotateBytes int }

// A File is safe for concurrent use.
type File struct {
	name    string
	policy  Policy
	journal linefile.File
}

// NewFile returns the file of that name in dir, or in memory if dir is empty.
func NewFile(dir, name string, policy Policy) *File {
	f := &File{name: name, policy: policy}
	if dir != "" {
		f.journal.Path = filepath.Join(dir, name)
	}
	return f
}

// Check fails on limits that the file cannot have.
func (f *File) Check(l Limits) error {
	switch {
	case l.MaxBytes < 0 || l.Keep < 0 || l.RotateBytes < 0:
		return errors.New("its sizes must be positive")
	case f.policy == Rotate && l.Keep != 0:
		return errors.New(`the audit is bounded by "rotate_bytes", not "keep"`)
	case f.policy != Rotate && l.RotateBytes != 0:
		return errors.New(`only the audit is rotated: use "keep"`)
	}
	return nil
}

// Payload returns a payload as it may be saved, and whether it had to be cut.
func Payload(payload map[string]any, redactor *redact.Redactor, l Limits) (_ json.RawMessage, cut bool, err error) {
	masked, _, err := redactor.Value(payload)
	var whole string
	if err == nil {
		whole, err = rawjson.Marshal(masked)
	}
	if err != nil {
		return nil, false, fmt.Errorf("the payload cannot be saved: %w", err)
	}
	short := rawjson.Shrink(whole, cmp.Or(l.MaxBytes, 64<<10))
	return json.RawMessage(short), short != whole, nil
}

// Add saves a record, which in JSON is an object with its key under "key".
func Add[T any](ctx context.Context, f *File, record T, l Limits) error {
	line, err := rawjson.Marshal(record)
	if err != nil {
		return err
	}
	if f.policy == Rotate {
		return f.journal.Append(ctx, line, int64(cmp.Or(l.RotateBytes, 10<<20)))
	}
	key := rawjson.Text(rawjson.Field(line, "key"))
	return f.journal.Put(ctx, line, cmp.Or(l.Keep, 100), func(old string) bool {
		return f.policy == Latest && rawjson.Text(rawjson.Field(old, "key")) == key
	})
}

// Read returns the records, oldest first. Damaged lines are left out, and
// reported in the error beside the rest.
func Read[T any](f *File) (records []T, err error) {
	lines, err := f.journal.Lines()
	for n, line := range lines {
		var record T
		if damage := json.Unmarshal([]byte(line), &record); damage != nil {
			err = errors.Join(err, fmt.Errorf("%s: record %d is damaged: %w", f.name, n+1, damage))
			continue
		}
		records = append(records, record)
	}
	return records, err
}

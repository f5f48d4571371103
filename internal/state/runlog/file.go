package runlog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

const (
	maxFileSize  = 256 << 20
	lockPatience = 2 * time.Second
)

var errDamaged = errors.New("it is not a JSON array of records")

// A saved record is moved as text, so that fields which this version does not
// know survive.
type saved struct {
	at  time.Time
	raw string
}

func loadFile(path string) ([]saved, error) {
	data, err := safefile.Read(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, _ = text.Decode(data)
	all := strings.TrimSpace(string(data))
	if all != "" && (all[0] != '[' || rawjson.Valid(all) != nil) {
		return nil, errDamaged
	}
	var records []saved
	for raw := range rawjson.Elements(all) {
		if !rawjson.IsObject(raw) {
			return nil, errDamaged
		}
		records = append(records, readRecord(raw))
	}
	return records, nil
}

func readRecord(raw string) saved {
	written := rawjson.Field(raw, "started_at")
	at, standard := text.ParseTime(rawjson.Text(written))
	if !standard && !at.IsZero() {
		raw = strings.Replace(raw, written, rawjson.Quote(at.Format(time.RFC3339Nano)), 1)
	}
	return saved{at, raw}
}

// load returns the saved records, newest first, and how many the log keeps.
func (l *Log[T]) load() (records []saved, keep int, err error) {
	// In this order, a save by another process hides no record. It may show one
	// twice, as may a writer that was killed before it had removed the backlog.
	backlog, backlogErr := loadBacklog(l.config.Path)
	file, err := loadFile(l.config.Path)
	keep = cmp.Or(l.config.Size, max(defaultSize, len(file)))
	if backlog == nil {
		return file, keep, cmp.Or(backlogErr, err)
	}
	filed := make(map[string]bool, len(file))
	for _, record := range file {
		filed[record.raw] = true
	}
	backlog = slices.DeleteFunc(backlog, func(record saved) bool { return filed[record.raw] })
	add := func(record saved) { records = append(records, record) }
	merge(keep, backlog, func(record saved) time.Time { return record.at }, add, file, add)
	return records, keep, err
}

// merge visits the n newest of two series, which are each newest first.
func merge[T any](n int, fresh []T, started func(T) time.Time, visitFresh func(T), old []saved, visitOld func(saved)) {
	now := time.Now()
	for range min(n, len(fresh)+len(old)) {
		// A record from the future would stay on top for good.
		if len(fresh) == 0 || len(old) > 0 && old[0].at.After(started(fresh[0])) && !old[0].at.After(now) {
			visitOld(old[0])
			old = old[1:]
		} else {
			visitFresh(fresh[0])
			fresh = fresh[1:]
		}
	}
}

// read returns the log as it would be with fresh saved.
func (l *Log[T]) read(fresh []T) ([]T, error) {
	old, keep, err := l.load()
	var records []T
	merge(keep, fresh, l.config.Started, func(record T) { records = append(records, record) }, old, func(s saved) {
		var record T
		err = cmp.Or(err, json.Unmarshal([]byte(s.raw), &record))
		records = append(records, record)
	})
	return records, err
}

// write adds fresh to the file. A damaged file is set aside, not lost.
func (l *Log[T]) write(fresh []T, hurried bool) (damage, err error) {
	path := l.config.Path
	if hurried && backlogHasRoom(path) {
		return nil, l.postpone(fresh)
	}
	unlock, err := safefile.Lock(context.Background(), path, lockPatience)
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, keep, err := l.load()
	if errors.Is(err, errDamaged) {
		damage, err = fmt.Errorf("%w, and was moved to %s.damaged", err, path), os.Rename(path, path+".damaged")
	}
	size := 512 * len(fresh)
	for _, record := range old {
		size += len(record.raw) + len(",\n")
	}
	data, separator := make([]byte, 0, size), "[\n"
	add := func(raw string) { data, separator = append(append(data, separator...), raw...), ",\n" }
	merge(keep, fresh, l.config.Started, func(record T) {
		raw, failed := rawjson.Marshal(record)
		err = cmp.Or(err, failed)
		add(raw)
	}, old, func(s saved) { add(s.raw) })
	if err == nil {
		err = safefile.WriteLazy(path, append(data, "\n]\n"...))
	}
	if err == nil {
		_ = os.Remove(path + backlogSuffix) // if it stays, its records are known for repeats
	}
	return damage, err
}

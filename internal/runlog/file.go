package runlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/safefile"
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

func load(path string) ([]saved, error) {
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
		written := rawjson.Field(raw, "started_at")
		at, standard := text.ParseTime(rawjson.Text(written))
		if !standard && !at.IsZero() {
			raw = strings.Replace(raw, written, rawjson.Quote(at.Format(time.RFC3339Nano)), 1)
		}
		records = append(records, saved{at, raw})
	}
	return records, nil
}

// merge visits the newest of both series, which are each newest first.
func (l *Log[T]) merge(fresh []T, old []saved, visitFresh func(T), visitOld func(raw string)) {
	now := time.Now()
	for range min(cmp.Or(l.config.Size, max(defaultSize, len(old))), len(fresh)+len(old)) {
		// A record from the future would stay on top for good.
		if len(fresh) == 0 || len(old) > 0 && old[0].at.After(l.config.Started(fresh[0])) && !old[0].at.After(now) {
			visitOld(old[0].raw)
			old = old[1:]
		} else {
			visitFresh(fresh[0])
			fresh = fresh[1:]
		}
	}
}

// read returns the log as it would be with fresh saved.
func (l *Log[T]) read(fresh []T) ([]T, error) {
	old, err := load(l.config.Path)
	var records []T
	l.merge(fresh, old, func(record T) { records = append(records, record) }, func(raw string) {
		var record T
		err = cmp.Or(err, json.Unmarshal([]byte(raw), &record))
		records = append(records, record)
	})
	return records, err
}

// write adds fresh to the file. A damaged file is set aside, not lost.
func (l *Log[T]) write(fresh []T) (damage, err error) {
	path := l.config.Path
	unlock, err := safefile.Lock(path, lockPatience)
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, err := load(path)
	if errors.Is(err, errDamaged) {
		damage, err = fmt.Errorf("%w, and was moved to %s.damaged", err, path), os.Rename(path, path+".damaged")
	}
	size := 512 * len(fresh)
	for _, record := range old {
		size += len(record.raw) + len(",\n")
	}
	data, separator := make([]byte, 0, size), "[\n"
	add := func(raw string) { data, separator = append(append(data, separator...), raw...), ",\n" }
	l.merge(fresh, old, func(record T) {
		raw, failed := rawjson.Marshal(record)
		err = cmp.Or(err, failed)
		add(raw)
	}, add)
	if err != nil {
		return nil, err
	}
	return damage, safefile.WriteLazy(path, append(data, "\n]\n"...))
}

package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/safefile"
	"github.com/hooks/hooks/internal/text"
)

const (
	logName     = "hooks_runs.json"
	maxLogBytes = 256 << 20
	logPatience = 2 * time.Second
)

var errDamagedLog = errors.New("it is not a JSON array of records")

// A logFile is the run log on disk, which processes share. Saved records are
// moved as text, so fields that this version does not know survive.
type logFile struct {
	path string
	size int // 0 for the default, or the length that another process gave it
	warn func(message string, err error)
}

type savedRun struct {
	at  time.Time
	raw string
}

func (f *logFile) report(err error) {
	if err != nil {
		f.warn("the run log "+f.path+" has a fault", err)
	}
}

func (f *logFile) load() ([]savedRun, error) {
	data, err := safefile.Read(f.path, maxLogBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, _ = text.Decode(data)
	all := strings.TrimSpace(string(data))
	if all != "" && (all[0] != '[' || rawjson.Valid(all) != nil) {
		return nil, errDamagedLog
	}
	var runs []savedRun
	for raw := range rawjson.Elements(all) {
		if !rawjson.IsObject(raw) {
			return nil, errDamagedLog
		}
		written := rawjson.Field(raw, "started_at")
		at, standard := parseTime(rawjson.Text(written))
		if !standard && !at.IsZero() {
			raw = strings.Replace(raw, written, rawjson.Quote(at.Format(time.RFC3339Nano)), 1)
		}
		runs = append(runs, savedRun{at, raw})
	}
	return runs, nil
}

// merge visits the newest of both series, which are each newest first.
func (f *logFile) merge(fresh []Result, saved []savedRun, visitFresh func(*Result), visitSaved func(raw string)) {
	now := time.Now()
	for range min(cmp.Or(f.size, max(defaultLogSize, len(saved))), len(fresh)+len(saved)) {
		// A record from the future would stay on top for good.
		if len(fresh) == 0 || len(saved) > 0 && saved[0].at.After(fresh[0].StartedAt) && !saved[0].at.After(now) {
			visitSaved(saved[0].raw)
			saved = saved[1:]
		} else {
			visitFresh(&fresh[0])
			fresh = fresh[1:]
		}
	}
}

// read returns the log as it would be with fresh saved.
func (f *logFile) read(fresh []Result) ([]Result, error) {
	saved, err := f.load()
	var runs []Result
	f.merge(fresh, saved, func(res *Result) { runs = append(runs, *res) }, func(raw string) {
		var res Result
		err = cmp.Or(err, res.UnmarshalJSON([]byte(raw)))
		runs = append(runs, res)
	})
	return runs, err
}

// write adds fresh to the file. A damaged file is set aside, not lost.
func (f *logFile) write(fresh []Result) (damage, err error) {
	unlock, err := safefile.Lock(f.path, logPatience)
	if err != nil {
		return nil, err
	}
	defer unlock()
	saved, err := f.load()
	if errors.Is(err, errDamagedLog) {
		damage, err = fmt.Errorf("%w, and was moved to %s.damaged", err, f.path), os.Rename(f.path, f.path+".damaged")
	}
	if err != nil {
		return nil, err
	}
	size := 512 * len(fresh)
	for _, run := range saved {
		size += len(run.raw) + len(",\n")
	}
	data, separator := make([]byte, 0, size), "[\n"
	add := func(raw string) { data, separator = append(append(data, separator...), raw...), ",\n" }
	f.merge(fresh, saved, func(res *Result) { add(string(res.encode())) }, add)
	return damage, safefile.WriteLazy(f.path, append(data, "\n]\n"...))
}

// MarshalJSON writes the result as the run log does.
func (res Result) MarshalJSON() ([]byte, error) { return res.encode(), nil }

func (res *Result) encode() []byte {
	var o rawjson.Object
	o.String("started_at", res.StartedAt.Format(time.RFC3339Nano))
	o.String("hook_id", res.HookID)
	o.String("name", res.Name)
	o.String("kind", string(res.Kind))
	o.String("status", string(res.Status))
	o.String("verdict", res.Verdict.String())
	o.String("detail", res.Detail)
	o.String("output", res.Output)
	o.Raw("duration_ms", strconv.FormatInt(res.Duration.Milliseconds(), 10))
	o.Raw("duration_ns", strconv.FormatInt(res.Duration.Nanoseconds(), 10))
	o.Raw("blocked", strconv.FormatBool(res.Status == StatusBlocked))
	o.String("source", string(sourceOf(res.HookID)))
	o.String("binding", "")
	o.String("target_event", res.Event)
	o.String("target_kind", string(res.Kind))
	if res.Recheck {
		o.Raw("recheck", "true")
	}
	if res.Process != nil {
		process, _ := rawjson.Marshal(res.Process) // of numbers and a string
		o.Raw("process", process)
	}
	return o.Bytes()
}

// UnmarshalJSON reads a record of the run log.
func (res *Result) UnmarshalJSON(data []byte) error {
	var in struct {
		HookID               string `json:"hook_id"`
		Name, Detail, Output string
		Kind                 Kind
		Status               Status
		Verdict              *Verdict
		Recheck              bool
		Process              *Process
		Event                string        `json:"target_event"`
		StartedAt            string        `json:"started_at"`
		Milliseconds         float64       `json:"duration_ms"`
		Duration             time.Duration `json:"duration_ns"`
	}
	err := json.Unmarshal(data, &in)
	kind, _ := ParseKind(string(in.Kind))
	*res = Result{
		HookID: in.HookID, Name: in.Name, Kind: cmp.Or(kind, in.Kind), Event: in.Event,
		Status: in.Status, Recheck: in.Recheck, Detail: in.Detail, Output: in.Output, Process: in.Process,
		Duration: cmp.Or(in.Duration, time.Duration(in.Milliseconds*float64(time.Millisecond))),
	}
	res.StartedAt, _ = parseTime(in.StartedAt)
	switch {
	case in.Verdict != nil:
		res.Verdict = *in.Verdict
	case in.Status == StatusOK: // Lattice's records have only a status
		res.Verdict = VerdictPass
	case in.Status == StatusBlocked:
		res.Verdict = VerdictDeny
	}
	return err
}

// parseTime reads ISO 8601 as programs write it. With no zone, as Lattice has
// it, the time is local. Anything else is the zero time.
func parseTime(s string) (t time.Time, isRFC3339 bool) {
	if t, err := time.Parse(time.RFC3339, s); err == nil {
		return t, true
	}
	s = strings.Replace(s, " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, s, time.Local); err == nil {
			return t, false
		}
	}
	return time.Time{}, false
}

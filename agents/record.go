package agents

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/safefile"
)

// A Recorder saves calls as fixtures, each as Dir/<agent>/<event>-<n>.json,
// with secrets masked and the home and repository directories as placeholders. It
// never overwrites a file. One that is nil, full or failing changes nothing
// about the call.
type Recorder struct {
	Dir   string
	Limit int // of files for each agent, after which no more are saved; 1,000 if 0
}

// Record saves a dispatch of an embedded registry, under Dir/embedded. It is
// the function for [hooks.WithRecorder].
func (rec *Recorder) Record(_ context.Context, d hooks.Dispatched) {
	if rec == nil {
		return
	}
	c, tool := d.Before, d.Before.Tool()
	f := fixture{Kind: c.Kind, Event: c.Event, Cwd: c.Dir, Project: c.Project, Tool: tool.Name, Vars: c.Vars}
	f.SessionID = c.SessionID
	f.AgentID = c.AgentID
	f.UserEmail = c.UserEmail
	f.Attributes = c.Attributes
	f.WorkspaceID = c.WorkspaceID
	f.Source = tool.Source
	f.Args = tool.Args
	if tool.Name != "" && rawjson.Check(string(tool.Args)) != nil {
		f.Args, f.ArgsText = nil, string(tool.Args)
	}
	if len(c.Payload) > 0 {
		f.Payload = encode(c.Payload)
	}
	if len(c.Metadata) > 0 {
		f.Metadata = encode(c.Metadata)
	}
	if c.Kind == hooks.KindPostTool {
		f.Result = encode(c.Result())
		if c.ToolError() != nil {
			f.Error = c.ToolError().Error()
		}
	}
	f.Outcome = new(summarize(tool.Args, c.Result(), d.After, d.Outcome, d.Err))
	rec.save("embedded", string(c.Kind), f, d.Registry.Redact)
}

func (rec *Recorder) saveCall(p *profile, e *dialect.Event, req Request, got progress, mask func(string) string) {
	if rec == nil || !utf8.ValidString(got.stdin) { // JSON would mend such a payload, and so change its answer
		return
	}
	f := fixture{Agent: p.agent, Event: e.Name, Cwd: req.Dir, Env: map[string]string{}, Outcome: &got.answer}
	if got.call != nil {
		f.Cwd, f.Project = got.call.tool.Dir, got.call.tool.Project
	}
	f.Stdin = json.RawMessage(got.stdin)
	if rawjson.Check(got.stdin) != nil {
		f.Stdin, f.StdinText = nil, &got.stdin
	}
	for _, pair := range req.Env {
		name, value, _ := strings.Cut(pair, "=")
		if slices.ContainsFunc(p.variables, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			if strings.HasSuffix(name, "_HEADERS") {
				value = "[REDACTED]" // they carry keys under any name
			}
			f.Env[name] = value
		}
	}
	rec.save(string(p.agent), e.Name, f, mask)
}

func (rec *Recorder) save(subdir, event string, f fixture, mask func(string) string) {
	dir := filepath.Join(rec.Dir, subdir)
	entries, _ := os.ReadDir(dir)
	limit := cmp.Or(rec.Limit, 1000)
	if rec.Dir == "" || len(entries) >= limit {
		return
	}
	f.Version, f.RecordedAt = fixtureVersion, time.Now().UTC().Format(time.RFC3339)
	var data bytes.Buffer
	if json.Indent(&data, []byte(portable(string(encode(f)), placesOf(f.Cwd), mask)), "", "  ") != nil ||
		data.Len() >= safefile.MaxSize {
		return
	}
	data.WriteByte('\n')

	last := 0
	for _, entry := range entries {
		number := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), event+"-"), ".json")
		if n, err := strconv.Atoi(number); err == nil {
			last = max(last, n)
		}
	}
	// A name that is taken is one more file, by another process.
	for n := range limit - len(entries) {
		path := filepath.Join(dir, fmt.Sprintf("%s-%d.json", event, last+1+n))
		if err := safefile.Create(path, data.Bytes()); !errors.Is(err, fs.ErrExist) {
			return
		}
	}
}

// portable returns JSON with no secret and no path of this machine. The mask
// adds a registry's own patterns.
func portable(raw string, p places, mask func(string) string) string {
	return mapText(mapText(redact.New().JSON(raw), mask), p.generalizer())
}

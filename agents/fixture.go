package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/safefile"
)

const fixtureVersion = 1

// A fixture is a file with an event and what should come of it.
type fixture struct {
	Version     int    `json:"version"`
	Description string `json:"description,omitempty"`
	RecordedAt  string `json:"recorded_at,omitempty"`

	// An agent's call has these, besides Event and Cwd.
	Agent     Agent             `json:"agent,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	Stdin     json.RawMessage   `json:"stdin,omitempty"`
	StdinText *string           `json:"stdin_text,omitempty"`

	Kind        hooks.Kind        `json:"kind,omitempty"`
	Event       string            `json:"event,omitempty"`
	Cwd         string            `json:"cwd,omitempty"`
	Project     string            `json:"project,omitempty"`
	SessionID   string            `json:"session_id,omitempty"`
	AgentID     string            `json:"agent_id,omitempty"`
	UserEmail   string            `json:"user_email,omitempty"`
	WorkspaceID string            `json:"workspace_id,omitempty"`
	Tool        string            `json:"tool,omitempty"`
	Source      string            `json:"source,omitempty"`
	Args        json.RawMessage   `json:"args,omitempty"`
	ArgsText    string            `json:"args_text,omitempty"`
	Result      json.RawMessage   `json:"result,omitempty"`
	Error       string            `json:"error,omitempty"`
	Payload     json.RawMessage   `json:"payload,omitempty"`
	Metadata    json.RawMessage   `json:"metadata,omitempty"`
	Vars        map[string]string `json:"vars,omitempty"`

	Attributes hooks.Attributes `json:"attributes,omitzero"`

	// Steps, in place of one event, are those of a session. The fixture gives them their scope.
	Steps []step `json:"steps,omitempty"`

	Outcome *answer `json:"outcome"`
}

// Fixtures returns the fixture files in and below dir, or dir itself if it is
// a file. To find none is an error.
func Fixtures(dir string) ([]string, error) {
	paths, err := findFixtures(dir, map[string]bool{})
	if err == nil && paths == nil {
		err = fmt.Errorf("%s holds no fixture", dir)
	}
	return paths, err
}

// findFixtures follows links, and visits each directory once.
func findFixtures(path string, visited map[string]bool) (paths []string, err error) {
	if !isDir(path) {
		name := filepath.Base(path)
		if strings.EqualFold(filepath.Ext(name), ".json") && name != "hooks.json" && name != "hooks_runs.json" {
			paths = []string{path}
		}
		_, err = os.Lstat(path)
		return paths, err
	}
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil || visited[resolved] {
		return nil, err
	}
	visited[resolved] = true
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		below := filepath.Join(path, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") && isDir(below) {
			continue
		}
		found, err := findFixtures(below, visited)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

// Replayed is what came of a fixture.
type Replayed struct {
	Outcome hooks.Outcome // of its last event
	// Changes says how it differs from what the fixture expects, if it does.
	Changes []string

	path string
	doc  *jsonfile.Doc
	// updates holds, for the fixture or each of its steps that does not hold, what came of it as JSON.
	updates map[*jsonfile.Node]string
}

// Replay runs the hooks of r on the fixture at path. No tool runs. {{HOME}}
// and {{REPO}} stand for the user's home and for the repository around the
// current directory. The error is for a fixture that cannot be tried.
func Replay(ctx context.Context, r *hooks.Registry, path string) (*Replayed, error) {
	data, err := safefile.Read(path, safefile.MaxSize)
	if err != nil {
		return nil, err
	}
	rp := &Replayed{path: path, updates: map[*jsonfile.Node]string{}}
	if err := rp.run(hooks.ContextWithRehearsal(ctx), r, data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rp, nil
}

func (rp *Replayed) run(ctx context.Context, r *hooks.Registry, data []byte) (err error) {
	if rp.doc, err = jsonfile.Parse(data); err != nil {
		return err
	}
	here := placesOf("")
	f, err := readFixture(rp.doc.Root, here)
	if err != nil {
		return err
	}
	if f.Steps != nil {
		return rp.runSteps(ctx, r, f, here)
	}
	c, got, err := f.call(r)
	if c != nil {
		got, rp.Outcome, err = c.dispatch(ctx, r)
	}
	if err != nil {
		return err
	}
	if c != nil && !got.hides() && f.wasOnlyMasked(c) {
		got.Result = f.Outcome.Result
	}
	rp.Changes, err = rp.check(r, &f, rp.doc.Root, got, here)
	return err
}

// wasOnlyMasked reports whether a recording expects the result that it holds. It was saved
// with its secrets masked, so nothing is left for the hooks to mask.
func (f *fixture) wasOnlyMasked(c *call) bool {
	return f.RecordedAt != "" && f.Outcome != nil && f.Outcome.Result != nil &&
		rawjson.Equal(string(f.Outcome.Result), cmp.Or(c.result, "null"))
}

// check returns how an answer differs from what f expects, which was read from node.
func (rp *Replayed) check(r *hooks.Registry, f *fixture, node *jsonfile.Node, got answer, here places,
) (changes []string, err error) {
	var written string
	if f.RecordedAt != "" {
		written = portable(string(encode(got)), here, r.Redact)
	} else {
		written = mapText(string(encode(got)), here.generalizer())
	}
	// Both sides are now masked alike, and filled alike.
	got = answer{}
	if err := json.Unmarshal([]byte(mapText(written, here.fill)), &got); err != nil {
		return nil, err
	}
	if changes = f.compare(got); changes != nil {
		rp.updates[node] = written
	}
	return changes, nil
}

// Update makes the fixture expect what came of it, and keeps the rest of its file.
func (rp *Replayed) Update() error {
	if len(rp.Changes) == 0 {
		return nil
	}
	for node, outcome := range rp.updates {
		node.Set("outcome", outcome)
	}
	return safefile.Write(rp.path, rp.doc.Bytes())
}

func readFixture(root *jsonfile.Node, here places) (f fixture, err error) {
	switch v := root.Get("version").JSON(); v {
	case "1":
	case "null":
		return f, errors.New(`a fixture needs "version": 1`)
	default:
		return f, fmt.Errorf("the fixture has version %s, and this program reads version %d", v, fixtureVersion)
	}
	if err := checkEvent(root); err != nil {
		return f, err
	}
	var known rawjson.Object
	for _, n := range root.Items {
		if !jsonfile.IsExtension(n.Key) {
			known.Raw(n.Key, mapText(n.JSON(), here.fill))
		}
	}
	dec := json.NewDecoder(strings.NewReader(string(known.Bytes())))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&f); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return f, fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		return f, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return f, nil
}

// checkEvent finds the slips in a fixture or a step that decoding it would pass over.
func checkEvent(n *jsonfile.Node) error {
	if outcome := n.Get("outcome"); !outcome.IsNull() && outcome.Get("verdict").IsNull() {
		return errors.New(`"outcome" needs a "verdict": pass, allow, ask, deny or none`)
	}
	return cmp.Or(n.CheckCase(), n.Get("outcome").CheckCase())
}

// call returns the event to dispatch or, for a payload that cannot be read,
// the answer that a Responder with r gives.
func (f *fixture) call(r *hooks.Registry) (*call, answer, error) {
	if f.Agent != "" {
		p, err := f.Agent.profile()
		if err != nil {
			return nil, answer{}, err
		}
		stdin := *cmp.Or(f.StdinText, new(string(f.Stdin)))
		var c *call
		p, e, err := p.identify(f.Event, stdin)
		if err == nil {
			c, err = p.readCall(e, stdin, f.Cwd)
		}
		if err != nil {
			_, e := guess(Request{Agent: f.Agent, Event: f.Event}, stdin)
			return nil, Responder{}.errorAnswer(e, err.Error(), r), nil
		}
		c.tool.Project = f.Project
		return c, answer{}, nil
	}

	if f.Kind == "" && f.Tool != "" {
		f.Kind = hooks.KindPreTool
	}
	kind, err := hooks.ParseKind(string(f.Kind))
	if err != nil {
		return nil, answer{}, err
	}
	c := &call{kind: kind, event: f.Event, result: string(f.Result), vars: f.Vars, tool: hooks.ToolCall{
		Name: f.Tool, Source: f.Source, Args: json.RawMessage(cmp.Or(f.ArgsText, string(f.Args))),
		Scope: hooks.Scope{
			SessionID:   f.SessionID,
			AgentID:     f.AgentID,
			UserEmail:   f.UserEmail,
			WorkspaceID: f.WorkspaceID,
			Dir:         f.Cwd,
			Project:     f.Project,
			Attributes:  f.Attributes,
		},
	}}
	if f.Tool == "" && (kind == hooks.KindPreTool || kind == hooks.KindPostTool) {
		return nil, answer{}, fmt.Errorf(`a %s fixture needs a "tool"`, kind)
	}
	if f.Error != "" {
		c.toolErr = errors.New(f.Error)
	}
	if rawjson.Unmarshal(cmp.Or(string(f.Payload), "{}"), &c.payload) != nil ||
		rawjson.Unmarshal(cmp.Or(string(f.Metadata), "{}"), &c.metadata) != nil {
		return nil, answer{}, errors.New(`"payload" and "metadata" must be objects`)
	}
	return c, answer{}, nil
}

func (f *fixture) compare(got answer) (changes []string) {
	want := f.Outcome
	if want == nil {
		return []string{fmt.Sprintf(`verdict: %v, and the fixture has no "outcome" yet`, got.Verdict)}
	}
	if got.Verdict != want.Verdict {
		return []string{
			strings.TrimSuffix(fmt.Sprintf("verdict: %v, expected %v: %s", got.Verdict, want.Verdict, got.Reason),
				": "),
		}
	}
	if got.Halt != want.Halt {
		changes = append(changes, fmt.Sprintf("halt: %t, expected %t", got.Halt, want.Halt))
	}
	differ := func(what string, got, want json.RawMessage) {
		if !rawjson.Equal(cmp.Or(string(got), "null"), cmp.Or(string(want), "null")) {
			changes = append(changes,
				fmt.Sprintf("%s: %s, expected %s",
					what, cmp.Or(string(got), "unchanged"), cmp.Or(string(want), "unchanged")))
		}
	}
	differ("args", got.Args, want.Args)
	differ("result", got.Result, want.Result)
	if f.RecordedAt != "" {
		return changes // nobody chose its wording
	}
	if !strings.Contains(got.Reason, want.Reason) {
		changes = append(changes, fmt.Sprintf("reason: %q, expected it to contain %q", got.Reason, want.Reason))
	}
	for _, text := range want.Feedback {
		if !slices.ContainsFunc(got.Feedback, func(s string) bool { return strings.Contains(s, text) }) {
			changes = append(changes, fmt.Sprintf("feedback: %q, expected some to contain %q", got.Feedback, text))
		}
	}
	return changes
}

// Package hooks runs lifecycle hooks for agent runtimes, and keeps one promise:
// a guarded action runs only if every gate delivered a verdict, and a tool
// only on the exact arguments that the gates judged.
//
// Open a [Registry] at start-up, and wrap each tool call in [DispatchTool]:
//
//	reg, err := hooks.Open("hooks.json") // a missing file is an empty registry
//	if err != nil {
//		return err
//	}
//	defer reg.Close()
//
//	call := hooks.ToolCall{Name: "shell", Args: []byte(`{"command": "ls"}`)}
//	res, err := hooks.DispatchTool(ctx, reg, call,
//		func(ctx context.Context, call hooks.ToolCall) (string, error) {
//			var in struct {
//				Command string `json:"command"`
//			}
//			if err := call.Decode(&in); err != nil {
//				return "", err
//			}
//			return runShell(ctx, in.Command)
//		})
//	// The result or the reason for a block, and the hooks' feedback.
//	forModel := res.Outcome.Reply(res.Value, err)
//
// Announce every other [Kind] of event with [Registry.Dispatch].
//
// # Hooks
//
// A [Hook] says what to run and when. It is a Go function, a command, an HTTP
// endpoint or a prompt for a model. A program declares its own at each start
// with [Registry.Handle], and they answer through the [Context]:
//
//	_, err = reg.Handle(hooks.Hook{Name: "No sudo", Kind: hooks.KindPreTool, If: "shell(sudo *)"},
//		func(ctx context.Context, c *hooks.Context) error {
//			c.Block("sudo is not allowed here")
//			return nil
//		})
//
// Users keep theirs in hooks.json, by hand, with the hooks command or through
// [Registry.Register]:
//
//	{"version": 1, "custom": [
//		{"name": "Guard", "kind": "pre_tool", "match": "shell", "command": "sh guard.sh"}
//	]}
//
// A command runs in the directory of hooks.json, with no shell and few of the
// host's variables. It reads the event as one line of JSON on stdin, where a
// tool's arguments are under "payload":
//
//	{"kind":"pre_tool","cwd":"/proj","payload":{"tool":"shell","args":{"command":"ls"},...},...}
//
// It exits 0 for no objection, or 2 to deny with the reason on stderr. To say
// more it prints one object, with any of "decision" (pass, allow, ask or deny),
// "reason", "updated_args", "updated_result", "set", "feedback" and "halt".
//
// # Verdicts
//
// Hooks run one after another, by [Hook.Order], and each delivers a [Verdict].
// Deny beats ask, ask beats allow, and allow beats no objection. A hook that
// crashes, times out, cannot start or prints half an answer has delivered none.
// What follows depends on the [Class] of its kind: on a gate, such as
// [KindPreTool], a missing verdict blocks as a deny does.
//
// A pre_tool hook may rewrite the tool's arguments. The gates that have already
// spoken are then asked again, so each has judged what the tool gets. Asks are
// settled last, once, on those final arguments: see [WithApprover].
//
// # Layers
//
// An organisation's policy, a user's and a project's can hold together, and a
// lower one can only tighten: see [WithLayer]. A service with many replicas or
// tenants keeps its policy in a [Store] instead of a file.
//
// # Concurrency
//
// A Registry is safe for concurrent use. A dispatch takes no lock, sees the hooks
// as they were when it began, and runs them on the caller's goroutine unless they
// ask for otherwise. So every function that the host supplies, from a [Runner] to
// an observer, must be safe for concurrent use too.
//
// Hooks are not a sandbox: they judge what a tool is asked to do, not what it
// then does.
package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/hookfile"
	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/redact"
)

// A Kind is a moment in an agent's life at which hooks run.
type Kind string

// Gates: a deny blocks the action, and so does a hook that delivers no verdict.
const (
	KindPreRun      Kind = "pre_run"
	KindPreTool     Kind = "pre_tool"
	KindPreModel    Kind = "pre_model"
	KindPreWorkflow Kind = "pre_workflow"
	KindPreUpload   Kind = "pre_upload"
	KindPreIndex    Kind = "pre_index"
)

// Vetoes: a deny blocks the action, and a failure is only recorded. To block
// a stop means "keep working".
const (
	KindUserPrompt        Kind = "user_prompt"
	KindPermissionRequest Kind = "permission_request"
	KindCompact           Kind = "compact"
	KindStop              Kind = "stop"
	KindSubagentStop      Kind = "subagent_stop"
)

// Observers: a deny becomes feedback, and a failure is only recorded.
const (
	KindPostRun      Kind = "post_run"
	KindPostTool     Kind = "post_tool"
	KindPostModel    Kind = "post_model"
	KindPostWorkflow Kind = "post_workflow"
	KindPostUpload   Kind = "post_upload"
	KindPostIndex    Kind = "post_index"
	KindAgent        Kind = "agent"
	KindSessionStart Kind = "session_start"
	KindSessionEnd   Kind = "session_end"
	KindNotification Kind = "notification"
)

// A Class says what the hooks of a [Kind] can do to its action.
type Class string

// The classes.
const (
	ClassGate     Class = "gate"     // a deny blocks, and so does a missing verdict
	ClassVeto     Class = "veto"     // only a deny blocks
	ClassObserver Class = "observer" // nothing blocks; a deny becomes feedback
)

// Kinds lists every kind.
func Kinds() []Kind { return kind.Names[Kind]() }

// ParseKind returns the kind that s names. Here and wherever else a kind is
// given, case, outer spaces and - for _ are forgiven, "workflow" is
// [KindPostWorkflow] and "pipeline" is [KindPostIndex].
func ParseKind(s string) (Kind, error) {
	k, err := kind.Parse(s)
	if err != nil {
		return "", err
	}
	return Kind(k.Name), nil
}

// Class returns the class of k, or "" if k is no kind.
func (k Kind) Class() Class {
	known, err := kind.Parse(k)
	if err != nil {
		return ""
	}
	return Class(known.Class)
}

// A Hook describes something to run, and when. Only Name and Kind are needed:
// the zero value of every other field is its safe default. A hook runs at most
// one of Command, URL, Prompt and Job; with none, and no [Runner], it is
// advisory: listed and reported, and harmless.
//
// A field that would be ignored, such as Workers without [ModeWorker], is an
// error. A registry refuses such a hook from Go. From hooks.json it loads with
// its [Info.Problem], and gives no verdict wherever it might apply.
type Hook struct {
	ID          string // made from Name if empty
	Name        string
	Description string
	Kind        Kind
	CreatedAt   time.Time

	Order    int // hooks run by order, then by id; 0 stands for the default, 100
	Disabled bool

	// Required is for [Registry.Handle]: hooks.json can neither disable nor move
	// the hook, and no hook from that file can answer its asks.
	Required bool

	// Match selects by tool name on the tool kinds, else by event, in any case:
	// names joined by |, in which * is any run of characters, or a regex.
	Match string
	// If is a rule for the call, such as "shell(git push *)" or "@write(deploy/**)".
	// The hook runs when any part of the call matches, and can approve only if
	// every part does.
	If string
	// Where is a condition on the call, as in a [Rule]. If it is undecidable the
	// hook runs, and cannot approve.
	Where string
	On    When // for observers

	Timeout   time.Duration // for a command 20 seconds if 0; for a Runner none
	OnFailure FailurePolicy
	Async     bool // run in the background and decide nothing; not for a native gate
	Parallel  bool // run together with the neighbours that have it too
	Shadow    bool // record what it would have done, and do nothing

	Type Type

	Command string            // split by POSIX quoting and run with no shell
	Args    []string          // if not nil, Command is the program, unsplit
	Shell   bool              // run Command in bash, else in sh
	Dir     string            // the working directory, from that of hooks.json
	Env     map[string]string // variables to set
	PassEnv []string          // names or globs of the host's variables to pass on
	Mode    Mode
	Workers int  // for [ModeWorker]; 1 if 0
	Detach  bool // start Command, and let it outlive the host; for observers

	URL       string            // where to post the event
	Headers   map[string]string // values expand the variables in PassEnv
	AllowHTTP bool              // permit plain http beyond loopback

	Prompt string // for [WithPromptEvaluator]; $ARGUMENTS is the event
	Model  string

	// Effects adds to the payload of a command, an endpoint or a prompt the call's
	// "canonical_tool", its "effects", each an [Effect], and "effects_doubt",
	// which says why those may not be all.
	Effects bool

	Job *Job // the job to run next; for observers

	// Dialect names the agent that the hook was written for, whose protocol it
	// then gets. Package agents imports such hooks, and has the names.
	Dialect string
	Origin  *Origin
}

// A When limits an observer to one end of what it observes: the tool's error, or
// else the payload's "status", where ok, success and completed are success.
type When string

// The ends. The zero value is either.
const (
	WhenSuccess When = "success"
	WhenFailure When = "failure"
)

// A FailurePolicy says what follows when a hook delivers no verdict. The zero value
// leaves that to the [Class].
type FailurePolicy string

// The choices.
const (
	// FailureBlock makes a failure, and an observer's deny, end the chain
	// and block. The stop kinds refuse it.
	FailureBlock FailurePolicy = "block"
	// FailureContinue makes a gate warn-only. Its deny still blocks.
	FailureContinue FailurePolicy = "continue"
)

// A Type marks a hook whose behaviour is not in its entry.
type Type string

// TypeRunner is a hook that has no verdict until [Registry.Bind] gives it a runner.
const TypeRunner Type = "runner"

// A Mode is a way to run a command. The zero value starts it for each call.
type Mode string

// The faster modes.
const (
	// ModeWorker keeps the command alive, and exchanges one line with it per call.
	ModeWorker Mode = "worker"
	// ModePrestart starts the process for the next call ahead of time.
	ModePrestart Mode = "prestart"
)

// An Origin says where an imported hook came from, and how it stood there.
type Origin struct {
	File     string `json:"file"`
	Digest   string `json:"digest,omitempty"` // of the hook settings in File
	Order    int    `json:"order,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// A Runner is a hook written in Go. It returns nil when it has said what it
// has to say through c; saying nothing is no objection. An error or a panic
// is no verdict, unless it had already blocked. Its rewrite or its result is
// then dropped, but its edits of the payload have been made.
//
// It runs on the caller's goroutine, so it must be safe for concurrent use,
// and it may call any method of the registry. Given a [Hook.Timeout], it runs
// on a private copy of c instead, and is abandoned at the deadline.
type Runner func(ctx context.Context, c *Context) error

// A Source says who declared a hook. It is the first part of the hook's id.
type Source string

// The sources.
const (
	SourceBuiltin Source = "builtin"
	SourceUser    Source = "user" // hooks.json
	SourceHost    Source = "host" // [Registry.Handle]
)

func sourceOf(id string) Source { return Source(hookfile.SourceOf(id)) }

// Info is a hook with its state, as [Registry.List] returns it. It is a copy:
// to change it changes nothing in the registry.
type Info struct {
	Hook
	Source     Source
	Layer      string // the higher layer that it comes from, or ""; see [WithLayer]
	Removable  bool
	Executable bool  // it has something to run; if not, it is advisory or an inactive built-in
	Problem    error // why it can give no verdict, with the fix
	Counters
}

// Counters sum up the runs of a hook in this process.
type Counters struct {
	Runs     int64         `json:"runs"`
	Blocks   int64         `json:"blocks"`
	Failures int64         `json:"failures"` // runs with no verdict
	Time     time.Duration `json:"time_ns"`
}

// An infoJSON is an [Info] in JSON.
type infoJSON struct {
	hookfile.Entry
	Required   bool     `json:"required,omitzero"`
	Source     Source   `json:"source"`
	Layer      string   `json:"layer,omitzero"`
	Removable  bool     `json:"removable"`
	Executable bool     `json:"executable"`
	Problem    string   `json:"problem,omitzero"`
	Counters   Counters `json:"counters"`
}

// MarshalJSON writes the hook as hooks.json spells it, followed by its state.
// Credentials in its headers, variables, command and URL are masked.
func (i Info) MarshalJSON() ([]byte, error) {
	h := i.clone()
	out := infoJSON{h.stored(), i.Required, i.Source, i.Layer, i.Removable, i.Executable, "", i.Counters}
	out.Conceal(redact.New())
	if i.Problem != nil {
		out.Problem = i.Problem.Error()
	}
	raw, err := rawjson.Marshal(out)
	return []byte(raw), err
}

// UnmarshalJSON reads what [Info.MarshalJSON] wrote.
func (i *Info) UnmarshalJSON(data []byte) error {
	var in infoJSON
	if err := json.Unmarshal(data, &in); err != nil || string(data) == "null" {
		return err
	}
	h := hookOf(&in.Entry)
	h.Required = in.Required
	*i = Info{Hook: h, Source: in.Source, Layer: in.Layer, Removable: in.Removable, Executable: in.Executable, Counters: in.Counters}
	if in.Problem != "" {
		i.Problem = errors.New(in.Problem)
	}
	return nil
}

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

// clone returns a copy that shares nothing with h.
func (h Hook) clone() Hook {
	h.Args, h.PassEnv = slices.Clone(h.Args), slices.Clone(h.PassEnv)
	h.Env, h.Headers = maps.Clone(h.Env), maps.Clone(h.Headers)
	if h.Job != nil {
		h.Job = new(*h.Job)
	}
	if h.Origin != nil {
		h.Origin = new(*h.Origin)
	}
	return h
}

// hookOf returns the hook that an entry of hooks.json describes.
func hookOf(e *hookfile.Entry) Hook {
	order, enabled := e.Place()
	return Hook{
		ID: e.ID, Name: e.Name, Description: e.Description, Kind: Kind(e.Kind), CreatedAt: e.Created(), Order: order, Disabled: !enabled,
		Match: e.Match, If: e.If, Where: e.Where, On: When(e.On),
		Timeout: time.Duration(e.Timeout), OnFailure: FailurePolicy(e.OnFailure), Async: e.Async, Parallel: e.Parallel, Shadow: e.Shadow,
		Type: Type(e.Type), Command: e.Command, Args: e.Args, Shell: e.Shell, Dir: e.Dir, Env: e.Env, PassEnv: e.PassEnv,
		Mode: Mode(e.Mode), Workers: e.Workers, Detach: e.Detach, URL: e.URL, Headers: e.Headers, AllowHTTP: e.AllowHTTP,
		Prompt: e.Prompt, Model: e.Model, Effects: e.Effects, Job: (*Job)(e.Job), Dialect: e.Dialect, Origin: (*Origin)(e.Origin),
	}
}

// stored is the inverse of hookOf.
func (h *Hook) stored() hookfile.Entry {
	e := hookfile.Entry{
		ID: h.ID, Name: h.Name, Description: h.Description, Kind: string(h.Kind), Order: new(h.Order), Enabled: new(!h.Disabled),
		Match: h.Match, If: h.If, Where: h.Where, On: string(h.On),
		Timeout: hookfile.Timeout(h.Timeout), OnFailure: string(h.OnFailure), Async: h.Async, Parallel: h.Parallel, Shadow: h.Shadow,
		Type: string(h.Type), Command: h.Command, Args: h.Args, Shell: h.Shell, Dir: h.Dir, Env: h.Env, PassEnv: h.PassEnv,
		Mode: string(h.Mode), Workers: h.Workers, Detach: h.Detach, URL: h.URL, Headers: h.Headers, AllowHTTP: h.AllowHTTP,
		Prompt: h.Prompt, Model: h.Model, Effects: h.Effects, Job: (*hookfile.Job)(h.Job), Dialect: h.Dialect, Origin: (*hookfile.Origin)(h.Origin),
	}
	if !h.CreatedAt.IsZero() {
		e.CreatedAt = h.CreatedAt.Format(time.RFC3339Nano)
	}
	return e
}

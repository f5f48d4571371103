// Package hooks runs lifecycle hooks for agent runtimes, and keeps one promise:
// a guarded action runs only if every gate delivered a verdict, and a tool
// only on the exact arguments that the gates judged.
//
//	reg, err := hooks.Open("hooks.json")
//	if err != nil {
//		return err
//	}
//	defer reg.Close()
//
//	res, err := hooks.DispatchTool(ctx, reg, hooks.ToolCall{Name: "shell", Args: args},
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
// A [Registry] holds the hooks. Each is a Go function (a [Runner]), a command
// that reads JSON on stdin, an HTTP endpoint or a prompt for a model. Wrap
// tool calls in [DispatchTool], and announce every other [Kind] of event with
// [Registry.Dispatch].
package hooks

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/text"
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

// A kindSpec is what the loop needs to know of a kind.
type kindSpec struct {
	Kind
	class    Class
	formerly string // an older name that reads as this kind
	tool     bool   // it may carry a tool call
	needs    bool   // it must
	stops    bool   // to block it keeps the agent working
	aborts   bool   // WithAbortOnFailure applies
}

var kinds = [...]kindSpec{
	{Kind: KindPreTool, class: ClassGate, tool: true, needs: true},
	{Kind: KindPermissionRequest, class: ClassVeto, tool: true},
	{Kind: KindPostTool, class: ClassObserver, tool: true, needs: true},
	{Kind: KindPreRun, class: ClassGate},
	{Kind: KindPostRun, class: ClassObserver, aborts: true},
	{Kind: KindPreModel, class: ClassGate},
	{Kind: KindPostModel, class: ClassObserver},
	{Kind: KindPreWorkflow, class: ClassGate},
	{Kind: KindPostWorkflow, class: ClassObserver, aborts: true, formerly: "workflow"},
	{Kind: KindPreUpload, class: ClassGate},
	{Kind: KindPostUpload, class: ClassObserver},
	{Kind: KindPreIndex, class: ClassGate},
	{Kind: KindPostIndex, class: ClassObserver, formerly: "pipeline"},
	{Kind: KindUserPrompt, class: ClassVeto},
	{Kind: KindCompact, class: ClassVeto},
	{Kind: KindStop, class: ClassVeto, stops: true},
	{Kind: KindSubagentStop, class: ClassVeto, stops: true},
	{Kind: KindAgent, class: ClassObserver},
	{Kind: KindSessionStart, class: ClassObserver},
	{Kind: KindSessionEnd, class: ClassObserver},
	{Kind: KindNotification, class: ClassObserver},
}

// A kindIndex is a place in kinds.
type kindIndex uint8

const (
	preTool kindIndex = iota
	permissionRequest
	postTool
)

// Kinds lists every kind.
func Kinds() []Kind {
	all := make([]Kind, len(kinds))
	for i := range kinds {
		all[i] = kinds[i].Kind
	}
	return all
}

// ParseKind returns the kind that s names. Here and wherever else a kind is
// given, case, outer spaces and - for _ are forgiven, "workflow" is
// [KindPostWorkflow] and "pipeline" is [KindPostIndex].
func ParseKind(s string) (Kind, error) {
	i, err := Kind(s).index()
	if err != nil {
		return "", err
	}
	return kinds[i].Kind, nil
}

// Class returns the class of k, or "" if k is no kind.
func (k Kind) Class() Class {
	i, err := k.index()
	if err != nil {
		return ""
	}
	return kinds[i].class
}

func (k Kind) index() (kindIndex, error) {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(k))), "-", "_")
	for i := range kinds {
		if string(kinds[i].Kind) == name || kinds[i].formerly == name && name != "" {
			return kindIndex(i), nil
		}
	}
	return 0, fmt.Errorf("unknown kind %q%s", k, text.Suggest(name, Kinds()))
}

// A Hook describes something to run, and when. Only Name and Kind are needed:
// the zero value of every other field is its safe default. A hook runs at most
// one of Command, URL, Prompt and Job; with none, and no [Runner], it is
// advisory: listed and reported, and harmless.
type Hook struct {
	ID          string // made from Name if empty
	Name        string
	Description string
	Kind        Kind
	CreatedAt   time.Time

	Order    int // hooks run by order, then by id; 0 stands for the default, 100
	Disabled bool
	Required bool // for [Registry.Handle]: hooks.json can neither disable nor move it

	// Match selects by tool name on the tool kinds, else by event, in any case:
	// names joined by |, in which * is any run of characters, or a regex.
	Match string
	If    string // a rule for the call, such as "shell(git push *)"
	On    When   // for observers

	Timeout   time.Duration // for a command 20 seconds if 0; for a Runner none
	OnFailure FailurePolicy
	Async     bool // run in the background and decide nothing; not for a native gate
	Parallel  bool // run together with the neighbours that have it too

	Type Type

	Command string            // split by POSIX quoting and run with no shell
	Args    []string          // if not nil, Command is the program, unsplit
	Shell   bool              // run Command in bash, else in sh
	Dir     string            // the working folder, from that of hooks.json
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

	Job *Job // the job to run next; for observers

	// Dialect names the agent that the hook was written for: "claude",
	// "letta", "codex", "gemini" or "lattice".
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

const defaultOrder = 100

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

// hasAction reports whether the hook itself says what to run.
func (h *Hook) hasAction() bool {
	return h.Command != "" || h.URL != "" || h.Prompt != "" || h.Job != nil
}

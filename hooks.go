// Package hooks runs lifecycle hooks for agent runtimes, and keeps one promise:
// a guarded action runs only if every gate delivered a verdict, and a tool
// only on the exact arguments that the gates judged.
//
// Open a [Registry] at start-up, and wrap each tool call in [DispatchTool]:
//
//	reg, err := hooks.Open("hooks.json", hooks.WithBuiltins()) // the file need not exist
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
// [WithBuiltins] switches on the defaults that are described below: the packs of rules,
// masking, copies, kept asks and the audit trail. Without it, a registry has only what
// hooks.json and the program add. Announce every other [Kind] of event, such as a
// user's prompt, with [Registry.Dispatch].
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
// settled last, once, on those final arguments.
//
// # Rules and packs
//
// Most policies need no hook of their own. The built-in permission gate judges each
// call by rules: about a tool, as "shell(git push *)" is, or about what the call does,
// as "@write(deploy/**)" is, whichever tool or command does it. A [Rule] can also have
// a condition on the arguments and a [Limit]. [Packs] are ready sets of rules against
// the usual dangers.
//
//	reg, err := hooks.Open("hooks.json", hooks.WithBuiltins(hooks.PermissionConfig{
//		Packs: []string{"default"},
//		Deny:  []string{"@write(deploy/**)"},
//		Rules: []hooks.Rule{{Action: hooks.VerdictAsk, If: "refund", Where: "args.amount > 100"}},
//	}))
//
// The same can be written in hooks.json. [Registry.ExplainCall] shows what a call
// would do, and which rule decides. Rules read bash, PowerShell, cmd and SQL, also in the
// scripts and Makefiles that a call runs. They know the usual tools, and [WithTool] says
// what a host's own do with their arguments.
//
// # Secrets
//
// With the default packs, secrets in a tool's result are masked before the model sees it,
// and a result that cannot be masked is withheld: see [ErrWithheld]. A secret is known by
// its form, by its name, or as a value in the environment or a .env file. A call that
// would write the mask over a real secret is denied. See [RedactConfig], and
// [SensitiveDataConfig] for secrets and personal data in a call's arguments.
//
// # Sessions
//
// Rules can remember each [Scope.SessionID]: a [Mark] for what has happened, a [Limit]
// on a sum, and the targets that the user's prompts have vouched for. The default packs
// use that against prompt injection. Once a tool has returned an outsider's text, they ask
// before data goes to a recipient whom nobody has vouched for. [WithTool] says which of a
// host's tools return such text, and which send. [Registry.Session] tells what is remembered.
//
// # Approvals
//
// An ask goes to the function given to [WithApprover]. With [WithApprovals], or
// "approvals" in hooks.json, one that nobody can answer at once is kept: the call
// is blocked, [Registry.Approvals] lists it, and after [Registry.Answer] the same
// call goes through, in any process. An answer covers only that call and the rules
// that asked. A [NotificationApproval] event tells people of it, with [WithApprovalWait]
// the call waits for them, and a rule's [Requirement] says who they must be.
//
// Judging a call writes nothing. Only when it may run is it counted against its
// limits, and is an answer for once used up.
//
// # Copies
//
// With the pack "files", the uncommitted files that a call deletes or overwrites are
// copied before it runs, and [Registry.Undo] brings them back. See [UndoConfig].
//
// # The audit trail
//
// With "audit" in hooks.json, each tool call is written to a trail before it runs,
// with its verdict, the rule that decided and who approved. A call that cannot be
// written is blocked. Read the trail with [Registry.Audit], and check its chain of
// hashes with [Registry.VerifyAudit]. It is kept in files, or in an [AuditSink].
// The run log, [Registry.Runs], is another thing: it is always on, and has the latest
// runs of hooks. Secrets are masked in both.
//
// # Layers
//
// An organisation's policy, a user's and a project's can hold together, and a
// lower one can only tighten: see [WithLayer]. A service with many replicas or
// tenants keeps its policy in a [Store] instead of a file, and changes it with
// [Registry.Publish].
//
// # Other packages
//
// Package agents guards coding agents and imports their hooks, package admin serves a
// page for operators, and package hookstest tests hooks and runtimes. The modules under
// contrib have adapters for MCP and agent frameworks, and a store in PostgreSQL.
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
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
)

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

	Order    int // hooks run by order, then by id; 0 is no order, and gets the default, 100
	Disabled bool

	// Required is for [Registry.Handle]: hooks.json can neither disable nor move
	// the hook, and no hook from that file can answer its asks. After a tool or
	// a model, its deny or its failure withholds the result.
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

// A Source says who declared a hook. It is the first part of the hook's id.
type Source string

// The sources.
const (
	SourceBuiltin Source = "builtin"
	SourceUser    Source = "user" // hooks.json
	SourceHost    Source = "host" // [Registry.Handle]
)

func sourceOf(id string) Source { return Source(hookfile.SourceOf(id)) }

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

package hooks

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/tool"
)

// An Option configures a [Registry]. A nil Option does nothing, and one with a
// value out of range makes [Open] and [New] fail.
type Option func(*settings)

type settings struct {
	dir            string
	copyDir        string
	requireFile    bool
	reloadEvery    time.Duration
	timeout        time.Duration // 0 unless the host set one
	logSize        int
	logBacklog     bool
	abortOnFailure bool
	chainLimit     int
	cooldown       time.Duration

	logger    *slog.Logger
	observers []func(context.Context, Result)
	recorders []func(context.Context, Dispatched)
	approver  func(context.Context, Approval) (Answer, error)
	confirmer func(context.Context, Approval) (bool, error) // it becomes the approver
	now       func() time.Time
	evaluator func(ctx context.Context, model, prompt string) (string, error)
	jobRunner func(context.Context, NextJob) error
	client    *http.Client
	sink      AuditSink // nil if there is no place for a trail

	keepAsks       bool
	approvalWait   time.Duration
	keptAskMessage func(KeptAsk) string

	layers        []layer.Source
	admission     func(Hook) error
	ruleAdmission func(Rule) error

	allBuiltins bool
	configs     map[string]BuiltinConfig // by the id of their hook
	secretEnv   []string
	secrets     []*regexp.Regexp
	aliases     map[string]tool.Alias
	tools       map[string][]tool.Declaration // by their match

	err error
}

func (s *settings) configure(opts []Option) error {
	*s = settings{
		chainLimit: 5, now: time.Now,
		configs: map[string]BuiltinConfig{}, aliases: map[string]tool.Alias{},
		tools: map[string][]tool.Declaration{},
	}
	for _, opt := range opts {
		if opt != nil {
			opt(s)
		}
	}
	if confirm := s.confirmer; confirm != nil {
		s.require(s.approver == nil,
			"WithApprover and WithApprovals each give an approver: keep one, or pass nil to WithApprovals")
		s.approver = func(ctx context.Context, q Approval) (Answer, error) {
			approved, err := confirm(ctx, q)
			return Answer{Approved: approved}, err
		}
	}
	return s.err
}

func (s *settings) require(ok bool, message string) {
	if !ok {
		s.err = errors.Join(s.err, errors.New(message))
	}
}

// WithRequiredFile makes [Open] fail if hooks.json is missing or empty.
func WithRequiredFile() Option { return func(s *settings) { s.requireFile = true } }

// WithAutoReload calls [Registry.Reload] at this interval, and logs its errors.
func WithAutoReload(interval time.Duration) Option {
	return func(s *settings) {
		s.require(interval > 0, "WithAutoReload: the interval must be positive")
		s.reloadEvery = interval
	}
}

// WithDir sets the directory from which the hooks' relative paths resolve. The
// default is that of hooks.json, or with no file the current one. A registry on
// a [Store] with no file also saves its run log, records and audit trail there. Of
// several such stores that are given one directory, each has logs of its own.
func WithDir(dir string) Option { return func(s *settings) { s.dir = dir } }

// WithLayer puts the policy in a store above the registry's own, under a name
// that says whose it is. Of several layers the first is the highest. A file may
// name more under "extends", and those come between it and the layers above.
//
// A lower layer can only tighten a higher one:
//
//   - A higher layer is read-only. Its hooks run first, under ids that end in "@"
//     and its name, and are asked again if a lower one rewrites the arguments or
//     sets the payload.
//   - No lower layer can disable, move, remove or rebind them, change how they
//     see a tool through "aliases", or answer their asks. What it declares under
//     "tools" can make their rules stop a call, and never pass one.
//   - Each layer has built-ins of its own, so its permission gate is judged apart.
//
// A layer that is missing or broken makes [Open] fail. If [Registry.Reload] finds
// it so, every gate blocks until it is fixed.
func WithLayer(name string, policy Store) Option {
	return func(s *settings) {
		s.require(name != "" && name != lockedLayer && policy != nil,
			`WithLayer: a layer needs a store, and a name other than "host"`)
		taken := slices.ContainsFunc(s.layers, func(l layer.Source) bool { return l.Name == name })
		s.require(!taken, "WithLayer: two layers are named "+name)
		s.layers = append(s.layers, layer.Source{Name: name, Store: policy})
	}
}

// WithAdmission lets the host refuse hooks of the registry's own policy, and of
// the files that it extends: a tenant's commands, say. Admit is called when an
// entry is loaded or changes, and must not itself change the registry.
//
// A hook for which it returns an error never runs. [Registry.Register] fails with
// that error, and an entry that is in the policy already gives no verdict, so that
// as a gate it blocks. With [SkipHook] the entry counts as disabled instead.
func WithAdmission(admit func(Hook) error) Option {
	return func(s *settings) { s.admission = both(s.admission, admit) }
}

// WithRuleAdmission is like [WithAdmission], for the rules that those files give the
// permission gate. An entry of "deny", "ask" or "allow" comes as a Rule with only
// Action and If. If one is refused, [Registry.ReplaceRules] fails, and a gate that
// has it already gives no verdict. With [SkipHook] the gate goes on without it.
func WithRuleAdmission(admit func(Rule) error) Option {
	return func(s *settings) { s.ruleAdmission = both(s.ruleAdmission, admit) }
}

// both returns the admission that refuses what either does. Each may be nil.
func both[T any](first, second func(T) error) func(T) error {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(v T) error { return cmp.Or(first(v), second(v)) }
}

// SkipHook is what an admission returns to go on without a hook or a rule.
var SkipHook = errors.New("skip this hook") //nolint:revive,staticcheck // it is a signal, as fs.SkipDir is

// WithDefaultTimeout sets the timeout of commands, HTTP hooks, prompts and async
// runners that have none. The default is 20 seconds, and for an imported hook
// that of its agent.
func WithDefaultTimeout(d time.Duration) Option {
	return func(s *settings) {
		s.require(d > 0, "WithDefaultTimeout: the timeout must be positive")
		s.timeout = d
	}
}

// WithRunLogSize sets how many records the run log keeps. The default is 100,
// and does not shorten a saved log that another process keeps longer.
func WithRunLogSize(n int) Option {
	return func(s *settings) {
		s.require(n > 0, "WithRunLogSize: the size must be positive")
		s.logSize = n
	}
}

// WithRunLogBacklog is for a process that lives for one event. Once the run log has
// a file, [Registry.Close] then appends the new records to a file beside it,
// instead of writing the whole log again. [Registry.Runs] reads both.
func WithRunLogBacklog() Option { return func(s *settings) { s.logBacklog = true } }

// WithLogger logs failures and problems as warnings, blocks as information, and
// other runs for debugging. By default nothing is printed.
func WithLogger(l *slog.Logger) Option { return func(s *settings) { s.logger = l } }

// WithObserver adds a function that sees every record of the run log. It is
// called with the caller's context before the dispatch returns, or when an
// async hook ends, so it must be quick and safe for concurrent use.
func WithObserver(observe func(context.Context, Result)) Option {
	return func(s *settings) {
		if observe != nil {
			s.observers = append(s.observers, observe)
		}
	}
}

// WithRecorder adds a function that sees every event, unredacted, whether or
// not a hook matched. It is called as an observer is.
func WithRecorder(record func(context.Context, Dispatched)) Option {
	return func(s *settings) {
		if record != nil {
			s.recorders = append(s.recorders, record)
		}
	}
}

// WithApprover sets who answers when a hook asks. Asks are settled once, after
// all gates, on the final arguments: first the [KindPermissionRequest] hooks may
// approve or deny, and if they do neither the approver decides.
//
// Without one, an ask blocks. The approver's error blocks too, and stays
// reachable by [errors.Is], so that a runtime can pause and come back.
func WithApprover(approve func(context.Context, Approval) (bool, error)) Option {
	return func(s *settings) { s.confirmer = approve }
}

// WithApprovals is like [WithApprover], for answers that say who gave them, why,
// and for how long. It also does what "approvals" does in hooks.json, for the asks
// of every layer:
//
//   - An answer that lasts is saved in the [Store], and settles equal asks from then on.
//   - If the approver is nil or fails, the call is blocked and its ask is kept, for
//     [Registry.Answer]. The key is in the [BlockedError].
//   - A call that would answer an ask itself is denied.
//
// Equal asks that are under way at once are put to the approver once. If its
// answer is [ForOnce], one of them runs. Only one of the two options can give an approver.
//
// Where a [Requirement] takes several people, the approver is asked again after each
// approval that counts, with those so far in [Approval.Votes].
func WithApprovals(approver func(context.Context, Approval) (Answer, error)) Option {
	return func(s *settings) {
		s.keepAsks = true
		if approver != nil {
			s.approver = approver
		}
	}
}

// WithClock sets the time by which approvals expire, limits count and the audit
// trail is dated. It is for tests: see hookstest.Clock. Timeouts do not follow it.
func WithClock(now func() time.Time) Option {
	return func(s *settings) {
		s.require(now != nil, "WithClock: the clock is nil")
		s.now = now
	}
}

// WithPromptEvaluator sets the model that prompt hooks are put to. The name of
// the model is empty if the hook gives none. The reply must be
// {"ok": bool, "reason": "..."}, with or without a code fence.
func WithPromptEvaluator(evaluate func(ctx context.Context, model, prompt string) (reply string, err error)) Option {
	return func(s *settings) { s.evaluator = evaluate }
}

// WithHTTPClient sets the client for hooks with a URL. It follows no redirect,
// whatever its own policy.
func WithHTTPClient(c *http.Client) Option { return func(s *settings) { s.client = c } }

// WithSecretPatterns adds to what is redacted in the run log, log lines, block
// reasons and the built-ins.
func WithSecretPatterns(patterns ...*regexp.Regexp) Option {
	return func(s *settings) { s.secrets = append(s.secrets, patterns...) }
}

// WithSecretEnv gives the environment of the agent's tools, as [os.Environ] would,
// where that is not this process's own. The values of the secrets in both are masked
// in results, wherever they turn up.
func WithSecretEnv(environ []string) Option {
	return func(s *settings) { s.secretEnv = append(s.secretEnv, environ...) }
}

// WithToolAlias declares that the host's tool name does the job of like, which
// is "shell", "read", "write", "edit" or "apply_patch". Hooks and rules for
// that tool then cover it. The keys, which may be nil, map its own argument
// names to "command", "file_path", "content", "old_string" and "new_string".
func WithToolAlias(name, like string, keys map[string]string) Option {
	return func(s *settings) { s.aliases[name] = tool.Alias{Like: like, Keys: keys} }
}

// WithAbortOnFailure makes [FailureBlock] the default for [KindPostRun] and
// [KindPostWorkflow], so that a hook that fails ends the chain.
func WithAbortOnFailure() Option { return func(s *settings) { s.abortOnFailure = true } }

// WithJobRunner sets who runs the jobs that hooks ask for. It must pass ctx on
// to the job's own dispatches, or [Chain.Environ] to its process. Without one,
// [Outcome.Job] names the first job asked for.
func WithJobRunner(run func(ctx context.Context, job NextJob) error) Option {
	return func(s *settings) { s.jobRunner = run }
}

// WithChainLimit sets how many jobs may follow the first in a chain, from 1 to
// 100. The default is 5.
func WithChainLimit(jobs int) Option {
	return func(s *settings) {
		s.require(1 <= jobs && jobs <= 100, "WithChainLimit: the limit must be from 1 to 100")
		s.chainLimit = jobs
	}
}

// WithCooldown sets a pause before each job of a chain. A cancel interrupts it.
func WithCooldown(d time.Duration) Option {
	return func(s *settings) {
		s.require(d >= 0, "WithCooldown: the pause must not be negative")
		s.cooldown = d
	}
}

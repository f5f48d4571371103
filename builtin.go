package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/digest"
	"github.com/hooks/hooks/internal/effect"
	"github.com/hooks/hooks/internal/hookfile"
	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/limit"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/redact"
	"github.com/hooks/hooks/internal/rule"
	"github.com/hooks/hooks/internal/sensitive"
)

// The ids of the built-in hooks. Every registry lists them, and each is inactive
// until [WithBuiltins] or hooks.json configures it.
const (
	BuiltinRedact         = "builtin:redact-secrets"
	BuiltinPermissions    = "builtin:tool-permission-gate"
	BuiltinSensitiveData  = "builtin:sensitive-data-guard"
	BuiltinAudit          = "builtin:audit-agent-run"
	BuiltinMemorySnapshot = "builtin:research-memory-snapshot"
	BuiltinWorkflowReplay = "builtin:workflow-replay-log"
	BuiltinIndexStatus    = "builtin:pipeline-index-status"
)

// A builtin is a hook that every registry lists.
type builtin struct {
	id, name, description string
	kind                  Kind
	order                 int
}

var builtins = [...]builtin{
	{BuiltinRedact, "Redact secrets", "Masks secrets in the payload of a run.", KindPreRun, 10},
	{BuiltinPermissions, "Tool permission gate", "Denies, asks about or approves tool calls by rules.", KindPreTool, 10},
	{BuiltinSensitiveData, "Sensitive data guard", "Finds credentials and personal data in a tool's arguments.", KindPreTool, 20},
	{BuiltinAudit, "Audit agent run", "Appends a redacted line for each run to an audit file.", KindPostRun, 10},
	{BuiltinMemorySnapshot, "Research memory snapshot", "Keeps a redacted snapshot of the payload for each session.", KindAgent, 20},
	{BuiltinWorkflowReplay, "Workflow replay log", "Keeps the timeline of each workflow run.", KindPostWorkflow, 10},
	{BuiltinIndexStatus, "Pipeline index status", "Keeps the latest state of each pipeline stage.", KindPostIndex, 10},
}

// approvalGuard is listed only where asks are kept, and then cannot be switched off.
var approvalGuard = builtin{"builtin:approval-guard", "Approval guard", "Denies calls that would answer an ask.", KindPreTool, 0}

// A BuiltinConfig holds the settings of one built-in: a [RedactConfig],
// [PermissionConfig], [SensitiveDataConfig] or [RecordConfig].
type BuiltinConfig interface{ builtinID() string }

// WithBuiltins activates the built-ins that the configs are for or, given
// none, all seven. A built-in is also active if hooks.json gives it a "config".
// Where both do, their lists add up, and the file's other values win.
// So hooks.json can loosen or disable one: see [WithLockedBuiltins].
func WithBuiltins(configs ...BuiltinConfig) Option {
	return func(s *settings) {
		s.allBuiltins = s.allBuiltins || len(configs) == 0
		s.addConfigs("WithBuiltins", "", configs)
	}
}

// WithLockedBuiltins is like [WithBuiltins], but no hooks.json has a say in these.
// Each is a [Hook.Required] hook of its own, whose id ends in "@host". A file may
// still configure the built-in of the plain id, which runs beside it.
func WithLockedBuiltins(configs ...BuiltinConfig) Option {
	return func(s *settings) { s.addConfigs("WithLockedBuiltins", "@"+lockedLayer, configs) }
}

func (s *settings) addConfigs(option, suffix string, configs []BuiltinConfig) {
	for _, config := range configs {
		s.require(config != nil && config.builtinID() != "", option+": a config is for no built-in that takes it")
		if config != nil {
			id := config.builtinID() + suffix
			s.require(s.configs[id] == nil, option+": "+id+" is given two configs")
			s.configs[id] = config
		}
	}
}

func builtinIDs() []string {
	var ids []string
	for _, b := range builtins {
		ids = append(ids, b.id)
	}
	return ids
}

func (b *builtin) declare() declaration {
	return declaration{Hook: Hook{ID: b.id, Name: b.name, Description: b.description, Kind: b.kind, Order: b.order}, builtin: b.id}
}

// builtinRunner returns nil for a built-in that is not active.
func (r *Registry) builtinRunner(e *entry) (run Runner, err error) {
	if e.builtin == approvalGuard.id {
		return r.gate(e, rule.StateGuard()), nil
	}
	if !r.allBuiltins && r.configs[e.configID()] == nil && e.config == nil {
		return nil, nil
	}
	switch e.builtin {
	case BuiltinRedact:
		run, err = configured(r, e, RedactConfig.runner)
	case BuiltinPermissions:
		run, err = configured(r, e, PermissionConfig.runner)
	case BuiltinSensitiveData:
		run, err = configured(r, e, SensitiveDataConfig.runner)
	default:
		run, err = configured(r, e, RecordConfig.runner)
	}
	if err != nil {
		return nil, fmt.Errorf(`its "config": %w`, err)
	}
	return run, nil
}

// configured returns the runner for the host's config with the file's over it.
func configured[C any](r *Registry, e *entry, runner func(host C, r *Registry, e *entry, file C) (Runner, error)) (Runner, error) {
	var file C
	if err := e.config.Decode(&file); err != nil {
		return nil, err
	}
	return runner(hostConfig[C](r, e.configID()), r, e, file)
}

func (e *entry) configID() string { return cmp.Or(e.parent, e.ID) }

func hostConfig[C any](r *Registry, id string) C {
	if p, ok := any(r.configs[id]).(*C); ok {
		return *p
	}
	config, _ := r.configs[id].(C)
	return config
}

// A PermissionConfig configures [BuiltinPermissions]. Deny beats ask, and ask
// beats allow, wherever a rule comes from. Whatever they allow, a call that may
// change the registry's own file is asked about.
type PermissionConfig struct {
	// Deny, Ask and Allow hold rules about a tool, as "shell(git push *)" is, or
	// about an effect, whichever tool has it: "@read(.env)", "@run(git push --force)".
	Deny, Ask, Allow []string
	// Rules holds those that have more to say.
	Rules []Rule

	// Packs names built-in sets of rules, as [Packs] lists them. "default" is all.
	Packs []string
	// Off holds the ids of rules to leave out, or the names of whole packs.
	Off []string

	// Default is for a call that no rule settles. If it is [VerdictNone] the
	// call is asked about where there is an Allow list, and else passed.
	Default Verdict
}

// A Rule is a rule of the permission gate with its exceptions, its condition
// and its reason. It needs an Action, and If or Where.
type Rule struct {
	// ID names it in reasons and in [PermissionConfig.Off].
	ID string `json:"id,omitempty"`
	// Action is [VerdictDeny], [VerdictAsk] or [VerdictAllow].
	Action Verdict `json:"action"`

	// If is a rule as in [PermissionConfig.Deny]. Any of Or will do in its place.
	If string   `json:"if,omitempty"`
	Or []string `json:"or,omitempty"`
	// Except is tried on each effect that If matched. The rule holds unless
	// all are excepted.
	Except []string `json:"except,omitempty"`
	// Where is a condition in the language of github.com/expr-lang/expr, such as
	// "args.amount > 100". If it fails, on a missing key or a value of another
	// type, a deny or ask rule asks and an allow rule does not approve.
	Where string `json:"where,omitempty"`
	// Lenient passes over what merely could match, such as "cat *" where no such
	// file exists. The rules of the packs have it set.
	Lenient bool `json:"lenient,omitempty"`

	// Limit makes a deny or ask rule hold only for the matching calls past it.
	Limit *Limit `json:"limit,omitempty"`
	// Shadow makes the rule decide nothing. What it would have decided is
	// recorded, as a [Result] with Shadow set.
	Shadow bool `json:"shadow,omitempty"`

	// Reason goes to the model, and should name the safer way.
	Reason string `json:"reason,omitempty"`
}

// A Limit is how many calls may match a [Rule] before it holds. They are counted
// in the [Store], so across processes. A call that is stopped does not count. If
// the count cannot be read or saved, the gate has no verdict.
type Limit struct {
	Calls int `json:"calls"`
	// Per is "session", or a duration such as "1h" or "7d". A duration is a window
	// that slides, and is one for all sessions.
	Per string `json:"per,omitempty"`
	// Same counts only identical calls in a row of one session, which ends loops.
	Same bool `json:"same,omitempty"`
}

func clonePtr[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func (r Rule) spec() rule.Spec {
	return rule.Spec{
		ID: r.ID, Action: rule.Decision(r.Action - VerdictPass), If: r.If, Or: slices.Clone(r.Or), Except: slices.Clone(r.Except),
		Where: r.Where, Lenient: r.Lenient, Limit: (*limit.Spec)(clonePtr(r.Limit)), Shadow: r.Shadow, Reason: r.Reason,
	}
}

func rulesOf(specs []rule.Spec) (rules []Rule) {
	for _, s := range specs {
		rules = append(rules, Rule{
			ID: s.ID, Action: verdictOf(s.Action), If: s.If, Or: slices.Clone(s.Or), Except: slices.Clone(s.Except),
			Where: s.Where, Lenient: s.Lenient, Limit: (*Limit)(clonePtr(s.Limit)), Shadow: s.Shadow, Reason: s.Reason,
		})
	}
	return rules
}

func verdictOf(d rule.Decision) Verdict { return VerdictPass + Verdict(d) }

// A Pack is a built-in set of rules against one kind of danger.
type Pack struct {
	Name  string `json:"name"`
	About string `json:"about"`
	Rules []Rule `json:"rules"`
}

// Packs returns the packs that [PermissionConfig.Packs] can name. Their rules
// get better from release to release, and their ids stay.
func Packs() []Pack {
	var packs []Pack
	for _, p := range rule.Packs() {
		packs = append(packs, Pack{p.Name, p.About, rulesOf(p.Rules)})
	}
	return packs
}

func (PermissionConfig) builtinID() string { return BuiltinPermissions }

func (host PermissionConfig) runner(r *Registry, e *entry, file PermissionConfig) (Runner, error) {
	if err := r.admitRules(e, &file); err != nil {
		return nil, err
	}
	unset := VerdictPass
	if host.Allow != nil || file.Allow != nil {
		unset = VerdictAsk
	}
	fallback := cmp.Or(file.Default, host.Default, unset)
	if fallback > VerdictDeny {
		return nil, errors.New(`"default" must be allow, ask, deny or pass`)
	}
	config := rule.Config{
		Deny: slices.Concat(host.Deny, file.Deny), Ask: slices.Concat(host.Ask, file.Ask), Allow: slices.Concat(host.Allow, file.Allow),
		Packs: slices.Concat(host.Packs, file.Packs), Off: slices.Concat(host.Off, file.Off), Default: rule.Decision(fallback - VerdictPass),
	}
	for _, r := range slices.Concat(host.Rules, file.Rules) {
		config.Rules = append(config.Rules, r.spec())
	}
	config.Own = r.filesGuardedBy(e)
	policy, err := rule.NewPolicy(config)
	if e.warnings = append(e.warnings, policy.Warnings()...); err != nil {
		return nil, err
	}
	return r.gate(e, policy), nil
}

// admitRules puts the rules of a file to the host's admission, if they need that,
// and takes out those that it skips.
func (r *Registry) admitRules(e *entry, file *PermissionConfig) error {
	if r.ruleAdmission == nil || e.vetted {
		return nil
	}
	var refusal error
	skips := func(one Rule) bool {
		name := cmp.Or(one.ID, one.If, one.Where)
		err := hostcode.Call(func() error { return r.ruleAdmission(rulesOf([]rule.Spec{one.spec()})[0]) })
		if errors.Is(err, SkipHook) {
			e.warnings = append(e.warnings, fmt.Errorf("the rule %s has no effect, as the host does not admit it: remove it", name))
			return true
		}
		if err != nil && refusal == nil {
			refusal = fmt.Errorf("the rule %s is not admitted: %w", name, err)
		}
		return false
	}
	admitted := func(action Verdict, list []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(text string) bool { return skips(Rule{Action: action, If: text}) })
	}
	file.Deny = admitted(VerdictDeny, file.Deny)
	file.Ask = admitted(VerdictAsk, file.Ask)
	file.Allow = admitted(VerdictAllow, file.Allow)
	file.Rules = slices.DeleteFunc(slices.Clone(file.Rules), skips)
	return refusal
}

// filesGuardedBy returns the files that a permission gate asks about: the
// registry's own and that of its layer or, for the registry's own gate, of all.
func (r *Registry) filesGuardedBy(e *entry) (files []string) {
	if r.path != "" { // a registry opened on a copy stands in for the file in its directory
		files = slices.Compact([]string{r.path, filepath.Join(r.dir, filepath.Base(r.path))})
	}
	for _, l := range r.stack {
		if l.Name != "" && l.Path != "" && (l.Name == e.layer || e.layer == "") {
			files = append(files, l.Path)
		}
	}
	return files
}

// gate returns the runner that judges by a policy.
func (r *Registry) gate(e *entry, policy *rule.Policy) Runner {
	e.policy = policy
	return func(ctx context.Context, c *Context) error {
		if policy.Counts() && c.counter == nil {
			c.counter = r.newCounter()
		}
		v := e.judge(ctx, c, c.snap)
		if v.Err != nil {
			return v.Err
		}
		if v.Decision != rule.Pass || v.Shadows != nil {
			c.decide(verdictOf(v.Decision), v.Reason)
			c.answer.rule, c.answer.grounds, c.answer.shadows = v.Rule, v.Grounds, v.Shadows
		}
		return nil
	}
}

func (r *Registry) newCounter() *limit.Counter {
	return &limit.Counter{Store: r.store, Batcher: &r.batcher, Now: r.now}
}

// judge returns the verdict of the gate e, which has a policy. It writes nothing.
func (e *entry) judge(ctx context.Context, c *Context, s *snapshot) rule.Verdict {
	call := c.ruleCall(ctx, e.view(s).tools)
	call.Mask = e.view(s).lazyMask(c.tool.args)
	if e.policy.Counts() {
		c.counter.Forget(e.ID)
		counted := limit.Call{
			Gate: e.ID, Session: c.SessionID, Digest: digest.Of(c.tool.name, c.tool.source, digest.Canonical(c.tool.args)),
		}
		call.Count = func(l *limit.Limit, matches bool) (bool, error) {
			counted.Matches = matches
			return c.counter.Past(ctx, l, counted)
		}
	}
	return e.policy.Judge(call)
}

// gates returns the hooks that judge by rules and are on, from the top down.
func (s *snapshot) gates() []*entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool {
		return e.builtin != BuiltinPermissions && e.builtin != approvalGuard.id || e.Disabled || e.dormant
	})
}

// Rules returns the rules that the permission gate with that id now judges by, its
// packs' included: those that deny, then those that ask, then those that allow,
// then the shadows. The id is [BuiltinPermissions], with "@" and its name for a
// higher layer. There are none for another id, or for a gate that is switched off.
func (r *Registry) Rules(id string) []Rule {
	if e := r.load().byID[id]; e != nil && e.policy != nil && !e.Disabled {
		return rulesOf(e.policy.Specs())
	}
	return nil
}

// An Explanation is what a call would do, and what the permission gate makes
// of it. Secrets in it are masked.
type Explanation struct {
	Effects []Effect `json:"effects"`
	// Doubt says why Effects may not be all. It is empty if they are, as far as
	// the text of a call can tell.
	Doubt string `json:"doubt,omitempty"`

	Verdict Verdict `json:"verdict"`
	// HookID is the gate that decided, and Layer the higher layer that it is in.
	HookID string `json:"hook_id,omitempty"`
	Layer  string `json:"layer,omitempty"`
	// Rule is the id of the rule that decided, or else its text, if one did.
	Rule string `json:"rule,omitempty"`
	// Reason is what the model would be told. It ends in Advice, the rule's
	// own reason, which names the safer way.
	Reason string `json:"reason,omitempty"`
	Advice string `json:"advice,omitempty"`

	// Shadows holds what shadow rules would have decided.
	Shadows []AuditStep `json:"shadows,omitempty"`
}

// An Effect is one thing that a call would do.
type Effect struct {
	// Kind is as in a rule, without the @: "read", "write", "delete", "fetch",
	// "exec", "run", "query", "set" or "print". There may be more in future.
	Kind string `json:"kind"`
	// Target is an absolute path, a host, a command line and so on. A path that
	// ends in a slash includes all below it, and … is text that is only known
	// at run time.
	Target string `json:"target"`
	// Command is the shell text that has the effect, if the tool itself does not.
	Command string `json:"command,omitempty"`
	// Guessed is set where the tool or program is unknown.
	Guessed bool `json:"guessed,omitempty"`
}

func effectsOf(reading *effect.Reading, mask func(string) string) []Effect {
	effects := []Effect{}
	for _, e := range reading.Effects {
		effects = append(effects, Effect{string(e.Kind), mask(e.Shown()), mask(e.Command()), e.Guessed})
	}
	return effects
}

// ExplainCall returns the effects of a call, and the strongest verdict on it of
// the permission gates of all layers. It runs no hook, and records and counts
// nothing, so other hooks may still stop the call. It fails where a gate would
// give no verdict.
func (r *Registry) ExplainCall(call ToolCall) (Explanation, error) {
	return r.explain(call, r.newCounter())
}

func (r *Registry) explain(call ToolCall, counter *limit.Counter) (Explanation, error) {
	c := NewToolContext(KindPreTool, call)
	d, own, err := r.newTrial(context.Background(), BuiltinPermissions, c)
	switch {
	case err != nil:
		return Explanation{}, err
	case d.snap.broken != nil:
		return Explanation{}, d.snap.broken
	case d.snap.audit != nil && r.logDir == "":
		return Explanation{}, errNoAuditDir
	case d.argsErr != nil:
		return Explanation{}, fmt.Errorf("the tool's arguments cannot be judged: %w", d.argsErr)
	}
	c.counter = counter
	mask := d.snap.ownView().masker(c.tool.args).String
	reading := rule.Effects(c.ruleCall(d.ctx, own.view(d.snap).tools))
	x := Explanation{Effects: effectsOf(reading, mask), Doubt: mask(reading.Doubt), Verdict: VerdictPass}
	gates := d.snap.gates()
	if len(gates) == 0 {
		x.Reason = "the permission gate does not run: " + d.whyNot(own)
	}
	for _, e := range gates {
		if e.policy == nil {
			return Explanation{}, fmt.Errorf("%s: %w", e.ID, cmp.Or(e.problem, errors.New("the host has bound a runner of its own to it")))
		}
		v := e.judge(d.ctx, c, d.snap)
		if v.Err != nil {
			return Explanation{}, fmt.Errorf("%s: %w", e.ID, v.Err)
		}
		if verdictOf(v.Decision) > x.Verdict {
			x.Verdict, x.HookID, x.Layer = verdictOf(v.Decision), e.ID, e.layer
			x.Rule, x.Reason, x.Advice = mask(v.Rule), mask(v.Reason), mask(v.Advice)
		}
		for _, s := range v.Shadows {
			x.Shadows = append(x.Shadows, AuditStep{HookID: e.ID, Verdict: verdictOf(s.Decision), Rule: mask(s.Rule), Detail: mask(s.Reason), Shadow: true})
		}
	}
	return x, nil
}

// A RedactConfig configures [BuiltinRedact], which blocks an event whose payload
// is larger than 16 MiB.
type RedactConfig struct {
	// Patterns are regexes for further secrets. Like those of
	// [WithSecretPatterns], they hold wherever the registry redacts.
	Patterns []string

	// UserPrompt and PreModel have it mask the payloads of [KindUserPrompt] and
	// [KindPreModel] too. Each adds a hook, such as "builtin:redact-secrets/user_prompt",
	// that is switched off and moved with the built-in.
	UserPrompt bool `json:"user_prompt"`
	PreModel   bool `json:"pre_model"`
}

func (RedactConfig) builtinID() string { return BuiltinRedact }

func (host RedactConfig) compile(file RedactConfig) (patterns []*regexp.Regexp, err error) {
	for i, pattern := range slices.Concat(host.Patterns, file.Patterns) {
		re, bad := regexp.Compile(pattern)
		if bad != nil {
			err = fmt.Errorf(`pattern %d: %w`, i+1, bad)
			continue
		}
		patterns = append(patterns, re)
	}
	return patterns, err
}

func (host RedactConfig) runner(_ *Registry, e *entry, file RedactConfig) (Runner, error) {
	if _, err := host.compile(file); err != nil {
		return nil, err
	}
	return func(ctx context.Context, c *Context) error {
		masked, changed, err := e.view(c.snap).redactor.Bounded(ctx, c.Payload)
		if err != nil {
			return fmt.Errorf("the payload cannot be masked: %w", err)
		}
		if changed {
			c.Payload = masked.(map[string]any)
			c.Note("masked secrets in the payload")
		}
		return nil
	}, nil
}

// views returns the view of each rank. An error in the redactor's patterns is
// reported as the problem of the built-in that they were given to.
func (r *Registry) views() []view {
	patterns := slices.Clip(r.secrets)
	redactor := func(id string, o *hookfile.Override) *redact.Redactor {
		var file RedactConfig
		if o != nil {
			_ = o.Config.Decode(&file)
		}
		more, _ := hostConfig[RedactConfig](r, id).compile(file)
		patterns = append(patterns, more...)
		return redact.New(patterns...)
	}
	redactor(BuiltinRedact, nil)
	views := []view{newView(r.stack.Own().HostTools, redactor(BuiltinRedact+"@"+lockedLayer, nil))}
	for _, l := range r.stack {
		views = append(views, newView(l.Tools, redactor("", l.Overrides[BuiltinRedact])))
	}
	return views
}

func newView(tools dialect.Tools, redactor *redact.Redactor) view {
	return view{tools: tools, redactor: redactor, concealer: sensitive.Masking(redactor)}
}

// RedactResults returns a post_tool hook that masks secrets in a tool's result
// before the model sees it. The result is withheld if it is larger than 16 MiB or
// cannot be masked, or if the tool's error holds a secret. It sees a result as JSON
// does, so not into unexported fields. Set Required on it to keep hooks.json from
// disabling it.
//
//	_, err := reg.Handle(hooks.RedactResults())
func RedactResults() (Hook, Runner) {
	h := Hook{
		Name: "Redact results", Description: "Masks secrets in what tools return.",
		Kind: KindPostTool, Order: 1, OnFailure: FailureBlock,
	}
	return h, func(ctx context.Context, c *Context) error {
		var redactor *redact.Redactor // the built-in formats, outside a dispatch
		if c.snap != nil {
			redactor = c.snap.ownView().redactor
		}
		var masked any
		var changed bool
		var err error
		if failure := c.ToolError(); failure != nil {
			if masked, changed, err = redactor.Bounded(ctx, failure.Error()); changed {
				c.Block("the tool failed: " + masked.(string))
				return nil
			}
		}
		if err == nil {
			masked, changed, err = redactor.Bounded(ctx, c.Result())
		}
		if errors.Is(err, rawjson.ErrTooLarge) { // the model is not told the cause of an error
			c.Block("what the tool returned is larger than 16 MiB, which is too much to check for secrets: ask for a part of it")
		}
		if err != nil || !changed {
			return err
		}
		c.Note("masked secrets in the result")
		return c.SetResult(masked)
	}
}

// A DataAction is what [BuiltinSensitiveData] does about what it finds.
type DataAction string

// The actions. The zero value is [DataNote].
const (
	DataNote   DataAction = "note"
	DataAsk    DataAction = "ask"
	DataDeny   DataAction = "deny"
	DataRedact DataAction = "redact" // the tool runs on masked arguments
)

// DataActions gives an action for each level of sensitivity.
type DataActions struct {
	High   DataAction // credentials, private keys, card numbers, national ids
	Medium DataAction // IBANs
	Low    DataAction // e-mail addresses, phone numbers
}

// A SensitiveDataConfig configures [BuiltinSensitiveData], which blocks arguments or
// a payload of more than 16 MiB, and stops reading soon after the context has ended.
type SensitiveDataConfig struct {
	Action DataActions

	// UserPrompt has it judge the "prompt" of [KindUserPrompt] too, and PreModel the
	// payload of [KindPreModel]. Each adds a hook, as in [RedactConfig].
	UserPrompt bool `json:"user_prompt"`
	PreModel   bool `json:"pre_model"`
}

func (SensitiveDataConfig) builtinID() string { return BuiltinSensitiveData }

func (host SensitiveDataConfig) runner(_ *Registry, e *entry, file SensitiveDataConfig) (Runner, error) {
	policy := sensitive.Policy{
		sensitive.Low:    sensitive.Action(cmp.Or(file.Action.Low, host.Action.Low, DataNote)),
		sensitive.Medium: sensitive.Action(cmp.Or(file.Action.Medium, host.Action.Medium, DataNote)),
		sensitive.High:   sensitive.Action(cmp.Or(file.Action.High, host.Action.High, DataNote)),
	}
	if err := policy.Check(); err != nil {
		return nil, err
	}
	if !e.kind.TakesTool {
		return e.payloadGuard(policy), nil
	}
	return func(ctx context.Context, c *Context) error {
		found, masked, err := policy.Apply(ctx, e.view(c.snap).redactor, c.tool.args)
		if sayFindings(c, found, "the arguments", "hold"); found[sensitive.Redact] == "" {
			return err
		}
		c.Tell("Sensitive data in the arguments was masked before the tool ran: " + found[sensitive.Redact])
		return c.SetArgs(masked)
	}, nil
}

func (e *entry) payloadGuard(policy sensitive.Policy) Runner {
	return func(ctx context.Context, c *Context) error {
		what, judged := "the payload", c.Payload
		prompt, alone := c.Payload["prompt"]
		if alone = alone && e.Kind == KindUserPrompt; alone { // beside it an agent may send the user's own address
			what, judged = "the prompt", map[string]any{"prompt": prompt}
		}
		found, masked, err := policy.ApplyToValue(ctx, e.view(c.snap).redactor, judged)
		if err != nil {
			return fmt.Errorf("%s cannot be judged: %w", what, err)
		}
		if sayFindings(c, found, what, "holds"); found[sensitive.Redact] == "" {
			return nil
		}
		payload := map[string]any{}
		if alone {
			maps.Copy(payload, c.Payload)
		}
		maps.Copy(payload, masked.(map[string]any))
		c.Payload = payload
		return nil
	}
}

func sayFindings(c *Context, found map[sensitive.Action]string, what, holds string) {
	say := func(action sensitive.Action, verb func(string)) {
		if found[action] != "" {
			verb(what + " " + holds + " sensitive data: " + found[action])
		}
	}
	say(sensitive.Note, c.Note)
	say(sensitive.Ask, c.Ask)
	say(sensitive.Deny, c.Block)
	if found[sensitive.Redact] != "" {
		c.Note("masked in " + what + ": " + found[sensitive.Redact])
	}
}

// offshoots returns the hooks by which a built-in, as declared in its layer, covers
// the further kinds that its configs ask for.
func (r *Registry) offshoots(parent declaration) (all []declaration) {
	var host [2]bool
	switch parent.builtin {
	case BuiltinRedact:
		config := hostConfig[RedactConfig](r, parent.ID)
		host = [...]bool{config.UserPrompt, config.PreModel}
	case BuiltinSensitiveData:
		config := hostConfig[SensitiveDataConfig](r, parent.ID)
		host = [...]bool{config.UserPrompt, config.PreModel}
	default:
		return nil
	}
	for i, kind := range [...]Kind{KindUserPrompt, KindPreModel} {
		// A value that is no boolean asks too, and the hook then blocks with that problem.
		if file := parent.config.Get(string(kind)); host[i] || !file.IsNull() && file.JSON() != "false" {
			decl := parent
			decl.ID = parent.builtin + "/" + string(kind) + strings.TrimPrefix(parent.ID, parent.builtin)
			decl.parent, decl.Kind, decl.OnFailure = parent.ID, kind, FailureBlock
			decl.Description = fmt.Sprintf("Does on %s what %s does.", kind, parent.ID)
			all = append(all, decl)
		}
	}
	return all
}

package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy"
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
	{
		id: BuiltinRedact, name: "Redact secrets", kind: KindPreRun, order: 10,
		description: "Masks secrets in the payload of a run.",
	},
	{
		id: BuiltinPermissions, name: "Tool permission gate", kind: KindPreTool, order: 10,
		description: "Denies, asks about or approves tool calls by rules.",
	},
	{
		id: BuiltinSensitiveData, name: "Sensitive data guard", kind: KindPreTool, order: 20,
		description: "Finds credentials and personal data in a tool's arguments.",
	},
	{
		id: BuiltinAudit, name: "Audit agent run", kind: KindPostRun, order: 10,
		description: "Appends a redacted line for each run to an audit file.",
	},
	{
		id: BuiltinMemorySnapshot, name: "Research memory snapshot", kind: KindAgent, order: 20,
		description: "Keeps a redacted snapshot of the payload for each session.",
	},
	{
		id: BuiltinWorkflowReplay, name: "Workflow replay log", kind: KindPostWorkflow, order: 10,
		description: "Keeps the timeline of each workflow run.",
	},
	{
		id: BuiltinIndexStatus, name: "Pipeline index status", kind: KindPostIndex, order: 10,
		description: "Keeps the latest state of each pipeline stage.",
	},
}

// approvalGuard is listed only where asks are kept, and then cannot be switched off.
var approvalGuard = builtin{
	id: "builtin:approval-guard", name: "Approval guard", kind: KindPreTool,
	description: "Denies calls that would answer an ask.",
}

// A BuiltinConfig holds the settings of one built-in: a [RedactConfig],
// [PermissionConfig], [SensitiveDataConfig] or [RecordConfig].
type BuiltinConfig interface{ builtinID() string }

// WithBuiltins activates the built-ins that the configs are for or, given
// none, all seven with the defaults that "hooks init" writes: the default [Packs],
// an ask about credentials in a call, masked results, kept asks and, if the registry
// has a place for it, the audit trail: see [WithAuditSink].
//
// A built-in is also active if hooks.json gives it a "config".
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

// hasDefaults reports whether a built-in gets the settings that "hooks init" writes.
func (r *Registry) hasDefaults(e *entry) bool { return r.allBuiltins && e.layer == "" }

func builtinOf(id string) *builtin {
	return &builtins[slices.IndexFunc(builtins[:], func(b builtin) bool { return b.id == id })]
}

func builtinIDs() []string {
	var ids []string
	for _, b := range builtins {
		ids = append(ids, b.id)
	}
	return ids
}

func (b *builtin) declare() declaration {
	return declaration{
		Hook: Hook{ID: b.id, Name: b.name, Description: b.description, Kind: b.kind, Order: b.order}, builtin: b.id,
	}
}

// builtinRunner returns nil for a built-in that is not active.
func (r *Registry) builtinRunner(e *entry) (run Runner, err error) {
	if e.builtin == approvalGuard.id {
		return r.gate(e, policy.StateGuard()), nil
	}
	if !r.allBuiltins && r.configs[e.configID()] == nil && e.config == nil && e.parent == "" {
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

// A runnerMaker is the method by which a built-in's config makes its runner.
type runnerMaker[C any] = func(host C, r *Registry, e *entry, file C) (Runner, error)

// configured returns the runner for the host's config with the file's over it.
func configured[C any](r *Registry, e *entry, runner runnerMaker[C]) (Runner, error) {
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

// extraHooks returns the hooks by which a built-in, as declared in its layer, covers
// the further kinds that its configs ask for.
func (r *Registry) extraHooks(parent declaration) (all []declaration) {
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
			all = append(all, parent.extra(kind))
		}
	}
	return all
}

// extra returns the hook by which a built-in covers a further kind.
func (decl declaration) extra(kind Kind) declaration {
	decl.parent = decl.ID
	decl.ID = decl.builtin + "/" + string(kind) + strings.TrimPrefix(decl.parent, decl.builtin)
	decl.Kind = kind
	decl.OnFailure = FailureBlock
	decl.Description = fmt.Sprintf("Does on %s what %s does.", kind, decl.parent)
	return decl
}

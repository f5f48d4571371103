package hooks

import (
	"fmt"
	"slices"
)

// The ids of the built-in hooks.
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

// A BuiltinConfig holds the settings of one built-in: a [RedactConfig],
// [PermissionConfig], [SensitiveDataConfig] or [RecordConfig].
type BuiltinConfig interface{ builtinID() string }

// WithBuiltins activates the built-ins that the configs are for or, given
// none, all seven. A built-in is also active if hooks.json gives it a "config".
// Where both do, their lists add up, and the file's other values win.
// As with any built-in, hooks.json can disable one that is activated here.
func WithBuiltins(configs ...BuiltinConfig) Option {
	return func(s *settings) {
		for _, id := range builtinIDs() {
			s.builtinsOn[id] = s.builtinsOn[id] || len(configs) == 0
		}
		for _, config := range configs {
			s.require(config != nil && config.builtinID() != "", "WithBuiltins: a config is for no built-in that takes it")
			if config != nil {
				id := config.builtinID()
				s.require(s.configs[id] == nil, "WithBuiltins: "+id+" is given two configs")
				s.builtinsOn[id], s.configs[id] = true, config
			}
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

func builtinDeclarations() []declaration {
	var all []declaration
	for _, b := range builtins {
		all = append(all, declaration{Hook: Hook{ID: b.id, Name: b.name, Description: b.description, Kind: b.kind, Order: b.order}})
	}
	return all
}

func isBuiltin(id string) bool { return slices.Contains(builtinIDs(), id) }

// builtinRunner returns nil for a built-in that is not active.
func (r *Registry) builtinRunner(e *entry) (run Runner, err error) {
	if !r.builtinsOn[e.ID] && e.config == nil {
		return nil, nil
	}
	switch e.ID {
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
	return runner(hostConfig[C](r, e.ID), r, e, file)
}

func hostConfig[C any](r *Registry, id string) C {
	if p, ok := any(r.configs[id]).(*C); ok {
		return *p
	}
	config, _ := r.configs[id].(C)
	return config
}

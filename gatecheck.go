package hooks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/rawjson"
)

// This file finds the settings of a permission gate that do less, or more, than they
// seem to. It takes all the gates to tell, since each layer's is judged apart.

// checkGates returns the problems of the gates' settings.
func (r *Registry) checkGates(s *snapshot) (problems []Problem) {
	gates := slices.DeleteFunc(s.gates(), func(e *entry) bool {
		return e.policy == nil || e.builtin != BuiltinPermissions
	})
	for i, e := range gates {
		var file PermissionConfig
		_ = e.config.Decode(&file) // it has a policy, so it can be read
		host := hostConfig[PermissionConfig](r, e.ID)
		messages := slices.Concat(r.overriddenAllows(s, e, gates), outranked(file, gates[:i]),
			idleUndo(s, e, file.Undo))
		for _, message := range messages {
			problems = append(problems, Problem{HookID: e.ID, Message: s.redactor.String(message)})
		}
		if (host.Allow != nil || file.Allow != nil) && host.Default == VerdictNone && file.Default == VerdictNone {
			problems = append(problems, Problem{HookID: e.ID, Note: true, Message: `with an "allow" list, ` +
				`every other call is asked about: set "default" to "pass" to let those be, or to "ask" if you mean it`})
		}
	}
	return problems
}

// overriddenAllows names the allow rules of e that a pack's rule beats.
func (r *Registry) overriddenAllows(s *snapshot, e *entry, gates []*entry) (messages []string) {
	for _, spec := range e.policy.Specs() {
		if spec.Action != VerdictAllow {
			continue
		}
		for _, gate := range gates {
			id := gate.policy.Overrides(spec.If, func(tool, args string) policy.Call {
				c := NewToolContext(KindPreTool, ToolCall{Name: tool, Args: []byte(args), Scope: Scope{Dir: r.dir}})
				return c.ruleCall(context.Background(), gate.view(s).tools)
			})
			if id != "" {
				messages = append(messages,
					fmt.Sprintf(`the allow rule %s does not hold where the rule %s of %s stops a call: `+
						`give that rule an "except" there, which "hooks explain" shows`, spec.If, id, gate.ID))
				break
			}
		}
	}
	return messages
}

// idleUndo says so if a gate's settings for copies have no effect.
func idleUndo(s *snapshot, e *entry, config UndoConfig) []string {
	off := config.Enabled != nil && !*config.Enabled
	switch {
	case config == UndoConfig{} || e == s.copier:
	case s.copier != nil && s.copier.version.rank < e.version.rank:
		return []string{`"undo" has no effect, as the layer ` + s.copier.layer + " keeps the copies: write it there"}
	case !off && !e.policy.GuardsFiles():
		return []string{`"undo" has no effect without the pack "files": add that to "packs"`}
	}
	return nil
}

// outranked names what a config switches off or loosens, and a higher layer has on.
func outranked(config PermissionConfig, higher []*entry) (messages []string) {
	for _, setting := range []struct {
		name string
		ids  []string
	}{{"off", config.Off}, {"except", slices.Sorted(maps.Keys(config.Except))}} {
		for _, id := range setting.ids {
			isOn := func(spec policy.Spec) bool {
				excepted := !slices.ContainsFunc(config.Except[id], func(e string) bool {
					return !slices.Contains(spec.Except, e)
				})
				named := spec.ID == id || strings.HasPrefix(spec.ID, id+"/")
				return named && !spec.Shadow && (setting.name == "off" || !excepted)
			}
			i := slices.IndexFunc(higher, func(e *entry) bool { return slices.ContainsFunc(e.policy.Specs(), isOn) })
			if i >= 0 {
				messages = append(messages, fmt.Sprintf("%q has no effect for %s, which the layer %s has on: "+
					"a lower layer can only tighten, so write it there", setting.name, id, higher[i].layer))
			}
		}
	}
	return messages
}

// exceptionLine returns the "except" setting of a gate with what it takes for the packs
// to let the call be, or "".
func (e *entry) exceptionLine(call policy.Call, mask func(string) string) string {
	added := e.policy.Exceptions(call)
	if len(added) == 0 {
		return ""
	}
	var file PermissionConfig
	_ = e.config.Decode(&file) // it has a policy, so it can be read
	for id, exceptions := range file.Except {
		added[id] = slices.Concat(exceptions, added[id])
	}
	var members []string
	for _, id := range slices.Sorted(maps.Keys(added)) {
		var quoted []string
		for _, exception := range added[id] {
			if mask(exception) != exception { // masked, it would match nothing
				return ""
			}
			quoted = append(quoted, rawjson.Quote(exception))
		}
		members = append(members, rawjson.Quote(id)+": ["+strings.Join(quoted, ", ")+"]")
	}
	return `"except": {` + strings.Join(members, ", ") + "},"
}

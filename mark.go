package hooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/session"
)

// The marks that are built in. A tool's result sets them, and so does its error.
const (
	MarkUntrusted = session.Untrusted // the model has seen text that outsiders may have written
	MarkPrivate   = session.Private   // the model has seen data that must not leak
)

// A Mark is something that rules remember of a session, such as that its tests have
// passed. A condition reads it by its name in [PermissionConfig.Marks], as in
// "!session.tested". It belongs to the layer that declares it.
type Mark struct {
	// Set is a rule as in [PermissionConfig.Deny]. The mark is set when a call that
	// matches it ends without an error. Leave it empty for a mark that [Context.Mark] sets.
	Set string `json:"set,omitempty"`
	// Clear is such a rule too. The mark is cleared when a call that matches it is about
	// to run, and that call is judged as if it were cleared already.
	Clear string `json:"clear,omitempty"`
}

func markSpecs(host, file map[string]Mark) map[string]policy.MarkSpec {
	specs := map[string]policy.MarkSpec{}
	for _, marks := range []map[string]Mark{host, file} {
		for name, mark := range marks {
			specs[name] = policy.MarkSpec(mark)
		}
	}
	return specs
}

// Marked reports whether a mark is set in the event's session. Where several layers declare
// the name, it means that of the highest. If another call sets or clears the mark before
// this one runs, the hook is asked again.
//
// No file has a say in a [Hook.Required] hook. So that reads only the marks of
// [WithLockedBuiltins], those that Go hooks set, and the built-in ones.
//
// It fails if the [Store] does, for a built-in mark that no rule names, since nothing
// then keeps track of it, and if a required hook names a mark that only a file's rule sets.
func (c *Context) Marked(ctx context.Context, name string) (bool, error) {
	if c.snap == nil {
		return false, errors.New("only a hook that is running can read a mark")
	}
	if kept := c.snap.memory; name == MarkUntrusted && !kept.Untrusted || name == MarkPrivate && !kept.Private {
		return false, fmt.Errorf(`no rule keeps the mark %s: switch on the pack injection, or list it in "marks"`, name)
	}
	if err := session.CheckName(name); err != nil {
		return false, err
	}
	id := c.snap.marksNamed(name)[0]
	if hosts := session.ID(lockedLayer, name); c.required && id != hosts {
		if c.snap.setsByRule(name) {
			return false, fmt.Errorf("a file sets the mark %s, so a required hook cannot go by it: %s", name, lockMark)
		}
		id = hosts
	}
	mark, err := c.sessionIn(c.snap).Mark(ctx, id)
	return mark != nil, err
}

// lockMark says how a required hook gets a mark that rules set.
const lockMark = "declare it in WithLockedBuiltins"

// asRequired returns a runner for which [Context.Marked] goes by no file.
func asRequired(run Runner) Runner {
	return func(ctx context.Context, c *Context) error {
		c.required = true
		defer func() { c.required = false }()
		return run(ctx, c)
	}
}

// setsByRule reports whether some layer has a rule that sets the mark.
func (s *snapshot) setsByRule(name string) bool {
	return slices.ContainsFunc(s.memory.readers, func(e *entry) bool {
		return e.policy != nil && slices.Contains(e.policy.Marks(), name) && !slices.Contains(e.policy.Unset(), name)
	})
}

// Mark sets a mark in the event's session, for the rules of each layer that declares it, or
// else for Go hooks alone. The name is a letter and then any of a to z, 0 to 9 and _.
//
// It takes hold once the event goes ahead, or after a tool in any case. As with a verdict,
// that of a hook which fails, is async or is a shadow does not count.
func (c *Context) Mark(name string) {
	if err := session.CheckName(name); err != nil {
		_ = c.misuse(err, true)
		return
	}
	c.say().marks = append(c.say().marks, name)
}

// A hookMark is a mark that a hook has asked to set.
type hookMark struct {
	name string
	by   *entry
}

// marksNamed returns the marks that the host's code means by a name, from the top down.
func (s *snapshot) marksNamed(name string) (ids []session.MarkID) {
	for _, e := range s.memory.readers {
		if e.policy != nil && slices.Contains(e.policy.Marks(), name) {
			ids = append(ids, session.ID(e.view(s).owner, name))
		}
	}
	if ids == nil {
		return []session.MarkID{session.ID(lockedLayer, name)}
	}
	return ids
}

// declaredMarks returns the names of the marks that the permission gate of a rank has.
func (r *Registry) declaredMarks(at rank) []string {
	if at == 0 {
		return slices.Sorted(maps.Keys(hostConfig[PermissionConfig](r, BuiltinPermissions+"@"+lockedLayer).Marks))
	}
	var host, file PermissionConfig
	l := &r.stack[at-1]
	if l.Name == "" {
		host = hostConfig[PermissionConfig](r, BuiltinPermissions)
	}
	if o := l.Overrides[BuiltinPermissions]; o != nil && (o.Enabled == nil || *o.Enabled) {
		_ = o.Config.Decode(&file) // the gate reports what is wrong
	}
	return slices.Sorted(maps.Keys(markSpecs(host.Marks, file.Marks)))
}

// ownerOf returns the name under which a layer's marks and vouchers are stored. The file
// beside the state keeps its name whether it is opened alone or above a project's.
func (r *Registry) ownerOf(l *layer.Layer) string {
	switch {
	case l.Path != "" && filepath.Dir(l.Path) == r.logDir:
		return "./" + filepath.Base(l.Path)
	case l.Name != "":
		return l.Name
	}
	return l.Path
}

// checkMarks fails if the condition of a hook names a mark that its layer lacks.
func (r *Registry) checkMarks(e *entry) error {
	if e.where.Marks() == nil {
		return nil
	}
	err := policy.CheckMarks(e.where.Marks(), r.declaredMarks(e.standing()))
	switch {
	case err == nil:
		return nil
	case e.standing() != e.version.rank:
		return fmt.Errorf(`"where": %w; for a required hook, %s`, err, lockMark)
	}
	return fmt.Errorf(`"where": %w`, err)
}

package hooks

import (
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/config/layer"
)

// A declaration is a hook as a file or a program states it.
type declaration struct {
	Hook
	problem  error          // why it can give no verdict
	warnings []error        // what in it does not do what its author meant
	config   *jsonfile.Node // of a built-in
	version  version

	layer   string // the name of the higher layer that it comes from, or ""
	dir     string // where its relative paths start
	builtin string // the id of the built-in that it is, in whichever layer
	parent  string // the id of the built-in whose settings it shares, on another kind
	vetted  bool   // the host has chosen its layer, so it needs no admission
}

// A version tells whether an entry can be kept when the registry changes,
// and with it the entry's workers.
type version struct {
	text, override string
	files          string // of all layers, which a permission gate guards
	marks          string // of its layer, if its condition may name one
	runner         *Runner
	rank           rank
	toolsDeclared  bool // in its view
}

// declarations returns every hook as the layers and the host state it, from the
// top down. It notes in s what it finds out about the layers.
func (r *Registry) declarations(s *snapshot) (all []declaration) {
	recording := map[string]string{} // which layer has a built-in's file
	for _, l := range r.stack {
		s.warnings = append(s.warnings, l.Warnings()...)
		if l.Path != "" {
			s.files = append(s.files, l.Path)
		}
	}
	add := func(decl declaration, l *layer.Layer, at rank) {
		if decl.builtin == BuiltinPermissions {
			decl.version.files = strings.Join(s.files, "\n")
		}
		if strings.Contains(decl.Where, "session") {
			decl.version.marks = strings.Join(r.declaredMarks(at), " ")
		}
		decl.placeIn(l, at)
		if above := recording[decl.builtin]; above != "" {
			// Its bounds would cut the records of the higher one short.
			if !decl.Disabled && decl.config != nil {
				s.warnings = append(s.warnings,
					fmt.Sprintf("%s does not run, since the layer %s keeps those records: remove its config",
						decl.ID, above))
			}
			decl.Disabled, decl.version.override = true, above
		} else if r.records[decl.builtin] != nil && !decl.Disabled {
			recording[decl.builtin] = l.Name
		}
		all = append(append(all, decl), r.extraHooks(decl)...)
	}

	addMasking := func(l *layer.Layer, at rank) {
		redactor, gate := builtinOf(BuiltinRedact).declare(), builtinOf(BuiltinPermissions).declare()
		redactor.Required = at == 0
		redactor.placeIn(l, at)
		gate.placeIn(l, at)
		all = append(all, r.maskingHooks(redactor, gate)...)
	}

	locked := &layer.Layer{File: &hookfile.File{}, Name: lockedLayer, Dir: r.dir}
	for i := range builtins {
		if decl := builtins[i].declare(); r.configs[decl.ID+"@"+lockedLayer] != nil {
			decl.Required = true
			add(decl, locked, 0)
		}
	}
	addMasking(locked, 0)
	for i := range r.stack {
		l, at := &r.stack[i], rank(i+1)
		for i := range builtins {
			if o := l.Overrides[builtins[i].id]; l.Name == "" || o != nil && (o.Config != nil || o.Problem != nil) {
				add(builtins[i].declare(), l, at)
			}
		}
		addMasking(l, at)
		if l.Name == "" {
			for _, decl := range r.hosted {
				add(*decl, l, at)
			}
		}
		for i := range l.Hooks {
			h := &l.Hooks[i]
			add(declaration{
				Hook:     hookOf(&h.Entry),
				problem:  h.Problem,
				warnings: h.Warnings,
				version:  version{text: h.Text},
			}, l, at)
		}
	}
	if s.approvals.on {
		guard := approvalGuard.declare()
		guard.Required, guard.version.rank = true, s.approvals.from
		all = append(all, guard)
	}
	return all
}

// placeIn makes the hook one of that layer, under its overrides.
func (decl *declaration) placeIn(l *layer.Layer, at rank) {
	decl.layer = l.Name
	decl.dir = l.Dir
	decl.vetted = l.Chosen
	decl.version.rank = at
	if l.Name != "" {
		decl.ID += "@" + l.Name
	}
	o := l.Overrides[strings.TrimSuffix(decl.ID, "@"+l.Name)]
	if o != nil && !decl.Required && sourceOf(decl.ID) != SourceUser {
		decl.problem = o.Problem
		decl.config = o.Config
		decl.version.override = o.Text
		if o.Order != nil {
			decl.Order = *o.Order
		}
		if o.Enabled != nil {
			decl.Disabled = !*o.Enabled
		}
	}
}

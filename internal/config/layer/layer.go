// Package layer finds the policies that hold together with a registry's own,
// and puts them in order.
package layer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/runner/vars"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
)

// maxLayers bounds what a chain of "extends" can make a registry read.
const maxLayers = 32

// patience bounds the reading of each layer, so that one which hangs starves no other.
const patience = 30 * time.Second

// A Source is a layer that the host names.
type Source struct {
	Name  string
	Store store.Store
}

// A Layer is one policy.
type Layer struct {
	*hookfile.File
	Name string // the host's name for it, or its path; empty for the registry's own
	Path string // empty if it is in no file
	Dir  string // where its relative paths start

	// Chosen is set if the host named it, or a layer that extends it. The others
	// are whatever the registry's own file says.
	Chosen bool

	// Tools has the aliases and tools of the host, of the layers above and of this one.
	// Of aliases, the first wins. What lower layers declare can only widen a tool.
	Tools tool.Table

	// If it cannot be read, File is the last that could, and one of these says why.
	Unreachable error // its store may be back in a moment
	broken      error // it is missing or invalid
}

// A Stack holds layers, the highest first and the registry's own last.
type Stack []Layer

// Load reads the layers above own: each source in turn, and then what own
// extends. A layer comes after those that it extends, and only once. What has not
// changed since the earlier stack is not parsed again, and what cannot be read stays
// as it was there: see [Stack.Broken] and [Stack.Unreachable].
func Load(ctx context.Context, sources []Source, own Layer, host hookfile.Declared, earlier Stack) (Stack, error) {
	l := loader{ctx: ctx, host: host, own: own, earlier: earlier}
	for _, source := range sources {
		if path := store.PathOf(source.Store); path != "" && safefile.Same(path, own.Path) {
			continue // it is opened for editing
		}
		if err := l.read(source, true, nil); err != nil {
			return nil, err
		}
	}
	if err := l.add(own, nil); err != nil {
		return nil, err
	}
	return l.stack, l.stack.shareTools()
}

type loader struct {
	ctx     context.Context
	host    hookfile.Declared
	own     Layer
	earlier Stack
	stack   Stack
}

// read adds a layer, which those in below have led to.
func (l *loader) read(source Source, chosen bool, below []string) error {
	next := Layer{Name: source.Name, Path: store.PathOf(source.Store), Dir: l.own.Dir, Chosen: chosen}
	if next.Path != "" {
		isNext := func(path string) bool { return safefile.Same(path, next.Path) }
		if slices.ContainsFunc(below, isNext) {
			return fmt.Errorf(`"extends" goes in a circle: %s: take one out`,
				strings.Join(append(below, next.Path), " extends "))
		}
		if slices.ContainsFunc(l.stack, func(above Layer) bool { return isNext(above.Path) }) {
			return nil
		}
		next.Dir = filepath.Dir(next.Path)
	}
	if len(l.stack)+len(below) > maxLayers {
		return fmt.Errorf("%s: there are more than %d layers: merge some", next, maxLayers)
	}

	var last Layer
	if i := slices.IndexFunc(l.earlier, func(old Layer) bool { return old.Name == next.Name }); i >= 0 {
		last = l.earlier[i]
	}
	ctx, cancel := context.WithTimeout(l.ctx, patience)
	defer cancel()
	data, err := store.Read(ctx, source.Store, store.Policy)
	unreachable := err != nil && next.Path == ""
	if err == nil {
		next.File, err = l.parse(data, next.Path, last.File)
	}
	switch {
	case err == nil:
	case last.File == nil:
		return fmt.Errorf("%s: %w", next, err)
	case unreachable:
		next.File, next.broken = last.File, last.broken
		next.Unreachable = fmt.Errorf("%s: its store cannot be reached: %w", next, err)
	default:
		next.File, next.broken = last.File, fmt.Errorf("%s: %w", next, err)
	}
	return l.add(next, below)
}

func (l *loader) parse(data []byte, path string, last *hookfile.File) (*hookfile.File, error) {
	switch {
	case data == nil && strings.ContainsAny(path, "*$"):
		return nil, errors.New("it does not exist: name one file, since neither * nor a variable is expanded")
	case data == nil:
		return nil, errors.New("it does not exist: restore it")
	case last != nil && bytes.Equal(last.Data, data):
		return last, nil
	}
	f, err := hookfile.Parse(data, l.host)
	if err == nil && f.Blank() {
		return nil, errors.New("it is empty: restore it, or write {} to have no hooks")
	}
	return f, err
}

// add adds a layer after those that it extends.
func (l *loader) add(next Layer, below []string) error {
	for _, path := range next.Extends {
		if next.Path == "" {
			// Whoever wrote it need not be one who may read this machine's files.
			return fmt.Errorf(`%s: only a file can have "extends": the host names other layers with WithLayer`, next)
		}
		path, err := text.ExpandHome(path)
		if err != nil {
			return fmt.Errorf("%s extends %s: %w", next, path, err)
		}
		path = vars.Resolve(next.Dir, path)
		source := Source{path, store.NewFiles(path)}
		if err := l.read(source, next.Chosen, append(slices.Clip(below), next.Path)); err != nil {
			return err
		}
	}
	l.stack = append(l.stack, next)
	return nil
}

// String names the layer in an error.
func (l Layer) String() string {
	switch {
	case l.Name == "" && l.Path == "":
		return "the policy"
	case l.Name == "":
		return l.Path
	case l.Path == "" || l.Path == l.Name:
		return "the layer " + l.Name
	}
	return "the layer " + l.Name + " (" + l.Path + ")"
}

func (s Stack) shareTools() (err error) {
	tools := s.Own().HostTools
	for i := range s {
		tools, err = tools.With(s[i].Aliases)
		if err != nil {
			return fmt.Errorf("%s: %w", s[i], err)
		}
		tools = tools.Declare(s[i].ToolEntries)
		s[i].Tools = tools.Above(s[i+1:].toolEntries())
	}
	return nil
}

// HostTools returns the tools as the host's own hooks see them.
func (s Stack) HostTools() tool.Table { return s.Own().HostTools.Above(s.toolEntries()) }

func (s Stack) toolEntries() (entries []*tool.Entry) {
	for _, l := range s {
		entries = append(entries, l.ToolEntries...)
	}
	return entries
}

// Own returns the registry's own layer.
func (s Stack) Own() *Layer { return &s[len(s)-1] }

// Broken returns why layers are missing or invalid, or nil if none is.
func (s Stack) Broken() (err error) {
	for _, l := range s {
		err = errors.Join(err, l.broken)
	}
	return err
}

// Unreachable returns an error for each layer whose store has failed.
func (s Stack) Unreachable() (errs []error) {
	for _, l := range s {
		if l.Unreachable != nil {
			errs = append(errs, l.Unreachable)
		}
	}
	return errs
}

// Warnings names the settings that are misspelled, or have no effect in a higher layer.
func (l *Layer) Warnings() (warnings []string) {
	for _, warning := range l.ToolWarnings {
		warnings = append(warnings, fmt.Sprintf("%s: %v", l, warning))
	}
	for _, id := range slices.Sorted(maps.Keys(l.Overrides)) {
		if o := l.Overrides[id]; l.Name != "" && o.Config == nil && o.Problem == nil {
			warnings = append(warnings,
				fmt.Sprintf(`%s: the override of %s has no effect in a higher layer: `+
					`give a built-in a "config", or move it to the registry's own file`, l, id))
		}
	}
	return warnings
}

// Revision returns a digest that is the same for stacks that are equal.
func (s Stack) Revision() string {
	var parts []string
	for _, l := range s {
		parts = append(parts, l.Name, string(l.Data))
	}
	return digest.Of(parts...)
}

// Equal reports whether two stacks hold the same.
func (s Stack) Equal(t Stack) bool {
	return slices.EqualFunc(s, t, func(a, b Layer) bool { return a.Name == b.Name && bytes.Equal(a.Data, b.Data) })
}

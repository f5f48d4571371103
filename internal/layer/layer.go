// Package layer finds the policies that hold together with a registry's own,
// and puts them in order.
package layer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/digest"
	"github.com/hooks/hooks/internal/hookfile"
	"github.com/hooks/hooks/internal/safefile"
	"github.com/hooks/hooks/internal/store"
	"github.com/hooks/hooks/internal/vars"
)

// maxLayers bounds what a chain of "extends" can make a registry read.
const maxLayers = 32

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

	// Tools has the aliases of the host, of the layers above and of this one, the
	// first of these winning. No layer sees those of a lower one.
	Tools dialect.Tools
}

// A Stack holds layers, the highest first and the registry's own last.
type Stack []Layer

// ErrUnreachable marks the failure of a store that may be back in a moment, as
// opposed to a layer that is missing or broken.
var ErrUnreachable = errors.New("its store cannot be reached")

// Load reads the layers above own: each source in turn, and then what own
// extends. A layer comes after those that it extends, and only once. What has not
// changed since the earlier stack is not parsed again.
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
	return l.stack, l.stack.shareAliases(host.Aliases)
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
			return fmt.Errorf(`"extends" goes in a circle: %s: take one out`, strings.Join(append(below, next.Path), " extends "))
		}
		if slices.ContainsFunc(l.stack, func(above Layer) bool { return isNext(above.Path) }) {
			return nil
		}
		next.Dir = filepath.Dir(next.Path)
	}
	if len(l.stack)+len(below) > maxLayers {
		return fmt.Errorf("%s: there are more than %d layers: merge some", next, maxLayers)
	}

	data, err := store.Read(l.ctx, source.Store, store.Policy)
	switch i := slices.IndexFunc(l.earlier, func(old Layer) bool { return old.Name == next.Name && bytes.Equal(old.Data, data) }); {
	case err != nil && next.Path == "":
		err = fmt.Errorf("%w: %w", ErrUnreachable, err)
	case err != nil:
	case data == nil && strings.ContainsAny(next.Path, "*$"):
		err = errors.New("it does not exist: name one file, since neither * nor a variable is expanded")
	case data == nil:
		err = errors.New("it does not exist: restore it")
	case i >= 0:
		next.File = l.earlier[i].File
	default:
		if next.File, err = hookfile.Parse(data, l.host); err == nil && next.Blank() {
			err = errors.New("it is empty: restore it, or write {} to have no hooks")
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", next, err)
	}
	return l.add(next, below)
}

// add adds a layer after those that it extends.
func (l *loader) add(next Layer, below []string) error {
	for _, path := range next.Extends {
		if next.Path == "" {
			// Whoever wrote it need not be one who may read this machine's files.
			return fmt.Errorf(`%s: only a file can have "extends": the host names other layers with WithLayer`, next)
		}
		if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%s extends %s: %w", next, path, err)
			}
			path = filepath.Join(home, rest)
		}
		path = vars.Resolve(next.Dir, path)
		if err := l.read(Source{path, store.NewFiles(path)}, next.Chosen, append(slices.Clip(below), next.Path)); err != nil {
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

func (s Stack) shareAliases(host map[string]dialect.Alias) (err error) {
	above, tools := host, s.Own().HostTools
	for i := range s {
		if len(s[i].Aliases) > 0 {
			above = hookfile.UnderAliases(above, s[i].Aliases)
			if tools, err = dialect.NewTools(above); err != nil {
				return fmt.Errorf("%s: %w", s[i], err)
			}
		}
		s[i].Tools = tools
	}
	return nil
}

// Own returns the registry's own layer.
func (s Stack) Own() *Layer { return &s[len(s)-1] }

// With returns s with another own layer, whose aliases hookfile has checked.
func (s Stack) With(own Layer, host map[string]dialect.Alias) Stack {
	s = append(slices.Clone(s[:len(s)-1]), own)
	_ = s.shareAliases(host)
	return s
}

// Warnings names the settings that have no effect in a higher layer.
func (l *Layer) Warnings() (warnings []string) {
	for _, id := range slices.Sorted(maps.Keys(l.Overrides)) {
		if o := l.Overrides[id]; l.Name != "" && o.Config == nil && o.Problem == nil {
			warnings = append(warnings, fmt.Sprintf(`%s: the override of %s has no effect in a higher layer: give a built-in a "config", or move it to the registry's own file`, l, id))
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

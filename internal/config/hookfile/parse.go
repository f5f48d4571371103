// Package hookfile reads, validates and edits the text of hooks.json.
//
// Nothing in a file may switch a gate off in silence. [Parse] fails on whatever
// could hide a hook. An error that can be pinned on one hook becomes that hook's
// problem instead, so that it can be listed, disabled and removed.
package hookfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/state/audittrail"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
)

const formatVersion = 1

var topKeys = []string{"version", "custom", "overrides", "tools", "aliases", "extends", "approvals", "audit"}

// misplaced reports a setting of the permission gate among an object's keys. The
// usual advice, to make it an extension, would switch its rules off.
func misplaced(object *jsonfile.Node) error {
	for _, n := range object.Items {
		if slices.Contains([]string{"deny", "ask", "allow", "rules", "packs", "off"}, text.Fold(n.Key)) {
			return lineError(n, `%q belongs in the "config" of builtin:tool-permission-gate, under "overrides": `+
				`move it there`, n.Key)
		}
	}
	return nil
}

// Declared is what the host has, and a file may refer to.
type Declared struct {
	Builtins []string // ids
	Aliases  map[string]tool.Alias
	Tools    map[string][]tool.Declaration // by their key
}

// A File is hooks.json, read.
type File struct {
	Data      []byte // what was parsed
	Hooks     []Hook
	Overrides map[string]*Override // by id, in lower case
	Aliases   map[string]tool.Alias
	HostTools tool.Table         // without the file's aliases and tools
	Extends   []string           // paths, as they are written
	Approvals *Approvals         // nil if asks are not kept
	Audit     *audittrail.Limits // nil if there is no audit trail

	// These are of "tools".
	Declarations map[string]tool.Declaration
	ToolEntries  []*tool.Entry
	ToolWarnings []error

	doc    *jsonfile.Doc
	places map[string]int // in Hooks, by id
}

// Approvals holds the settings under "approvals".
type Approvals struct {
	Expire time.Duration // 0 for the default
	Wait   time.Duration // 0 for none
}

// A Hook is an item of "custom". Its ID is set, and its Kind is the name of one.
type Hook struct {
	Entry
	Problem  error   // why it can give no verdict
	Warnings []error // what in it does not do what its author meant
	Text     string  // the same for as long as the item says the same

	node *jsonfile.Node
}

// An Override holds the settings of a hook that is declared in code.
type Override struct {
	Settings
	Config  *jsonfile.Node // of a built-in; nil if there is none
	Problem error
	Text    string // as in Hook
}

// Settings are the members of an [Override].
type Settings struct {
	Enabled *bool           `json:"enabled"`
	Order   *int            `json:"order"`
	Config  json.RawMessage `json:"config"`
	Managed json.RawMessage `json:"managed"`
	Binding json.RawMessage `json:"binding"`
}

// Parse reads hooks.json. An error names the line.
func Parse(data []byte, host Declared) (*File, error) {
	doc, err := jsonfile.Parse(data)
	if err != nil {
		return nil, err
	}
	f := &File{Data: data, doc: doc, Overrides: map[string]*Override{}}
	if err := f.checkTop(); err != nil {
		return nil, err
	}
	top := doc.Root.Get
	err = cmp.Or(f.readCustom(top("custom")), f.readOverrides(top("overrides"), host.Builtins),
		f.readHostTools(host), f.readAliases(top("aliases")), f.readTools(top("tools")),
		f.readExtends(top("extends")), f.readApprovals(top("approvals")), f.readAudit(top("audit")))
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Blank reports whether the file holds only white space and comments.
func (f *File) Blank() bool { return f.doc.Root == nil }

// Hook returns the item of "custom" with that id, or nil.
func (f *File) Hook(id string) *Hook {
	if i, ok := f.places[id]; ok {
		return &f.Hooks[i]
	}
	return nil
}

func lineError(n *jsonfile.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", n.Line, fmt.Errorf(format, args...))
}

func (f *File) checkTop() error {
	if f.Blank() {
		return nil
	}
	if n := f.doc.Root.Get("version"); !n.IsNull() {
		var v int
		if err := n.Decode(&v); err != nil || v < 1 {
			return lineError(n, `"version" must be the number %d`, formatVersion)
		} else if v > formatVersion {
			return lineError(n, "version %d is newer than this program, which reads version %d: upgrade it",
				v, formatVersion)
		}
	}
	for _, n := range f.doc.Root.Items {
		switch key := text.Fold(n.Key); { // as Get compares them
		case slices.Contains(topKeys, key) || key == "managed" || key == "binding":
		case key == "hooks":
			return lineError(n, `"hooks" is the key of another agent's settings: bring them in with "hooks import"`)
		case !jsonfile.IsExtension(key):
			return cmp.Or(misplaced(f.doc.Root),
				lineError(n, "unknown key %q%s"+text.OrUpgrade, n.Key, text.Suggest(key, topKeys)))
		}
	}
	return f.doc.Root.CheckCase()
}

func (f *File) readCustom(list *jsonfile.Node) error {
	f.places = map[string]int{}
	if list.IsNull() {
		return nil
	}
	if !list.IsArray() {
		return lineError(list, `"custom" must be a list of hooks, in brackets`)
	}
	for _, n := range list.Items {
		h, err := readHook(n)
		if err != nil {
			return err
		}
		if f.byLattice(n) {
			h.Dialect = lattice
			h.Text += h.Dialect
		}
		if h.ID != "" {
			if f.Hook(h.ID) != nil {
				return lineError(n, "the id %q is repeated: change one, or leave it out", h.ID)
			}
			if SourceOf(h.ID) != User {
				return lineError(n, `the id %q belongs under "overrides"`, h.ID)
			}
			f.places[h.ID] = len(f.Hooks)
		}
		f.Hooks = append(f.Hooks, h)
	}
	ids := IDs{Source: User, Taken: func(id string) bool { return f.Hook(id) != nil }}
	for i := range f.Hooks {
		if h := &f.Hooks[i]; h.ID == "" {
			h.ID = ids.free(h.Name)
			f.places[h.ID] = i
		}
	}
	return nil
}

// readHook fails only if it is unclear where the hook would run.
func readHook(n *jsonfile.Node) (Hook, error) {
	if !n.IsObject() {
		return Hook{}, lineError(n, `each item of "custom" must be an object, in braces`)
	}
	if err := n.CheckCase(); err != nil {
		return Hook{}, err
	}
	h := Hook{Text: n.JSON(), node: n}
	h.Problem = n.Decode(&h.Entry)
	if h.Kind == "" {
		return Hook{}, errors.Join(lineError(n, `the hook needs a "kind", such as "pre_tool"`), h.Problem)
	}
	k, err := kind.Parse(h.Kind)
	if err != nil {
		return Hook{}, lineError(n.Get("kind"), "%w"+text.OrUpgrade, err)
	}
	// Lattice writes an empty command for each advisory hook.
	h.Kind = k.Name
	if k.Class == kind.Gate && !h.HasAction() && h.Type == "" && n.Get("binding") == nil {
		for _, key := range []string{"command", "url", "prompt"} {
			if n.Get(key) != nil {
				h.Warnings = append(h.Warnings,
					fmt.Errorf(`%q is empty, so this gate judges nothing: fill it in, or leave it out`, key))
			}
		}
	}
	return h, nil
}

const lattice = "lattice"

// byLattice reports whether Lattice's registry wrote the entry.
func (f *File) byLattice(n *jsonfile.Node) bool {
	return f.doc.Root.Get("version").IsNull() && n.Get("binding") != nil && n.Get("dialect").IsNull()
}

func (f *File) readOverrides(all *jsonfile.Node, builtins []string) error {
	if all.IsNull() {
		return nil
	}
	if !all.IsObject() {
		return lineError(all, `"overrides" must be an object, with hook ids as its keys`)
	}
	for _, n := range all.Items {
		id := strings.ToLower(n.Key)
		switch {
		case jsonfile.IsExtension(id):
			continue
		case SourceOf(id) == Builtin && !slices.Contains(builtins, id):
			return lineError(n, "unknown built-in %q%s"+text.OrUpgrade, n.Key, text.Suggest(id, builtins))
		case SourceOf(id) == User:
			return lineError(n, `%q%s cannot be overridden: "overrides" is for builtin: and host: hooks`,
				n.Key, text.Suggest(id, builtins))
		}
		if err := cmp.Or(n.CheckCase(), n.Get("config").CheckCase()); err != nil {
			return err
		}
		o := &Override{Text: n.JSON()}
		if !n.Get("config").IsNull() {
			o.Config = n.Get("config")
		}
		if err := n.Decode(&o.Settings); err != nil {
			o.Problem = cmp.Or(misplaced(n), fmt.Errorf(`its entry under "overrides": %w`, err))
		} else if o.Config != nil && SourceOf(id) == Host {
			o.Problem = errors.New(`its entry under "overrides": only a built-in takes a "config"`)
		}
		f.Overrides[id] = o
	}
	return all.CheckCase()
}

func (f *File) readExtends(n *jsonfile.Node) error {
	if path, ok := n.Text(); ok {
		f.Extends = []string{path}
	} else if n.Decode(&f.Extends) != nil {
		return lineError(n, `"extends" must be a list of paths, in brackets`)
	}
	for i, path := range f.Extends {
		if f.Extends[i] = strings.TrimSpace(path); f.Extends[i] == "" {
			return lineError(n, `"extends" has an empty path: fill it in, or leave it out`)
		}
	}
	return nil
}

// readFeature decodes a key that switches something on: with an object of its
// settings, or with true.
func readFeature(n *jsonfile.Node, settings any) (on bool, err error) {
	switch {
	case n.IsNull():
		return false, nil
	case n.IsObject():
		on, err = true, cmp.Or(n.Decode(settings), n.CheckCase())
	case n.Decode(&on) != nil:
		err = errors.New("it must be an object: {} switches it on")
	}
	if err != nil {
		return false, lineError(n, "%q: %w", n.Key, err)
	}
	return on, nil
}

func (f *File) readApprovals(n *jsonfile.Node) error {
	var written struct {
		Expire *string `json:"expire"`
		Wait   *string `json:"wait"`
	}
	on, err := readFeature(n, &written)
	if !on {
		return err
	}
	f.Approvals = (&Approvals{})
	if written.Expire != nil {
		if f.Approvals.Expire, err = text.ParseDuration(*written.Expire); err != nil {
			return lineError(n, `"approvals": "expire": %w`, err)
		}
	}
	if written.Wait != nil {
		if f.Approvals.Wait, err = text.ParseDuration(*written.Wait); err != nil {
			return lineError(n, `"approvals": "wait": %w`, err)
		}
	}
	return nil
}

func (f *File) readAudit(n *jsonfile.Node) error {
	var limits audittrail.Limits
	on, err := readFeature(n, &limits)
	if !on {
		return err
	}
	if err := limits.Check(); err != nil {
		return lineError(n, `"audit": %w`, err)
	}
	f.Audit = &limits
	return nil
}

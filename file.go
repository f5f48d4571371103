package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/text"
)

const formatVersion = 1

// A hooksFile is hooks.json, read.
type hooksFile struct {
	data      []byte
	doc       *jsonfile.Doc
	custom    []declaration
	nodes     []*jsonfile.Node // of custom
	overrides map[string]*override
	tools     dialect.Tools
	hostTools dialect.Tools // without the file's aliases
}

// An override holds the settings of a hook that is declared in code.
type override struct {
	fields struct {
		Enabled *bool          `json:"enabled"`
		Order   *int           `json:"order"`
		Config  *jsonfile.Node `json:"config"`
		Managed *jsonfile.Node `json:"managed"`
		Binding *jsonfile.Node `json:"binding"`
	}
	text    string
	problem error
}

func (o *override) applyTo(decl *declaration) {
	decl.problem, decl.version.override = o.problem, o.text
	if o.fields.Enabled != nil {
		decl.Disabled = !*o.fields.Enabled
	}
	if o.fields.Order != nil {
		decl.Order = *o.fields.Order
	}
	if o.fields.Config != nil {
		decl.config = o.fields.Config
	}
}

// parseFile reads hooks.json. It fails on whatever could hide a hook from us.
// A fault that can be pinned on one hook becomes that hook's problem instead.
func parseFile(data []byte, aliases map[string]dialect.Alias) (*hooksFile, error) {
	doc, err := jsonfile.Parse(data)
	if err != nil {
		return nil, err
	}
	f := &hooksFile{data: data, doc: doc, overrides: map[string]*override{}}
	if err := f.checkTop(); err != nil {
		return nil, err
	}
	err = cmp.Or(f.readCustom(doc.Root.Get("custom")), f.readOverrides(doc.Root.Get("overrides")), f.readAliases(doc.Root.Get("aliases"), aliases))
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *hooksFile) blank() bool { return f.doc.Root == nil }

func lineError(n *jsonfile.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", n.Line, fmt.Errorf(format, args...))
}

func (f *hooksFile) checkTop() error {
	if f.blank() {
		return nil
	}
	if n := f.doc.Root.Get("version"); !n.IsNull() {
		var v int
		if err := n.Decode(&v); err != nil || v < 1 {
			return lineError(n, `"version" must be the number %d`, formatVersion)
		} else if v > formatVersion {
			return lineError(n, "version %d is newer than this program, which reads version %d: upgrade it", v, formatVersion)
		}
	}
	for _, n := range f.doc.Root.Items {
		switch key := text.Fold(n.Key); key { // as Get compares them
		case "version", "custom", "overrides", "aliases", "managed", "binding":
		case "hooks":
			return lineError(n, `"hooks" is the key of another agent's settings: bring them in with "hooks import"`)
		default:
			if !jsonfile.IsExtension(key) {
				return lineError(n, "unknown key %q%s", n.Key, text.Suggest(key, []string{"version", "custom", "overrides", "aliases"}))
			}
		}
	}
	return f.doc.Root.CheckCase()
}

func (f *hooksFile) readCustom(list *jsonfile.Node) error {
	if list.IsNull() {
		return nil
	}
	if !list.IsArray() {
		return lineError(list, `"custom" must be a list of hooks, in brackets`)
	}
	taken := map[string]bool{}
	for _, n := range list.Items {
		decl, err := readEntry(n)
		if err != nil {
			return err
		}
		if f.byLattice(n) {
			decl.Dialect = "lattice"
			decl.version.text += decl.Dialect
		}
		if decl.ID != "" {
			if taken[decl.ID] {
				return lineError(n, "the id %q is repeated: change one, or leave it out", decl.ID)
			}
			if sourceOf(decl.ID) != SourceUser {
				return lineError(n, `the id %q belongs under "overrides"`, decl.ID)
			}
			taken[decl.ID] = true
		}
		f.custom, f.nodes = append(f.custom, decl), append(f.nodes, n)
	}
	for i := range f.custom {
		if decl := &f.custom[i]; decl.ID == "" {
			decl.ID = freeID(SourceUser, decl.Name, func(id string) bool { return taken[id] })
			taken[decl.ID] = true
		}
	}
	return nil
}

// byLattice reports whether Lattice's registry wrote the entry.
func (f *hooksFile) byLattice(n *jsonfile.Node) bool {
	return f.doc.Root.Get("version").IsNull() && n.Get("binding") != nil && n.Get("dialect").IsNull()
}

func (f *hooksFile) readOverrides(all *jsonfile.Node) error {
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
		case sourceOf(id) == SourceBuiltin && !isBuiltin(id):
			return lineError(n, "unknown built-in %q%s", n.Key, text.Suggest(id, builtinIDs()))
		case sourceOf(id) == SourceUser:
			return lineError(n, `%q%s cannot be overridden: "overrides" is for builtin: and host: hooks`, n.Key, text.Suggest(id, builtinIDs()))
		}
		if err := cmp.Or(n.CheckCase(), n.Get("config").CheckCase()); err != nil {
			return err
		}
		o := &override{text: n.JSON()}
		if err := n.Decode(&o.fields); err != nil {
			o.problem = fmt.Errorf(`its entry under "overrides": %w`, err)
		} else if o.fields.Config != nil && sourceOf(id) == SourceHost {
			o.problem = errors.New(`its entry under "overrides": only a built-in takes a "config"`)
		}
		f.overrides[id] = o
	}
	return all.CheckCase()
}

// readAliases adds the file's aliases to the host's. The file cannot redefine
// a tool, since that would take it away from the hooks that the host requires.
func (f *hooksFile) readAliases(n *jsonfile.Node, host map[string]dialect.Alias) (err error) {
	f.hostTools, err = dialect.NewTools(host)
	if f.tools = f.hostTools; err != nil || n.IsNull() {
		return err
	}
	all := map[string]dialect.Alias{}
	err = cmp.Or(n.Decode(&all), n.CheckCase())
	for name := range host {
		maps.DeleteFunc(all, func(own string, _ dialect.Alias) bool { return strings.EqualFold(own, name) })
	}
	if maps.Copy(all, host); err == nil {
		f.tools, err = dialect.NewTools(all)
	}
	for _, item := range n.Items {
		if was := f.hostTools.Lookup(item.Key).Family; err == nil && was != "" && was != f.tools.Lookup(item.Key).Family {
			err = fmt.Errorf("%q is already a name of %s: leave it out", item.Key, was)
		}
	}
	if err != nil {
		return lineError(n, `"aliases": %w`, err)
	}
	return nil
}

// slug returns a name in lower case, with a hyphen between its words.
func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_'
	})
	return cmp.Or(strings.Join(words, "-"), "hook")
}

// freeID returns the first id for a name that is not taken.
func freeID(source Source, name string, taken func(id string) bool) string {
	base := string(source) + ":" + slug(name)
	id := base
	for n := 2; taken(id); n++ {
		id = base + "-" + strconv.Itoa(n)
	}
	return id
}

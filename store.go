package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/hooks/hooks/internal/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/safefile"
)

const lockPatience = 30 * time.Second

// Reload reads hooks.json again. If the file has become invalid, empty or
// missing, the hooks stay as they were and the error says why.
func (r *Registry) Reload() error {
	return r.locked(func() error {
		data, err := r.readFile()
		if err != nil || bytes.Equal(data, r.file.data) {
			return err
		}
		f, err := r.parse(data)
		if err == nil {
			r.file = f
			r.rebuild()
		}
		return err
	})
}

func (r *Registry) autoReload(interval time.Duration) {
	defer close(r.reloaderDone)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for reported := ""; ; {
		select {
		case <-r.life.Done():
			return
		case <-ticker.C:
		}
		if err := r.Reload(); err == nil {
			reported = ""
		} else if err.Error() != reported && !errors.Is(err, ErrClosed) {
			reported = err.Error()
			r.warn("the hooks stay as they were", err)
		}
	}
}

// hadContent reports whether an empty or missing file would drop hooks.
func (r *Registry) hadContent() bool { return r.requireFile || r.file != nil && !r.file.blank() }

func (r *Registry) readFile() ([]byte, error) {
	if r.path == "" {
		if r.file == nil {
			return nil, nil
		}
		return r.file.data, nil
	}
	data, err := safefile.Read(r.path, safefile.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		if !r.hadContent() {
			return nil, nil
		}
		err = fmt.Errorf("%s: %w: restore it, or create it with \"hooks init\"", r.path, fs.ErrNotExist)
	}
	return data, err
}

func (r *Registry) parse(data []byte) (*hooksFile, error) {
	f, err := parseFile(data, r.aliases)
	if err == nil && f.blank() && r.hadContent() {
		err = errors.New("the file is empty: restore it, or write {} to have no hooks")
	}
	if err != nil && r.path != "" {
		err = fmt.Errorf("%s: %w", r.path, err)
	}
	return f, err
}

// locked runs f as the only change in this process.
func (r *Registry) locked(f func() error) error {
	var before, now *snapshot
	err := func() error {
		r.mu.Lock()
		defer r.mu.Unlock() // f may call the host's code, which may panic
		defer func() { now = r.load() }()
		if before = r.load(); before.closed != nil {
			return before.closed
		}
		return f()
	}()
	for _, e := range now.entries {
		old := before.byID[e.ID]
		if e.Disabled || old == e {
			continue
		}
		for _, problem := range append([]error{e.problem}, e.warnings...) {
			// An unmet need may be met by the host's next call.
			if problem != nil && !errors.As(problem, new(unmet)) {
				r.warn("the hook "+e.ID+" has a problem", problem)
			}
		}
		if old != nil && old.version.runner != nil && e.version.runner == nil && old.version.text != e.version.text {
			r.warn("the hook "+e.ID+" has changed, so the runner that was bound to it no longer runs", nil)
		}
	}
	return err
}

// change edits the file as it is now, whatever other processes have done to
// it, and publishes the result only once that is saved.
func (r *Registry) change(edit func(f *hooksFile) error) error {
	return r.locked(func() error {
		if r.path != "" {
			unlock, err := safefile.Lock(r.path, lockPatience)
			if err != nil {
				return fmt.Errorf("cannot save %s: %w", r.path, err)
			}
			defer unlock()
		}
		data, err := r.readFile()
		if err != nil {
			return err
		}
		f, err := r.parse(data)
		if err != nil {
			return err
		}
		f.upgrade()
		was := *f
		if err := edit(f); err != nil {
			return err
		}
		if f, err = r.parse(f.doc.Bytes()); err != nil {
			return err
		}
		if len(f.data) > safefile.MaxSize {
			return fmt.Errorf("the hooks would take more than %d MiB", safefile.MaxSize>>20)
		}
		if r.path != "" && !bytes.Equal(f.data, data) {
			if err := safefile.Write(r.path, f.data); err != nil {
				return fmt.Errorf("cannot save %s: %w", r.path, err)
			}
		}
		r.forgetRemoved(&was)
		r.file = f
		r.rebuild()
		return nil
	})
}

// forgetRemoved drops the bindings of hooks that f lacks: a removed hook's
// runner must not pass to a later hook of that name.
func (r *Registry) forgetRemoved(f *hooksFile) {
	maps.DeleteFunc(r.bound, func(id string, _ binding) bool { return sourceOf(id) == SourceUser && f.node(id) == nil })
}

// upgrade writes down what the file so far only implies, before an edit
// changes the implication.
func (f *hooksFile) upgrade() {
	if f.blank() {
		f.doc.Start(false)
	}
	for i, n := range f.nodes {
		decl := &f.custom[i]
		if f.byLattice(n) {
			n.Set("dialect", `"lattice"`)
		}
		// "guard-2" would become "guard" once that is gone.
		if id := n.Get("id"); (id.IsNull() || id.JSON() == `""`) && decl.ID != "user:"+slug(decl.Name) {
			n.Set("id", rawjson.Quote(decl.ID))
		}
	}
	f.doc.Root.Set("version", strconv.Itoa(formatVersion))
}

// node returns the entry of a user's hook, or nil.
func (f *hooksFile) node(id string) *jsonfile.Node {
	if i := slices.IndexFunc(f.custom, func(decl declaration) bool { return decl.ID == id }); i >= 0 {
		return f.nodes[i]
	}
	return nil
}

// put adds a hook, or replaces the one with its id where it stands.
func (f *hooksFile) put(h *Hook) error {
	raw, err := rawjson.Marshal(h.fileEntry())
	if err != nil {
		return err
	}
	if n := f.node(h.ID); n != nil {
		n.Replace(raw)
		return nil
	}
	f.custom = append(f.custom, declaration{Hook: *h})
	f.nodes = append(f.nodes, f.doc.Root.Ensure("custom", "[]").Append(raw))
	return nil
}

// override returns the object that holds the settings of a hook declared in code.
func (f *hooksFile) override(id string) *jsonfile.Node {
	n := f.doc.Root.Ensure("overrides", "{}").Ensure(id, "{}")
	if !n.IsObject() {
		n.Replace("{}")
	}
	return n
}

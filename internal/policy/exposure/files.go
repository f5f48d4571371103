package exposure

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

// What lies past these limits is not looked at. The first two are for a whole call.
const (
	maxEntries   = 20_000 // of directories
	maxBytes     = 64 << 20
	maxNamedFile = 16 << 20
	maxFoundFile = 1 << 20 // in a directory that is searched
)

// A selection is the files that a call reads by one path.
type selection struct {
	path string // as an effect has it, so perhaps with wildcards
	tree bool

	// These choose among the files of a tree, by their names.
	include, exclude []string
	skipsHidden      bool
}

func (s selection) skips(name string, isDir bool) bool {
	matches := func(glob string) bool {
		ok, _ := filepath.Match(filepath.Base(glob), name) // a bad glob matches nothing
		return ok
	}
	switch {
	case s.skipsHidden && name[0] == '.' || slices.ContainsFunc(s.exclude, matches):
		return true
	case isDir:
		return slices.Contains([]string{".git", "node_modules", ".venv"}, name)
	}
	return s.include != nil && !slices.ContainsFunc(s.include, matches)
}

// A walker reads files for one call, within the limits.
type walker struct {
	ctx            context.Context
	entries, bytes int // that are left
}

func newWalker(ctx context.Context) *walker {
	return &walker{ctx: ctx, entries: maxEntries, bytes: maxBytes}
}

func (w *walker) spent() bool { return w.entries <= 0 || w.bytes <= 0 || w.ctx.Err() != nil }

// read yields the path and the text of each file. The files nearest to the top of a
// tree come first, as a project keeps its settings there.
func (w *walker) read(s selection) iter.Seq2[string, string] {
	if above, below, deep := strings.Cut(s.path, "/"+effect.Deep); deep {
		s.path, s.tree = above, true
		if below != "" {
			s.include = []string{asGlob(below)}
		}
	}
	return func(yield func(path, text string) bool) {
		visit := func(path string, limit int) (more bool) {
			content := w.text(path, limit)
			return (content == "" || yield(path, content)) && !w.spent()
		}
		var dirs []string
		for _, path := range w.expand(shell.Clean(s.path)) {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				dirs = append(dirs, path)
			} else if !visit(path, maxNamedFile) {
				return
			}
		}
		for ; s.tree && len(dirs) > 0; dirs = dirs[1:] {
			for _, entry := range w.list(dirs[0]) {
				switch path := filepath.Join(dirs[0], entry.Name()); {
				case s.skips(entry.Name(), entry.IsDir()):
				case entry.IsDir():
					dirs = append(dirs, path)
				case entry.Type().IsRegular() && !visit(path, maxFoundFile):
					return
				}
			}
		}
	}
}

// text returns "" for what is no text, or cannot be read: the tool shows none of it either.
func (w *walker) text(path string, limit int) string {
	data, err := safefile.Read(path, int64(limit))
	if err != nil {
		return ""
	}
	w.bytes -= len(data)
	data, _ = text.Decode(data)
	if slices.Contains(data, 0) {
		return ""
	}
	return string(data)
}

func (w *walker) list(dir string) []os.DirEntry {
	if w.spent() {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed is not searched either
	w.entries -= len(entries)
	return entries
}

// expand returns the paths that the shell would make of one with wildcards.
func (w *walker) expand(path string) (paths []string) {
	if shell.Known(path) {
		return []string{path}
	}
	above, name := filepath.Split(path)
	if above == "" {
		return nil // it starts with a variable
	}
	for _, dir := range w.expand(filepath.Clean(above)) {
		if shell.Known(name) {
			paths = append(paths, filepath.Join(dir, name))
			continue
		}
		for _, entry := range w.list(dir) {
			matches, _ := filepath.Match(asGlob(name), entry.Name()) // a bad glob matches nothing
			if matches && (entry.Name()[0] != '.' || name[0] == '.') {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// asGlob leaves a variable as it is, so that it matches no name.
func asGlob(word string) string {
	return strings.NewReplacer(shell.Glob, "*", shell.GlobOne, "?", "[", "[[]").Replace(word)
}

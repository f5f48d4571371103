package effect

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// This file finds the files that a copy or a move writes.

// copyInto adds the writes of a copy or a move. Where into may or may not be a
// directory, both readings count.
func (r *reader) copyInto(c *Command, sources []string, into string, tree bool) {
	if r.remote(into) || r.full() {
		return
	}
	info, err := os.Stat(r.listing.Locate(r.dir, into))
	isDir := strings.HasSuffix(into, "/") || into == "~" || len(sources) > 1 || err == nil && info.IsDir()
	mayBeDir := isDir || err != nil && r.mayBecomeDir(into)
	if !isDir && slices.Equal(sources, []string{"/dev/null"}) {
		r.use(into, slot{role: roleEmpty})
	} else if !isDir {
		r.file(into, Effect{Kind: Write, Tree: tree})
	}
	for _, source := range r.expanded(sources) {
		name := path.Base(source[strings.LastIndex(source, ":")+1:])
		contents := name == "." || name == ".." || strings.HasSuffix(source, "/") && c.program.has("contents")
		if contents {
			name = ""
		}
		if c.hasTrait("purge") {
			r.file(into+"/"+name, Effect{Kind: Delete, Tree: true})
		}
		if mayBeDir {
			r.file(into+"/"+cmp.Or(name, Some), Effect{Kind: Write, Tree: tree, Guessed: !isDir})
		}
	}
}

// mayBecomeDir reports whether a path that is not there may be a directory by the time
// it is used. One that is named like a file is taken for one, unless the call makes it.
func (r *reader) mayBecomeDir(word string) bool {
	extension := path.Ext(strings.TrimPrefix(path.Base(word), "."))
	if len(extension) <= len(".d") || !shell.Known(word) {
		return true
	}
	target := shell.Clean(r.listing.Locate(r.dir, word))
	return slices.ContainsFunc(r.Effects, func(e Effect) bool {
		return e.Kind == Write && e.By != r.by && strings.HasPrefix(shell.Clean(e.Target), target)
	})
}

// expanded replaces each word that ends in a glob with the files it names now,
// since it is their names that a copy gets.
func (r *reader) expanded(words []string) (files []string) {
	for _, word := range words {
		dir, name := path.Split(word)
		if shell.Known(name) || strings.ContainsAny(name, shell.Variables) || r.full() {
			files = append(files, word)
			continue
		}
		before := len(files)
		entries, _ := os.ReadDir(r.listing.Locate(r.dir, dir))
		for _, entry := range entries {
			if ok, _ := path.Match(shell.Show(name), entry.Name()); ok && (entry.Name()[0] != '.' || name[0] == '.') {
				files = append(files, dir+entry.Name())
			}
		}
		if len(files) == before || len(files) > maxPaths/10 {
			files = append(files[:before], dir+Some)
		}
	}
	return files
}

package effect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/tool"
)

// This file follows the corrections that Gemini CLI and pi make to a path after the
// hooks have judged it.

// maxSearched bounds the directory entries that are read to find the files of one call.
const maxSearched = 100_000

// respellings returns name, and each other path that the agent may take it for.
func respellings(name string) []string {
	names := []string{name}
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	bases := []string{strings.TrimPrefix(strings.TrimPrefix(name, "@"), "file://")}
	if rest, ok := strings.CutPrefix(name, "@"); ok {
		bases = append(bases, strings.TrimLeft(rest, `/\`)) // @/a is in the project
	}
	for _, base := range bases {
		add(unescape(base))
		add(unescape(unescape(base))) // a corrected path is decoded again
	}
	add(pathOfFileURL(name))
	return names
}

// pathOfFileURL returns the file that JavaScript takes a URL for, or "" if name is no URL of a file.
func pathOfFileURL(name string) string {
	rest, ok := strings.CutPrefix(name, "file://")
	if !ok {
		return ""
	}
	rest = strings.TrimRightFunc(rest, func(r rune) bool { return r <= ' ' })
	rest = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(rest)
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	host, path, _ := strings.Cut(rest, "/")
	path = unescape(path)
	switch {
	case filepath.VolumeName(host) != "":
		return host + "/" + path
	case filepath.VolumeName(path) != "":
		return path
	}
	return "/" + path
}

// addSearched adds the files that a tool may change in place of a relative path
// which names none: those below the call's directory whose paths end in it, and
// a guess for any other directory.
func (in *Input) addSearched(t *tool.Tool, name string) {
	if filepath.IsAbs(name) || in.Doubt != "" {
		return
	}
	var endings []string
	spellings := respellings(name)
	for _, spelling := range spellings {
		if _, err := os.Stat(filepath.Join(in.Dir, spelling)); err != nil {
			endings = append(endings, filepath.ToSlash(spelling))
		}
	}
	if endings == nil {
		return
	}
	in.Paths = append(in.Paths, Path{Name: shell.Unknown + "/" + name, Kind: Write, Guessed: true, Unlikely: true})
	found, whole := in.filesEndingIn(endings)
	for _, file := range found {
		in.addPath(t, Path{Name: file, Kind: Write})
	}
	if !whole {
		in.Doubt = "its path names no file, and there are too many to tell which the tool would take: " +
			"give the full path"
	}
	if found == nil && len(endings) == len(spellings) {
		in.Unfound = name
	}
}

// filesEndingIn returns the files below Dir that have the name of one of the endings,
// and whose paths end in its text: ret/a finds secret/a. The nearest come first, as
// they do for the agent. It reports whether it has seen all.
func (in *Input) filesEndingIn(endings []string) (found []string, whole bool) {
	root := in.Dir
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		if in.searched > maxSearched {
			return found, false
		}
		entries, _ := os.ReadDir(queue[0]) // the agent passes over what it cannot list
		in.searched += len(entries)
		for _, entry := range entries {
			file := filepath.Join(queue[0], entry.Name())
			matches := func(ending string) bool {
				return filepath.Base(ending) == entry.Name() && strings.HasSuffix(filepath.ToSlash(file), ending)
			}
			if entry.IsDir() {
				queue = append(queue, file)
			} else if slices.ContainsFunc(endings, matches) {
				found = append(found, file)
			}
		}
	}
	return found, true
}

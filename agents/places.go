package agents

import (
	"cmp"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// places are the directories that differ from one machine to the next.
type places struct{ home, repo string }

// placesOf takes the repository to be the nearest directory with a .git at or
// above dir, or else dir itself.
func placesOf(dir string) places {
	home, _ := os.UserHomeDir()
	dir, _ = filepath.Abs(dir)
	for up := range upFrom(dir) {
		if _, err := os.Stat(filepath.Join(up, ".git")); err == nil && up != home {
			return places{filepath.Clean(home), up}
		}
	}
	return places{filepath.Clean(home), dir}
}

// upFrom yields dir and each directory above it, except the root.
func upFrom(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := dir; dir != filepath.Dir(dir) && yield(dir); {
			dir = filepath.Dir(dir)
		}
	}
}

// cutDir returns dir without its last elements, if those are suffix.
func cutDir(dir, suffix string) (parent string, ok bool) {
	parent, ok = strings.CutSuffix(dir, filepath.FromSlash("/"+suffix))
	return filepath.Clean(parent + string(filepath.Separator)), ok
}

// resolve returns path as seen from dir.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// realPath follows the links in path, if it exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(realPath(dir), realPath(path))
	return err == nil && filepath.IsLocal(rel)
}

func fileURL(path string) string {
	return "file://" + (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).EscapedPath()
}

// fill replaces the placeholders in s.
func (p places) fill(s string) string {
	return strings.NewReplacer("file://{{HOME}}", fileURL(p.home), "file://{{REPO}}", fileURL(p.repo),
		"{{HOME}}", p.home, "{{REPO}}", p.repo).Replace(s)
}

// generalizer returns the inverse of fill, which knows every spelling of the directories.
func (p places) generalizer() func(string) string {
	type spelling struct{ text, placeholder string }
	var all []spelling
	for _, place := range []spelling{{p.home, "{{HOME}}"}, {p.repo, "{{REPO}}"}} {
		resolved, _ := filepath.EvalSymlinks(place.text)
		for _, path := range []string{place.text, resolved} {
			if !filepath.IsAbs(path) || path == filepath.Dir(path) {
				continue
			}
			escaped := strings.Trim(rawjson.Quote(path), `"`)
			all = append(all, spelling{fileURL(path), "file://" + place.placeholder}, spelling{
				"file://" + path, "file://" + place.placeholder,
			})
			slashesEscaped := strings.ReplaceAll(escaped, "/", `\/`)
			for _, text := range []string{path, escaped, slashesEscaped, filepath.ToSlash(path)} {
				all = append(all, spelling{text, place.placeholder})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })

	return func(s string) string {
		for _, place := range all {
			var out strings.Builder
			for {
				before, after, found := strings.Cut(s, place.text)
				if !found {
					break
				}
				out.WriteString(before)
				if startsPath(out.String()) && endsName(after) {
					out.WriteString(place.placeholder)
				} else {
					out.WriteString(place.text)
				}
				s = after
			}
			s = out.String() + s
		}
		return s
	}
}

// startsPath tells /home/kim from /mnt/home/kim, given the text before it.
func startsPath(before string) bool {
	word := before[strings.LastIndexAny(before, pathBreaks)+1:]
	isFlag := len(word) == 2 && word[0] == '-'
	return word == "" || isFlag || strings.HasSuffix(word, `\n`)
}

// endsName tells /home/kim from /home/kim-old, given the text after it.
func endsName(after string) bool {
	after = strings.TrimPrefix(after, ".") // of a sentence
	return after == "" || strings.ContainsRune(pathBreaks+`/\`, rune(after[0]))
}

const pathBreaks = " \t\r\n\"'`:;,=|&<>()[]{"

// mapText returns the JSON value raw with f applied to its strings and keys.
func mapText(raw string, f func(string) string) string {
	mapped, err := rawjson.Rewrite(raw, nil, func(leaf rawjson.Leaf) string {
		if leaf.IsNumber {
			return leaf.Text
		}
		return f(leaf.Text)
	})
	if err != nil {
		return "null"
	}
	return mapped
}

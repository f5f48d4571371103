package policy

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// maxLookups bounds the files that one search looks at.
const maxLookups = 10000

// threatens reports whether the call may change the absolute path file, which
// it does not merely by reading it. That relies on the guard pack to stop what
// cannot be read; without it, any mention counts.
func (p *Policy) threatens(s *subject, file string) bool {
	s = s.widest()
	guarded := slices.ContainsFunc(p.clauses[verdict.Ask], func(c *clause) bool {
		return strings.HasPrefix(c.ID, "guard/")
	})
	if !guarded || !s.input().Known {
		if named := s.names(file); named || s.Known.Declared == nil {
			return named
		}
	}
	file = s.onDrive(filepath.ToSlash(file), false)
	own := &effectPattern{
		kind: effect.Write, kinds: kindBit(effect.Read) | kindBit(effect.Write) | kindBit(effect.Delete),
	}
	effects, lenient := s.effects(), &clause{Spec: Spec{Lenient: true}}
	for i := range effects.all {
		d := &effects.all[i]
		if !d.Kind.OnPath() || d.Kind == effect.Read && !d.Guessed {
			continue
		}
		if own.files == nil {
			for _, spelled := range []string{file, s.links.follow(file)} {
				dir := elements(path.Dir(spelled))
				own.files = append(own.files, fileGlob{
					anchor: atRoot, base: bothCases(dir), parts: bothCases([]string{escapeMeta(path.Base(spelled))}),
				})
			}
		}
		if lenient.catchPlaced(own, s, d) != no {
			return true
		}
	}
	return slices.ContainsFunc(effects.Code, func(code string) bool {
		return strings.Contains(text.Fold(code), text.Fold(path.Base(file)))
	})
}

// names reports whether the call's arguments name the absolute path file: as
// a path, as any string at any depth, or in a shell command. It errs toward
// true. A link can have any name, so each word that may be a path costs one
// lstat; nothing else touches the disk until a link or the file's name is seen.
func (s *subject) names(file string) bool {
	a, c := s.written(), &s.Call
	f := finder{file: filepath.Clean(file), name: text.Fold(filepath.Base(file)), dir: a.Dir}
	f.folded = foldPath(f.file)
	for key := range rawjson.Members(c.Args) {
		f.moved = f.moved || slices.Contains([]string{
			"cwd", "workdir", "dir", "dir_path", "directory", "working_directory",
		}, text.Fold(key))
	}
	if slices.ContainsFunc(a.Paths, func(p effect.Path) bool {
		return f.isPath(p.Name)
	}) || f.inShell(a.shell) || f.lookups > maxLookups {
		return true
	}
	for s := range stringsIn(c.Args) {
		// Of what could not be read, any mention counts.
		if a.doubt != "" && f.mentioned(s) || f.mayBePath(s) && f.isPath(s) {
			return true
		}
	}
	return false
}

// stringsIn yields the strings of the JSON value raw, in one pass however deep
// they lie. A key counts if it looks like a file's name, as in a map of files.
func stringsIn(raw string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			start := strings.IndexByte(raw, '"')
			if start < 0 {
				return
			}
			n, err := rawjson.Prefix(raw[start:])
			if err != nil {
				return
			}
			s, _ := rawjson.String(raw[start : start+n])
			raw = strings.TrimLeft(raw[start+n:], " \t\r\n")
			if (!strings.HasPrefix(raw, ":") || strings.ContainsAny(s, "./")) && !yield(s) {
				return
			}
		}
	}
}

// A finder looks for one file in one call.
type finder struct {
	file    string
	folded  string // file, with forward slashes
	name    string // its base name, folded
	dir     string
	moved   bool // relative paths may not start at dir
	lookups int
	seen    map[string]bool // the paths that were looked up

	// Found on first use.
	resolved string
	info     fs.FileInfo
}

func (f *finder) mentioned(s string) bool { return strings.Contains(text.Fold(s), f.name) }

// mayBePath tells a path from prose, in a value whose meaning is unknown.
func (f *finder) mayBePath(s string) bool {
	return len(s) <= effect.MaxPathLen && (!strings.ContainsAny(s, " \n") || f.mentioned(s))
}

// isPath reports whether the path s leads to the file.
func (f *finder) isPath(s string) bool {
	if s == "" || len(s) > effect.MaxPathLen {
		return false
	}
	s, _ = text.ExpandHome(strings.TrimPrefix(s, "file://"))
	full := join(f.dir, s)
	sameName := strings.EqualFold(filepath.Base(filepath.Clean(full)), f.name)
	if sameName && (f.moved && full != s || strings.HasPrefix(s, "~") || foldPath(full) == f.folded) {
		return true
	}
	if f.seen[full] || isRemote(full) {
		return false
	}
	f.lookups++
	if f.lookups > maxLookups {
		return false
	}
	if f.seen == nil {
		f.seen = map[string]bool{}
	}
	f.seen[full] = true

	info, err := os.Lstat(full)
	switch {
	case sameName || err == nil && info.Mode()&fs.ModeSymlink != 0:
		f.look()
		resolved, _ := resolve(full)
		return strings.EqualFold(resolved, f.resolved)
	case err == nil && info.Mode().IsRegular(): // a hard link, or what the file links to
		f.look()
		return f.info != nil && os.SameFile(info, f.info)
	}
	return false
}

func (f *finder) look() {
	if f.resolved == "" {
		f.resolved, _ = resolve(f.file)
		f.info, _ = os.Stat(f.file)
	}
}

func (f *finder) inShell(l *shell.Listing) bool {
	for _, c := range l.Written {
		program := shell.Program(c.Words[0])
		f.moved = f.moved || program == "cd" || program == "pushd" || program == "find"
		for i, word := range c.Words[1:] {
			f.moved = f.moved || word == "-C" || strings.HasPrefix(word, "--chdir") ||
				strings.HasPrefix(word, "--directory")
			rest, above := within(f.spell(word), f.folded)
			if !above || word == "" {
				continue
			}
			// To remove a directory, or move it away, does the same to the file.
			if program == "rm" || program == "mv" && i+2 < len(c.Words) {
				return true
			}
			f.moved = f.moved || rest == f.name // cp other/hooks.json directory
		}
	}
	return slices.ContainsFunc(l.Data, f.inWord) || slices.ContainsFunc(l.Written, func(c shell.Command) bool {
		return slices.ContainsFunc(c.Words[1:], f.inWord)
	})
}

// spell returns the path s as it compares to f.folded.
func (f *finder) spell(s string) string {
	s, _ = text.ExpandHome(s)
	return foldPath(join(f.dir, s))
}

func foldPath(path string) string { return text.Fold(filepath.ToSlash(filepath.Clean(path))) }

// within returns the rest of file if it is dir or lies below it.
func within(dir, file string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	return strings.TrimPrefix(rest, "/"), ok && (rest == "" || rest[0] == '/')
}

// inWord reports whether a word of a command is the file, may expand to it, or
// holds it, as of=file and open('file') do.
func (f *finder) inWord(word string) bool {
	if !strings.HasPrefix(word, "-") && f.isWord(word) {
		return true
	}
	if !f.mentioned(word) {
		return false
	}
	if strings.Contains(text.Fold(filepath.ToSlash(word)), f.folded) {
		return true
	}
	for piece := range strings.FieldsFuncSeq(word, func(r rune) bool {
		return strings.ContainsRune(" \t\n'\"`=,:;()<>[]@", r)
	}) {
		if len(piece) > 2 && piece[0] == '-' {
			piece = piece[2:] // -ofile
		}
		if f.mentioned(piece) && f.isWord(piece) {
			return true
		}
	}
	return false
}

func (f *finder) isWord(word string) bool {
	if shell.Known(word) {
		return !strings.Contains(word, "\n") && f.isPath(word)
	}
	if len(word) > effect.MaxPathLen {
		return false
	}
	dir, name := path.Split(text.Fold(word))
	if !mayExpandTo(name, f.name) {
		return false
	}
	if !shell.Known(strings.ReplaceAll(word, shell.Glob, "")) {
		// A variable can be any directory, but $x alone names nothing.
		return strings.Trim(name, shell.Wildcards) != ""
	}
	if shell.Known(dir) {
		return f.isPath(word[:strings.LastIndex(word, "/")+1] + filepath.Base(f.file))
	}
	return f.moved || mayExpandTo(f.spell(word), f.folded)
}

// mayExpandTo reports whether word is name if each of its wildcards is any text.
func mayExpandTo(word, name string) bool {
	glob := strings.Map(func(r rune) rune {
		if strings.ContainsRune(shell.Wildcards, r) {
			return '*'
		}
		return r
	}, word)
	return pattern.Star(glob, name)
}

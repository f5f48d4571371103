// Package script reads the files on disk that a command runs, and finds the shell text
// that make, just or a package manager would run from theirs. It runs nothing.
package script

import (
	"bytes"
	"io"
	"os"
	"path"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/secret/dotenv"
	"github.com/hooks/hooks/internal/text"
)

// What lies past these limits is not read.
const (
	// MaxSize is how much is read from the start of one file.
	MaxSize = 256 << 10

	maxLookups = 4096    // of paths, for one call
	maxWork    = 8 << 20 // bytes that are read or expanded, for one call
	maxDepth   = 64      // of includes, prerequisites or references, each
	// headSize is enough to know a binary file by.
	headSize = 512
)

// Files reads the scripts of one call. The zero value is ready.
type Files struct {
	// Written, if set, returns what the call itself puts in a file before it runs that.
	Written func(path string) (text string, ok bool)

	texts     map[string]string // by clean path; empty for what is no script
	concealed []string
	lookups   int
	work      int
}

// Read returns the text of a regular file with \n after each line, and false for any
// other file, a binary one or an empty one. Of a long file it returns the first lines.
func (f *Files) Read(name string) (string, bool) {
	// What a .env file holds must not turn up in the effects of a call.
	if !shell.Known(name) || strings.HasPrefix(name, "//") || dotenv.IsFile(name) {
		return "", false
	}
	name = path.Clean(name)
	if f.Written != nil {
		if written, ok := f.Written(name); ok {
			return written, f.spend(len(written))
		}
	}
	script, seen := f.texts[name]
	if !seen && f.work <= maxWork {
		if info := f.stat(name); info != nil && info.Mode().IsRegular() {
			script = read(name, info.Size())
		}
		if f.texts == nil {
			f.texts = map[string]string{}
		}
		f.texts[name] = script
	}
	return script, script != "" && f.spend(len(script))
}

// IsCut reports whether [Files.Read] returns only the start of a file.
func (f *Files) IsCut(name string) bool {
	info := f.stat(name)
	return info != nil && info.Size() > MaxSize
}

// stat returns nil for a file that is not there, and past the limits.
func (f *Files) stat(name string) os.FileInfo {
	f.lookups++
	// To look at a share would contact its host.
	if f.lookups > maxLookups || !shell.Known(name) || strings.HasPrefix(name, "//") {
		return nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil
	}
	return info
}

// list returns the names in a directory.
func (f *Files) list(dir string) (names []string) {
	if info := f.stat(dir); info == nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(dir) // a program that cannot list it finds no file either
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	f.lookups += len(names) / 16
	return names
}

// glob returns the files that a clean path with wildcards stands for.
func (f *Files) glob(name string) (files []string) {
	const wildcards = "*?["
	if !strings.ContainsAny(name, wildcards) || f.stat(name) != nil || !f.spend(len(name)) {
		return []string{name}
	}
	pattern := path.Base(name)
	for _, dir := range f.glob(path.Dir(name)) {
		if !strings.ContainsAny(pattern, wildcards) {
			files = append(files, path.Join(dir, pattern))
			continue
		}
		for _, entry := range f.list(dir) {
			if ok, _ := path.Match(pattern, entry); ok && entry[0] != '.' {
				files = append(files, path.Join(dir, entry))
			}
		}
	}
	return files
}

// spend reports whether n more bytes may be read or expanded.
func (f *Files) spend(n int) bool {
	f.work += n + 16
	return f.work <= maxWork
}

// find returns the first of the names that is a script in dir or, failing that, above it.
func (f *Files) find(dir string, names ...string) (file, script string, ok bool) {
	for below := ""; dir != below && shell.Known(dir); below, dir = dir, path.Dir(dir) {
		if file, script, ok = f.first(dir, names...); ok {
			return file, script, true
		}
	}
	return "", "", false
}

// first returns the first of the names that is a script in dir.
func (f *Files) first(dir string, names ...string) (file, script string, ok bool) {
	for _, name := range names {
		file = join(dir, name)
		if script, ok = f.Read(file); ok {
			return file, script, true
		}
	}
	return "", "", false
}

// read returns no more than size bytes, since a file of /proc has none and may never end.
func read(name string, size int64) string {
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()

	var data bytes.Buffer
	if _, err := io.CopyN(&data, file, min(size, headSize)); err != nil || isBinary(data.Bytes()) {
		return ""
	}
	if _, err := io.CopyN(&data, file, min(size, MaxSize)-int64(data.Len())); err != nil {
		return ""
	}
	decoded, _ := text.Decode(data.Bytes())
	// An installer has its archive after its script.
	script, _, hasMore := strings.Cut(string(decoded), "\x00")
	if hasMore || size > MaxSize {
		script = script[:strings.LastIndexByte(script, '\n')+1]
	}
	return plain(script)
}

func isBinary(head []byte) bool { return text.HasSignature(head) || text.HasNUL(head) }

// plain takes out carriage returns, and the bytes that would pass for wildcards.
func plain(script string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' {
			return -1
		}
		return r
	}, script)
}

// join returns the path that name has from dir.
func join(dir, name string) string {
	if path.IsAbs(name) || len(name) > 1 && name[1] == ':' {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// A Run is a command that takes its work from a file.
type Run struct {
	*Files
	Dir string // clean and absolute, if it is known
	// Variable returns what the environment has for a name, if that is known.
	Variable func(name string) (value string, ok bool)
}

// A line is one of a file, or several that are continued.
type line struct {
	text   string
	number int // of the first
}

// continued returns the lines of a text. One that ends in a backslash includes the next.
func continued(text string) (lines []line) {
	var start, end int
	number := 1
	for physical := range strings.Lines(text) {
		end += len(physical)
		physical = strings.TrimSuffix(physical, "\n")
		backslashes := len(physical) - len(strings.TrimRight(physical, `\`))
		if backslashes%2 == 0 || end == len(text) {
			lines = append(lines, line{strings.TrimSuffix(text[start:end], "\n"), number})
			number += strings.Count(text[start:end], "\n")
			start = end
		}
	}
	return lines
}

// oneScript returns lines of a file as one text, in which each keeps its distance from the first.
func oneScript(lines []line) string {
	var b strings.Builder
	number := lines[0].number
	for _, l := range lines {
		b.WriteString(strings.Repeat("\n", max(0, l.number-number)))
		b.WriteString(l.text + "\n")
		number = l.number + strings.Count(l.text, "\n") + 1
	}
	return b.String()
}

// Package patch reads and writes the text that an apply_patch tool takes.
package patch

import "strings"

// An Op is what a patch does to a file, as its header spells it.
type Op string

// The operations.
const (
	Add    Op = "Add File"
	Update Op = "Update File"
	Delete Op = "Delete File"
	MoveTo Op = "Move to" // the new name of the file before it
)

// A File is one header of a patch with the lines below it.
type File struct {
	Op             Op
	Path           string
	Removed, Added string // whole lines, without their marks
}

// Parse returns the files that a patch names. It reads more loosely than any
// tool does, so that no file is missed: a header may be indented or in another
// case, and one with an unknown verb keeps that as its Op.
func Parse(text string) []File {
	var files []File
	var removed, added strings.Builder
	flush := func() {
		if last := len(files) - 1; last >= 0 {
			files[last].Removed, files[last].Added = removed.String(), added.String()
			removed.Reset()
			added.Reset()
		}
	}
	for line := range strings.Lines(text) {
		header, starred := strings.CutPrefix(strings.TrimSpace(line), "***")
		if verb, path, ok := strings.Cut(header, ":"); starred && ok {
			flush()
			files = append(files, File{Op: opOf(strings.TrimSpace(verb)), Path: strings.TrimSpace(path)})
		} else if rest, ok := strings.CutPrefix(line, "+"); ok {
			added.WriteString(rest)
		} else if rest, ok := strings.CutPrefix(line, "-"); ok {
			removed.WriteString(rest)
		}
	}
	flush()
	return files
}

func opOf(verb string) Op {
	for _, op := range []Op{Add, Update, Delete, MoveTo} {
		if strings.EqualFold(verb, string(op)) {
			return op
		}
	}
	return Op(verb)
}

// String returns the patch that adds or updates f alone.
func (f File) String() string {
	marked := func(mark, lines string) string {
		return mark + strings.ReplaceAll(strings.TrimSuffix(lines, "\n"), "\n", "\n"+mark) + "\n"
	}
	body := marked("+", f.Added)
	if f.Op == Update {
		body = "@@\n" + marked("-", f.Removed) + body
	}
	return "*** Begin Patch\n*** " + string(f.Op) + ": " + f.Path + "\n" + body + "*** End Patch"
}

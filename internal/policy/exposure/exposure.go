// Package exposure works out, before a call runs, whether its output would hold a
// secret. It reads the files that the call would print, and takes their lines through
// the searches and the ranges that the call applies. It runs nothing.
package exposure

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A source is text that a call would print, less what its filters drop.
type source struct {
	files       selection // unless it is the environment
	environment bool
	filters     []filter
}

// A line is a line of a source, or what filters have left of one.
type line struct {
	number int
	text   string
	masked string // the whole line, as the model may see it
}

func (l line) showsSecret() bool { return !strings.Contains(l.masked, l.text) }

// A Finding is a secret that a call would show.
type Finding struct {
	Variable string // of the environment
	Path     string // or else a file,
	Line     int    // and the number of its line, from 1
}

// String says where the secret is.
func (f Finding) String() string {
	if f.Variable != "" {
		return "the variable " + f.Variable
	}
	return fmt.Sprintf("line %d of %s", f.Line, filepath.FromSlash(f.Path))
}

// Secrets says what a secret is, and where the environment's are.
type Secrets struct {
	Mask    func(text string) string
	Environ []string // as [os.Environ] gives it
}

// Find returns the first secret that the call would show. The error is the context's.
func (s Secrets) Find(ctx context.Context, c Call) (f Finding, found bool, err error) {
	w := newWalker(ctx)
	for _, src := range c.sources() {
		if src.environment {
			if l, ok := firstShown(s.variables(), src.filters); ok {
				name, _, _ := strings.Cut(s.Environ[l.number-1], "=")
				return Finding{Variable: name}, true, nil
			}
			continue
		}
		for path, text := range w.read(src.files) {
			lines := s.lines(text)
			if l, ok := firstShown(lines, src.filtersFor(path)); ok {
				return Finding{Path: path, Line: l.number}, true, nil
			}
		}
	}
	return Finding{}, false, ctx.Err()
}

// filtersFor adds that a search of a directory puts the path before each line.
func (src source) filtersFor(path string) []filter {
	if !src.files.tree || len(src.filters) < 2 {
		return src.filters
	}
	return slices.Insert(slices.Clone(src.filters), 1, prefix(filepath.ToSlash(path)+":"))
}

func firstShown(lines []line, filters []filter) (line, bool) {
	for _, apply := range filters {
		lines = apply(lines)
	}
	i := slices.IndexFunc(lines, line.showsSecret)
	if i < 0 {
		return line{}, false
	}
	return lines[i], true
}

func (s Secrets) variables() []line {
	lines := make([]line, len(s.Environ))
	for i, pair := range s.Environ {
		lines[i] = line{number: i + 1, text: pair, masked: s.Mask(pair)}
	}
	return lines
}

// lines returns the lines of a text, or none if it has no secret. The text is masked
// whole, since a line of a private key does not give itself away.
func (s Secrets) lines(text string) (lines []line) {
	masked := s.Mask(text)
	if masked == text {
		return nil
	}
	kept := map[string]bool{}
	for l := range strings.SplitSeq(masked, "\n") {
		kept[l] = true
	}
	for text := range strings.Lines(text) {
		text = strings.TrimSuffix(text, "\n")
		l := line{number: len(lines) + 1, text: text, masked: text}
		if !kept[text] {
			l.masked = s.Mask(text)
		}
		if !kept[text] && l.masked == text {
			l.masked = ""
		}
		lines = append(lines, l)
	}
	return lines
}

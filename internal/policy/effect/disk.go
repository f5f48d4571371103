package effect

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/policy/script"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/policy/sql"
	"github.com/hooks/hooks/internal/secret/redact"
)

// This file reads the scripts on disk that a call runs. Their effects join the
// call's, each with its place. Only what is certain counts in them.

// Load implements [shell.Follower].
func (r *reader) Load(file string) (string, bool) {
	if r.repeatsItself() {
		return "", false
	}
	return r.scripts().Read(file)
}

func (r *reader) scripts() *script.Files {
	if r.files == nil {
		r.files = &script.Files{Written: func(file string) (string, bool) { return r.step.Replaced(file) }}
		r.masker = sync.OnceValue(r.newMasker)
	}
	return r.files
}

// newMasker returns nil if the scripts hold no secret.
func (r *reader) newMasker() *redact.Redactor {
	secrets := r.files.Secrets()
	if len(secrets) == 0 {
		return nil
	}
	for _, secret := range secrets {
		secrets = append(secrets, strings.ToLower(secret)) // as the effects spell a host or a statement
	}
	return redact.New().With(secrets...)
}

// Mask returns text about the call without the secrets that its scripts keep in variables.
func (r *Reading) Mask(text string) string {
	if r.masker == nil || r.masker() == nil {
		return text
	}
	return r.masker().String(text)
}

// ReadsScripts reports whether any script was looked for on disk.
func (r *Reading) ReadsScripts() bool { return r.masker != nil }

// repeatsItself reports whether the command is run by a file that the same command runs.
func (r *reader) repeatsItself() bool {
	for runner := range r.Runners(r.step.Place) {
		if runner.dir == r.dir && slices.Equal(runner.Line, r.step.Words) {
			return true
		}
	}
	return false
}

// inFile reports whether a script on disk is being read.
func (r *reader) inFile() bool { return r.listing.Place() != nil }

// readFile adds the effects of a file that the command runs as code or as statements.
func (r *reader) readFile(file string, language role) {
	switch language {
	case roleQuery:
		for _, name := range r.expanded([]string{file}) {
			r.queryFile(name)
		}
	case roleShell:
		if text, ok := r.Load(file); ok {
			r.launch.Excerpts = append(r.launch.Excerpts, shell.Excerpt{Path: file, Line: 1, Text: text})
		}
	case roleCode, rolePerl:
		if text, ok := r.Load(file); ok {
			r.codeExcerpt(shell.Excerpt{Path: file, Line: 1, Text: text}, language)
		}
	}
}

// readPython adds the effects of a Python program that is not named by its path: the
// module of python -m, or the bare name of a file, as in uv run x.py.
func (r *reader) readPython(c *Command) {
	switch {
	case c.hasTrait("module") && c.inner != nil:
		module := r.listing.Locate(r.dir, strings.ReplaceAll(c.inner[0], ".", "/"))
		r.readFile(module+".py", roleCode)
		r.readFile(module+"/__main__.py", roleCode)
	case c.root == nil && r.step.Inner && path.Ext(c.Line[0]) == ".py" && !strings.Contains(c.Line[0], "/"):
		r.script(c.Line[0], roleCode)
	}
}

// codeExcerpt adds the effects of code from a file.
func (r *reader) codeExcerpt(x shell.Excerpt, language role) {
	outer := r.dir
	r.dir = cmp.Or(x.Dir, r.dir)
	defer func() { r.dir = outer }()

	s := newSnippet(x.Text, language)
	s.marksUnknown = true
	first := len(r.Effects)
	r.inText(x, func(at *cursor) {
		for i, t := range s.tokens {
			if t.isName() {
				at.read(t.offset, func() { r.token(s, i, language) })
			}
		}
		r.addUploadsOfFile(x.Text, first)
	})
}

// A cursor goes through a file that is no shell script.
type cursor struct {
	*reader
	file, text   string
	offset, line int
}

func (r *reader) inText(x shell.Excerpt, read func(*cursor)) {
	start := &cursor{reader: r, file: x.Path, text: x.Text, line: x.Line}
	r.listing.Within(r.step.At(x.Path, x.Line), func() { read(start) })
}

// read calls add for what stands at an offset. The commands that it starts stand there too.
func (c *cursor) read(offset int, add func()) {
	offset = max(c.offset, min(offset, len(c.text)))
	if lines := strings.Count(c.text[c.offset:offset], "\n"); lines > 0 {
		c.line += lines
		c.listing.MoveTo(c.line)
	}
	c.offset = offset

	before := len(c.launch.Scripts)
	add()
	for _, started := range c.launch.Scripts[before:] {
		x := shell.Excerpt{Path: c.file, Line: c.line, Text: started, Dir: c.dir}
		c.launch.Excerpts = append(c.launch.Excerpts, x)
	}
	c.launch.Scripts = c.launch.Scripts[:before]
}

// maxIncludes bounds the files of statements inside one another.
const maxIncludes = 16

// queryFile adds the statements of a file that is given to a database.
func (r *reader) queryFile(file string) {
	if len(r.including) == maxIncludes || slices.Contains(r.including, shell.Clean(file)) {
		return
	}
	text, ok := r.Load(file)
	if !ok {
		return
	}
	if r.scripts().IsCut(file) { // the last statement may lack its WHERE
		text = text[:strings.LastIndexByte(text, ';')+1]
	}
	r.including = append(r.including, shell.Clean(file))
	r.inText(shell.Excerpt{Path: file, Line: 1, Text: text}, func(at *cursor) {
		statements := r.statements(text)
		slices.SortStableFunc(statements, func(a, b sql.Statement) int { return a.Offset - b.Offset })
		for _, statement := range statements {
			at.read(statement.Offset, func() { r.addStatement(statement) })
		}
	})
	r.including = r.including[:len(r.including)-1]
}

// include adds the statements of a file that another statement names. Clients differ in
// whether they look in the working directory or beside the file that names it.
func (r *reader) include(name string) {
	if r.seen != nil {
		return
	}
	dirs := []string{r.dir}
	if n := len(r.including); n > 0 && path.Dir(r.including[n-1]) != r.dir {
		dirs = append(dirs, path.Dir(r.including[n-1]))
	}
	for _, dir := range dirs {
		r.queryFile(r.listing.Locate(dir, name))
	}
}

// queryInput adds the statements on a command's standard input.
func (r *reader) queryInput(in shell.Stream) {
	if r.seen != nil {
		return // they are the same however the options are read
	}
	if in.File != "" {
		r.readFile(in.File, roleQuery)
		return
	}
	r.query(in.Text)
	if feeders := r.feeders(r.by); in.Text == shell.Unknown && len(feeders) > 0 && feeders[0].Program == "cat" {
		for _, operand := range feeders[0].operands {
			r.readFile(r.Locate(feeders[0], operand), roleQuery)
		}
	}
}

// querySubstituted adds the statements of the files that c prints, if the command around it
// gives them to a database, as in psql -c "$(cat x.sql)".
func (r *reader) querySubstituted(c *Command) {
	if c.Program != "cat" || r.step.Into < 0 || r.Commands[r.step.Into].client == nil {
		return
	}
	r.by = r.Commands[r.step.Into].client
	for _, operand := range c.operands {
		r.readFile(r.listing.Locate(r.dir, operand), roleQuery)
	}
	r.by = c
}

// Shows reports whether an effect is one to list for people and for hooks. A file
// that is no script may be run as one, and its lines must not be repeated.
func (e *Effect) Shows() bool {
	return e.Place == nil || e.Kind != Set && (e.Kind != Run || e.By.root != nil || isProgramPath(e.By.Line[0]))
}

func isProgramPath(word string) bool { return strings.HasPrefix(word, "./") || path.Ext(word) == ".sh" }

// A blindSpot is a command of a file that runs code which is not known.
type blindSpot struct {
	exec  Effect
	inner bool     // another command runs it
	outer *Command // the one that is written in the file, and leads to it
}

// host returns where the code comes from, if the same statement downloads it, as
// curl | sh does. A download elsewhere in a file says nothing about it.
func (b *blindSpot) host() string {
	if by := b.exec.By; by.host != "" && (b.inner || by.root != nil) {
		return by.host
	}
	for _, given := range b.outer.Given {
		if given.host != "" && b.outer.root != nil {
			return given.host
		}
	}
	return ""
}

// Runners yields the command that runs the file of a place, then the one that runs
// the file of that command, and so on up to one that the call spells out.
func (r *Reading) Runners(at *shell.Place) iter.Seq[*Command] {
	return func(yield func(*Command) bool) {
		for at != nil && yield(r.Commands[at.By]) {
			at = r.Listing.Commands[at.By].Place
		}
	}
}

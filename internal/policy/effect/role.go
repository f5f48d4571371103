package effect

import (
	"cmp"
	"os"
	"path"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// This file has the effects of a word in each role.

// A role is what a program does with a word. The table explains each.
type role string

const (
	roleText           role = "TEXT"
	roleRead           role = "READ"
	roleWrite          role = "WRITE"
	roleEdit           role = "EDIT"
	roleEmpty          role = "EMPTY"
	roleVariable       role = "VARIABLE"
	roleDelete         role = "DELETE"
	roleMove           role = "MOVE"
	roleInto           role = "INTO"
	roleUnpack         role = "UNPACK"
	roleTracked        role = "TRACKED"
	roleRevision       role = "REVISION"
	roleData           role = "DATA"
	roleGlob           role = "GLOB"
	roleAny            role = "ANY"
	roleDir            role = "DIR"
	roleURL            role = "URL"
	roleSave           role = "SAVE"
	roleRemote         role = "REMOTE"
	roleSocket         role = "SOCKET"
	roleScript         role = "SCRIPT"
	roleArguments      role = "ARGS"
	roleCommand        role = "COMMAND"
	roleJoined         role = "JOINED"
	roleShellArguments role = "SHELLARGS"
	roleSplit          role = "SPLIT"
	roleShell          role = "SHELL"
	roleConfig         role = "CONFIG"
	roleCode           role = "CODE"
	rolePerl           role = "PERL"
	roleAwk            role = "AWK"
	roleSed            role = "SED"
	rolePatch          role = "PATCH"
	roleQuery          role = "QUERY"
)

// startsCommand reports whether the word and all that follow are something to run.
func (r role) startsCommand() bool {
	return r == roleCommand || r == roleJoined || r == roleShellArguments
}

// use adds the effects of one word.
func (r *reader) use(word string, s slot) {
	if (s.role == roleRead || s.role == roleMove) && r.remote(word) {
		return
	}
	switch s.role {
	case roleRead:
		r.file(word, Effect{Kind: Read, Tree: s.tree})
	case roleWrite:
		r.file(word, Effect{Kind: Write, Tree: s.tree})
	case roleEdit:
		r.file(word, Effect{Kind: Read})
		r.file(word, Effect{Kind: Write})
	case roleEmpty:
		r.file(word, Effect{Kind: Delete, Through: true})
	case roleVariable:
		r.Reveal(word)
	case roleDelete:
		r.file(word, Effect{Kind: Delete, Tree: s.tree})
	case roleMove:
		r.file(word, Effect{Kind: Read, Tree: true})
		r.file(word, Effect{Kind: Write, Tree: true, Moved: true})
	case roleUnpack:
		r.file(word+"/"+Some, Effect{Kind: Write, Guessed: true})
	case roleTracked:
		if r.by.given("--") || word != Some && r.exists(word) { // git prints such a word for a branch
			r.file(word, Effect{Kind: Write, Tree: true})
		}
	case roleRevision:
		if colon := strings.LastIndex(word, ":"); colon >= 0 || !r.by.hasTrait("names") {
			r.file(word[colon+1:], Effect{Kind: Read})
		}
	case roleGlob:
		r.glob(word)
	case roleSed:
		r.sed(word)
	case roleData:
		i := strings.IndexAny(word, "@<")
		if i == 0 || i > 0 && (word[i-1] == '=' || !strings.ContainsAny(word[:i], "={ ")) {
			name, _, _ := strings.Cut(word[i+1:], ";")
			r.file(name, Effect{Kind: Read})
		}
	case roleURL:
		r.url(word, false)
	case roleSave:
		r.url(word, false)
		name, _, _ := strings.Cut(strings.ReplaceAll(word, shell.GlobOne, "?"), "?")
		r.file("./"+path.Base(name), Effect{Kind: Write})
	case roleRemote:
		if isRemote(word) {
			r.url(word, false)
		}
	case roleSocket:
		r.socket(word)
	case roleScript:
		r.script(word, r.by.program.input)
	case roleShell:
		r.launch.Scripts = append(r.launch.Scripts, word)
	case roleConfig:
		r.gitConfig(word)
	case roleCode, rolePerl, roleAwk:
		r.code(word, s.role)
	case rolePatch:
		for _, p := range patched(word) {
			r.file(p.Name, Effect{Kind: p.Kind, Moved: p.Moved, Replaces: p.Replaces})
		}
	case roleQuery:
		r.query(word)
	}
}

// glob adds the files that a search is narrowed to.
func (r *reader) glob(pattern string) {
	if strings.HasPrefix(pattern, "!") {
		return
	}
	names, ok := shell.Braces(pattern)
	if !ok {
		r.doubt("its braces expand to too many words")
	}
	for _, name := range names {
		r.file(shell.Pattern(name), Effect{Kind: Read})
	}
}

func (r *reader) exists(word string) bool {
	if !shell.Known(word) || r.full() {
		return !strings.ContainsAny(word, shell.Variables)
	}
	_, err := os.Lstat(r.listing.Locate(r.dir, word))
	return err == nil
}

// isRemote reports whether word is a URL, or host:path as scp reads it.
func isRemote(word string) bool {
	before, _, ok := strings.Cut(word, ":")
	return ok && len(before) > 1 && !strings.Contains(before, "/")
}

// remote adds the host of word, if the program copies between machines and
// word is on another one.
func (r *reader) remote(word string) bool {
	if r.by == nil || r.by.program == nil || !r.by.program.has("remote") || !isRemote(word) {
		return false
	}
	r.url(word, false)
	return true
}

// script adds the effects of a file that is run as code in a language.
func (r *reader) script(word string, language role) {
	if strings.Contains(word, "://") {
		r.url(word, false)
		r.Execute("")
		return
	}
	r.file(word, Effect{Kind: Read})
	located := r.listing.Locate(r.dir, word)
	r.Execute(located)
	if text, ok := r.step.Written(located); ok && language != "" {
		r.feed(shell.Stream{Text: text}, language)
	}
	if _, replaced := r.step.Replaced(located); !replaced && r.seen == nil && !r.by.hasTrait("parses") {
		r.readFile(located, language)
	}
}

// guess adds what a program that is not known may do with its arguments.
func (r *reader) guess(arguments []string) {
	for _, word := range arguments {
		if _, value, ok := strings.Cut(word, "="); ok && !strings.Contains(word[:len(word)-len(value)], "/") {
			word = value
		}
		switch {
		case isOption(word) || strings.ContainsAny(word, " \n") && (!shell.Known(word) || !r.exists(word)): // prose
		case strings.Contains(word, "://"):
			r.url(word, true)
		default:
			r.file(strings.TrimPrefix(word, "@"), Effect{Kind: Read, Guessed: true})
		}
	}
}

// gitConfig adds what git runs because of a setting name=value.
func (r *reader) gitConfig(setting string) {
	name, value, _ := strings.Cut(setting, "=")
	name = strings.ToLower(name)
	alias, isAlias := strings.CutPrefix(name, "alias.")
	script, isScript := strings.CutPrefix(value, "!")
	switch {
	case isAlias:
		if !isScript {
			script = "git " + script
		}
		for i, word := range r.step.Words {
			if strings.EqualFold(word, alias) {
				script += " " + shell.Join(r.step.Words[i+1:])
				break
			}
		}
	case !isScript && !listed(name,
		"core.sshcommand core.pager core.editor core.fsmonitor sequence.editor diff.external"):
		return
	}
	r.launch.Scripts = append(r.launch.Scripts, script)
}

// socket adds the effects of one of socat's addresses.
func (r *reader) socket(address string) {
	kind, rest, _ := strings.Cut(address, ":")
	rest, _, _ = strings.Cut(rest, ",")
	switch kind = strings.ToLower(kind); {
	case listed(kind, "exec system shell"):
		r.launch.Scripts, r.launch.Hidden = append(r.launch.Scripts, cmp.Or(rest, "sh")), true
	case listed(kind, "file open gopen"):
		r.file(rest, Effect{Kind: Read})
	case strings.HasPrefix(kind, "tcp") || strings.HasPrefix(kind, "udp") || strings.Contains(kind, "ssl"):
		r.url(rest, false)
	case rest == "":
		r.file(address, Effect{Kind: Read, Guessed: true})
	}
}

// Package effect reads a tool call into what it would do: the files it reads,
// writes and deletes, the hosts it contacts, and the programs it runs.
//
// What a tool or a program does is data: tool.go and programs.txt hold the
// tables. Nothing is run. The disk is consulted for the scripts that a call runs,
// and where the meaning of an operand depends on it.
package effect

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/powershell"
	"github.com/hooks/hooks/internal/policy/script"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/policy/sql"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/text"
)

// Past these limits a call is in doubt.
const (
	maxEffects   = 10000
	maxOptions   = 1000      // of one command
	maxPaths     = 1000      // each costs system calls
	maxPathBytes = 128 << 10 // in all paths together
	maxGlobs     = 256       // paths with wildcards, which cost the most to match
	maxGlobLen   = 512
	// MaxDepth is the most elements that one path may have.
	MaxDepth = 128
	// MaxPathLen is the length of the longest path that is read.
	MaxPathLen = 4096
)

// A Kind is a kind of effect, named as in a rule.
type Kind string

// The kinds, each with what its target is.
const (
	Read   Kind = "read"   // a path
	Write  Kind = "write"  // a path
	Delete Kind = "delete" // a path
	Fetch  Kind = "fetch"  // a host
	Exec   Kind = "exec"   // the host from which code is downloaded and run
	Run    Kind = "run"    // a command line
	Query  Kind = "query"  // a statement for a database, in lower case
	Set    Kind = "set"    // NAME=value
	Print  Kind = "print"  // the name of a variable whose value is shown
	Send   Kind = "send"   // who or where data goes: an address, an account, a channel, a URL
	Change Kind = "change" // what is changed for good outside the file system

	Destroy Kind = "destroy" // the kind of thing that a tool deletes on a server, as "repository"
)

// OnPath reports whether the target of such an effect is a path.
func (k Kind) OnPath() bool { return k == Read || k == Write || k == Delete }

// An Effect is one thing that a call would do.
type Effect struct {
	Kind Kind
	// Target may have [shell.Wildcards]. A path is as [shell.Listing.Locate] gives it.
	Target string
	// Address is the URL of a fetch or a send, as it is written, if that has one.
	Address string

	Tree     bool // it reaches all that is below the path
	Moved    bool // a write that takes the path away
	Replaces bool // a write that puts new contents in place of all that the file held
	Through  bool // a delete of the contents, which goes through a link
	Guessed  bool // no table says so: it can stop a call, and never approves one

	By     *Command // nil for the tool itself, or a redirection
	Source string   // the shell text that causes it, if any
	// Place is set if a script on disk has the effect. It then counts only where it is certain.
	Place *shell.Place
}

// Removes reports whether the path would be gone afterwards.
func (e *Effect) Removes() bool { return e.Kind == Delete && !e.Through || e.Moved }

// Shown returns the target for people. The path of a directory that is reached with all
// below it ends in a slash.
func (e *Effect) Shown() string {
	target := e.Target
	if e.Kind.OnPath() {
		if target = shell.Clean(target); e.Tree && target != "/" && e.mayBeDir(target) {
			target += "/"
		}
	}
	return shell.Show(target)
}

// mayBeDir takes a path that is not there for a directory only if a tree is deleted at it.
func (e *Effect) mayBeDir(path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return e.Kind == Delete || !shell.Known(path)
}

// Command returns the shell text that causes the effect, for people.
func (e *Effect) Command() string { return shell.Show(e.Source) }

// A Reading is all that a call would do, as far as its text tells.
type Reading struct {
	Effects  []Effect
	Commands []*Command
	// Listing is what the shell's reader found. Its commands are those of Commands, in order.
	Listing *shell.Listing
	// Code holds what it gives interpreters, of which only the plain cases are read.
	Code []string
	// Doubt says why Effects may not be all, and Unsure is a lesser doubt, as
	// in a [shell.Listing].
	Doubt, Unsure string

	windows bool // it names a program of Windows, or a path on a drive
	// masker knows the secrets of the scripts on disk. It is nil if the call runs none.
	masker func() *redact.Redactor
}

// Of reads the effects of a call from its input.
func Of(in *Input) *Reading {
	r := &reader{Reading: Reading{Doubt: in.Doubt}, keepsInput: in.masked}
	r.listing = shell.Listing{Follower: r, Home: Home()}
	r.Listing = &r.listing
	if in.HasCommand {
		r.Commands = make([]*Command, 0, 4)
		r.Effects = make([]Effect, 0, 4)
	}
	r.listing.Dir = shell.Clean(r.listing.Locate(filepath.ToSlash(in.Dir), in.WorkDir))
	for _, p := range in.Paths {
		name := p.Name
		if p.Glob {
			name = shell.Pattern(name)
		}
		r.add(Effect{
			Kind:     p.Kind,
			Target:   r.listing.Locate(r.listing.Dir, name),
			Tree:     p.Tree,
			Moved:    p.Moved,
			Replaces: p.Replaces,
			Guessed:  p.Guessed,
		})
	}
	r.dir = r.listing.Dir
	for _, url := range in.URLs {
		r.url(url, false)
	}
	for _, url := range in.GuessedURLs {
		r.url(url, true)
	}
	for _, target := range in.targets {
		r.add(target)
	}
	r.addOnServers(in)
	for _, code := range in.Code {
		r.code(code, roleCode)
	}
	for _, script := range r.launch.Scripts {
		r.listing.AddScript(script)
	}
	in.AddCommands(&r.listing)
	r.finish()
	return &r.Reading
}

// Home returns the home directory with forward slashes, or "".
func Home() string {
	home, err := text.ExpandHome("~")
	if err != nil {
		return "" // ~ is then a directory that is not known
	}
	return filepath.ToSlash(home)
}

// A reader collects effects. It is the [shell.Follower] of its own listing.
type reader struct {
	Reading
	Programs
	listing       shell.Listing
	typed, onDisk usage               // of the limits: scripts on disk have their own
	files         *script.Files       // nil until one is read
	including     []string            // the files of statements that are being read, outermost first
	keepsInput    bool                // see [Command.Input]
	toolDialect   *sql.Dialect        // of what the tool itself gives a database, if it is known
	session       *powershell.Session // nil until PowerShell is read

	// The command that is being read.
	step   *shell.Step
	by     *Command
	outer  *Command // by, or the command that runs it in the same statement
	source string
	dir    string
	launch shell.Launch
	// seen holds its effects while it is read in another way.
	seen map[Effect]bool
	// elsewhere is set if it has the environment of a deployment.
	elsewhere bool

	archives map[string][]string // by clean path: the directories that are packed in the file

	projects   map[string]string // by directory
	downloads  map[string]string // by clean path: the host that the file came from
	host       string            // the first that the call surely contacts
	blind      *Effect           // the first place that runs code which is not known
	blindSpots []blindSpot       // all such places in scripts on disk
}

// A usage says how much has been found so far.
type usage struct{ effects, paths, pathBytes, globs int }

func (r *reader) used() *usage {
	if r.inFile() {
		return &r.onDisk
	}
	return &r.typed
}

func (r *reader) doubt(why string) {
	if r.Doubt == "" && !r.inFile() {
		r.Doubt = why
	}
}

func (r *reader) add(e Effect) {
	if r.seen != nil {
		if !r.isNew(&e) {
			return
		}
		e.Guessed = true
	}
	if e.Guessed && r.inFile() || e.Kind.OnPath() && !r.admit(&e) {
		return
	}
	if r.used().effects == maxEffects {
		r.doubt("it does too many things")
		return
	}
	r.used().effects++
	r.windows = r.windows || shell.OnDrive(e.Target)
	e.Place = cmp.Or(e.Place, r.listing.Place())
	if e.Source == "" {
		e.By, e.Source = r.by, r.source
	}
	r.Effects = append(r.Effects, e)
}

// admit reports whether the path of e is within the limits.
func (r *reader) admit(e *Effect) bool {
	known := len(e.Target) <= MaxPathLen && shell.Known(e.Target)
	if len(e.Target) > MaxPathLen || !known && len(e.Target) > maxGlobLen || strings.Count(e.Target, "/") > MaxDepth {
		if !e.Guessed { // else it is no path at all
			r.doubt("a path in it is too long")
		}
		return false
	}
	u := r.used()
	if r.inFile() && (e.Target == shell.Unknown && !e.Tree || !known && u.globs == maxGlobs) {
		return false // it would only crowd out the paths that are certain
	}
	u.paths++
	u.pathBytes += len(e.Target)
	if !known && len(e.Target) > 1 {
		u.globs++
	}
	if r.full() {
		r.doubt("it names too many paths")
	}
	return !r.full()
}

func (r *reader) full() bool {
	u := r.used()
	return u.paths > maxPaths || u.pathBytes > maxPathBytes || u.globs > maxGlobs
}

// file adds e for the file that word names, unless that is no real file.
func (r *reader) file(word string, e Effect) {
	if word == "" || word == "-" || r.full() {
		return
	}
	e.Target = r.listing.Locate(r.dir, word)
	path := shell.Clean(e.Target)
	switch device, isDevice := strings.CutPrefix(path, "/dev/"); {
	case !isDevice || e.Removes():
	case strings.HasPrefix(device, "tcp/") || strings.HasPrefix(device, "udp/"):
		host, _, _ := strings.Cut(device[len("tcp/"):], "/")
		r.fetch(host, false)
		return
	case listed(device, "null zero random urandom tty stdin stdout stderr") || strings.HasPrefix(device, "fd/"):
		return
	}
	r.share(e.Target)
	if host := r.downloads[path]; host != "" && r.by != nil && (e.Kind == Read || e.Moved) {
		r.by.host = host
	}
	r.add(e)
}

func (r *reader) fetch(host string, guessed bool) {
	r.add(Effect{Kind: Fetch, Target: host, Guessed: guessed})
	if guessed || r.seen != nil {
		return
	}
	if r.host == "" {
		r.host = host
	}
	if r.by != nil {
		r.by.host = host
	}
}

// Open implements [shell.Follower].
func (r *reader) Open(path string, how shell.Access, source string) {
	kind := [...]Kind{shell.Reads: Read, shell.Writes: Write, shell.Replaces: Write, shell.Empties: Delete}[how]
	by, outer := r.by, r.source
	r.by, r.source = nil, source
	r.file(path, Effect{Kind: kind, Replaces: how == shell.Replaces, Through: how == shell.Empties})
	r.by, r.source = by, outer
}

// Reveal implements [shell.Follower].
func (r *reader) Reveal(name string) { r.add(Effect{Kind: Print, Target: name}) }

// Set implements [shell.Follower].
func (r *reader) Set(name, value, source string) bool {
	r.add(Effect{Kind: Set, Target: name + "=" + value, Source: source})
	return listed(name, "EDITOR VISUAL PAGER BROWSER GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER GIT_SSH_COMMAND "+
		"GIT_EXTERNAL_DIFF RSYNC_RSH")
}

// Execute implements [shell.Follower].
func (r *reader) Execute(path string) {
	if path == "" && r.inFile() {
		exec := Effect{Kind: Exec, By: r.by, Source: r.source, Place: r.listing.Place()}
		r.blindSpots = append(r.blindSpots, blindSpot{exec, r.step.Inner, r.outer})
	} else if path == "" {
		r.blind = cmp.Or(r.blind, &Effect{Kind: Exec, By: r.by, Source: r.source})
	} else if host := r.origin(shell.Clean(path)); host != "" {
		r.add(Effect{Kind: Exec, Target: host})
	}
}

// origin returns the host that the file at path comes from in this call, or "".
// One that is not there yet may come out of an archive.
func (r *reader) origin(path string) string {
	for file, host := range r.downloads {
		dir, unpacked := strings.CutSuffix(file, Some)
		if file == path || unpacked && strings.HasPrefix(path, dir) && !r.exists(path) {
			return host
		}
	}
	return ""
}

// downloaded notes that the file at path holds what came from host.
func (r *reader) downloaded(path, host string) {
	if r.downloads == nil {
		r.downloads = map[string]string{}
	}
	r.downloads[shell.Clean(path)] = host
}

// finish draws the conclusions that need the whole call. Where it both
// downloads and runs code that it does not show, the one is taken to be the
// other, by whatever road it gets there.
func (r *reader) finish() {
	if r.blind != nil && r.host != "" {
		r.blind.Target = r.host
		r.add(*r.blind)
	}
	for _, spot := range r.blindSpots {
		if spot.exec.Target = spot.host(); spot.exec.Target != "" {
			r.Effects = append(r.Effects, spot.exec)
		}
	}
	r.loadExported()
	r.sendSourced()
	r.addUploads()
	r.Effects = slices.DeleteFunc(r.Effects, func(e Effect) bool {
		return e.Kind == Print && e.By != nil && e.By.consumed
	})
	r.doubt(r.listing.Doubt)
	r.Unsure = r.listing.Unsure
}

// listed reports whether word is in a list that is separated by spaces.
func listed(word, list string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

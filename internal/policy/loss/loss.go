// Package loss finds where a tool call would cost the user a secret: by writing the
// mask in its place, by replacing the .env file that holds it, or by giving the mask
// to a program or a service as if it were the secret.
package loss

import (
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/dotenv"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
)

// A Kind is a way to lose a secret.
type Kind uint8

// The kinds of loss.
const (
	None        Kind = iota
	Overwritten      // the mask is written to a file that has a secret
	Unmatched        // an edit looks for the mask where the file has a secret
	Replaced         // a .env file is replaced by one that lacks a secret or a local setting of it
	Sent             // the mask is passed on as the value of a secret
)

// A Loss is what was found.
type Loss struct {
	Kind Kind
	Path string // of the file with the secret, if there is one
	From string // the file in which the mask stands, if it is not in the call
}

// A Call is a tool call with what it would do.
type Call struct {
	*effect.Reading
	Tool *tool.Tool
	Args string // JSON that passed rawjson.Check
}

// Possible reports, without reading a file, whether [Find] may find anything.
func Possible(c Call) bool {
	return redact.HasMask(c.Args) || slices.ContainsFunc(c.Commands, (*effect.Command).AppliesDiff) ||
		slices.ContainsFunc(c.Effects, func(e effect.Effect) bool { return e.Replaces })
}

// Find returns the gravest loss of a call. Redactor returns what masks the text that
// the model is given. It is called only where a mask is in play.
func Find(c Call, redactor func() *redact.Redactor) Loss {
	f := finder{Call: c, redactor: redactor, files: map[string]string{}}
	for _, find := range []func() Loss{f.inArguments, f.inDiffs, f.inCopies, f.replacedEnv, f.sent} {
		if found := find(); found.Kind != None {
			return found
		}
	}
	return Loss{}
}

type finder struct {
	Call
	redactor func() *redact.Redactor
	files    map[string]string // the text of those that were read
	held     int               // bytes, in those
}

// maxHeld bounds the bytes of files that are kept for a second look.
const maxHeld = 4 * rawjson.MaxSize

// read returns the text of a file. It is empty if the file is new, or is none that
// the model can have read.
func (f *finder) read(target string) string {
	name := shell.Clean(target)
	if content, ok := f.files[name]; ok || !shell.Known(name) {
		return content
	}
	data, err := safefile.Read(name, rawjson.MaxSize)
	if err != nil {
		data = nil
	}
	data, _ = text.Decode(data)
	content := string(data)
	if f.held += len(content); f.held <= maxHeld {
		f.files[name] = content
	}
	return content
}

// targets returns the files that the call replaces, and sources those that it reads.
func (f *finder) targets() []string {
	return f.paths(func(e effect.Effect) bool { return e.Replaces })
}

func (f *finder) sources() []string {
	return f.paths(func(e effect.Effect) bool { return e.Kind == effect.Read || e.Moved })
}

func (f *finder) paths(fits func(effect.Effect) bool) (paths []string) {
	for _, e := range f.Effects {
		if fits(e) && shell.Known(e.Target) {
			paths = append(paths, shell.Clean(e.Target))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// inCopies finds a file with the mask that takes the place of one with the secret.
// The call may pass it through any program, so each file that it reads counts.
func (f *finder) inCopies() Loss {
	targets := slices.DeleteFunc(f.targets(), func(target string) bool { return f.read(target) == "" })
	if len(targets) == 0 {
		return Loss{}
	}
	for _, source := range f.sources() {
		content := f.read(source)
		if !strings.Contains(content, redact.Mask) {
			continue
		}
		for _, target := range targets {
			if target != source && f.redactor().IsMaskedCopy(content, f.read(target)) {
				return Loss{Kind: Overwritten, Path: target, From: source}
			}
		}
	}
	return Loss{}
}

// replacedEnv finds a .env file that is replaced, with something to keep that is neither
// in the call nor in another file that it reads. A sample keeps nothing.
func (f *finder) replacedEnv() Loss {
	for _, target := range f.targets() {
		if !dotenv.IsFile(target) {
			continue
		}
		lost := slices.DeleteFunc(f.toKeep(target), func(secret string) bool {
			return strings.Contains(f.Args, strings.Trim(rawjson.Quote(secret), `"`))
		})
		for _, source := range f.sources() {
			if source != target && len(lost) > 0 && !dotenv.IsSample(path.Base(source)) {
				content := f.read(source)
				lost = slices.DeleteFunc(lost, func(secret string) bool { return strings.Contains(content, secret) })
			}
		}
		if len(lost) > 0 {
			return Loss{Kind: Replaced, Path: target}
		}
	}
	return Loss{}
}

// toKeep returns the secrets of a .env file. Not every secret can be told by its looks, so
// where there seems to be none, it returns the settings of a file that is not usually committed.
func (f *finder) toKeep(file string) []string {
	content := f.read(file)
	kept := dotenv.InFile(content)
	if name := path.Base(file); len(kept) > 0 || name != ".env" && path.Ext(name) != ".local" {
		return kept
	}
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if _, value, _ := strings.Cut(line, "="); value != "" && line[0] != '#' {
			kept = append(kept, line)
		}
	}
	return kept
}

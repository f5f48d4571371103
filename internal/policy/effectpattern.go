package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/text"
)

var effectKinds = [...]effect.Kind{
	effect.Read, effect.Write, effect.Delete, effect.Fetch, effect.Exec, effect.Run, effect.Query,
	effect.Set, effect.Print, effect.Send, effect.Change, effect.Destroy,
}

// A kindSet holds kinds of effect, as bits in the order of effectKinds.
type kindSet uint16

func kindBit(kind effect.Kind) kindSet {
	if i := slices.Index(effectKinds[:], kind); i >= 0 {
		return 1 << i
	}
	return 0
}

// An effectPattern is a rule such as @read(.env).
type effectPattern struct {
	kind    effect.Kind // the first that it names
	kinds   kindSet     // all that it is about
	pattern string      // empty for every such effect
	byText  string
	// overwrites narrows @write to the replacement of all that a file on disk holds.
	overwrites bool

	// A process may judge just one call, so a pack's patterns are compiled only
	// when an effect might match them.
	lazy     bool
	programs string // text that holds the name of any program that might
	sketch   sketch // of those programs
	once     sync.Once

	// One of the first three is set, or none.
	files []fileGlob
	texts []string // for hosts, statements and assignments
	run   *runPattern
	by    *runPattern // the command that must cause the effect
}

// parse reads @kind(pattern) as far as its brackets. Kinds may be joined by |.
func (p *effectPattern) parse(rule string) error {
	rule, by, hasBy := strings.Cut(rule, " by @run(")
	names, pattern, hasPattern := strings.Cut(rule, "(")
	for name := range strings.SplitSeq(names, "|") {
		kind := effect.Kind(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "@")))
		if kind == "overwrite" {
			if name != names {
				return errors.New("@overwrite cannot share a pattern: write a rule for each")
			}
			kind, p.overwrites = effect.Write, true
		}
		switch p.kind = cmp.Or(p.kind, kind); {
		case kindBit(kind) == 0:
			return fmt.Errorf("@%s is no effect%s: there are @read, @write, @overwrite, @delete, @fetch, @exec, "+
				"@run, @query, @destroy, @set, @print, @send and @change"+text.OrUpgrade,
				kind, text.Suggest(string(kind), effectKinds[:]))
		case kind != p.kind && (!kind.OnPath() || !p.kind.OnPath()):
			return errors.New("only @read, @write and @delete can share a pattern: write a rule for each")
		case kind == effect.Write:
			p.kinds |= kindBit(effect.Delete)
		}
		p.kinds |= kindBit(kind)
	}
	pattern, closed := strings.CutSuffix(pattern, ")")
	by, byClosed := strings.CutSuffix(by, ")")
	switch p.pattern, p.byText = strings.TrimSpace(pattern), strings.TrimSpace(by); {
	case hasPattern != closed || hasBy != byClosed:
		return errors.New("the rule does not end in ): write @effect(pattern)")
	case hasPattern && p.pattern == "" || hasBy && p.byText == "":
		return errors.New("the pattern is empty: for every such effect, leave out the brackets")
	}
	return nil
}

// compile reads the patterns in the brackets, the first time it is called.
func (p *effectPattern) compile(followLinks bool) (err error) {
	p.once.Do(func() {
		switch {
		case p.pattern == "":
		case p.kind.OnPath():
			p.files, err = parseFileGlobs(p.pattern, followLinks)
		case p.kind == effect.Run:
			p.run, err = parseRunPattern(p.pattern)
		case p.kind == effect.Fetch || p.kind == effect.Exec:
			p.texts, err = parseHosts(p.pattern)
		default:
			p.texts, err = alternatives(strings.ToLower(strings.Join(strings.Fields(p.pattern), " ")))
		}
		if err == nil && p.byText != "" {
			p.by, err = parseRunPattern(p.byText)
		}
	})
	return err
}

// ready compiles a pack's pattern if d might match it, and reports whether so.
func (p *effectPattern) ready(d *placedEffect) bool {
	if !p.lazy {
		return true
	}
	if p.programs != "" && (d.By == nil || !p.mayName(d.By)) {
		return false
	}
	if err := p.compile(false); err != nil {
		panic(fmt.Sprintf("the built-in pattern %s: %v", p.pattern, err))
	}
	return true
}

func (p *effectPattern) mayName(c *effect.Command) bool {
	return mayName(p.programs, c.Base) || c.IsWindows() && mayName(p.programs, c.Program)
}

// postpone leaves a pack's pattern to be compiled when it is first needed.
func (p *effectPattern) postpone() {
	p.lazy, p.programs = true, p.byText
	if p.kind == effect.Run {
		p.programs = p.pattern
	}
	// In a pack, braces hold whole names.
	p.programs, _, _ = strings.Cut(strings.TrimSpace(p.programs[strings.LastIndexByte(p.programs, '|')+1:]), " ")
	if strings.Contains(p.programs, "*") {
		p.programs = ""
	}
	p.sketch = sketchOfList(p.programs)
}

func alternatives(pattern string) ([]string, error) {
	all, ok := shell.Braces(pattern)
	if !ok || len(all) == 0 {
		return nil, errors.New("the braces of the pattern stand for too many alternatives, or for none: split the rule")
	}
	return all, nil
}

// match reports how d matches the pattern, read in the given way.
func (p *effectPattern) match(s *subject, d *placedEffect, how purpose) answer {
	if p.kinds&d.kind == 0 || p.overwrites && !d.Overwrites() || !p.ready(d) {
		return no
	}
	found := yes
	switch {
	case p.run != nil:
		found = p.run.match(d.By, s.reading().Commands)
	case p.files != nil:
		found = no
		for i := 0; i < len(p.files) && found != yes; i++ {
			found = max(found, p.files[i].match(s, d, how))
		}
	case p.texts != nil:
		found = no
		target := strings.ToLower(d.Target)
		for _, glob := range p.texts {
			switch d.Kind {
			case effect.Fetch, effect.Exec:
				found = max(found, matchHost(glob, target))
			case effect.Send:
				found = max(found, matchRecipient(glob, d.Effect, how))
			default:
				found = max(found, when(pattern.Glob(glob, target)))
			}
		}
	}
	if found != no && p.by != nil {
		return min(found, p.by.match(d.By, s.reading().Commands))
	}
	return found
}

// excepts reports whether the pattern, as an exception, surely covers d. One
// that is about a command covers all that the command does.
func (p *effectPattern) excepts(s *subject, d *placedEffect) bool {
	if p.kind == effect.Run && p.pattern != "" {
		return p.ready(d) && p.run.match(d.By, s.reading().Commands) == yes
	}
	return p.match(s, d, toExcept) == yes
}

// approvable reports whether an allow rule may have the pattern.
func (p *effectPattern) approvable() bool {
	return p.byText == "" && !p.overwrites && (p.kind.OnPath() || p.kind == effect.Fetch)
}

package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/shell"
)

// A runPattern is the pattern of @run: a program, words in order, and options
// in any.
type runPattern struct {
	programs []string
	terms    []term
	feeder   *runPattern // a command whose output it must get
}

// A term is one word of the pattern, as its alternatives.
type term struct {
	option bool
	any    []string
}

func parseRunPattern(text string) (*runPattern, error) {
	if !strings.ContainsAny(text, `'"`) {
		return parseRunWords(strings.Fields(text))
	}
	words, err := shell.SplitLenient(text)
	if err != nil {
		return nil, err
	}
	return parseRunWords(words)
}

func parseRunWords(words []string) (p *runPattern, err error) {
	p = &runPattern{}
	for i, word := range slices.Backward(words) {
		if word == "|" {
			if p.feeder, err = parseRunWords(words[:i]); err != nil {
				return nil, err
			}
			words = words[i+1:]
			break
		}
	}
	if len(words) == 0 || strings.HasPrefix(words[0], "-") || strings.ContainsAny(words[0], "=|") {
		return nil, errors.New("the pattern must start with a program, " +
			"as in @run(git push --force); for several write {a,b}, and for a variable @set(NAME=*)")
	}
	if p.programs, err = alternatives(words[0]); err != nil {
		return nil, err
	}
	for i, program := range p.programs {
		p.programs[i] = shell.Program(program)
	}
	p.terms = make([]term, 0, len(words)-1)
	for _, word := range words[1:] {
		if shell.IsOperator(word) {
			return nil, fmt.Errorf("the pattern holds %s, but is tried on one command at a time: "+
				"write a rule for each, or use @write", word)
		}
		all, err := alternatives(word)
		if err != nil {
			return nil, err
		}
		t := term{option: isOption(all[0]), any: all}
		for i, one := range all {
			if isOption(one) != t.option {
				return nil, fmt.Errorf("%s mixes options and words: write a rule for each", word)
			}
			if !t.option {
				all[i] = strings.ToLower(one)
			}
		}
		if strings.Contains(word, `\`) && !t.option { // the paths of Windows' programs have slashes
			t.any = append(t.any, strings.ToLower(strings.ReplaceAll(word, `\`, "/")))
		}
		if word != "*" { // other words may always be there
			p.terms = append(p.terms, t)
		}
	}
	return p, nil
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// match reports how c, one of all, matches.
func (p *runPattern) match(c *effect.Command, all []*effect.Command) answer {
	if c == nil || !p.names(c) {
		return no
	}
	found := p.matchTerms(c)
	if found == no || p.feeder == nil {
		return found
	}
	fed := no
	for _, feeder := range slices.Concat(all[c.Fed.From:c.Fed.To], c.Given) {
		if fed = max(fed, p.feeder.match(feeder, all)); fed == yes {
			break
		}
	}
	return min(found, fed)
}

func (p *runPattern) names(c *effect.Command) bool {
	for _, program := range p.programs {
		if program == c.Program || program == c.Base ||
			strings.IndexByte(program, '*') >= 0 && pattern.Glob(program, c.Program) {
			return true
		}
	}
	return false
}

func (p *runPattern) matchTerms(c *effect.Command) answer {
	rest := c.Words
	missingWords, missingOptions := 0, 0
	for i := 0; i < len(p.terms); i++ {
		t := &p.terms[i]
		if t.option {
			o := t.among(c)
			switch next := i + 1; {
			case o == nil:
				missingOptions++
			case next < len(p.terms) && !p.terms[next].option && o.Value != "" && p.terms[next].matches(o.Value):
				i++ // as in --context prod
			}
			continue
		}
		at := slices.IndexFunc(rest, t.matches)
		switch {
		case at < 0 && !slices.ContainsFunc(c.Words, t.mayMatch):
			return no
		case at != 0 && len(rest) > 0 && c.HasRival(len(c.Words)-len(rest), t.any):
			return no // git push is not git stash push
		case at < 0:
			missingWords++
		default:
			rest = rest[at+1:]
		}
	}
	if missingWords+missingOptions == 0 {
		return yes
	}
	return mayBeFilled(c, missingWords, missingOptions)
}

// mayBeFilled reports whether what is only known at run time may supply the
// words and options that c lacks.
func mayBeFilled(c *effect.Command, words, options int) answer {
	// Of a subcommand that is not known, no synonym is known either.
	if (options == 0 || c.Options != nil) && words == 1 && c.HasSubcommands() &&
		strings.ContainsAny(c.Words[0], shell.Variables) {
		return maybe
	}
	spare := 0
	for _, word := range c.Words {
		switch {
		case shell.Unquoted(word):
			return weak
		case strings.HasPrefix(word, shell.Unknown):
			spare++
		case !shell.Known(word) && words > 0:
			words--
		}
	}
	for _, o := range c.Options {
		if !shell.Known(o.Names) {
			return weak
		}
	}
	return min(weak, when(spare >= words+options))
}

func (t *term) matches(word string) bool {
	word = strings.ToLower(word)
	return slices.ContainsFunc(t.any, func(glob string) bool { return pattern.Glob(glob, word) })
}

func (t *term) mayMatch(word string) bool {
	return !shell.Known(word) && len(word) <= effect.MaxPathLen &&
		slices.ContainsFunc(t.any, func(glob string) bool {
			return overlap(shell.Pattern(glob), strings.ToLower(word))
		})
}

// among returns the option of c that the term stands for, or nil.
func (t *term) among(c *effect.Command) *effect.Option {
	for _, spelled := range t.any {
		name, value, hasValue := strings.Cut(spelled, "=")
		if name != "--" {
			name = strings.TrimLeft(name, "-")
		}
		found := findOption(c, name, strings.ToLower(value), hasValue)
		// -rf is -r and -f.
		for i := 0; found == nil && spelled[1] != '-' && i < len(name) && len(name) > 1; i++ {
			o := findOption(c, name[i:i+1], "", false)
			if o == nil {
				break
			}
			if i == len(name)-1 {
				found = o
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func findOption(c *effect.Command, name, value string, hasValue bool) *effect.Option {
	if c.IsWindows() {
		name = strings.ToLower(name)
	}
	matches := func(word string) bool { return pattern.Glob(value, strings.ToLower(word)) }
	for i := range c.Options {
		switch o := &c.Options[i]; {
		case !o.Is(name):
		case !hasValue:
			if o.Value != "false" && o.Value != "none" { // as in --dry-run=none
				return o
			}
		// Of an option that the table lacks, the value may be among the words.
		case matches(o.Value) || o.Value == "" && slices.ContainsFunc(c.Words, matches):
			return o
		}
	}
	return nil
}

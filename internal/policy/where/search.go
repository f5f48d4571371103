package where

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// maxPattern bounds a regular expression that is only known at run time, since
// nothing can interrupt its compilation.
const maxPattern = 1024

// A pattern is a regular expression with the most work that one byte of text can cost it.
type pattern struct {
	*regexp.Regexp
	size int
}

func compilePattern(text string) (*pattern, error) {
	re, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	return &pattern{re, len(program.Inst)}, nil
}

// search works out contains, startsWith, endsWith and matches.
func (e *evaluation) search(operator string, a, b any) bool {
	if isAbsent(a) || isAbsent(b) {
		return false
	}
	text, part := asText(a), asText(b)
	found := e.find(operator, text, part)
	if found || !isKey(a) && !isKey(b) {
		return found
	}
	if operator == "matches" {
		found = e.matches(text, "(?i)"+part)
	} else {
		e.spend(len(text) + len(part))
		found = e.find(operator, strings.ToLower(text), strings.ToLower(part))
	}
	if found {
		panic(errKeyCase)
	}
	return false
}

func (e *evaluation) find(operator, text, part string) bool {
	e.spend(len(part))
	switch operator {
	case "startsWith":
		return strings.HasPrefix(text, part)
	case "endsWith":
		return strings.HasSuffix(text, part)
	case "contains":
		e.spend(len(text))
		return strings.Contains(text, part)
	}
	return e.matches(text, part)
}

func (e *evaluation) matches(text, expression string) bool {
	p := e.pattern(expression)
	if len(text) < lookEvery/p.size {
		e.spend((len(text) + step) * p.size)
		return p.MatchString(text)
	}
	reader := &meteredReader{Reader: strings.NewReader(text), meter: e.meter, work: p.size}
	found := p.MatchReader(reader)
	e.meter = reader.meter
	return found
}

func (e *evaluation) pattern(text string) *pattern {
	if p := e.patterns[text]; p != nil {
		return p
	}
	if p := e.compiled[text]; p != nil {
		return p
	}
	if len(text) > maxPattern {
		panic(errTooMuchWork)
	}
	e.spendEach(len(text), 256*step)
	p, err := compilePattern(text)
	if err != nil {
		panic(because("a regular expression does not compile"))
	}
	e.spendEach(p.size, 32*step)
	if e.compiled == nil {
		e.compiled = map[string]*pattern{}
	}
	e.compiled[text] = p
	return p
}

// A meteredReader lets a meter end a match that is under way.
type meteredReader struct {
	*strings.Reader
	meter meter
	work  int // for each character
}

// ReadRune implements [io.RuneReader].
func (r *meteredReader) ReadRune() (rune, int, error) {
	r.meter.spend(r.work)
	return r.Reader.ReadRune()
}

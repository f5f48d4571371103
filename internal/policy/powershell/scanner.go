package powershell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxText  = 1 << 20 // bytes in one script
	maxDepth = 200     // statements and expressions inside one another
)

var (
	errTooLong = errors.New("it is too long")
	errTooDeep = errors.New("it nests too deep")
)

// end is what the parser sees past the last character.
const end = -1

// A parser reads characters, and no tokens: what a character means in PowerShell depends
// on whether it stands in an expression or among a command's arguments.
type parser struct {
	text   string
	pos    int
	depth  int
	breaks []int // where each line ends
	err    error // the first; from then on the parser is at the end
}

func newParser(text string) *parser {
	p := &parser{text: strings.TrimPrefix(text, "\ufeff")}
	for i := range len(p.text) {
		if p.text[i] == '\n' {
			p.breaks = append(p.breaks, i)
		}
	}
	return p
}

// parse reads a script.
func parse(text string) (*block, error) {
	if len(text) > maxText {
		return nil, errTooLong
	}
	p := newParser(text)
	script := p.blockBody()
	if p.peek() != end {
		p.unexpected()
	}
	return script, p.err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %w", p.lineAt(p.pos), err)
	}
	p.pos = len(p.text)
}

func (p *parser) unexpected() {
	if p.peek() == end {
		p.fail(errors.New("the script ends too soon"))
	}
	p.fail(fmt.Errorf("%q is out of place", p.peek()))
}

// descend counts one more level, which the caller ends with ascend.
func (p *parser) descend() {
	p.depth++
	if p.depth > maxDepth {
		p.fail(errTooDeep)
	}
}

func (p *parser) ascend() { p.depth-- }

func (p *parser) lineAt(pos int) int {
	before, _ := slices.BinarySearch(p.breaks, pos)
	return before + 1
}

func (p *parser) spanFrom(start int) span {
	return span{strings.TrimSpace(p.text[start:p.pos]), p.lineAt(start)}
}

// at returns the character at pos and its size. PowerShell takes curly quotes, long
// dashes and every kind of space for the plain ones, and so does this.
func (p *parser) at(pos int) (c rune, size int) {
	if pos >= len(p.text) {
		return end, 0
	}
	c, size = utf8.DecodeRuneInString(p.text[pos:])
	switch {
	case ' ' <= c && c <= '~':
	case c == '\r' || c == '\n':
		c = '\n'
	case '‘' <= c && c <= '‛':
		c = '\''
	case '“' <= c && c <= '„':
		c = '"'
	case '–' <= c && c <= '―':
		c = '-'
	case unicode.IsSpace(c):
		c = ' '
	}
	return c, size
}

func (p *parser) peek() rune {
	c, _ := p.at(p.pos)
	return c
}

// second returns the character after the next.
func (p *parser) second() rune {
	_, size := p.at(p.pos)
	c, _ := p.at(p.pos + size)
	return c
}

// next passes one character, and returns it as it is written.
func (p *parser) next() string {
	_, size := p.at(p.pos)
	p.pos += size
	return p.text[p.pos-size : p.pos]
}

// take passes s if that comes next.
func (p *parser) take(s string) bool {
	pos := p.pos
	for _, want := range s {
		c, size := p.at(pos)
		if c != want {
			return false
		}
		pos += size
	}
	p.pos = pos
	return true
}

func (p *parser) sees(s string) bool { return strings.HasPrefix(p.text[p.pos:], s) }

func (p *parser) expect(s string) {
	p.skipLines()
	if !p.take(s) {
		p.unexpected()
	}
}

// while passes the characters that fit, and returns them.
func (p *parser) while(fits func(rune) bool) string {
	start := p.pos
	for p.peek() != end && fits(p.peek()) {
		p.next()
	}
	return p.text[start:p.pos]
}

// skip passes spaces, comments and the joints of continued lines.
func (p *parser) skip() {
	for {
		switch c := p.peek(); {
		case c == ' ':
			p.next()
		case c == '`' && (p.second() == '\n' || p.second() == ' '):
			p.next()
			p.nextOrBreak()
		case c == '#':
			p.while(func(c rune) bool { return c != '\n' })
		case c == '<' && p.take("<#"):
			length := strings.Index(p.text[p.pos:], "#>")
			if length < 0 {
				p.fail(errors.New("a comment is not closed"))
				return
			}
			p.pos += length + len("#>")
		default:
			return
		}
	}
}

// nextOrBreak is next, and takes CR LF for one character.
func (p *parser) nextOrBreak() {
	if p.sees("\r\n") {
		p.pos++
	}
	p.next()
}

func (p *parser) skipLines() {
	for p.skip(); p.peek() == '\n'; p.skip() {
		p.next()
	}
}

func (p *parser) skipSeparators() {
	for p.skipLines(); p.take(";"); {
		p.skipLines()
	}
}

// keyword returns the word of letters that comes next, in lower case, if it stands alone.
func (p *parser) keyword() string {
	start := p.pos
	word := p.while(func(c rune) bool { return c < utf8.RuneSelf && unicode.IsLetter(c) })
	alone := endsWord(p.peek())
	p.pos = start
	if !alone {
		return ""
	}
	return strings.ToLower(word)
}

// takeKeyword passes word if that comes next, on this line or a later one.
func (p *parser) takeKeyword(word string) bool {
	start := p.pos
	p.skipLines()
	if p.keyword() != word {
		p.pos = start
		return false
	}
	p.pos += len(word)
	return true
}

func oneOf(c rune, set string) bool { return c != end && strings.ContainsRune(set, c) }

func endsWord(c rune) bool { return c == end || oneOf(c, " \n&(),;{|}") }

func endsStatement(c rune) bool { return c == end || oneOf(c, "\n;)}") }

func isNamePart(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) }

// among reports whether word is in a list that is separated by spaces.
func among(word, list string) bool {
	if word == "" || !strings.Contains(list, word) {
		return false
	}
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return true
		}
	}
	return false
}

package powershell

import "strings"

// maxFaults bounds the statements of one file that are passed over.
const maxFaults = 32

// salvage returns the statements that parse in a file that does not as a whole. The fault may
// be this parser's, or the file may have been cut at its limit, so PowerShell may well run them.
// After a statement that does not parse, it goes on with that statement's second line.
func salvage(text string) *block {
	p := newParser(text)
	b := p.preamble()
	if p.err != nil {
		p.resume(0)
		b = &block{}
	}
	isWhole := true // no statement has been taken out of its block yet
	for faults := 0; faults < maxFaults; {
		p.skipSeparators()
		if p.peek() == end {
			break
		}
		if endsStatement(p.peek()) { // the bracket of a statement that was passed over
			p.next()
			continue
		}
		start := p.pos
		n := p.statement()
		if p.err != nil {
			faults++
			isWhole = false
			line, _, _ := strings.Cut(p.text[start:], "\n")
			p.resume(start + len(line))
		} else if _, jumps := n.(*jump); isWhole || !jumps {
			b.body = append(b.body, n)
		}
	}
	return b
}

// resume forgets an error, and goes on at pos.
func (p *parser) resume(pos int) {
	p.err = nil
	p.pos = pos
}

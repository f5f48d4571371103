package powershell

import "strings"

// Quote returns s as a string in which nothing is expanded.
func Quote(s string) string {
	for _, quote := range "'‘’‚‛" {
		s = strings.ReplaceAll(s, string(quote), string(quote)+string(quote))
	}
	return "'" + s + "'"
}

// Join returns a command that starts the program words[0] with the other words.
func Join(words []string) string {
	quoted := []string{"&", Quote(words[0])}
	for _, word := range words[1:] {
		// One dash starts a parameter, and a digit a number, and either may be respelled.
		isPlain := word != "" && word[0] >= 'A' || len(word) > len("--") && strings.HasPrefix(word, "--")
		if !isPlain || strings.ContainsFunc(word, func(c rune) bool { return c > '~' || !isNamePart(c) && c != '-' }) {
			word = Quote(word)
		}
		quoted = append(quoted, word)
	}
	return strings.Join(quoted, " ")
}

// Split undoes [Join]. It fails on a script that is more than one command with nothing to expand.
func Split(script string) (words []string, ok bool) {
	b, err := parse(script)
	if err != nil || len(b.body) != 1 || b.params != nil {
		return nil, false
	}
	p, ok := b.body[0].(*pipeline)
	if !ok || len(p.stages) != 1 || p.stages[0].redirects != nil || p.stages[0].source != script {
		return nil, false
	}
	c, ok := p.stages[0].node.(*command)
	if !ok {
		return nil, false
	}
	for _, n := range append([]node{c.name}, c.args...) {
		if l, ok := n.(*literal); ok {
			words = append(words, l.text)
		} else if p, ok := n.(*parameter); ok && p.value == nil {
			words = append(words, p.typed())
		} else {
			return nil, false
		}
	}
	return words, true
}

package tool

import (
	"slices"
	"strings"
	"unicode"
)

// A name is that of a tool, as words in lower case. Agents differ in how they join a
// server's name to it, so where that cannot be told apart, its words are the tool's.
type name struct{ server, tool []string }

// maxName bounds the text that is divided into words.
const maxName = 256

func nameOf(source, full string) name {
	server, own := source, OwnName(source, full)
	if i := strings.LastIndex(full, "__"); i >= 0 {
		server, own = source+" "+full[:i], full[i:]
	}
	return name{wordsOf(server), wordsOf(own)}
}

// OwnName returns the name of a tool on the server that is its source. Some agents put the
// server's name before it, as in github_search, github-search or mcp_github_search.
func OwnName(source, name string) string {
	if source == "" {
		return name
	}
	for _, joined := range []string{name, strings.TrimPrefix(name, "mcp_")} {
		for _, separator := range []string{"_", "-"} {
			if own, ok := strings.CutPrefix(joined, source+separator); ok {
				return own
			}
		}
	}
	return name
}

// QualifiedNames returns the further names, of the form mcp__server__tool, that its source gives a tool.
func QualifiedNames(source, name string) []string {
	if source == "" || strings.HasPrefix(name, "mcp__") {
		return nil
	}
	names := []string{"mcp__" + source + "__" + name}
	if own := OwnName(source, name); own != name {
		names = append(names, "mcp__"+source+"__"+own)
	}
	return names
}

// Words returns the words in the names of a tool and of its server.
func Words(source, tool string) []string { return nameOf(source, tool).all() }

func (n name) all() []string { return slices.Concat(n.server, n.tool) }

// wordsOf divides text in snake, kebab or camel case, as in deleteDBInstance.
func wordsOf(text string) []string {
	runes := []rune(text[max(0, len(text)-maxName):])
	var spaced strings.Builder
	for i, r := range runes {
		endsAcronym := i+1 < len(runes) && unicode.IsLower(runes[i+1])
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || endsAcronym) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// A vocabulary is words with spaces between them.
type vocabulary string

func (v vocabulary) has(word string) bool {
	if !strings.Contains(string(v), word) {
		return false
	}
	for item := range strings.SplitSeq(string(v), " ") {
		if item == word {
			return true
		}
	}
	return false
}

func (v vocabulary) hasAny(words []string) bool { return slices.ContainsFunc(words, v.has) }

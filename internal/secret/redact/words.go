package redact

import (
	"sort"
	"strings"
)

// This file masks a command that is given as a list of words, by scanning the
// command line that they make.

// namesProgram reports whether a field of this name holds a command or its start.
func namesProgram(name string) bool {
	const names = "command commands cmd cmdline program executable exe bin binary entrypoint exec run script shell"
	return endsIn(name, names)
}

// namesArguments reports whether a field of this name holds the rest of a command.
func namesArguments(name string) bool {
	last := at(name, len(name)-1) | lowerBit // dismisses most names
	return (last == 's' || last == 'v') && endsIn(name, "args argv arguments params parameters flags options")
}

func isOption(word string) bool {
	return at(word, 0) == '-' && (isLetter(at(word, 1)) || at(word, 1) == '-' && isLetter(at(word, 2)))
}

// longestWord bounds what is copied into a command line. A longer word is a
// script or a file, and is only read by itself.
const longestWord = 4096

// A placedWord says where a word is in a command line.
type placedWord struct {
	start, end int // without the option that it starts with, if it is quoted
	skipped    int // the length of that option
	quoted     bool
}

// secretsInWords returns, by the index of the word, where the words that follow
// program hold secrets.
func (m *masker) secretsInWords(program string, words []string) map[int][]span {
	line, placed := commandLine(program, words)
	found := m.scan(line, place{inCommand: true})
	if len(found) == 0 {
		return nil
	}
	secrets := map[int][]span{}
	if len(found) > maxSpans {
		for i, word := range words {
			secrets[i] = []span{{0, len(word), Credential}}
		}
		return secrets
	}
	for _, secret := range found {
		i := sort.Search(len(placed), func(i int) bool { return placed[i].end > secret.start })
		if i == len(placed) || secret.start < placed[i].start {
			continue
		}
		// What lies deeper in a quoted word is found when that is read by itself.
		word := placed[i]
		if word.quoted && (secret.end < word.end || strings.Contains(line[word.start:secret.start], " ")) {
			continue
		}
		shift := word.start - word.skipped
		secrets[i] = append(secrets[i], span{secret.start - shift, min(secret.end, word.end) - shift, secret.kind})
	}
	return secrets
}

// inQuotes replaces what would end a quoted word, and keeps its length.
var inQuotes = strings.NewReplacer(`"`, "~", "'", "~", "`", "~", `\`, "~", "\n", " ", "\r", " ")

func commandLine(program string, words []string) (string, []placedWord) {
	var line strings.Builder
	line.WriteString(program)
	placed := make([]placedWord, len(words))
	for i, word := range words {
		if len(word) > longestWord {
			word = ""
		}
		line.WriteByte(' ')
		if !needsQuotes(word) {
			placed[i] = placedWord{start: line.Len(), end: line.Len() + len(word)}
			line.WriteString(word)
			continue
		}
		option := leadingOption(word)
		line.WriteString(option + `"`)
		placed[i] = placedWord{line.Len(), line.Len() + len(word) - len(option), len(option), true}
		line.WriteString(inQuotes.Replace(word[len(option):]) + `"`)
	}
	return line.String(), placed
}

func needsQuotes(word string) bool {
	isOperator := strings.Trim(word, "&|;") == ""
	return word == "" || !isOperator && !all(word, func(c byte) bool { return inField(c) && !in("&|;()", c) })
}

// leadingOption returns the "--name=" or "-p" that word starts with, if any.
func leadingOption(word string) string {
	switch end := skip(word, 0, isName); {
	case !isOption(word):
		return ""
	case at(word, end) == '=':
		return word[:end+1]
	case word[1] == '-':
		return ""
	}
	return word[:len("-p")]
}

// secretsInArguments returns the secrets that s holds as the rest of a command line.
func (m *masker) secretsInArguments(program, s string) (secrets []span) {
	if !strings.Contains(s, "-") || len(s) > longestWord {
		return nil
	}
	shift := len(program) + len(" ")
	for _, secret := range m.scan(program+" "+s, place{inCommand: true}) {
		if secret.start >= shift {
			secrets = append(secrets, span{secret.start - shift, secret.end - shift, secret.kind})
		}
	}
	return secrets
}

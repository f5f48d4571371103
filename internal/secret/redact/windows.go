package redact

import (
	"slices"
	"strings"
)

// This file finds passwords in the commands of Windows. Their names are in any case, their
// options may start with a slash, and often only its place says that a word is a password.

// windowsCommand looks at the arguments of the command that is named from start to end.
func (sc *scanner) windowsCommand(start, end int) {
	var buffer [len("convertto-securestring")]byte
	name := strings.TrimSuffix(sc.s[start:end], ".exe")
	if len(name) < len("net") || len(name) > len(buffer) || !in("cnpsu", name[0]|lowerBit) {
		return
	}
	for i := range len(name) {
		buffer[i] = name[i] | lowerBit
	}
	switch string(buffer[:len(name)]) {
	case "convertto-securestring":
		sc.secureString(start, end)
	case "net":
		sc.netPassword(sc.windowsWords(end))
	case "setx", "set-item", "user-secrets":
		sc.storedSetting(sc.windowsWords(end))
	case "cmdkey":
		sc.switchValue(sc.windowsWords(end), "pass")
	case "schtasks":
		sc.switchValue(sc.windowsWords(end), "p rp")
	case "signtool", "certutil", "psexec", "psexec64":
		sc.switchValue(sc.windowsWords(end), "p")
	}
}

// A windowsWord is an argument, without its quotes.
type windowsWord struct {
	text   string
	start  int
	quoted bool
}

func (w windowsWord) isSwitch() bool { return !w.quoted && in("/-", at(w.text, 0)) }

// windowsWords returns the first arguments of the command whose name ends at i. It is
// inlined, so they lie on the caller's stack and clean text costs no memory.
func (sc *scanner) windowsWords(i int) []windowsWord {
	const mostWords = 16
	return sc.fillWords(make([]windowsWord, 0, mostWords), i)
}

func (sc *scanner) fillWords(words []windowsWord, i int) []windowsWord {
	s := within(sc.s, i, longestLogin)
	inWord := func(c byte) bool { return c > ' ' && !isQuote(c) && !in(";|&)", c) }
	if strings.HasSuffix(s[:i], ".exe") {
		i += quoteAt(s, i)
	}
	for len(words) < cap(words) && i < len(s) {
		i = skip(s, i, isBlank)
		if at(s, i) == '`' && in("\r\n", at(s, i+1)) { // the line is continued
			i = skip(s, i+1, isSpace)
		}
		if start, end, ok := stringAt(s, i); ok && s[i] != '`' {
			words = append(words, windowsWord{text: s[start:end], start: start, quoted: true})
			i = end + quoteAt(s, end)
			continue
		}
		end := skip(s, i, inWord)
		text := strings.TrimRight(s[i:end], `\`) // which escapes a quote
		if text == "" {
			break
		}
		words = append(words, windowsWord{text: text, start: i})
		i += len(text)
	}
	return words
}

// windowsPassword masks a word, unless it is worked out when the command runs.
func (sc *scanner) windowsPassword(w windowsWord) {
	isLiteral := w.quoted && sc.s[w.start-1] == '\''
	isComputed := in("$%", at(w.text, 0)) || strings.Contains(w.text, "$(") || !w.quoted && in("(@*[", at(w.text, 0))
	if isLiteral || !isComputed {
		sc.password(w.start, w.start+len(w.text))
	}
}

// secureString looks at the text that ConvertTo-SecureString is given, or that is piped to it.
func (sc *scanner) secureString(start, end int) {
	words := sc.windowsWords(end)
	if !slices.ContainsFunc(words, windowsWord.isSwitch) { // plain text needs -AsPlainText
		return
	}
	if operands := slices.DeleteFunc(words, windowsWord.isSwitch); len(operands) > 0 {
		sc.windowsPassword(operands[0])
	}
	from := max(start-longestLogin, 0)
	before, isPiped := strings.CutSuffix(strings.TrimRight(sc.s[from:start], " \t\r\n"), "|")
	before = strings.TrimRight(before, " \t")
	last := len(before) - 1
	if !isPiped || !in(`"'`, at(before, last)) {
		return
	}
	if open := strings.LastIndexByte(before[:last], before[last]); open >= 0 {
		text := strings.TrimRight(before[open+1:last], `\`)
		sc.windowsPassword(windowsWord{text: text, start: from + open + 1, quoted: true})
	}
}

// netPassword looks at "net user NAME PASSWORD" and "net use Z: \\host\share PASSWORD".
func (sc *scanner) netPassword(words []windowsWord) {
	hasSwitch := slices.ContainsFunc(words, windowsWord.isSwitch)
	operands := slices.DeleteFunc(words, windowsWord.isSwitch)
	if len(operands) < 3 {
		return
	}
	switch verb := operands[0].text; {
	case strings.EqualFold(verb, "user") && (hasSwitch || operands[2].quoted || !isWords(operands[2].text)):
		sc.windowsPassword(operands[2])
	case strings.EqualFold(verb, "use"):
		share := slices.IndexFunc(operands, func(w windowsWord) bool { return strings.HasPrefix(w.text, `\\`) })
		if share >= 0 && share+1 < len(operands) {
			sc.windowsPassword(operands[share+1])
		}
	}
}

// storedSetting looks at a command that is given the name of a setting, and then its value.
func (sc *scanner) storedSetting(words []windowsWord) {
	operands := slices.DeleteFunc(words, func(w windowsWord) bool { return w.isSwitch() || w.text == "set" })
	if len(operands) < 2 {
		return
	}
	k, value := keyOf(operands[0].text), operands[1]
	if k.strength >= vague && k.holdsInText(value.text) {
		sc.windowsPassword(value)
	}
}

// switchValue looks at the value of a switch with one of the names, as in /p:x or /p x.
func (sc *scanner) switchValue(words []windowsWord, names string) {
	for i, w := range words {
		name, value, _ := strings.Cut(w.text, ":")
		switch {
		case !w.isSwitch() || !listed(names, strings.TrimLeft(name, "/-")):
		case value != "":
			sc.windowsPassword(windowsWord{text: value, start: w.start + len(name) + len(":")})
		case i+1 < len(words) && !words[i+1].isSwitch():
			sc.windowsPassword(words[i+1])
		}
	}
}

// bracedVariable looks for a value after ${env:NAME}, whose name goes from start to end.
func (sc *scanner) bracedVariable(start, end int) {
	const opening = "${env:"
	if !strings.EqualFold(sc.s[max(start-len(opening), 0):start], opening) {
		return
	}
	k, operator := keyOf(sc.s[start:end]), skip(sc.s, end+len("}"), isBlank)
	if k.strength == ordinary || at(sc.s, operator) != '=' {
		return
	}
	if from, to, quoted := stringAt(sc.s, skip(sc.s, operator+1, isBlank)); quoted {
		sc.literal(k, from, to)
	}
}

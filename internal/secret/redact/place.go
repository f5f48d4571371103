package redact

import (
	"strings"
	"time"
)

// A place is where a value sits in a JSON document or a Go value.
type place struct {
	key            // the nearest above it
	secret    bool // whether that or any key further up is a secret's
	owner     key  // the nearest of those that is
	inCommand bool // whether the value is a word of a command
	record         // that key is in, if it matters
	isKey     bool // whether the value is itself a key
}

// isStructure reports whether s is a word that says what the other values are.
func (p place) isStructure(s string) bool {
	if p.isKey {
		return all(s, isLetter)
	}
	return p.name == "type" && isWords(s) || p.name == "mimeType"
}

// isCommand reports whether the place is that of a command, or of a part of one.
func (p place) isCommand() bool { return p.inCommand || namesProgram(p.name) || namesArguments(p.name) }

// opensSecret reports whether all that is under a key is secret. A package, its
// path or a media type may end like the name of a secret.
func opensSecret(name string) bool {
	if !SecretKey(name) || strings.Contains(name, "node_modules/") || strings.Contains(name, "@") ||
		isRelativePath(name) {
		return false
	}
	return strings.IndexByte(name, '/') <= 0 || nounStrength(name) == firm
}

// under returns the place of the member with the given name.
func (p place) under(name string) place {
	inner := place{key: keyOf(name), secret: p.secret, owner: p.owner}
	if opensSecret(name) {
		inner.secret, inner.owner = true, inner.key
	}
	return inner
}

// labelled returns the place of a value that has a label beside it.
func (p place) labelled(label key) place {
	if label.strength == ordinary {
		return p
	}
	return p.under(label.name)
}

// after returns the place of the item s of a list, given the item before. They
// may be an option or a name, and its value. InPair says that they are the whole list.
func (p place) after(previous, s string, inPair bool) place {
	if p.secret && strings.EqualFold(p.name, "secrets") && namesSecret(s) {
		return place{}
	}
	if !mentionsSecret(previous) {
		return p
	}
	label := labelKey(previous)
	if strings.HasPrefix(previous, "--") && followsOption(label, s) || !p.secret && label.precedes(s, inPair) {
		return p.labelled(label)
	}
	return p
}

// holds reports whether the string s is a secret because of its place.
func (p place) holds(s string) bool {
	switch {
	case !p.secret:
		return p.strength != ordinary && key{p.name, hinted}.holds(s) && !startsFile(s)
	case s == "" || s == Mask || isReference(s) || isTime(s):
		return false
	case p.strength == firm:
		return p.key.holds(s)
	case p.strength == vague:
		return p.key.holds(s) && !p.isOrdinaryWord(s)
	}
	return p.holdsMember(s)
}

func isTime(s string) bool {
	_, err := time.Parse(time.RFC3339, s)
	return err == nil
}

package hookfile

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Who declared a hook is the first part of its id.
const (
	Builtin = "builtin"
	Host    = "host"
	User    = "user" // and any id that has neither of the other two
)

// SourceOf returns who declared the hook with that id.
func SourceOf(id string) string {
	if source, _, ok := strings.Cut(id, ":"); ok && (source == Builtin || source == Host) {
		return source
	}
	return User
}

// NewID returns the id for a new hook of that source: the one wanted, or else
// one made from its name.
func NewID(source, wanted, name string, taken func(id string) bool) (string, error) {
	id, prefix := wanted, source+":"
	switch {
	case wanted == "" && strings.TrimSpace(name) == "":
		return "", errors.New("it needs a name")
	case wanted == "":
		id = freeID(source, name, taken)
	case !strings.Contains(wanted, ":"):
		id = prefix + wanted
	case !strings.HasPrefix(wanted, prefix):
		return "", fmt.Errorf("its id must start with %q", prefix)
	}
	if source == Host {
		id = strings.ToLower(id) // it is a key of "overrides", where case does not count
	}
	if taken(id) {
		return "", fmt.Errorf("the id %q is taken", id)
	}
	return id, nil
}

// freeID returns the first id for a name that is not taken.
func freeID(source, name string, taken func(id string) bool) string {
	base := source + ":" + Slug(name)
	id := base
	for n := 2; taken(id); n++ {
		id = base + "-" + strconv.Itoa(n)
	}
	return id
}

// Slug returns a name in lower case, with a hyphen between its words.
func Slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_'
	})
	return cmp.Or(strings.Join(words, "-"), "hook")
}

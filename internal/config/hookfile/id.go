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

// IDs gives ids to the new hooks of one source.
type IDs struct {
	Source string
	Taken  func(id string) bool

	// last has the number of the latest id for each name, so that many hooks of one
	// name do not try all the earlier ids.
	last map[string]int
}

// New returns the id for a new hook of that source: the one wanted, or else
// one made from its name.
func (ids *IDs) New(wanted, name string) (string, error) {
	id, prefix := wanted, ids.Source+":"
	switch {
	case wanted == "" && strings.TrimSpace(name) == "":
		return "", errors.New("it needs a name")
	case wanted == "":
		id = ids.free(name)
	case !strings.Contains(wanted, ":"):
		id = prefix + wanted
	case !strings.HasPrefix(wanted, prefix):
		return "", fmt.Errorf("its id must start with %q", prefix)
	}
	if ids.Source == Host {
		id = strings.ToLower(id) // it is a key of "overrides", where case does not count
	}
	if ids.Taken(id) {
		return "", fmt.Errorf("the id %q is taken", id)
	}
	return id, nil
}

// Freed must be called once an id is no longer taken.
func (ids *IDs) Freed() { clear(ids.last) }

// free returns the first id for a name that is not taken.
func (ids *IDs) free(name string) string {
	base := ids.Source + ":" + Slug(name)
	id := base
	for n := max(2, ids.last[base]); ids.Taken(id); n++ {
		if ids.last == nil {
			ids.last = map[string]int{}
		}
		id, ids.last[base] = base+"-"+strconv.Itoa(n), n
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

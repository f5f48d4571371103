// Package rawjson checks, reads and writes JSON as text, so that key order
// and large integers survive and nothing is decoded unless it is asked for.
//
// It exists because encoding/json accepts repeated keys in silence and
// allocates for every value that it looks at.
package rawjson

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/hooks/hooks/internal/text"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 1000

// ErrTooDeep reports nesting past [MaxDepth].
var ErrTooDeep = errors.New("nested more than 1,000 levels deep")

// MaxSize is the size of the largest value that a hook is shown.
const MaxSize = 16 << 20

// ErrTooLarge reports a value past [MaxSize].
var ErrTooLarge = errors.New("larger than 16 MiB")

// Check reports whether every reader will take s for the same JSON value: it
// must be valid UTF-8 and valid JSON, repeat no key in any object, and have
// no top-level keys that differ only in case. For small input it allocates
// nothing.
func Check(s string) error {
	if !utf8.ValidString(s) {
		return errors.New("invalid JSON: not UTF-8")
	}
	return (&scanner{s: s, strict: true}).whole()
}

// Valid reports whether s is one JSON value. Keys may repeat.
func Valid(s string) error { return (&scanner{s: s}).whole() }

// Prefix returns the length of the JSON value that s starts with. Keys may
// repeat. With an error, the length is how far s could be read.
func Prefix(s string) (int, error) {
	sc := scanner{s: s}
	err := sc.value(0)
	return sc.i, err
}

type scanner struct {
	s       string
	i       int
	strict  bool // refuse repeated keys
	escapes bool // some string so far had one
}

func (sc *scanner) whole() error {
	if err := sc.value(0); err != nil {
		return err
	}
	sc.peek()
	if sc.i < len(sc.s) {
		return sc.unexpected()
	}
	return nil
}

// peek skips white space and returns the next byte, or 0 at the end.
func (sc *scanner) peek() byte {
	for ; sc.i < len(sc.s); sc.i++ {
		if c := sc.s[sc.i]; c > ' ' || !isSpace(c) {
			return c
		}
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// accept consumes the next byte if it is in set.
func (sc *scanner) accept(set string) bool {
	for i := 0; i < len(set) && sc.i < len(sc.s); i++ {
		if set[i] == sc.s[sc.i] {
			sc.i++
			return true
		}
	}
	return false
}

func (sc *scanner) unexpected() error {
	if sc.i >= len(sc.s) {
		return errors.New("invalid JSON: it ends too early")
	}
	r, _ := utf8.DecodeRuneInString(sc.s[sc.i:])
	return fmt.Errorf("invalid JSON: unexpected %q at byte %d", r, sc.i)
}

func (sc *scanner) value(depth int) error {
	switch c := sc.peek(); c {
	case '"':
		return sc.string()
	case '{', '[':
		if depth == MaxDepth {
			return ErrTooDeep
		}
		sc.i++
		if c == '{' {
			return sc.object(depth + 1)
		}
		return sc.array(depth + 1)
	case 't':
		return sc.literal("true")
	case 'f':
		return sc.literal("false")
	case 'n':
		return sc.literal("null")
	}
	return sc.number()
}

func (sc *scanner) object(depth int) error {
	if sc.peek() == '}' {
		sc.i++
		return nil
	}
	var seen keySet
	seen.fold = depth == 1
	for {
		if sc.peek() != '"' {
			return sc.unexpected()
		}
		start := sc.i
		if err := sc.string(); err != nil {
			return err
		}
		if sc.strict {
			key := sc.s[start+1 : sc.i-1]
			if sc.escapes {
				key = unquote(sc.s[start:sc.i])
			}
			if err := seen.add(key); err != nil {
				return err
			}
		}
		if sc.peek() != ':' {
			return sc.unexpected()
		}
		sc.i++
		if more, err := sc.item(depth, '}'); !more {
			return err
		}
	}
}

func (sc *scanner) array(depth int) error {
	if sc.peek() == ']' {
		sc.i++
		return nil
	}
	for {
		if more, err := sc.item(depth, ']'); !more {
			return err
		}
	}
}

// item consumes a value and the comma or closing bracket after it.
func (sc *scanner) item(depth int, closer byte) (more bool, err error) {
	if err := sc.value(depth); err != nil {
		return false, err
	}
	c := sc.peek()
	if c != ',' && c != closer {
		return false, sc.unexpected()
	}
	sc.i++
	return c == ',', nil
}

func (sc *scanner) string() error {
	sc.i++
	for {
		s, i := sc.s, skipPlain(sc.s, sc.i)
		sc.i = i
		if i == len(s) || s[i] < ' ' {
			return sc.unexpected()
		}
		sc.i++
		if s[i] == '"' {
			return nil
		}
		sc.escapes = true
		if sc.accept(`nt"\r/bf`) { // the commonest first
			continue
		}
		if _, ok := hexEscape(s[i:]); !ok {
			return sc.unexpected()
		}
		sc.i += len("u0000")
	}
}

// skipPlain returns the index of the first byte from i on that needs an escape,
// or len(s). Most of JSON is strings, so it looks at eight bytes at a time.
func skipPlain(s string, i int) int {
	const each = 0x0101010101010101
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
		// A subtraction sets the top bit of an ASCII byte that is less than what is taken.
		below := (w - each*' ') | ((w ^ each*'"') - each) | ((w ^ each*'\\') - each)
		if found := below &^ w & (each * 0x80); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(s) && !needsEscape(s[i]) {
		i++
	}
	return i
}

func needsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

func (sc *scanner) literal(word string) error {
	if !strings.HasPrefix(sc.s[sc.i:], word) {
		return sc.unexpected()
	}
	sc.i += len(word)
	return nil
}

func (sc *scanner) number() error {
	sc.accept("-")
	ok := sc.accept("0") || sc.digits()
	if ok && sc.accept(".") {
		ok = sc.digits()
	}
	if ok && sc.accept("eE") {
		sc.accept("+-")
		ok = sc.digits()
	}
	if !ok {
		return sc.unexpected()
	}
	return nil
}

func (sc *scanner) digits() bool {
	start := sc.i
	for sc.i < len(sc.s) && '0' <= sc.s[sc.i] && sc.s[sc.i] <= '9' {
		sc.i++
	}
	return sc.i > start
}

// A keySet holds the keys of one object: the first few on the stack, the rest
// in a map, which keeps a huge object from costing quadratic time.
type keySet struct {
	fold bool
	n    int
	few  [8]string
	many map[string]string
}

func (k *keySet) add(key string) error {
	for _, old := range k.few[:k.n] {
		if old == key || k.fold && strings.EqualFold(old, key) {
			return clash(old, key)
		}
	}
	if k.n < len(k.few) {
		k.few[k.n] = key
		k.n++
		return nil
	}
	id := key
	if k.fold {
		id = text.Fold(key)
	}
	if old, ok := k.many[id]; ok {
		return clash(old, key)
	}
	if k.many == nil {
		k.many = map[string]string{}
	}
	k.many[id] = key
	return nil
}

func clash(old, key string) error {
	if old == key {
		return fmt.Errorf("the key %.80q is repeated", key)
	}
	return fmt.Errorf("the keys %.80q and %.80q differ only in case", old, key)
}

package rawjson

import (
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// Unmarshal is like [json.Unmarshal], but a number that lands in an interface
// stays a [json.Number] and so keeps every digit.
func Unmarshal(raw string, v any) error {
	if err := Valid(raw); err != nil {
		return err
	}
	if plain, ok := v.(*any); ok && *plain == nil && utf8.ValidString(raw) {
		*plain = (&scanner{s: raw}).decode()
		return nil
	}
	dec := json.NewDecoder(strings.NewReader(raw))
	dec.UseNumber()
	return dec.Decode(v)
}

// decode returns the value that comes next in a valid text. A tool's result is mostly long
// strings, which it reads many times as fast as encoding/json does.
func (sc *scanner) decode() any {
	switch sc.peek() {
	case '{':
		members := map[string]any{}
		for sc.hasItem('}') {
			key := unquote(sc.scalar())
			sc.peek()
			sc.accept(":")
			members[key] = sc.decode()
		}
		return members
	case '[':
		elements := []any{}
		for sc.hasItem(']') {
			elements = append(elements, sc.decode())
		}
		return elements
	}
	switch raw := sc.scalar(); raw[0] {
	case '"':
		return unquote(raw)
	case 't', 'f':
		return raw == "true"
	case 'n':
		return nil
	default:
		return json.Number(raw)
	}
}

// hasItem steps over the bracket or the comma before an item, or else over the closer.
func (sc *scanner) hasItem(closer byte) bool {
	if sc.peek() != closer {
		sc.i++
	}
	if sc.peek() != closer {
		return true
	}
	sc.i++
	return false
}

func (sc *scanner) scalar() string {
	start := sc.i
	_ = sc.value(0) // the text is valid
	return sc.s[start:sc.i]
}

package approval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/digest"
)

// A person edits a call as it is shown, with its secrets masked, and the edit is stored
// so. The process that runs the call has the real arguments, and puts the secrets back.
// All the texts here are valid JSON, and a place in one is a JSON pointer, such as "/to/0".

// maxDepth is how far down values are told apart. What lies deeper counts as one value.
const maxDepth = 32

// A part is a member of an object or an element of a list.
type part struct{ name, value string }

// partsOf returns nil for a value that has none, or that lies too deep.
func partsOf(value, place string) (parts []part) {
	if strings.Count(place, "/") >= maxDepth {
		return nil
	}
	for name, member := range rawjson.Members(value) {
		parts = append(parts, part{name: name, value: member})
	}
	for element := range rawjson.Elements(value) {
		parts = append(parts, part{name: strconv.Itoa(len(parts)), value: element})
	}
	return parts
}

// byName returns the parts of value, if it is an object or a list as like is.
func byName(value, like, place string) map[string]string {
	values := map[string]string{}
	if rawjson.IsObject(value) == rawjson.IsObject(like) {
		for _, p := range partsOf(value, place) {
			values[p.name] = p.value
		}
	}
	return values
}

func (p part) below(place string) string {
	return place + "/" + strings.ReplaceAll(strings.ReplaceAll(p.name, "~", "~0"), "/", "~1")
}

func equal(a, b string) bool { return a == b || a != "" && b != "" && rawjson.Equal(a, b) }

// MaskedPlaces returns where shown hides something of actual. An object with a masked
// key is one place.
func MaskedPlaces(shown, actual string) []string { return appendMasked(nil, shown, actual, "") }

func appendMasked(places []string, shown, actual, place string) []string {
	if actual == "" || equal(shown, actual) {
		return places
	}
	parts, actuals := partsOf(shown, place), byName(actual, shown, place)
	hasMaskedKey := slices.ContainsFunc(parts, func(p part) bool {
		return actuals[p.name] == "" && redact.HasMask(p.name)
	})
	if parts == nil || hasMaskedKey {
		return append(places, place)
	}
	for _, p := range parts {
		places = appendMasked(places, p.value, actuals[p.name], p.below(place))
	}
	return places
}

// A Masking is a call as it is shown, with the places that are masked in it.
type Masking struct {
	shown  string
	masked map[string]bool // true for those places, and false for those above them
}

// NewMasking takes the places from [MaskedPlaces].
func NewMasking(shown string, places []string) Masking {
	m := Masking{shown: shown, masked: map[string]bool{}}
	for _, place := range places {
		for i, c := range place {
			if c == '/' {
				m.masked[place[:i]] = false
			}
		}
		m.masked[place] = true
	}
	return m
}

// Unmask returns the edit with the actual value wherever it has left a masked one alone.
func (m Masking) Unmask(edit, actual string) string { return m.swap(edit, m.shown, actual, "") }

// Mask is the reverse of [Masking.Unmask], for an edit that was made from the actual call.
func (m Masking) Mask(edit, actual string) string { return m.swap(edit, actual, m.shown, "") }

func (m Masking) swap(edit, from, to, place string) string {
	isMasked, hidesSomething := m.masked[place]
	if isMasked && equal(edit, from) {
		return to
	}
	parts := partsOf(edit, place)
	if isMasked || !hidesSomething || parts == nil {
		return edit
	}
	froms, tos := byName(from, edit, place), byName(to, edit, place)
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = m.swap(p.value, froms[p.name], tos[p.name], p.below(place))
		if rawjson.IsObject(edit) {
			texts[i] = rawjson.Quote(p.name) + ":" + texts[i]
		}
	}
	if rawjson.IsObject(edit) {
		return "{" + strings.Join(texts, ",") + "}"
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// Check fails unless [Masking.Unmask] can put back the secret behind every mask in the edit.
func (m Masking) Check(edit string) error {
	c := editCheck{Masking: m}
	if err := c.walk(edit, m.shown, ""); err != nil {
		return err
	}
	if c.newZero && c.keptZeros < m.zeros(m.shown, "") {
		return errors.New("a secret number is shown as 0, and the edit seems to move it: leave it in its place")
	}
	return nil
}

// zeros counts the masked numbers in a part of the call.
func (m Masking) zeros(shown, place string) (n int) {
	isMasked, hidesSomething := m.masked[place]
	if isMasked && shown == "0" {
		return 1
	}
	if hidesSomething {
		for _, p := range partsOf(shown, place) {
			n += m.zeros(p.value, p.below(place))
		}
	}
	return n
}

type editCheck struct {
	Masking
	keptZeros int  // masked numbers that are left in their places
	newZero   bool // the edit has a 0 where the call had none
}

func (c *editCheck) walk(edit, shown, place string) error {
	if equal(edit, shown) {
		c.keptZeros += c.zeros(shown, place)
		return nil
	}
	isMasked, hidesSomething := c.masked[place]
	parts, before := partsOf(edit, place), byName(shown, edit, place)
	hasNewMask := slices.ContainsFunc(parts, func(p part) bool {
		return before[p.name] == "" && redact.HasMask(p.name)
	})
	switch {
	case hasNewMask || parts == nil && redact.HasMask(edit) || isMasked && mayHideNumber(shown):
		return fmt.Errorf("%s has a masked secret in it, which cannot be put back once the value is changed or moved: "+
			"leave that value as it is shown, or take the secret out", describe(place))
	case hidesSomething && parts != nil && !rawjson.IsObject(edit) && isRearranged(parts, before):
		return fmt.Errorf("the list %s has a masked secret in it: keep its length and its order", describe(place))
	}
	c.newZero = c.newZero || edit == "0"
	for _, p := range parts {
		if err := c.walk(p.value, before[p.name], p.below(place)); err != nil {
			return err
		}
	}
	return nil
}

// mayHideNumber reports whether a masked value may have a secret number inside, whose
// mask, a 0, could not be told from the value's own in an edit.
func mayHideNumber(shown string) bool {
	if text, isString := rawjson.String(shown); isString {
		return !redact.HasMask(text) || strings.Contains(text, "0") && strings.Contains(text, "{")
	}
	return rawjson.IsObject(shown) || strings.HasPrefix(shown, "[")
}

// isRearranged reports whether the elements of a list may not be those that were at their places.
func isRearranged(list []part, before map[string]string) bool {
	if len(list) != len(before) {
		return true
	}
	known := map[string]bool{}
	for value := range maps.Values(before) {
		known[digest.Canonical(value)] = true
	}
	return slices.ContainsFunc(list, func(p part) bool {
		return !equal(p.value, before[p.name]) && known[digest.Canonical(p.value)]
	})
}

// CheckSecrets fails if the edit adds a secret to the call. Masked is the edit, masked.
func (m Masking) CheckSecrets(edit, masked string) error {
	secrets := NewMasking(masked, MaskedPlaces(masked, edit))
	if place, found := secrets.findNew(edit, m.shown, ""); found {
		return fmt.Errorf("%s holds a secret, and an answer is stored in clear: "+
			"leave it out, or have the agent make the call anew", describe(place))
	}
	return nil
}

// findNew returns a masked place at which edit differs from old.
func (m Masking) findNew(edit, old, place string) (string, bool) {
	isMasked, hidesSomething := m.masked[place]
	if !hidesSomething || equal(edit, old) {
		return "", false
	}
	if isMasked {
		return place, true
	}
	before := byName(old, edit, place)
	for _, p := range partsOf(edit, place) {
		if place, found := m.findNew(p.value, before[p.name], p.below(place)); found {
			return place, true
		}
	}
	return "", false
}

func describe(place string) string {
	if place == "" {
		return "the call"
	}
	return fmt.Sprintf("%.80q", place[1:])
}

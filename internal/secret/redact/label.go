package redact

import (
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// A label is a name that is itself given as a value, in a record that has the
// secret in another field: {"name": "TOKEN", "value": "x"}, or in XML,
// <add key="password" value="x"/>. The two fields come in either order.

// isLabelField reports whether a field of this name holds a label.
func isLabelField(name string) bool {
	switch name {
	case "name", "Name", "key", "Key", "--name", "--key", "ParameterKey", "OptionName", "variable":
		return true
	}
	return false
}

// isValueField reports whether a field of this name holds what a label names.
func isValueField(name string) bool {
	switch name {
	case "value", "Value", "--value", "ParameterValue", "default", "defaultValue":
		return true
	}
	return false
}

func inLabel(c byte) bool { return isPath(c) || c == ':' }

// labelKey judges a label, which may be a path but not a sentence.
func labelKey(text string) key {
	if !all(text, inLabel) {
		return key{}
	}
	return keyOf(text)
}

// A half is one field of a record in a text, which waits for the other.
type half struct {
	start, end int // of the field's name
	isLabel    bool
	label      key
}

// pair returns the half that waits if next is the other field of its record.
// If not, next waits.
func (sc *scanner) pair(next half) (first half, ok bool) {
	const reach = 256
	first, sc.half = sc.half, next
	if first.end == 0 || first.isLabel == next.isLabel || next.start-first.end > reach {
		return half{}, false
	}
	between := sc.s[first.end:next.start]
	if strings.Contains(between, "}") || strings.Contains(between, "/>") || strings.Contains(between, "- ") {
		return half{}, false
	}
	sc.half = half{}
	return first, true
}

// fieldValue returns where the value is if the name from start to end is that
// of a field, and not a word of a sentence or a variable.
func fieldValue(s string, start, end int) (value int, ok bool) {
	switch bound, value := bindingAfter(s, start, end); bound {
	case unbound, called, paired:
		return 0, false
	case adjacent:
		return value, s[start:end] == "variable" && quoteAt(s, value) > 0
	default:
		return value, true
	}
}

// labelField reads the label field whose name goes from start to end.
func (sc *scanner) labelField(start, end int) {
	const longest = 128
	s := sc.s
	value, ok := fieldValue(s, start, end)
	if !ok {
		return
	}
	value = unwrap(s, value)
	quote := quoteAt(s, value)
	stop := skip(within(s, value, longest), value+quote, inLabel)
	label := keyOf(s[value+quote : stop])
	if quote == 0 && in("([,)", at(s, stop)) && !isEnvName(label.name) { // a variable
		label = key{}
	}
	field, paired := sc.pair(half{start, end, true, label})
	switch {
	case label.strength == ordinary:
	case paired:
		sc.valueOf(label, field.start, field.end)
	case quote > 0 && at(s, stop+quote) == '>': // <entry key="password">x</entry>
		sc.elementValue(label, stop+quote+1)
	}
}

// valueField reads the value field whose name goes from start to end.
func (sc *scanner) valueField(start, end int) {
	if _, ok := fieldValue(sc.s, start, end); !ok {
		return
	}
	if field, paired := sc.pair(half{start: start, end: end}); paired && field.label.strength != ordinary {
		sc.valueOf(field.label, start, end)
	}
}

// labelIn returns the strongest label among members.
func labelIn(members map[string]any) (label key) {
	for field, v := range members {
		if s, ok := v.(string); ok && isLabelField(field) {
			label = stronger(label, labelKey(s))
		}
	}
	return label
}

// labelsIn returns the label of each value field of the JSON value raw, in
// order, or nothing if none can be that of a secret.
func labelsIn(raw string) []key {
	type record struct {
		label  key
		fields []int
	}
	hasValue := strings.Contains(raw, `alue"`) || strings.Contains(raw, `"default"`)
	if !hasValue || !mentionsSecret(raw) || rawjson.Valid(raw) != nil {
		return nil
	}
	var (
		open   = make([]record, 1, 8)
		field  string
		labels []key
	)
	for i := 0; i < len(raw); i++ {
		r := &open[len(open)-1]
		switch raw[i] {
		case '{':
			open = append(open, record{})
		case '}':
			for _, n := range r.fields {
				labels[n] = r.label
			}
			open, field = open[:len(open)-1], ""
		case '"':
			start, end, _ := stringAt(raw, i)
			i = end
			quoted := raw[start-1 : end+1]
			if at(raw, skip(raw, end+1, isSpace)) == ':' {
				if field = rawjson.Text(quoted); isValueField(field) {
					r.fields, labels = append(r.fields, len(labels)), append(labels, key{})
				}
			} else if isLabelField(field) {
				r.label = stronger(r.label, labelKey(rawjson.Text(quoted)))
			}
		}
	}
	return labels
}

func stronger(a, b key) key {
	if b.strength > a.strength {
		return b
	}
	return a
}

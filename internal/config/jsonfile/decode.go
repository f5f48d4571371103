package jsonfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// Decode is [json.Unmarshal] for what people type. It says in their words what
// does not fit, and leaves that out, so that the rest of v is still set. An
// unknown field or a null in a list does not fit; "$schema" and "x-..." are
// passed over.
func (n *Node) Decode(v any) error {
	fitting, err := n.fit(reflect.TypeOf(v).Elem(), "")
	return cmp.Or(err, json.Unmarshal([]byte(fitting), v))
}

// WithLists returns the object n with each member that is text put in a list, to
// be decoded. Any other n comes back as it is.
func (n *Node) WithLists() *Node {
	if !n.IsObject() {
		return n
	}
	listed := &Node{kind: n.kind, Items: slices.Clone(n.Items)}
	for i, item := range n.Items {
		if item.kind == '"' {
			listed.Items[i] = &Node{Key: item.Key, Line: item.Line, kind: '[', Items: []*Node{item}}
		}
	}
	return listed
}

// fit returns as JSON the part of n that a t can hold, and the first reason why
// that is not all. The name is where n stands.
func (n *Node) fit(t reflect.Type, name string) (string, error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if n.IsNull() || t == reflect.TypeFor[json.RawMessage]() {
		return n.JSON(), nil
	}
	if u, ok := reflect.New(t).Interface().(encoding.TextUnmarshaler); ok {
		if err := u.UnmarshalText([]byte(rawjson.Text(n.JSON()))); err != nil {
			return "null", fmt.Errorf("%s: %w", describe(name), err)
		}
		return n.JSON(), nil
	}
	want := "an object in braces"
	switch number, notNumber := strconv.ParseFloat(n.literal, 64); t.Kind() {
	case reflect.Struct, reflect.Map:
		if n.IsObject() {
			return n.fitItems(t, name)
		}
	case reflect.Slice:
		want = "a list in brackets"
		if n.IsArray() {
			return n.fitItems(t, name)
		}
	case reflect.String:
		want = "text in quotes"
		if n.kind == '"' {
			return n.literal, nil
		}
	case reflect.Bool:
		want = "true or false"
		if n.kind == 't' || n.kind == 'f' {
			return n.literal, nil
		}
	case reflect.Float64:
		want = "a finite number"
		if notNumber == nil {
			return n.literal, nil
		}
	default: // an integer, which may be written 1e3 or 10.0
		want = "a whole number"
		if notNumber != nil || number != math.Trunc(number) {
			break
		}
		want = "a smaller number"
		if math.Abs(number) <= 1<<53 && !t.OverflowInt(int64(number)) {
			return strconv.FormatInt(int64(number), 10), nil
		}
	}
	return "null", fmt.Errorf("%s must be %s", describe(name), want)
}

func (n *Node) fitItems(t reflect.Type, name string) (_ string, err error) {
	var fields []reflect.StructField
	if t.Kind() == reflect.Struct {
		fields, err = rawjson.Fields(t), n.CheckCase()
	}
	var parts []string
	for i, item := range n.Items {
		var part string
		var misfit error
		switch at := slices.IndexFunc(fields, func(f reflect.StructField) bool {
			return strings.EqualFold(f.Name, item.Key)
		}); {
		case t.Kind() == reflect.Slice:
			part, misfit = item.fitElement(t.Elem(), fmt.Sprintf("%s[%d]", name, i))
		case t.Kind() == reflect.Map:
			part, misfit = item.fitElement(t.Elem(), join(name, item.Key))
		case at >= 0:
			part, misfit = item.fit(fields[at].Type, join(name, strings.ToLower(fields[at].Name)))
		case !IsExtension(item.Key):
			misfit = unknownField(name, item.Key, fields)
		}
		err = cmp.Or(err, misfit)
		if part != "" && n.IsObject() {
			parts = append(parts, rawjson.Quote(item.Key)+":"+part)
		} else if part != "" {
			parts = append(parts, part)
		}
	}
	return string(n.kind) + strings.Join(parts, ",") + string(n.closer()), err
}

func (n *Node) fitElement(t reflect.Type, name string) (string, error) {
	if n.IsNull() {
		return "null", fmt.Errorf("%s must not be null", describe(name))
	}
	return n.fit(t, name)
}

func unknownField(name, key string, fields []reflect.StructField) error {
	var known []string
	for _, f := range fields {
		known = append(known, strings.ToLower(f.Name))
	}
	return fmt.Errorf("unknown field %q%s: correct it, or put x- before it"+text.OrUpgrade,
		join(name, key), text.Suggest(key, known))
}

func describe(name string) string {
	if name == "" {
		return "it"
	}
	return strconv.Quote(name)
}

func join(name, key string) string { return strings.TrimPrefix(name+"."+key, ".") }

// IsExtension reports whether key is one that is kept and has no meaning.
func IsExtension(key string) bool {
	key = strings.ToLower(key)
	return key == "$schema" || strings.HasPrefix(key, "x-")
}

// CheckCase fails if two keys of the object n differ only in case.
func (n *Node) CheckCase() error {
	if !n.IsObject() {
		return nil
	}
	seen := make(map[string]bool, len(n.Items))
	for _, item := range n.Items {
		key := text.Fold(item.Key)
		if seen[key] {
			return fmt.Errorf("line %d: the key %q is repeated in another case: keep one", item.Line, item.Key)
		}
		seen[key] = true
	}
	return nil
}

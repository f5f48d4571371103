package jsonfile

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// Decode stores n in what v points to, and says in a user's words what does
// not fit. Unlike encoding/json it refuses an unknown field, and goes on
// after a fault so that the rest of v is set. Fields are read in any case.
// Null, "$schema" and "x-..." are passed over. A *Node takes any value.
func (n *Node) Decode(v any) error { return n.decode(reflect.ValueOf(v).Elem(), "") }

func (n *Node) decode(v reflect.Value, name string) error {
	if n.IsNull() {
		return nil
	}
	want := ""
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[*Node]():
		v.Set(reflect.ValueOf(n))
	case kind == reflect.Pointer:
		p := reflect.New(v.Type().Elem())
		err := n.decode(p.Elem(), name)
		if err == nil {
			v.Set(p)
		}
		return err
	case reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		if err := v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(rawjson.Text(n.JSON()))); err != nil {
			return fmt.Errorf("%s: %w", describe(name), err)
		}
	case kind == reflect.String:
		s, ok := n.Text()
		if v.SetString(s); !ok {
			want = "text in quotes"
		}
	case kind == reflect.Bool:
		if v.SetBool(n.kind == 't'); n.kind != 't' && n.kind != 'f' {
			want = "true or false"
		}
	case v.CanInt():
		f, err := strconv.ParseFloat(n.literal, 64)
		if v.SetInt(int64(f)); err != nil || f != math.Trunc(f) {
			want = "a whole number"
		} else if math.Abs(f) > 1<<53 || v.OverflowInt(int64(f)) {
			want = "a smaller number"
		}
	case v.CanFloat():
		f, err := strconv.ParseFloat(n.literal, 64)
		if v.SetFloat(f); err != nil {
			want = "a finite number"
		}
	case kind == reflect.Slice && n.IsArray():
		return n.decodeItems(v, name)
	case kind == reflect.Slice:
		want = "a list in brackets"
	case !n.IsObject():
		want = "an object in braces"
	case kind == reflect.Map:
		return n.decodeItems(v, name)
	default:
		return n.decodeFields(v, name)
	}
	if want != "" {
		return fmt.Errorf("%s must be %s", describe(name), want)
	}
	return nil
}

func describe(name string) string {
	if name == "" {
		return "it"
	}
	return strconv.Quote(name)
}

func join(name, key string) string { return strings.TrimPrefix(name+"."+key, ".") }

func (n *Node) decodeItems(v reflect.Value, name string) (err error) {
	if n.IsObject() {
		v.Set(reflect.MakeMap(v.Type()))
	} else {
		v.Set(reflect.MakeSlice(v.Type(), 0, len(n.Items)))
	}
	for i, item := range n.Items {
		elem, itemName := reflect.New(v.Type().Elem()).Elem(), fmt.Sprintf("%s[%d]", name, i)
		if n.IsObject() {
			itemName = join(name, item.Key)
		}
		if err = cmp.Or(err, item.decode(elem, itemName)); item.IsNull() {
			err = cmp.Or(err, fmt.Errorf("%s must not be null", describe(itemName)))
		}
		if n.IsObject() {
			v.SetMapIndex(reflect.ValueOf(item.Key), elem)
		} else {
			v.Set(reflect.Append(v, elem))
		}
	}
	return err
}

func (n *Node) decodeFields(v reflect.Value, name string) error {
	err := n.CheckCase()
	fields := rawjson.Fields(v.Type())
items:
	for _, item := range n.Items {
		if IsExtension(item.Key) {
			continue
		}
		var known []string
		for _, f := range fields {
			if strings.EqualFold(f.Name, item.Key) {
				err = cmp.Or(err, item.decode(v.FieldByIndex(f.Index), join(name, strings.ToLower(f.Name))))
				continue items
			}
			known = append(known, strings.ToLower(f.Name))
		}
		err = cmp.Or(err, fmt.Errorf("unknown field %q%s: correct it, or put x- before it", join(name, item.Key), text.Suggest(item.Key, known)))
	}
	return err
}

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

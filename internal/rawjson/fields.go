package rawjson

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// CheckCase fails if [json.Unmarshal] would store a key of raw, at any depth,
// in a field of v whose name is in another case.
func CheckCase(raw string, v any) error {
	value := reflect.ValueOf(v)
	if !value.IsValid() {
		return nil
	}
	// Unmarshal looks through an interface that holds a pointer.
	if value.Kind() == reflect.Pointer && value.Elem().Kind() == reflect.Interface && !value.Elem().IsNil() {
		value = value.Elem().Elem()
	}
	if err := Valid(raw); err != nil {
		return err
	}
	return checkCase(raw, value.Type())
}

func checkCase(raw string, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) && t.Kind() != reflect.Struct {
		return nil
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		for value := range Elements(raw) {
			if err := checkCase(value, t.Elem()); err != nil {
				return err
			}
		}
	case reflect.Map:
		for _, value := range Members(raw) {
			if err := checkCase(value, t.Elem()); err != nil {
				return err
			}
		}
	case reflect.Struct:
		fields := Fields(t)
		for key, value := range Members(raw) {
			if i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Name == key }); i >= 0 {
				if err := checkCase(value, fields[i].Type); err != nil {
					return err
				}
			} else if i := slices.IndexFunc(fields, func(f reflect.StructField) bool {
				return strings.EqualFold(f.Name, key)
			}); i >= 0 {
				return fmt.Errorf("the argument %q must be spelled %q", key, fields[i].Name)
			}
		}
	}
	return nil
}

// Fields returns the fields of a struct type that JSON can set, each under
// its name in JSON, those of embedded structs last.
func Fields(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for queue, i := []reflect.Type{t}, 0; i < len(queue); i++ {
		for f := range queue[i].Fields() {
			tag := f.Tag.Get("json")
			name, _, _ := strings.Cut(tag, ",")
			inner := f.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			embeds := f.Anonymous && inner.Kind() == reflect.Struct
			switch {
			case tag == "-":
			case embeds && name == "":
				if !slices.Contains(queue, inner) {
					queue = append(queue, inner)
				}
			case f.IsExported() || embeds:
				f.Name = cmp.Or(name, f.Name)
				fields = append(fields, f)
			}
		}
	}
	return fields
}

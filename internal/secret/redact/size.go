package redact

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// CheckSize fails if v is larger than [rawjson.MaxSize], or has a cycle. It encodes
// nothing and gives up at the limit, so it is quick on a value of any size.
//
// The size is that of v's JSON, but with each string and []byte at its own
// length. What encodes itself counts for nothing, since only its encoding tells.
func CheckSize(v any) error {
	s := survey{room: rawjson.MaxSize}
	return s.walk(reflect.ValueOf(v), 0)
}

// A survey visits the parts of a value that JSON would encode.
type survey struct {
	room   int
	bytes  func([]byte) // is given each []byte, unless it is nil
	fields map[reflect.Type][]field
}

// A field is one of a struct that JSON encodes.
type field struct {
	index     int
	name      string
	omittable bool
}

func (s *survey) take(n int) error {
	if s.room -= n; s.room < 0 {
		return rawjson.ErrTooLarge
	}
	return nil
}

func (s *survey) walk(v reflect.Value, depth int) error {
	// A level of JSON is often two of Go, such as a pointer and its struct.
	if depth > 3*rawjson.MaxDepth {
		return rawjson.ErrTooDeep
	}
	var digits [32]byte
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return s.take(v.Len())
	case v.CanInt():
		return s.take(len(strconv.AppendInt(digits[:0], v.Int(), 10)))
	case v.CanUint():
		return s.take(len(strconv.AppendUint(digits[:0], v.Uint(), 10)))
	case v.CanFloat():
		return s.take(len(strconv.AppendFloat(digits[:0], v.Float(), 'g', -1, v.Type().Bits())))
	case kind == reflect.Interface:
		return s.walk(v.Elem(), depth)
	case kind == reflect.Pointer:
		return s.walk(v.Elem(), depth+1)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		if s.bytes != nil && v.Type() != reflect.TypeFor[json.RawMessage]() {
			s.bytes(v.Bytes())
		}
		return s.take(v.Len())
	case kind == reflect.Slice || kind == reflect.Array:
		err := s.take(v.Len())
		for i := 0; i < v.Len() && err == nil; i++ {
			err = s.walk(v.Index(i), depth+1)
		}
		return err
	case kind == reflect.Map:
		return s.members(v, depth+1)
	case kind == reflect.Struct:
		return s.structFields(v, depth+1)
	}
	return nil
}

const punctuation = len(`"":,`) // of a member

func (s *survey) members(v reflect.Value, depth int) error {
	if err := s.take(v.Len() * punctuation); err != nil {
		return err
	}
	if v.Type() == reflect.TypeFor[map[string]any]() && v.CanInterface() { // reflection would copy each member
		for key, value := range v.Interface().(map[string]any) {
			s.room -= len(key)
			if err := s.walk(reflect.ValueOf(value), depth); err != nil {
				return err
			}
		}
		return s.take(0)
	}
	for key, value := range v.Seq2() {
		if key.Kind() == reflect.String {
			s.room -= key.Len()
		}
		if err := s.walk(value, depth); err != nil {
			return err
		}
	}
	return s.take(0)
}

func (s *survey) structFields(v reflect.Value, depth int) error {
	for _, f := range s.fieldsOf(v.Type()) {
		value := v.Field(f.index)
		if f.omittable && value.IsZero() {
			continue
		}
		s.room -= len(f.name) + punctuation
		if err := s.walk(value, depth); err != nil {
			return err
		}
	}
	return s.take(0)
}

// fieldsOf leaves out what JSON skips, which may close a cycle or be in use by
// another goroutine.
func (s *survey) fieldsOf(t reflect.Type) []field {
	fields, known := s.fields[t]
	if known {
		return fields
	}
	if !encodesItself(t) {
		for f := range t.Fields() {
			tag := f.Tag.Get("json")
			name, options, _ := strings.Cut(tag, ",")
			if (f.IsExported() || f.Anonymous) && tag != "-" {
				if name == "" && !f.Anonymous {
					name = f.Name
				}
				fields = append(fields, field{f.Index[0], name, strings.Contains(options, "omit")})
			}
		}
	}
	if s.fields == nil {
		s.fields = map[reflect.Type][]field{}
	}
	s.fields[t] = fields
	return fields
}

func encodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
}

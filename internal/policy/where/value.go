package where

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// A value is what [Decode] returns, a key, absent, or one of expr's times and durations.

// absent is the nil that a condition asks for: by writing nil, or with ?. or get.
// It can be compared with anything. A null in the arguments is Go's nil, and cannot.
type absent struct{}

// String is for expr's string.
func (absent) String() string { return fmt.Sprint(nil) }

// MarshalJSON is for expr's toJSON.
func (absent) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

func isAbsent(v any) bool {
	_, ok := v.(absent)
	return ok
}

func isNil(v any) bool { return v == nil || isAbsent(v) }

// A key is a string that names a member of an object. A tool may read it in any case.
type key string

func isKey(v any) bool {
	_, ok := v.(key)
	return ok
}

// Decode reads JSON. It keeps whole numbers whole, so that large ids compare exactly.
func Decode(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("text follows the JSON value")
	}
	return withNumbers(v), nil
}

func withNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for name, value := range v {
			v[name] = withNumbers(value)
		}
	case []any:
		for i, value := range v {
			v[i] = withNumbers(value)
		}
	case json.Number:
		if n, err := v.Int64(); err == nil && int64(int(n)) == n {
			return int(n)
		}
		f, _ := v.Float64() // out of range, it is infinite
		return f
	}
	return v
}

func typeName(v any) string {
	switch v.(type) {
	case nil, absent:
		return "null"
	case string, key:
		return "a string"
	case int, float64:
		return "a number"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	case time.Time:
		return "a time"
	case time.Duration:
		return "a duration"
	}
	return fmt.Sprintf("a %T", v)
}

func needed(want string, got any) undecidable {
	return because("%s is needed where there is %s", want, typeName(got))
}

func as[T bool | string | []any | map[string]any](v any) T {
	t, ok := v.(T)
	if !ok {
		panic(needed(typeName(t), v))
	}
	return t
}

func asText(v any) string {
	if k, ok := v.(key); ok {
		return string(k)
	}
	return as[string](v)
}

func asFloat(v any) float64 {
	switch v := v.(type) {
	case int:
		return float64(v)
	case float64:
		return v
	}
	panic(needed("a number", v))
}

func asInt(v any) int {
	if n, ok := v.(int); ok {
		return n
	}
	f := asFloat(v)
	if f != math.Trunc(f) {
		panic(because("a whole number is needed where there is a fraction"))
	}
	return truncate(f)
}

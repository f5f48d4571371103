// Package deep copies an event's values for a hook that runs on another
// goroutine, and brings its edits back.
package deep

import (
	"fmt"
	"reflect"

	"github.com/hooks/hooks/internal/rawjson"
)

// A Copier copies maps and slices at any depth. What a pointer or a struct
// refers to stays shared. The zero value is ready.
type Copier struct{ tooDeep bool }

// Err returns why some copy so far is incomplete, or nil.
func (cp *Copier) Err() error {
	if cp.tooDeep {
		return fmt.Errorf("the event has a cycle, or is %w", rawjson.ErrTooDeep)
	}
	return nil
}

// Copy returns a copy of v.
func Copy[T any](cp *Copier, v T) T {
	at := reflect.ValueOf(&v).Elem()
	at.Set(cp.copy(at, 0))
	return v
}

func (cp *Copier) copy(v reflect.Value, depth int) reflect.Value {
	kind := v.Kind()
	switch {
	case kind != reflect.Interface && kind != reflect.Map && kind != reflect.Slice, v.IsNil(), cp.tooDeep:
		return v
	case kind == reflect.Interface:
		return cp.copy(v.Elem(), depth)
	case depth == rawjson.MaxDepth: // as every cycle is
		cp.tooDeep = true
		return v
	case kind == reflect.Map:
		m := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			m.SetMapIndex(key, cp.copy(value, depth+1))
		}
		return m
	}
	s := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(s, v)
	if v.Type().Elem().Kind() != reflect.Uint8 {
		for i := range v.Len() {
			s.Index(i).Set(cp.copy(v.Index(i), depth+1))
		}
	}
	return s
}

// Replay makes in m the edits that turned before into after.
func Replay[V any](m, before, after map[string]V) map[string]V {
	for key := range before {
		if _, kept := after[key]; !kept {
			delete(m, key)
		}
	}
	for key, value := range after {
		if old, ok := before[key]; !ok || !reflect.DeepEqual(old, value) {
			if m == nil {
				m = map[string]V{}
			}
			m[key] = value
		}
	}
	return m
}

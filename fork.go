package hooks

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/hooks/hooks/internal/rawjson"
)

// fork returns a private copy of c, for a hook that runs on another goroutine.
func (c *Context) fork() (*Context, error) {
	f := *c
	f.answer, f.Vars = nil, maps.Clone(c.Vars)
	var cp copier
	f.Payload, f.Metadata, f.tool.result = deepCopy(&cp, c.Payload), deepCopy(&cp, c.Metadata), deepCopy(&cp, c.tool.result)
	if cp.tooDeep {
		return nil, fmt.Errorf("the event has a cycle, or is %w", rawjson.ErrTooDeep)
	}
	return &f, nil
}

// join applies to c what a hook did to f, a fork of base.
func (c *Context) join(base, f *Context) {
	c.Payload = replay(c.Payload, base.Payload, f.Payload)
	c.Metadata = replay(c.Metadata, base.Metadata, f.Metadata)
	c.Vars = replay(c.Vars, base.Vars, f.Vars)
	c.answer, c.tool.args = f.answer, f.tool.args
	if f.answer != nil && f.answer.newResult {
		c.tool.result = f.tool.result
	}
}

// replay makes in m the edits that turned before into after.
func replay[V any](m, before, after map[string]V) map[string]V {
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

// A copier copies maps and slices at any depth. What a pointer or a struct
// refers to stays shared.
type copier struct{ tooDeep bool }

func deepCopy[T any](cp *copier, v T) T {
	at := reflect.ValueOf(&v).Elem()
	at.Set(cp.copy(at, 0))
	return v
}

func (cp *copier) copy(v reflect.Value, depth int) reflect.Value {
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
	if reflect.Copy(s, v); v.Type().Elem().Kind() != reflect.Uint8 {
		for i := range v.Len() {
			s.Index(i).Set(cp.copy(v.Index(i), depth+1))
		}
	}
	return s
}

package redact_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/secret/redact"
)

type login struct {
	User   string
	PIN    int `json:"passcode"`
	Secret []byte
	Body   []byte
	Self   *login `json:"-"`
}

// oneWay has an encoding that it cannot be decoded from.
type oneWay func() string

func (f oneWay) MarshalJSON() ([]byte, error) { return json.Marshal([]string{f()}) }

func TestValueMasks(t *testing.T) {
	const mask = redact.Mask
	type object = map[string]any
	for name, c := range map[string]struct{ v, want any }{
		"string":    {github, mask},
		"bytes":     {[]byte("a " + github), []byte("a " + mask)},
		"raw":       {json.RawMessage(`{"token":"x"}`), json.RawMessage(`{"token":"` + mask + `"}`)},
		"typed map": {map[string][]string{"Authorization": {"x"}}, map[string][]string{"Authorization": {mask}}},
		"struct": {
			&login{User: "bob", PIN: 1234, Secret: []byte("x"), Body: []byte(github)},
			&login{User: "bob", Secret: []byte(mask), Body: []byte(mask)},
		},
		"clean parts": {
			object{"n": int8(1), "list": []any{time.Second, github}, "auth": object{"pin": 7, "on": true}},
			object{"n": int8(1), "list": []any{time.Second, mask}, "auth": object{"pin": 0, "on": true}},
		},
		"keys":    {object{github: 1, github + "x": 2}, object{mask: 1, mask + " (2)": 2}},
		"one way": {oneWay(func() string { return github }), []any{mask}},
	} {
		t.Run(name, func(t *testing.T) {
			before, err := json.Marshal(c.v)
			require.NoError(t, err)
			got, changed, err := plain.Value(c.v)
			require.NoError(t, err)
			assert.True(t, changed)
			assert.Equal(t, c.want, got)
			after, _ := json.Marshal(c.v)
			assert.Equal(t, before, after, "the input changed")
		})
	}
}

func TestValueReturnsACleanValueItself(t *testing.T) {
	v := &login{User: "bob", Body: []byte("hello")}
	v.Self = v
	got, changed, err := plain.Value(v)
	require.NoError(t, err)
	assert.False(t, changed)
	assert.Same(t, v, got)
}

func TestValueRefusesWhatJSONCannotHold(t *testing.T) {
	type node struct{ Next *node }
	object, list, ring := map[string]any{}, make([]any, 2), &node{}
	object["a"], object["b"], list[0], list[1], ring.Next = object, object, list, list, ring
	for i, v := range []any{object, list, ring, make(chan int), []any{math.NaN()}, json.RawMessage("{"), oneWay(nil)} {
		got, _, err := plain.Value(v)
		assert.Error(t, err, i)
		assert.Nil(t, got, i)
	}
}

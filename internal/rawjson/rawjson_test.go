package rawjson_test

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
)

const eightKeys = `"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0`

var checks = map[string]string{
	`{"a":[1,-2.5e+3,true,null,"\ud83d\ude00\/"],"b":{"x":1,"X":2}}`: "",
	` [] `:                                  "",
	`{"a":1,"a":2}`:                         "repeated",
	`{"a":1,"\u0061":2}`:                    "repeated",
	`{"o":[{"a":1,"a":2}]}`:                 "repeated",
	`{"\ud800":1,"\ud801":2}`:               "repeated",
	`{"command":1,"Command":2}`:             "only in case",
	`{"s":1,"ſ":2}`:                         "only in case",
	`{` + eightKeys + `,"k":1,"\u212a":2}`:  "only in case",
	`{` + eightKeys + `,"i":1,"j":1,"A":2}`: "only in case",
	`{"a":`:                                 "ends too early",
	`{"a":1,}`:                              "unexpected",
	`{} {}`:                                 "unexpected",
	"{}\x00":                                "unexpected",
	`01`:                                    "unexpected",
	`"\u12"`:                                "unexpected",
	"\"\xff\"":                              "not UTF-8",
	strings.Repeat("[", 1001):               "1,000 levels",
	strings.Repeat("[", 1000) + strings.Repeat("]", 1000): "",
}

func TestCheck(t *testing.T) {
	for in, want := range checks {
		err := rawjson.Check(in)
		if want == "" {
			assert.NoError(t, err, in)
		} else {
			assert.ErrorContains(t, err, want, in)
		}
	}
}

func TestAppendCompactDropsNeedlessEscapes(t *testing.T) {
	got := rawjson.AppendCompact(nil, "{\n \"a b\": \"\\u0077 \\u0026\\/\\u000a\\\"\\u0001\\ud800\", \"n\": 9007199254740993}")
	assert.Equal(t, `{"a b":"w &/\n\"\u0001\ud800","n":9007199254740993}`, string(got))
}

func TestReading(t *testing.T) {
	raw := ` {"A\n": [1, "x"], "b": null}`
	assert.Equal(t, []string{"1", `"x"`}, slices.Collect(rawjson.Elements(rawjson.Field(raw, "a\n"))))
	assert.Empty(t, rawjson.Text(rawjson.Field(raw, "b")))
	assert.Empty(t, maps.Collect(rawjson.Members("[1]")))
}

// FuzzCheck holds the argument check and the readers against encoding/json.
func FuzzCheck(f *testing.F) {
	for in := range checks {
		f.Add(in)
	}
	f.Add(` { "a" : [ [ ] , { } , [ [ 1e3 ] ] , null , true , false ] , "b" : "\ud800\n" , "b" : -0 } `)
	f.Fuzz(func(t *testing.T, in string) {
		err := rawjson.Valid(in)
		if errors.Is(err, rawjson.ErrTooDeep) {
			return
		}
		require.Equal(t, json.Valid([]byte(in)), err == nil)
		if err == nil {
			var want, got any
			dec := json.NewDecoder(strings.NewReader(in))
			dec.UseNumber()
			require.NoError(t, dec.Decode(&want))
			require.NoError(t, rawjson.Unmarshal(in, &got))
			require.Equal(t, want, got)
		}
		if rawjson.Check(in) != nil {
			return
		}
		require.NoError(t, err)
		require.True(t, utf8.ValidString(in))

		var want, got any
		require.NoError(t, rawjson.Unmarshal(in, &want))
		require.NoError(t, rawjson.Unmarshal(string(rawjson.AppendCompact(nil, in)), &got))
		require.Equal(t, want, got)

		object, _ := want.(map[string]any)
		members := 0
		for key, value := range rawjson.Members(in) {
			members++
			require.Contains(t, object, key)
			require.Equal(t, value, rawjson.Field(in, strings.Clone(key)), "another key shadows %q", key)
			if s, ok := rawjson.String(value); ok {
				require.Equal(t, object[key], s)
			}
		}
		require.Len(t, object, members)
	})
}

func TestEqualOnLargeValues(t *testing.T) {
	t.Parallel()
	long := `"long":"` + strings.Repeat("x", 70_000) + `"`
	for other, want := range map[string]bool{
		`{"b": "\u0079", "a":"x",` + long + `}`:  true,
		`{"a":"z","a":"x","b":"y",` + long + `}`: true,
		`{"a":"x","b":"z",` + long + `}`:         false,
		`{"a":"y","b":"x",` + long + `}`:         false,
	} {
		assert.Equal(t, want, rawjson.Equal(`{`+long+`,"a":"x","b":"y"}`, other), other[:25])
	}
}

func TestEveryByteAtEveryPlaceOfAString(t *testing.T) {
	for _, filler := range []string{"x", "!", "#", "]", " ", "\xff", "\xa2"} {
		for place := range 20 {
			for c := range 256 {
				s := []byte(`"` + strings.Repeat(filler, 20) + `"`)
				s[1+place] = byte(c)
				require.Equal(t, json.Valid(s), rawjson.Valid(string(s)) == nil, "%q", s)
			}
		}
	}
}

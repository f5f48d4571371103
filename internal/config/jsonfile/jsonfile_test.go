package jsonfile_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/config/jsonfile"
)

func parse(t *testing.T, src string) *jsonfile.Doc {
	t.Helper()
	doc, err := jsonfile.Parse([]byte(src))
	require.NoError(t, err, src)
	return doc
}

var layouts = []string{
	`{}`, "{\n}\n", `{"a":1}`, `{ "a" : 1 , }`, "{\r\n\t\"a\": [1, 2,],\r\n\t\"b\": {}\r\n}\r\n", "\uFEFF{\"a\": \"// no comment\"}",
	"// top\n{ // open\n  \"a\": 1, // one\n  /* two */ \"b\" /* k */ : /* v */ 2 /* after */ , \"c\": 3 // last\n} // end",
	"{\"a\": 1 // last\n}", "{ // alone\n}", "{\"a\": 1 // before the comma\n, \"b\": 2}", "\xff\xfe{\x00}\x00",
}

func TestParseNamesTheLineAndTheCause(t *testing.T) {
	for src, cause := range map[string]string{
		"{\n\"a\": }":                      "invalid",
		"{\"a\": 1,\n\"\\u0061\": 2}":      "repeated",
		"{\"a\": [{\"b\": 1,\n\"b\": 2}]}": "repeated",
		"\n[]":                             "one object",
		"{\n\"a\": \"\xff\"}":              "UTF-8",
		"{\n\"a\": \"\\é\"}":               "invalid",
		"{\n// hides\r\"a\": 1\n}":         "carriage return",
		"\n/* open":                        "EOF",
		"\n" + strings.Repeat("[", 1<<20):  "levels",
	} {
		_, err := jsonfile.Parse([]byte(src))
		assert.ErrorContains(t, err, "line 2")
		assert.ErrorContains(t, err, cause)
	}
}

func TestStartAndClear(t *testing.T) {
	for _, src := range []string{"", " \n", "// only this", "/* a */\r\n"} {
		doc := parse(t, src)
		require.Nil(t, doc.Root)
		doc.Start(true)
		item := doc.Root.Set("a", "1")
		assert.Equal(t, `{"a":1}`, parse(t, string(doc.Bytes())).Root.JSON())
		item.Remove()
		assert.True(t, doc.Root.Bare())
		assert.True(t, doc.Clear())
		assert.Equal(t, src, string(doc.Bytes()))
	}
	doc := parse(t, "")
	doc.Start(false)
	assert.False(t, doc.Clear())
}

func TestEditsFollowTheLayout(t *testing.T) {
	doc := parse(t, "{\r\n\t\"Keep\": 1, // why\r\n\t\"gone\": 2\r\n}")
	doc.Root.Set("keep", "3")
	doc.Root.Get("GONE").Remove()
	item := doc.Root.Ensure("list", "[]").Append(`{"k":true}`)
	assert.Equal(t, "list[0].k", item.Get("k").Path())
	assert.Equal(t, "{\r\n\t\"Keep\": 3, // why\r\n\t\"list\": [\r\n\t\t{\r\n\t\t\t\"k\": true\r\n\t\t}\r\n\t]\r\n}", string(doc.Bytes()))

	assert.False(t, item.Marked())
	item.Mark()
	assert.True(t, parse(t, string(doc.Bytes())).Root.Get("list").Items[0].Marked())
}

// Adding a member and removing it gives the same bytes back, and removing any
// other leaves the rest.
func FuzzEdit(f *testing.F) {
	for _, src := range layouts {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		doc, err := jsonfile.Parse([]byte(src))
		if err != nil || doc.Root == nil || doc.Root.Get("added") != nil || len(doc.Root.Items) > 20 {
			return
		}
		whole := string(doc.Bytes())
		if !strings.Contains(src, "\x00") && src[0] < 0xfe { // UTF-16 may have been repaired
			require.Equal(t, src, whole)
		}
		added := doc.Root.Set("added", `{"k":[1]}`)
		require.Equal(t, doc.Root.JSON(), parse(t, string(doc.Bytes())).Root.JSON())
		added.Remove()
		require.Equal(t, whole, string(doc.Bytes()))
		for i := range doc.Root.Items {
			doc := parse(t, src)
			doc.Root.Items[i].Remove()
			require.Equal(t, doc.Root.JSON(), parse(t, string(doc.Bytes())).Root.JSON())
		}
	})
}

type settings struct {
	Name  string `json:"name"`
	On    *bool
	Count int
	Ratio float64
	List  []string
	Env   map[string]string
	Any   json.RawMessage
}

func TestDecode(t *testing.T) {
	var got settings
	root := parse(t, `{"NAME":"n","on":false,"count":1e2,"ratio":0.5,"list":[],"env":{"a":"1","A":"2"},"any":[1],"x-note":1,"$schema":""}`).Root
	require.NoError(t, root.Decode(&got))
	assert.Equal(t, settings{"n", new(false), 100, 0.5, []string{}, map[string]string{"a": "1", "A": "2"}, json.RawMessage("[1]")}, got)

	for member, want := range map[string]string{
		`"on":"no"`: `"on" must be true or false`, `"count":1.5`: "whole number", `"count":"1"`: "whole number", `"count":1e20`: "smaller number",
		`"ratio":1e999`: "finite", `"list":"a"`: "brackets", `"list":["a",1]`: `"list[1]" must be text`, `"list":[null]`: "null",
		`"env":[]`: "braces", `"env":{"a":1}`: `"env.a"`, `"cuont":1`: `"count"`, `"Name":"n"`: "another case",
	} {
		var got settings
		assert.ErrorContains(t, parse(t, `{`+member+`,"name":"n"}`).Root.Decode(&got), want)
		assert.Equal(t, "n", got.Name, "the rest is still set")
		assert.Nil(t, got.On)
	}
}

package adapter_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/contrib/internal/adapter"
)

func TestCheckKeys(t *testing.T) {
	t.Parallel()
	const schema = `{
		"properties": {
			"task": {}, "file_path": {}, "a": {}, "A": {},
			"nested": {"$ref": "#"},
			"list": {"items": {"$ref": "#/$defs/a~1b"}},
			"tuple": {"prefixItems": [{"$ref": "#/properties/either/anyOf/1"}]},
			"either": {"anyOf": [{"type": "null"}, {"properties": {"force": true}}]},
			"map": {"additionalProperties": {"$ref": "#/$defs/a~1b"}},
			"star": {"properties": {"*": {"$ref": "#/$defs/a~1b"}}},
			"pattern": {"patternProperties": {"^x": {"$ref": "#/$defs/a~1b"}}},
			"loop": {"$ref": "#/properties/loop"},
			"elsewhere": {"$ref": "other.json"}
		},
		"allOf": [{"properties": {"mixed": {}}}],
		"$defs": {"a/b": {"properties": {"force": {}}}}
	}`
	for args, want := range map[string]string{
		``:                                   "",
		`not JSON`:                           "",
		`{"task":1,"other":{"Task":1}}`:      "",
		`{"a":1,"A":2}`:                      "",
		`{"map":{"PATH":{},"path":{}}}`:      "",
		`{"loop":{"Task":1},"elsewhere":{}}`: "",
		`{"Task":1}`:                         "task",
		`{"\u0054ask":1}`:                    "task",
		`{"taſK":1}`:                         "task",
		`{"filepath":1}`:                     "file_path",
		`{"Mixed":1}`:                        "mixed",
		`{"nested":{"nested":{"task":1,"TASK":2}}}`: "task",
		`{"list":[{"force":1},{"Force":1}]}`:        "force",
		`{"tuple":[{"Force":1}]}`:                   "force",
		`{"either":{"Force":1}}`:                    "force",
		`{"map":{"x":{"Force":1}}}`:                 "force",
		`{"star":{"x":{"Force":1}}}`:                "force",
		`{"pattern":{"x":{"Force":1}}}`:             "force",
	} {
		err := adapter.CheckKeys(json.RawMessage(args), json.RawMessage(schema))
		if want == "" {
			assert.NoError(t, err, args)
		} else {
			assert.ErrorContains(t, err, `must be spelled "`+want+`"`, args)
		}
	}
	assert.NoError(t, adapter.CheckKeys([]byte(`{"Task":1}`), nil))
	assert.ErrorContains(t, adapter.CheckKeys([]byte(`{}`), func() {}), "the tool's schema")
}

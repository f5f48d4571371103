package hookfile_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/test/testreg"
	"github.com/hooks/hooks/internal/tool"
)

func loadSchema(t *testing.T) *jsonschema.Schema {
	data, err := os.ReadFile("../../../hooks.schema.json")
	require.NoError(t, err)
	var s jsonschema.Schema
	require.NoError(t, json.Unmarshal(data, &s))
	return &s
}

// assertShape wants the schema to have exactly the fields of typ, but for those left out.
func assertShape(t *testing.T, s *jsonschema.Schema, typ reflect.Type, leftOut ...string) {
	t.Helper()
	var names []string
	for _, f := range rawjson.Fields(typ) {
		name := strings.ToLower(f.Name)
		if slices.Contains(leftOut, name) {
			continue
		}
		names = append(names, name)
		property, fieldType := s.Properties[name], f.Type
		if fieldType.Kind() == reflect.Pointer {
			fieldType = fieldType.Elem()
		}
		if property == nil || property.Type == "" || fieldType == reflect.TypeFor[json.RawMessage]() || fieldType == reflect.TypeFor[hookfile.Timeout]() {
			continue
		}
		assert.Equal(t, map[reflect.Kind]string{
			reflect.String: "string", reflect.Uint8: "string", reflect.Bool: "boolean", reflect.Int: "integer",
			reflect.Int64: "integer",
			reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object", reflect.Float64: "number",
		}[fieldType.Kind()], property.Type, name)
		if fieldType.Kind() == reflect.Struct {
			assertShape(t, property, fieldType)
		}
	}
	assert.ElementsMatch(t, names, slices.Collect(maps.Keys(s.Properties)), typ)
}

func TestSchemaHasTheFieldsOfTheCode(t *testing.T) {
	t.Parallel()
	s := loadSchema(t)
	hook, overrides := s.Defs["hook"], s.Properties["overrides"].Properties
	assertShape(t, hook, reflect.TypeFor[hookfile.Entry]())
	assertShape(t, s.Properties["aliases"].AdditionalProperties, reflect.TypeFor[tool.Alias]())
	assertShape(t, s.Properties["tools"].AdditionalProperties, reflect.TypeFor[tool.Declaration]())
	assertShape(t, s.Defs["recorder"], reflect.TypeFor[hookfile.Settings]())
	assertShape(t, s.Defs["recorder"].Properties["config"], reflect.TypeFor[hooks.RecordConfig](), "rotate_bytes")
	assertShape(t, overrides[hooks.BuiltinAudit].Properties["config"], reflect.TypeFor[hooks.RecordConfig](), "keep")
	assertShape(t, overrides[hooks.BuiltinRedact].Properties["config"], reflect.TypeFor[hooks.RedactConfig]())
	assertShape(t, overrides[hooks.BuiltinPermissions].Properties["config"], reflect.TypeFor[hooks.PermissionConfig]())
	assertShape(t, s.Defs["rule"], reflect.TypeFor[hooks.Rule]())
	packs := []any{"default"}
	for _, pack := range hooks.Packs() {
		packs = append(packs, pack.Name)
	}
	assert.Equal(t, packs, overrides[hooks.BuiltinPermissions].Properties["config"].Properties["packs"].Items.Enum)
	assertShape(t, overrides[hooks.BuiltinSensitiveData].Properties["config"], reflect.TypeFor[hooks.SensitiveDataConfig]())
	var builtins []string
	for _, h := range testreg.InMemory(t).List() {
		builtins = append(builtins, h.ID)
	}
	assert.ElementsMatch(t, builtins, slices.Collect(maps.Keys(overrides)))

	var kindNames, dialects []any
	for _, spec := range kind.All {
		kindNames = append(kindNames, spec.Name)
		if spec.Formerly != "" {
			kindNames = append(kindNames, spec.Formerly)
		}
	}
	for _, name := range dialect.Names() {
		dialects = append(dialects, name)
	}
	assert.ElementsMatch(t, kindNames, hook.Properties["kind"].Enum)
	assert.ElementsMatch(t, dialects, hook.Properties["dialect"].Enum)
}

func TestSchemaAndCodeAgreeOnFiles(t *testing.T) {
	t.Parallel()
	s := loadSchema(t)
	resolved, err := s.Resolve(nil)
	require.NoError(t, err)
	entry := func(fields string) string { return `{"custom":[{"kind":"post_run",` + fields + `}]}` }
	sound := map[string]bool{
		`{"version":2}`: false, `{"hooks":{}}`: false, `{"x-team":1,"$schema":"s"}`: true, `{"custom":[{}]}`: false,
		`{"overrides":{"host:a":{"order":1}}}`: true, `{"overrides":{"host:a":{"config":{}}}}`: false, `{"overrides":{"builtin:a":{}}}`: false,
		`{"aliases":{"run":{"like":"shell"}}}`: true, `{"aliases":{"run":{"like":"walk"}}}`: false,
		`{"tools":{"a|b":{"read":"x","write":["y.z"]}}}`: true, `{"tools":{"a":{}}}`: false, `{"tools":{"a":{"read":""}}}`: false,
		`{"tools":{"a":{"run":"x"}}}`: false, `{"tools":{"a":{"read":true}}}`: false, `{"tools":["a"]}`: false,
		entry(`"timeout":"1m30s"`): true, entry(`"timeout":30`): false, entry(`"timeout":"30"`): false, entry(`"job":{}`): false,
	}
	for _, name := range []string{"on", "on_failure", "mode"} {
		for _, value := range append(s.Defs["hook"].Properties[name].Enum, "other") {
			sound[entry(`"command":"x","`+name+`":"`+value.(string)+`"`)] = value != "other"
		}
	}
	shipped, err := filepath.Glob("../../../examples/*/hooks.json")
	require.NoError(t, err)
	require.NotEmpty(t, shipped)
	for _, path := range append(shipped, "../../../cmd/hooks/starter.json", "../../../testdata/lattice/hooks.json") {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		sound[string(data)] = true
	}

	for content, want := range sound {
		doc, err := jsonfile.Parse([]byte(content))
		require.NoError(t, err)
		var value any
		require.NoError(t, json.Unmarshal([]byte(doc.Root.JSON()), &value))
		err = resolved.Validate(value)
		assert.Equal(t, want, err == nil, "the schema on %s: %v", content, err)

		path := filepath.Join(t.TempDir(), "hooks.json")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		r, err := hooks.Open(path)
		if err == nil {
			_, err = r.Handle(hooks.Hook{Name: "a", Kind: hooks.KindAgent}, func(context.Context, *hooks.Context) error { return nil })
		}
		assert.Equal(t, want, err == nil && !slices.ContainsFunc(r.List(), func(h hooks.Info) bool { return h.Problem != nil }), "the code on %s", content)
		require.NoError(t, r.Close())
	}
}

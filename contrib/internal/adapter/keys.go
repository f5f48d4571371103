package adapter

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// CheckKeys refuses arguments with a key, at any depth, that the JSON Schema has
// only in another spelling. Go's decoders hand "Command" to a tool as its
// "command", where a gate that reads .command saw nothing.
//
// The schema is any value that encodes as one. A key that resembles none of the
// schema's is the tool's business, and so is invalid JSON, which no hook passes.
func CheckKeys(args json.RawMessage, schema any) error {
	raw, err := rawjson.Marshal(schema)
	var root any
	if err == nil {
		err = rawjson.Unmarshal(raw, &root)
	}
	if err != nil {
		return fmt.Errorf("reading the tool's schema: %w", err)
	}
	return checkKeys(string(args), root, []any{root})
}

// Fits reports whether a schema names every key of the arguments, at any depth and in that
// spelling. If it does not, the tool may have changed since it was listed.
func Fits(args json.RawMessage, schema any) bool {
	raw, err := rawjson.Marshal(schema)
	return err == nil && namesKeys(raw, string(args)) && CheckKeys(args, schema) == nil
}

func namesKeys(schema, value string) bool {
	for element := range rawjson.Elements(value) {
		if !namesKeys(schema, element) {
			return false
		}
	}
	for key, member := range rawjson.Members(value) {
		if !strings.Contains(schema, rawjson.Quote(key)+":") || !namesKeys(schema, member) {
			return false
		}
	}
	return true
}

// checkKeys checks a value against all the schemas that may describe it.
func checkKeys(value string, root any, schemas []any) error {
	all := expand(root, schemas)
	if len(all) == 0 {
		return nil
	}
	var items []any
	for _, s := range all {
		items = append(items, s["items"], s["prefixItems"])
	}
	for element := range rawjson.Elements(value) {
		if err := checkKeys(element, root, items); err != nil {
			return err
		}
	}
	for key, member := range rawjson.Members(value) {
		inner, err := memberSchemas(key, all)
		if err == nil {
			err = checkKeys(member, root, inner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// memberSchemas returns the schemas that may describe the value of key.
func memberSchemas(key string, all []object) ([]any, error) {
	var declared, others []any
	for _, s := range all {
		properties, _ := s["properties"].(object)
		if inner, ok := properties[key]; ok {
			declared = append(declared, inner)
		}
		patterns, _ := s["patternProperties"].(object)
		others = slices.AppendSeq(others, maps.Values(patterns))
		others = append(others, s["additionalProperties"], properties["*"]) // "*" is how fantasy writes a map
	}
	if declared != nil {
		return declared, nil
	}
	for _, s := range all {
		properties, _ := s["properties"].(object)
		for name := range properties {
			if strings.EqualFold(separators.Replace(name), separators.Replace(key)) {
				return nil, Refuse(fmt.Errorf("the argument %q must be spelled %q", key, name))
			}
		}
	}
	return others, nil
}

// separators do not tell keys apart either: fantasy declares a field FilePath
// with no tag as "file_path", and fills it from "filepath".
var separators = strings.NewReplacer("_", "", "-", "")

// expand returns the schemas with those that they combine or refer to, each once.
func expand(root any, schemas []any) (all []object) {
	seen := map[uintptr]bool{}
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		switch s := queue[0].(type) {
		case []any:
			queue = append(queue, s...)
		case object:
			if id := reflect.ValueOf(s).Pointer(); !seen[id] {
				seen[id], all = true, append(all, s)
				ref, _ := s["$ref"].(string)
				queue = append(queue, resolve(root, ref), s["allOf"], s["anyOf"], s["oneOf"], s["then"], s["else"])
			}
		}
	}
	return all
}

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// resolve follows a reference within the schema, and returns nil for any other.
func resolve(root any, ref string) any {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return nil
	}
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch parent := root.(type) {
		case object:
			root = parent[unescape.Replace(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			root = parent[i]
		default:
			return nil
		}
	}
	return root
}

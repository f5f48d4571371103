package hooks

import (
	"cmp"
	"encoding/json"

	"github.com/hooks/hooks/internal/rawjson"
)

// Attributes are facts of the host's choice about a caller, such as a role or a plan.
// A condition reads them as in attributes.role == "admin". They never change, and can
// be compared with ==. The zero value has none. In JSON they are an object of strings.
type Attributes struct {
	object string // JSON with sorted keys, or empty
}

// NewAttributes returns attributes with a copy of the values.
func NewAttributes(values map[string]string) Attributes {
	if len(values) == 0 {
		return Attributes{}
	}
	object, _ := rawjson.Marshal(values) // strings always can be
	return Attributes{object}
}

// Get returns the value of an attribute, or "".
func (a Attributes) Get(name string) string { return a.values()[name] }

func (a Attributes) values() map[string]string {
	values := map[string]string{}
	for name, raw := range rawjson.Members(a.object) {
		values[name] = rawjson.Text(raw)
	}
	return values
}

// MarshalJSON implements [json.Marshaler].
func (a Attributes) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(a.object, "{}")), nil }

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Attributes) UnmarshalJSON(data []byte) error {
	var values map[string]string
	err := json.Unmarshal(data, &values)
	*a = NewAttributes(values)
	return err
}

// masked returns the attributes as a document that mask has been over.
func (a Attributes) masked(mask func(document string) string) Attributes {
	if a.object == "" {
		return a
	}
	return Attributes{rawjson.Shrink(mask(a.object), maxOutput)}
}

package rawjson_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/rawjson"
)

type step struct {
	Task string `json:"task,omitempty"`
	Next *step  `json:"next"`
}

type embedded struct {
	Inner string `json:"inner"`
}

type plan struct {
	embedded
	Untagged string
	Ignored  string          `json:"-"`
	Steps    []step          `json:"steps"`
	Pair     [2]*step        `json:"pair"`
	ByName   map[string]step `json:"by_name"`
	Raw      json.RawMessage `json:"raw"`
	Any      any             `json:"any"`
	Lower    string          `json:"both"`
	Upper    string          `json:"BOTH"`
}

func TestCheckCase(t *testing.T) {
	for raw, want := range map[string]string{
		`{"inner":"","Untagged":"","steps":[{"task":""}],"both":"","BOTH":""}`: "",
		`{"ignored":"","unknown":{"Task":""},"raw":{"Task":""},"any":{"A":1}}`: "",
		`{"by_name":{"Task":{"task":""}},"steps":null,"pair":"no list"}`:       "",

		`{"Inner":""}`:                      `"inner"`,
		`{"untagged":""}`:                   `"Untagged"`,
		`{"ſteps":[]}`:                      `"steps"`,
		`{"Both":""}`:                       `"both"`,
		`{"steps":[{},{"tas\u212a":""}]}`:   `"task"`,
		`{"pair":[{"next":{"TASK":""}}]}`:   `"task"`,
		` {"by_name": {"a": {"Task": ""}}}`: `"task"`,
	} {
		var behindInterface any = &plan{}
		for _, v := range []any{&plan{}, new(*plan), &behindInterface} {
			err := rawjson.CheckCase(raw, v)
			if want == "" {
				assert.NoError(t, err, raw)
			} else {
				assert.ErrorContains(t, err, "must be spelled "+want, raw)
			}
		}
	}
	assert.Error(t, rawjson.CheckCase(`{"inner":`, &plan{}))
	assert.NoError(t, rawjson.CheckCase(`{}`, nil))
	assert.NoError(t, rawjson.CheckCase(`{}`, (*plan)(nil)))
}

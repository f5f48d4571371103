package mcpproxy

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
)

// A sentCall is a message as a server on encoding/json reads it: keys in any
// case, and the last of two.
type sentCall struct {
	Method string
	ID     json.RawMessage
	Params json.RawMessage
}

// FuzzReader holds the reader to encoding/json: no byte is lost, every call that
// a server could find in a line is the one that is judged, and an overlong line
// keeps its id.
func FuzzReader(f *testing.F) {
	const call = `{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":"\"}"}}}`
	for _, seed := range []string{
		call, call + "\r\n\n" + call, "[" + call + "]", "{\"x\":\r" + call + "\r}",
		`{"method":"ping","Method":"tools\/call","id":"a"}`,
		`{"params":{"name":"a","NAME":"b"},"method":"tools/call","id":2}`,
		`{"result":"` + strings.Repeat(`\u00e9\\`, 200) + `","id":3}`,
	} {
		f.Add(seed, uint8(40))
		f.Add(seed, uint8(255))
	}
	f.Fuzz(func(t *testing.T, input string, limit uint8) {
		r := bufio.NewReaderSize(strings.NewReader(input), 16)
		for line := range strings.Lines(input) {
			got, err := readLine(r, int(limit))
			if len(line) <= int(limit) {
				require.NoError(t, err)
				require.Equal(t, line, got)
			} else {
				require.ErrorIs(t, err, errTooLong)
				require.Equal(t, rawjson.OutlineOf(line), got)
			}
			require.True(t, json.Valid([]byte(errorResponse(salvage(got).id, codeParse, errTooLong))))
			if messages, batch, err := parseLine(line); err == nil && utf8.ValidString(line) {
				agree(t, line, messages, batch)
			}
		}
		rest, err := readLine(r, int(limit))
		require.NoError(t, err)
		require.Empty(t, rest)
	})
}

func agree(t *testing.T, line string, messages []message, batch bool) {
	if strings.Trim(line, " \t\r\n") == "" {
		return
	}
	require.NotContains(t, strings.TrimSpace(line), "\r")
	sent := make([]sentCall, 1)
	if batch {
		require.NoError(t, json.Unmarshal([]byte(line), &sent))
	} else {
		require.NoError(t, json.Unmarshal([]byte(line), &sent[0]))
	}
	require.Len(t, messages, len(sent))
	for i, m := range messages {
		require.Equal(t, sent[i].Method, m.method)
		require.Equal(t, orAbsent(string(sent[i].ID)), m.id)
		if _, err := keyOf(m.id); err == nil && len(m.id) < 1<<10 && len(m.text) < 16<<10 {
			assert.Equal(t, m.id, salvage(m.text).id)
		}
		name, args, err := parseCall(m.params)
		if err != nil {
			continue
		}
		var params struct {
			Name      string
			Arguments json.RawMessage
		}
		require.NoError(t, json.Unmarshal(sent[i].Params, &params))
		require.Equal(t, [2]string{params.Name, orAbsent(string(params.Arguments))}, [2]string{name, args})

		require.NoError(t, json.Unmarshal([]byte(with(m.params, "arguments", `{"new":1}`)), &params))
		require.True(t, params.Name == name && rawjson.Equal(string(params.Arguments), `{"new":1}`))
	}
}

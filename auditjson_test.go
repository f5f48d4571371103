package hooks_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
)

// fill gives v and each field in it a value of its own. A bool is set if its turn is that of flag.
func fill(t *testing.T, v reflect.Value, name string, flag *int) {
	t.Helper()
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		*target = time.Date(2026, 1, 2, 3, 4, 5, len(name)*1000, time.UTC)
		return
	case *json.RawMessage:
		*target = json.RawMessage(`{"` + name + `": [1, "\u003c"]}`)
		return
	case *hooks.Attributes:
		*target = hooks.NewAttributes(map[string]string{"team": name})
		return
	case *hooks.Verdict:
		*target = hooks.VerdictDeny
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(*flag == 0)
		*flag--
	case reflect.String:
		v.SetString(name + " \"é\"\n<\xff")
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(len(name)))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), name, flag)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0), name, flag)
	case reflect.Struct:
		for field, value := range v.Fields() {
			fill(t, value, name+"."+field.Name, flag)
		}
	default:
		t.Fatalf("%s is of a kind that this test does not fill", name)
	}
}

func TestTheLineOfACallIsWhatItsTagsSay(t *testing.T) {
	t.Parallel()
	entries := []hooks.AuditEntry{{}, {End: &hooks.AuditEnd{}}}
	for turn, left := 0, -1; left < 0; turn++ {
		var e hooks.AuditEntry
		left = turn
		fill(t, reflect.ValueOf(&e).Elem(), "entry", &left)
		e.Type = hooks.AuditCall
		entries = append(entries, e)
	}
	for _, e := range entries {
		want, err := json.Marshal(e)
		require.NoError(t, err)
		line, err := e.Line()
		require.NoError(t, err)
		assert.JSONEq(t, string(want), line)
		assert.True(t, utf8.ValidString(line))
		assert.NotContains(t, line, "\n")
	}
}

func TestOnlyTheLineOfACallHasAVerdict(t *testing.T) {
	t.Parallel()
	line, err := (&hooks.AuditEntry{Version: 1, Type: hooks.AuditUndo, Verdict: hooks.VerdictPass}).Line()
	require.NoError(t, err)
	assert.JSONEq(t, `{"version":1,"type":"undo","time":"0001-01-01T00:00:00Z"}`, line)
}

func TestAnEntryWithBrokenArgumentsHasNoLine(t *testing.T) {
	t.Parallel()
	_, err := (&hooks.AuditEntry{Args: json.RawMessage(`{"a":`)}).Line()
	require.ErrorContains(t, err, `"args"`)
}

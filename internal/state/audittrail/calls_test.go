package audittrail

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinesComeNewestFirstWhateverTheirLength(t *testing.T) {
	t.Parallel()
	for _, lengths := range [][]int{{1}, {block}, {block, block}, {5, block - 1, 1}, {5, block + 1, 3 * block, 7}, slices.Repeat([]int{999}, 700)} {
		for _, cut := range []int{0, 1} { // with and without the last line break
			var want, got []string
			for i, n := range lengths {
				want = append(want, strings.Repeat(string(rune('a'+i%26)), n)[1:]+"\n")
			}
			all, trail := strings.Join(want, ""), Trail{Dir: t.TempDir()}
			require.NoError(t, os.WriteFile(trail.path(0), []byte(all[:len(all)-cut]), 0o600))
			for line, err := range trail.Lines() {
				require.NoError(t, err)
				got = append(got, line)
			}
			slices.Reverse(got)
			assert.True(t, slices.Equal(slices.Collect(strings.Lines(all[:len(all)-cut])), got), "lengths %v, cut %d", lengths[:min(4, len(lengths))], cut)
		}
	}
}

func TestCalls(t *testing.T) {
	t.Parallel()
	trail := Trail{Dir: t.TempDir()}
	add := func(object string) { require.NoError(t, trail.Append(t.Context(), object, Limits{RotateBytes: 400})) }
	call := func(id, args, rest string) string {
		return fmt.Sprintf(`{"version":1,"time":"2026-01-02T03:04:05Z","session_id":"s","call_id":%q,"tool":"t","args":%s,"verdict":"pass"%s}`, id, args, rest)
	}
	add(call("decided", `{}`, `,"hook_id":"user:a"`))
	add(call("decoy", `{"hook_id":"user:a","verdict":"deny","end":{}}`, `,"hooks":[{"hook_id":"user:ab","detail":"\"hook_id\":\"user:a\""}]`))
	add(call("ran", `{}`, `,"hooks":[{"hook_id":"user:b"},{"hook_id":"user:a"}]`))
	add(`{"version":1,"session_id":"other","call_id":"decoy","end":{}}`)
	add(`{"version":1,"session_id":"s","call_id":"ran","end":{"hooks":[{"hook_id":"user:after"}]}}`)
	f, err := os.OpenFile(trail.path(0), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(t, err)
	_, err = f.WriteString(strings.TrimSuffix(call("torn", `{}`, `,"hooks":[{"hook_id":"user:a"}`), "}"))
	require.NoError(t, err)
	require.NoError(t, f.Close())

	for hook, want := range map[string][]string{
		"": {"ran pass true", "decoy pass false", "decided pass false"}, "user:a": {"ran pass true", "decided pass false"}, "user:after": nil,
	} {
		var got []string
		for c, err := range trail.Calls(Query{Version: 1, HookID: hook}) {
			require.NoError(t, err)
			got = append(got, fmt.Sprint(c.ID, " ", c.Verdict, " ", c.End != ""))
		}
		assert.Equal(t, want, got, hook)
	}

	add(`{"version":2,"shape":"unknown"}`)
	var errs []error
	for _, err := range trail.Calls(Query{Version: 1}) {
		errs = append(errs, err)
	}
	require.Len(t, errs, 1)
	assert.ErrorContains(t, errs[0], "upgrade it")
}

package bench_test

import (
	"context"
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/test/testreg"
)

const largeSize = 10_000_000

const logLine = "2031-04-05 12:00:01 GET /v1/items?page=2 answered \"200 OK\" after 12 ms\n"

// logOf returns about size bytes of text that end in a secret.
func logOf(size int) string { return strings.Repeat(logLine, size/len(logLine)) + testreg.Token() }

type row struct {
	ID   int      `json:"id"`
	Text string   `json:"text"`
	Tags []string `json:"tags"`
}

// manyRows returns rows that take about largeSize bytes as JSON. The last holds a secret.
func manyRows() []row {
	rows := make([]row, largeSize/64)
	for i := range rows {
		rows[i] = row{i, "a short line of some text", []string{"a", "b"}}
	}
	rows[len(rows)-1].Text = testreg.Token()
	return rows
}

func encode(b *testing.B, v any) json.RawMessage {
	raw, err := json.Marshal(v)
	require.NoError(b, err)
	return raw
}

// perInput reports the bytes that f allocates as a ratio of the size of its input.
func perInput(b *testing.B, size int, f func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for b.Loop() {
		f()
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/float64(size), "allocated/input")
}

func maskResult[T any](b *testing.B, size int, result T) {
	r := testreg.InMemory(b)
	_, err := r.Handle(hooks.RedactResults())
	require.NoError(b, err)
	perInput(b, size, func() {
		res, err := hooks.DispatchTool(b.Context(), r, hooks.ToolCall{Name: "read"}, func(context.Context, hooks.ToolCall) (T, error) { return result, nil })
		require.Equal(b, size > rawjson.MaxSize, err != nil, "%v", err)
		require.Equal(b, size <= rawjson.MaxSize, res.Outcome.Notes != nil)
	})
}

// BenchmarkLarge has the built-ins mask a secret in 10 MB, in each form that a value may have.
func BenchmarkLarge(b *testing.B) {
	const size = largeSize
	type page struct {
		Body string
		File []byte
	}
	b.Run("result/string", func(b *testing.B) { maskResult(b, size, logOf(size)) })
	b.Run("result/secrets", func(b *testing.B) { maskResult(b, size, strings.Repeat(testreg.Token()+" ", size/41)) })
	b.Run("result/bytes", func(b *testing.B) { maskResult(b, size, []byte(logOf(size))) })
	b.Run("result/json", func(b *testing.B) { maskResult(b, size, encode(b, manyRows())) })
	b.Run("result/jsonInString", func(b *testing.B) { maskResult(b, size, string(encode(b, manyRows()))) })
	b.Run("result/struct", func(b *testing.B) { maskResult(b, size, &page{logOf(size / 2), []byte(logOf(size / 2))}) })
	b.Run("result/rows", func(b *testing.B) { maskResult(b, size, manyRows()) })
	b.Run("result/maps", func(b *testing.B) {
		var rows any
		require.NoError(b, json.Unmarshal(encode(b, manyRows()), &rows))
		maskResult(b, size, rows)
	})

	guard := hooks.SensitiveDataConfig{Action: hooks.DataActions{High: hooks.DataRedact}}
	for name, content := range map[string]any{"text": logOf(size), "rows": manyRows()} {
		b.Run("guard/"+name, func(b *testing.B) {
			r, call := testreg.InMemory(b, hooks.WithBuiltins(guard)), hooks.ToolCall{Name: "write", Args: encode(b, map[string]any{"content": content})}
			perInput(b, size, func() {
				_, out, err := hooks.BeforeTool(b.Context(), r, call)
				require.NoError(b, err)
				require.NotEmpty(b, out.Notes)
			})
		})
	}
	b.Run("payload", func(b *testing.B) {
		r, messages := testreg.InMemory(b, hooks.WithBuiltins(hooks.RedactConfig{})), []map[string]string{{"content": logOf(size)}}
		perInput(b, size, func() {
			out, err := r.Dispatch(b.Context(), &hooks.Context{Kind: hooks.KindPreRun, Payload: map[string]any{"messages": messages}})
			require.NoError(b, err)
			require.NotEmpty(b, out.Notes)
		})
	})
	b.Run("refused", func(b *testing.B) { maskResult(b, 10*size, &page{Body: logOf(10 * size)}) })
}

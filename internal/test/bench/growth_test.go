package bench_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

// manyHooks returns n gates, each for a tool of its own, and their ids from that source.
func manyHooks(n int, source hooks.Source) (list []hooks.Hook, ids []string) {
	for i := range n {
		name := fmt.Sprint("gate", i)
		list = append(list, hooks.Hook{Name: name, Kind: hooks.KindPreTool, Match: fmt.Sprint("tool", i), Type: hooks.TypeRunner})
		ids = append(ids, string(source)+":"+name)
	}
	return list, ids
}

func fileOf(b *testing.B, list []hooks.Hook) *hooks.Registry {
	var entries []string
	for _, h := range list {
		entries = append(entries, fmt.Sprintf(`    {"name": %q, "kind": %q, "match": %q, "type": %q}`, h.Name, h.Kind, h.Match, h.Type))
	}
	return testreg.OpenIn(b, b.TempDir(), "{\n  \"custom\": [\n"+strings.Join(entries, ",\n")+"\n  ]\n}\n")
}

func handleAll(b *testing.B, r *hooks.Registry, list []hooks.Hook) {
	for _, h := range list {
		if _, err := r.Handle(h, pass); err != nil {
			b.Fatal(err)
		}
	}
	dispatch(b, r, hooks.ToolCall{Name: list[len(list)-1].Match}, 1)
}

func BenchmarkGrowth(b *testing.B) {
	for _, n := range []int{400, 4000} {
		list, saved := manyHooks(n, hooks.SourceUser)
		_, hosted := manyHooks(n, hooks.SourceHost)
		reorder := func(b *testing.B, r *hooks.Registry, ids []string) {
			for b.Loop() {
				slices.Reverse(ids)
				require.NoError(b, r.Reorder(hooks.KindPreTool, ids...))
			}
		}
		b.Run(fmt.Sprint("load/", n), func(b *testing.B) {
			path := fileOf(b, list).Path()
			for b.Loop() {
				r, err := hooks.Open(path)
				require.NoError(b, err)
				require.NoError(b, r.Close())
			}
		})
		b.Run(fmt.Sprint("handle/", n), func(b *testing.B) {
			for b.Loop() {
				r, err := hooks.New()
				require.NoError(b, err)
				handleAll(b, r, list)
			}
		})
		b.Run(fmt.Sprint("replace/", n), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, fileOf(b, nil).Replace(func(hooks.Hook) bool { return true }, list...))
			}
		})
		b.Run(fmt.Sprint("reorder/", n), func(b *testing.B) { reorder(b, fileOf(b, list), saved) })
		b.Run(fmt.Sprint("reorderHosted/", n), func(b *testing.B) {
			for b.Loop() {
				r := fileOf(b, nil)
				handleAll(b, r, list)
				require.NoError(b, r.Reorder(hooks.KindPreTool, hosted...))
			}
		})
		b.Run(fmt.Sprint("list/", n), func(b *testing.B) {
			r := fileOf(b, list)
			for b.Loop() {
				require.Greater(b, len(r.List()), n)
			}
		})
	}
}

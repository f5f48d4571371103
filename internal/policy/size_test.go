//go:build !race

// These tests give the readers the largest input that they take. Memory stands in for time,
// since it does not depend on the machine's load. The race detector would add its own, and minutes.

package policy

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks/internal/policy/script"
	"github.com/hooks/hooks/internal/verdict"
)

func TestWorkGrowsNoFasterThanAScript(t *testing.T) {
	allocated := func(args map[string]string) uint64 {
		call := growingCall(t, args)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Effects(call)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	const n = 128 << 10
	for name, args := range growingCalls(n) {
		assert.Less(t, allocated(args), uint64(2500*n), name)
	}
}

func TestWorkGrowsNoFasterThanAWindowsScript(t *testing.T) {
	const n = 64 << 10
	for name, call := range growingWindowsCalls(n) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Effects(call)
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(5000*n), name)
	}
}

func TestWorkOnFilesIsBounded(t *testing.T) {
	project, call := inProject(t)
	for name, file := range growingFiles(script.MaxSize) {
		writeIn(t, project, file.name, file.text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reading := Effects(call(file.command))
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2500*script.MaxSize), name)
		assert.Empty(t, reading.Doubt, name)
	}
}

func TestHostileSizes(t *testing.T) {
	p := policy(t, []string{"shell(rm *)"}, nil, []string{"shell(*)"}, verdict.Allow)
	const n = 100_000
	nest := func(opener, closer string) string { return strings.Repeat(opener, n) + "a" + strings.Repeat(closer, n) }
	for _, script := range []string{
		nest("(", ")"), nest("$(", ")"), nest("{ ", ";}"), nest("${a:-", "}"), nest(`"$(`, `)"`), nest("a&&", ""), nest("a|", ""),
		nest("sudo ", ""), nest("eval ", ""), nest("time ", ""), nest("f() ", ""), nest("{a,b}", ""), nest("{", ",}"), nest("[", "]"),
		"((" + nest("(", ")") + "))", "((" + nest("1+", "") + "))", "[[ " + nest("! ", "") + " ]]", nest("sh -c a;", ""),
		strings.Repeat("a ", 4<<20),
	} {
		expect(t, p, verdict.Ask, shellCall(script))
		names(shellCall(script), "/proj/hooks.json")
	}
	expect(t, p, verdict.Allow, shellCall(nest("a;", "")))
	expect(t, p, verdict.Deny, shellCall("cat <<E\n"+nest("line\n", "")+"\nE\nrm x"))
}

func TestAConditionHasALimitOfWork(t *testing.T) {
	t.Parallel()
	call := Call{Args: largeArgs()}
	for _, text := range []string{
		nestedCount,
		`any(args.list, args.text contains "b")`,
		`any(args.list, upper(args.text) == "b")`,
		`any(args.list, len(repeat("a", 400000)) == 0)`,
		`any(args.list, len(1..900000) == 0)`,
		`any(args.list, any(args.list, sort(args.list)[0] == 1))`,
		`any(args.list, any(args.list, 1 in args.list))`,
		`len(-9223372036854775807..9223372036854775807) == 0`,
		`len(uniq(map(1..100000, [#]))) == 0`,
		`len(reduce(1..60, #acc + #acc, "a")) == 0`,
		`toJSON(reduce(1..60, [#acc, #acc], [])) == ""`,
		`let tree = reduce(1..60, [#acc, #acc], []); tree == tree`,
		`args.text matches "(b?){1000}c"`,
		`"a" matches args.text`,
		`trim(args.text, args.text + "é") == "b"`,
	} {
		assert.Contains(t, outcome(t, text, call), "too much work", text)
	}
	for _, text := range []string{
		`args.text matches "^[a-z]+$"`, `lower(args.text) endsWith "a"`, `count(args.list, # in args.list) == 1000`,
		`all(args.list, all(args.list, # == 0))`, `len(uniq(1..100000)) == 100000`,
	} {
		assert.Equal(t, "true", outcome(t, text, call), text)
	}
}

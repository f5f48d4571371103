package policy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// growingCalls holds calls of about n bytes in which each part could cost as much as all before it.
func growingCalls(n int) map[string]map[string]string {
	fill := func(part string) string { return strings.Repeat(part, n/2/len(part)) }
	script := func(parts ...string) map[string]string { return map[string]string{"command": strings.Join(parts, "")} }
	longDir, longValue := "cd "+fill("a/")+"; ", "x="+fill("a")+"; "
	return map[string]map[string]string{
		"cd":               script(fill("cd a; "), fill("cd a; ")),
		"cd and":           script(fill("cd a && "), fill("cd a && "), "ls"),
		"cd or":            script(fill("ls || cd a; "), fill("ls || cd a; ")),
		"cd $PWD":          script(fill(`cd "$PWD/a"; `), fill("cd ~+/a; ")),
		"cd -":             script(longDir, fill("cd -; ")),
		"pushd":            script(fill("pushd a; "), fill("pushd a; ")),
		"popd":             script(longDir, fill("pushd a; popd; ")),
		"operands":         script(longDir, "cat ", fill("b ")),
		"unknown operands": script(longDir, "frob ", fill("b ")),
		"copies":           script(longDir, fill("cp b c; ")),
		"redirections":     script(longDir, fill("echo >b; ")),
		"inputs":           script(longDir, fill("sh <b; ")),
		"programs":         script(longDir, fill("./b; ")),
		"wrappers":         script(longDir, fill("env ls; ")),
		"git -C":           script("git ", fill("-C a "), fill("-C a "), "status"),
		"downloads":        script(longDir, fill("curl -O h.test/b; ")),
		"pwd":              script(longDir, fill("x=$(pwd); ")),
		"project":          script(longDir, fill("x=$(git rev-parse --show-toplevel); ")),
		"find":             script(longDir, fill("find . | xargs rm; ")),
		"workdir":          {"workdir": fill("a/"), "command": fill("cat b; ")},
		"append":           script("x=; ", fill("x+=aaaa; "), fill("x+=aaaa; ")),
		"append to long":   script(longValue, fill("x+=a; ")),
		"long home":        script("HOME="+fill("a")+"; ", fill("cd; ")),
		"expand":           script("x=; ", fill("x=${x}a; "), fill("x=${x}a; ")),
		"double":           script("x=a; ", fill("x=$x$x; "), fill("x=$x$x; ")),
		"array":            script(fill("x+=(a); "), fill("x+=(b); ")),
		"trim":             script(longValue, fill(": ${x%a}; ")),
		"append to file":   script(fill("echo a >>f; "), fill("echo a >>f; ")),
		"long file":        script("echo "+fill("a")+" >f; ", fill("cat f | sh; ")),
		"long append":      script("echo "+fill("a")+" >f; ", fill("echo >>f; ")),
		"long input":       script("echo "+fill("a")+" >f; ", fill("read x <f; ")),
		"long program":     script("echo '#!"+fill("a")+"' >f; ", fill("./f; ")),
		"long query":       script("echo "+fill("a")+" >f; ", fill("psql <f; ")),
		"long code":        script("echo "+fill("a")+" >f; ", fill("python f; ")),
	}
}

func growingCall(t testing.TB, args map[string]string) Call {
	data, err := json.Marshal(args)
	require.NoError(t, err)
	return Call{Tool: "shell", Args: string(data), Dir: "/project"}
}

func TestAScriptPastTheLimitOfWorkIsUndecidable(t *testing.T) {
	t.Parallel()
	for repeats, inDoubt := range map[int]bool{1000: false, 9000: true} {
		reading := Effects(growingCall(t, map[string]string{"command": strings.Repeat("cd a; ", repeats)}))
		assert.Equal(t, inDoubt, reading.Doubt != "", "%d: %s", repeats, reading.Doubt)
	}
	assert.Contains(t, Effects(growingCall(t, growingCalls(32 << 10)["cd -"])).Doubt, "too long")
}

// BenchmarkGrowth judges each call at two sizes. The second should take at most four times as long.
func BenchmarkGrowth(b *testing.B) {
	p, err := NewPolicy(Config{Packs: []string{defaultPack}})
	require.NoError(b, err)
	for _, kb := range []int{80, 320} {
		for name, args := range growingCalls(kb * 1000) {
			call := growingCall(b, args)
			b.Run(fmt.Sprintf("%s/%dKB", name, kb), func(b *testing.B) {
				for b.Loop() {
					p.Judge(call)
				}
			})
		}
	}
}

package where

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/builtin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type names struct {
	Args any `expr:"args"`
}

func (n names) Value(string) any { return n.Args }

// soundExpressions use each operator and function on values that leave no doubt.
const soundExpressions = `
args.n + 2 * 3 - -1; args.n / 2; args.n % 4; 2 ** args.n; 2 ^ 3; +args.f - 1; args.f * 2; args.s + "!"; 1..args.n; 3..1
1 < args.n <= 7; args.n >= 7.5; args.s > "A"; args.n == 7.0; args.list != [3, 1, 2]; args.o == {b: "x", a: 1}
not true or !false and true; args.n in 1..7; 9 not in args.list; "a" in args.o; args.n > 1 ? "a" : "b"; nil
args.s contains "b"; args.s startsWith "a"; args.s endsWith "a"; args.s matches "^a.B"; "ab" matches args.o.b
args.list[-1]; args.list[1:]; args.list[:-1]; args.s[1:3]; args.o["a"]; args.o?.c; args.o?.c?.d; args.c ?? args.d ?? 2
all(args.list, # > 0); any(args.list, # > 2); none(args.list, # > 2); one(args.list, # > 2); count(args.list, # > 1)
count([true, false]); filter(args.list, # > 1); map(args.list, # * #index); sum(args.list); sum(args.items, .n)
find(args.list, # < 3); findIndex(args.list, # < 3); findLast(args.list, # < 3); findLastIndex(args.list, # < 3)
find(args.list, # > 9); findIndex(args.list, # > 9); find(args.items, .n > 9)?.a.b; groupBy(args.items, .k).x
sortBy(args.items, .n, "desc"); sort(args.list); sort(args.list, "desc"); reduce(args.list, #acc * # + #index)
reduce(args.list, #acc + #, 10); map(args.list, sum(args.list, #) + #); args.list | map(# + 1) | sum()
len(args.s); len(args.list); len(args.o); type(args.n); type(args?.c); type(args.o); abs(-args.n); log2(8)
ceil(args.f); floor(args.f); round(args.f); int(args.f); int("5"); float("1.5"); string(args.list); string([nil])
trim(" a "); trim(args.s, "a"); trimPrefix(args.s, "a"); trimSuffix(args.s, "c"); upper(args.s); lower(args.s)
split(args.s, ","); splitAfter(args.s, ",", 2); replace(args.s, ",", "-"); repeat("ab", 2); join(sort(keys(args.o)), "-")
indexOf(args.s, ","); lastIndexOf(args.s, ","); hasPrefix(args.s, "a"); hasSuffix(args.s, "a")
max(args.list); min(args.n, args.f); mean(args.list); median(args.list); toJSON(args.o); fromJSON("[1, null]")
toBase64(args.s); fromBase64("YQ=="); first(args.list); last(args.list); first([]); get(args.list, 9); get(args.o, "a")
take(args.list, 2); len(values(args.o)); len(toPairs(args.o)); fromPairs([["a", 1]]).a; merge(args.o, {a: 2}).a
reverse(args.list); uniq([1, 2, 1.0]); uniq([[1], [1]]); concat(args.list, [4]); flatten([args.list, [[4]]])
bitand(6, 3); bitor(6, 3); bitxor(6, 3); bitnand(6, 3); bitshl(6, 3); bitshr(6, 1); bitushr(6, 1); bitnot(6)
now() > date("2020-01-02"); date("2020-01-02") + duration("1h"); date("2020-01-03") - date("2020-01-02")
2 * duration("1h") > duration("90m"); date("2020-01-02").Weekday().String(); date("2020-01-02").Unix() + 1
date("2020-01-02").In(timezone("UTC")).Hour(); date("2020-01-02").AddDate(0, 1, 0).Format("Jan"); $env.args.n
`

func TestSoundExpressionsMeanWhatTheyDoInExpr(t *testing.T) {
	t.Parallel()
	args, err := Decode(`{"n":7,"f":2.5,"s":"a,B,c","list":[3,1,2],"o":{"a":1,"b":"x"},
		"items":[{"n":1,"k":"x"},{"n":2,"k":"y"}]}`)
	require.NoError(t, err)
	env := names{args}
	for _, text := range strings.FieldsFunc(soundExpressions, func(r rune) bool { return r == ';' || r == '\n' }) {
		result, err := expr.Eval(text, env)
		require.NoError(t, err, text)
		want, err := json.MarshalIndent(result, "", "  ")
		require.NoError(t, err, text)
		quoted, err := json.Marshal(string(want))
		require.NoError(t, err)

		x, err := Parse("let result = ("+text+"); toJSON(result) == "+string(quoted), env)
		require.NoError(t, err, text)
		holds, err := x.Holds(t.Context(), env)
		assert.NoError(t, err, text)
		assert.True(t, holds, "%s should be %s", text, want)
	}
	for _, name := range builtin.Names {
		assert.Regexp(t, `\b`+name+`\(`, soundExpressions, "see whether this function guesses, and what it costs")
	}
}

// expiring is a context that ends after it has been looked at a few times.
type expiring struct {
	context.Context
	looks int
}

func (c *expiring) Err() error {
	c.looks++
	if c.looks > 20 {
		return context.Canceled
	}
	return nil
}

func TestOneLongOperationIsInterrupted(t *testing.T) {
	t.Parallel()
	list := make([]any, 20_000)
	for i := range list {
		list[i] = i * 7919 % len(list)
	}
	env := names{map[string]any{"text": strings.Repeat("a", 1<<20), "list": list}}
	for _, text := range []string{`args.text matches "a+b"`, `sort(args.list)[0] == 1`, `len(uniq(args.list)) == 1`} {
		x, err := Parse(text, env)
		require.NoError(t, err)
		_, err = x.Holds(&expiring{Context: t.Context()}, env)
		assert.ErrorIs(t, err, context.Canceled, text)
	}
}

func TestAFailureDoesNotRepeatTheArguments(t *testing.T) {
	t.Parallel()
	env := names{"(opensesame"}
	for _, text := range []string{`int(args) > 1`, `date(args) > now()`, `"a" matches args`, `now() + args > now()`} {
		x, err := Parse(text, env)
		require.NoError(t, err)
		_, err = x.Holds(t.Context(), env)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "opensesame")
	}
}

package policy

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

const trickyArgs = `{
	"force": "true", "ids": ["5"], "mixed": [6, "5"], "ENV": "prod", "none": null, "text": "250", "half": 5.5,
	"n": 4294967296, "max": 9223372036854775807, "min": -9223372036854775808, "both": [9223372036854775807, 1],
	"huge": 1e30, "endless": 1e999, "near": 9007199254740993.0, "nan": "NaN", "zero": 0,
	"opts": {"Force": true}, "twice": {"a": 1, "A": 2}, "items": [{"n": "1"}], "json": "{\"id\":9007199254740993}"
}`

func outcome(t *testing.T, text string, call Call) string {
	t.Helper()
	c, err := ParseCondition(text)
	require.NoError(t, err, text)
	switch holds, err := c.Holds(call); {
	case err != nil:
		return "undecidable: " + err.Error()
	case holds:
		return "true"
	}
	return "false"
}

func TestAConditionNeverGuesses(t *testing.T) {
	t.Parallel()
	for want, conditions := range map[string][]string{
		"is compared with": {
			`(args.force ?? false) == true`, `true == (args.force ?? false)`, `(args.force ?? false) != false`,
			`let f = args.force; f == true`, `(true ? args.force : false) == true`, `args?.force == true`,
			`(if true { args.force } else { false }) == true`, `get(args, "force") == true`,
			`5 in args.ids`, `5 not in args.ids`, `5 in args.mixed`, `args.text in [250, "all"]`, `args.text in 1..300`,
			`any(args.ids, # == 5)`, `args.ids | all(# != 5)`, `5 in map(args.items, .n)`, `first(args.ids) == 5`,
			`args.ids == [5]`, `args.items == [{n: 1}]`, `args.ids[0:1] == [5]`, `args.ids == "5"`, `args.text == ["250"]`,
			`250 in values({a: args.text})`, `len(uniq(args.mixed)) == 1`, `args.opts == true`,
			`reduce(args.ids, #, 0) == 5`, `args.none != "prod"`, `now().Weekday() == args.zero`, `sort(args.mixed)[0] == 5`,
		},
		"is needed": {
			`args.force.really ?? false`, `args.ids?.a == 1`, `"a" in args.text`, `5 in args.opts`, `args.none contains "a"`,
			`any(args.text, # == "2")`, `len(sort(args.text)) > 0`, `first(args.text) == "2"`, `args.none matches "a"`,
			`get(args.text, "a") == 1`, `args.half in 1..10`, `(args.opts[0] ?? 0) == 1`, `5 in args.none`,
		},
		"too large": {
			`args.n * args.n > 100`, `args.max + 1 > 100`, `args.min - 1 < 0`, `-args.min > 0`, `abs(args.min) > 100`,
			`args.min * -1 > 0`, `-1 * args.min > 0`, `sum(args.both) > 100`, `sum(args.both, #) > 100`,
			`reduce(args.both, #acc + #) > 100`, `int(args.huge) > 100`, `bitshl(args.n, 32) > 100`,
			`duration("1h") * args.n > duration("1h")`, `duration("2000000h") + duration("2000000h") > duration("1h")`,
			`args.near == 9007199254740993`, `args.near > 9007199254740992`, `args.near - 9007199254740992 == 1`,
		},
		"cannot work": {
			`max(args.ids) == 5`, `min(args.text, 1) == 1`, `mean(args.ids) == 5`, `median(args.text) == 5`,
			`len(args.none) == 0`, `int(args.none) == 0`, `bitand(args.text, 2) == 2`, `5 in flatten(args.text)`,
		},
		"no number": {`float(args.nan) > 100`, `args.zero / args.zero > 1`, `args.endless * 0 > 1`, `1 / args.zero < 0`},
		"another case": {
			`args.opts.force ?? false`, `args.opts?.force == true`, `"force" in args.opts`, `get(args.opts, "force") == true`,
			`args.twice.a == 2`, `args.opts == {force: true}`, `"env" in keys(args)`, `any(keys(args), # == "env")`,
			`any(toPairs(args), #[0] == "env")`, `any(keys(args), # startsWith "en")`, `any(keys(args), # matches "^env")`,
			`any(keys(args), hasSuffix(#, "nv"))`, `"env" in sort(keys(args))`, `merge(args, {})?.env == "prod"`,
		},
		"true": {
			`get(args, "env") == "prod"`, `(args | get("env")) == "prod"`, `let a = args; a.env == "prod"`,
			`let a = args; "env" in a`, `(true ? args : {})?.env == "prod"`, `$env.args?.env == "prod"`,
			`fromJSON(args.json).id == 9007199254740993`, `args.huge > 100`, `args.endless > args.max`,
			`6 in args.mixed`, `args.none == nil`, `(args.none ?? 1) == 1`, `"env" in map(keys(args), lower(#))`,
			`args.n in 1..args.max`,
		},
		"false": {
			`args?.gone == "a"`, `args?.none == "a"`, `args?.gone contains "a"`, `5 in args?.gone`, `args.text == nil`,
			`get(args, "gone") == 1`, `args.text in [nil, "a"]`, `args.text in []`, `"gone" in keys(args)`,
		},
	} {
		for _, text := range conditions {
			got := outcome(t, text, Call{Args: trickyArgs})
			if want == "true" || want == "false" {
				assert.Equal(t, want, got, text)
			} else {
				assert.Regexp(t, "^undecidable: .*"+want, got, text)
			}
		}
	}
}

const nestedCount = `count(args.list, count(args.list, count(args.list, # == 1) == 1) == 1) == 1`

func largeArgs() string {
	return `{"list":[` + strings.Repeat("0,", 999) + `0],"text":"` + strings.Repeat("a", 1<<20) + `"}`
}

func TestAConditionEndsWithItsContext(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, text := range []string{nestedCount, `args.text matches "(b?){1000}c"`, `sortBy(1..900000, -#)[0] == 1`} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Nanosecond)
		<-ctx.Done()
		assert.Contains(t, outcome(t, text, Call{Args: largeArgs(), Context: ctx}), "deadline exceeded", text)
		cancel()
	}
}

func TestAConditionThatIsTooLargeToCheckIsRefused(t *testing.T) {
	t.Parallel()
	// The middle of a < b < c counts twice.
	_, err := ParseCondition(strings.Repeat("0 < (", 60) + "true" + strings.Repeat(" ? 1 : 2) < 3", 60))
	assert.ErrorContains(t, err, "too large")
}

func BenchmarkCondition(b *testing.B) {
	call := Call{Tool: "refund", Args: `{"order":"A-7","amount":250,"to":{"host":"a"},"ids":[1,2,3]}`}
	for name, text := range map[string]string{
		"compare": `args.amount > 100`,
		"several": `tool == "refund" && args.to.host in ["a", "b"] && args.order matches "^A-" && any(args.ids, # == 3)`,
	} {
		c, err := ParseCondition(text)
		require.NoError(b, err)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if holds, err := c.Holds(call); !holds {
					b.Fatal(err)
				}
			}
		})
	}
}

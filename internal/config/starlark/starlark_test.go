package starlark

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func show(v Value) string {
	if !v.IsList {
		return v.Text
	}
	var items []string
	for _, item := range v.List {
		items = append(items, show(item))
	}
	return "[" + strings.Join(items, " ") + "]"
}

// examples gives, for a file, the line and the argument a of each call, or ! for an error.
var examples = map[string]string{
	"# f(\nf(a = 'x') # )\r\n\n  # more\r\nf('y'); f(None)": "2:x 5:y 5:",
	"f(\n  b = 'z',\n  a = ['x', [\"y\", 'z'],],\n)":        "1:[x [y z]]",
	`f('\'\x41é\n'); f(r'\n'); f("""a"b""")`:                "1:'Aé\n 1:\\n 1:a\"b",
	"'''f(\n'''\nX = ['x']\nf([X, 'y'])":                    "4:[[x] y]",
	"for x in X:\n  f(x); f('y')\n\n  f(x)\nf('z')":         "1! 5:z",
	"X = ['x']\nX.append('y')\nf(X)":                        "2! 3!",
	"f('x' + 'y')\nf(f'{x}')\nf(Y)\nf('\\q')\nif (a): f()":  "1! 2! 3! 4! 5!",
	"f([[[[[[[[['x']]]]]]]]])\nf('x'":                       "1! 2!",
	"f('x":                                                  "1!",
}

func TestCalls(t *testing.T) {
	t.Parallel()
	for text, want := range examples {
		var got []string
		for call, err := range Calls(text) {
			if err != nil {
				got = append(got, fmt.Sprintf("%d!", call.Line))
			} else {
				got = append(got, fmt.Sprintf("%d:%s", call.Line, show(call.Argument(0, "a"))))
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
}

func FuzzCalls(f *testing.F) {
	for text := range examples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		last := 1
		for call, err := range Calls(text) {
			assert.True(t, err != nil || call.Function != "")
			assert.True(t, last <= call.Line && call.Line <= strings.Count(text, "\n")+1, "line %d", call.Line)
			last = call.Line
		}
	})
}

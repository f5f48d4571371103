package hookfile

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/runner/dialect"
)

const maxWorkers = 256

// Validate returns the first thing that is wrong with the fields of an entry of
// kind k, with its fix. A field that would be ignored is wrong: its author
// expected something of it.
func (e *Entry) Validate(k *kind.Kind) error {
	order, _ := e.Place()
	actions := 0
	for _, has := range []bool{e.Command != "", e.URL != "", e.Prompt != "", e.Job != nil, e.Type == "runner"} {
		if has {
			actions++
		}
	}
	observer := k.Class == kind.Observer
	d := dialect.Lookup(e.Dialect)
	imported := d == nil || d.Foreign() // an unknown dialect has an error of its own

	for _, rule := range []struct {
		broken bool
		fix    string
	}{
		{e.Type != "" && e.Type != "runner", `"type" must be "runner", or be left out`},
		{actions > 1, `keep only one of "command", "url", "prompt", "job" and "type"`},
		{order != int(int32(order)), `"order" must fit in 32 bits`},
		{e.Timeout < 0, `"timeout" must be positive`},
		{
			e.OnFailure != "" && e.OnFailure != "block" && e.OnFailure != "continue",
			`"on_failure" must be "block" or "continue"`,
		},
		{e.OnFailure == "block" && k.Stops, `a failure must not keep the agent working: leave "on_failure" out`},
		{e.On != "" && e.On != "success" && e.On != "failure", `"on" must be "success" or "failure"`},
		{e.If != "" && !k.TakesTool, `"if" is a rule about a tool call, and this kind has none: use "match"`},
		{e.Where != "" && !k.TakesTool, `"where" is a condition on a tool call, and this kind has none: use "match"`},
		{e.On != "" && !observer, `"on" is for observers, such as post_run: leave it out`},
		{e.Async && k.Class == kind.Gate && !imported, `a gate must be waited for: leave "async" out`},
		{e.Async && e.OnFailure == "block", `an async hook decides nothing: leave out "async" or "on_failure"`},
		{
			e.Shadow && (e.Job != nil || e.Detach),
			`a shadow must do nothing, and this one starts work: leave "shadow" out`,
		},

		{
			e.Command == "" && (e.Args != nil || e.Shell || e.Mode != "" || e.Detach),
			`"args", "shell", "mode" and "detach" need a "command"`,
		},
		{e.Args != nil && e.Shell, `"args" runs a program with no shell: leave out "args" or "shell"`},
		{e.Mode != "" && e.Mode != Worker && e.Mode != Prestart, `"mode" must be "worker" or "prestart"`},
		{e.Workers != 0 && e.Mode != Worker, `"workers" needs "mode": "worker"`},
		{e.Workers < 0 || e.Workers > maxWorkers, `"workers" must be from 1 to 256`},
		{e.Detach && !observer, `a detached command gives no verdict, and this kind can block: leave "detach" out`},
		{e.Detach && e.Mode != "", `leave out "detach" or "mode"`},

		{e.URL == "" && (e.Headers != nil || e.AllowHTTP), `"headers" and "allow_http" need a "url"`},
		{e.Prompt == "" && e.Model != "", `"model" needs a "prompt"`},
		{e.Effects && !k.TakesTool, `"effects" are those of a tool call, and this kind has none: leave it out`},
		{
			e.Effects && e.Command == "" && e.URL == "" && e.Prompt == "",
			`"effects" needs a "command", a "url" or a "prompt"`,
		},
		{
			e.Effects && d != nil && d.Foreign(),
			`another agent's payload has no place for effects: leave out "effects" or "dialect"`,
		},
		{e.Job != nil && !observer, `"job" is for observers, such as post_run`},
		{e.Job != nil && e.Job.Path == "", `"job" needs a "path"`},
		{e.Job != nil && e.Parallel, `jobs run in order: leave "parallel" out, or use "async"`},
	} {
		if rule.broken {
			return errors.New(rule.fix)
		}
	}

	for name, value := range e.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf(`"env": %q cannot be set: a name has no = and nothing has a NUL`, name)
		}
	}
	for _, glob := range e.PassEnv {
		if _, err := path.Match(glob, ""); err != nil || strings.ContainsAny(glob, "= ,") {
			return fmt.Errorf(`"pass_env": %q is not one name or glob, such as "AWS_*"`, glob)
		}
	}
	return nil
}

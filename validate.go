package hooks

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

const maxWorkers = 256

// validate returns the first thing that is wrong with the fields of h, with
// its mend. A field that would be ignored is wrong: its author expected
// something of it.
func (h *Hook) validate(spec *kindSpec) error {
	actions := 0
	for _, has := range []bool{h.Command != "", h.URL != "", h.Prompt != "", h.Job != nil, h.Type == TypeRunner} {
		if has {
			actions++
		}
	}
	observer := spec.class == ClassObserver
	imported := h.Dialect != "" && h.Dialect != "lattice"

	for _, rule := range []struct {
		broken bool
		mend   string
	}{
		{h.Type != "" && h.Type != TypeRunner, `"type" must be "runner", or be left out`},
		{actions > 1, `keep only one of "command", "url", "prompt", "job" and "type"`},
		{h.Order != int(int32(h.Order)), `"order" must fit in 32 bits`},
		{h.Timeout < 0, `"timeout" must be positive`},
		{h.OnFailure != "" && h.OnFailure != FailureBlock && h.OnFailure != FailureContinue, `"on_failure" must be "block" or "continue"`},
		{h.OnFailure == FailureBlock && spec.stops, `a failure must not keep the agent working: leave "on_failure" out`},
		{h.On != "" && h.On != WhenSuccess && h.On != WhenFailure, `"on" must be "success" or "failure"`},
		{h.On != "" && !observer, `"on" is for observers, such as post_run: leave it out`},
		{h.Async && spec.class == ClassGate && !imported, `a gate must be waited for: leave "async" out`},
		{h.Async && h.OnFailure == FailureBlock, `an async hook decides nothing: leave out "async" or "on_failure"`},

		{h.Command == "" && (h.Args != nil || h.Shell || h.Mode != "" || h.Detach), `"args", "shell", "mode" and "detach" need a "command"`},
		{h.Args != nil && h.Shell, `"args" runs a program with no shell: leave out "args" or "shell"`},
		{h.Mode != "" && h.Mode != ModeWorker && h.Mode != ModePrestart, `"mode" must be "worker" or "prestart"`},
		{h.Workers != 0 && h.Mode != ModeWorker, `"workers" needs "mode": "worker"`},
		{h.Workers < 0 || h.Workers > maxWorkers, `"workers" must be from 1 to 256`},
		{h.Detach && !observer, `a detached command gives no verdict, and this kind can block: leave "detach" out`},
		{h.Detach && h.Mode != "", `leave out "detach" or "mode"`},

		{h.URL == "" && (h.Headers != nil || h.AllowHTTP), `"headers" and "allow_http" need a "url"`},
		{h.Prompt == "" && h.Model != "", `"model" needs a "prompt"`},
		{h.Job != nil && !observer, `"job" is for observers, such as post_run`},
		{h.Job != nil && h.Job.Path == "", `"job" needs a "path"`},
		{h.Job != nil && h.Parallel, `jobs run in order: leave "parallel" out, or use "async"`},
	} {
		if rule.broken {
			return errors.New(rule.mend)
		}
	}

	for name, value := range h.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf(`"env": %q cannot be set: a name has no = and nothing has a NUL`, name)
		}
	}
	for _, glob := range h.PassEnv {
		if _, err := path.Match(glob, ""); err != nil || strings.ContainsAny(glob, "= ,") {
			return fmt.Errorf(`"pass_env": %q is not one name or glob, such as "AWS_*"`, glob)
		}
	}
	return nil
}

// Package reply turns what a hook did into what it decided. [Read] is the
// only place where that happens, for every way of running a hook that speaks
// in text.
package reply

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// Raw is what a hook did.
type Raw struct {
	Stdout, Stderr string
	Exit           int
	Err            error // it did not start, was killed, ran out of time or printed too much
}

// A Shape is what stdout must look like for there to be a verdict.
type Shape uint8

// The shapes.
const (
	AnyText       Shape = iota
	ObjectOrEmpty       // one JSON object, or nothing
	Decisive            // one JSON object with a decision
)

// A Context says which stdout of a successful hook is feedback for the model.
type Context uint8

// The kinds of context.
const (
	NoContext    Context = iota
	PlainContext         // text that is not only JSON
	AllContext           // JSON too, unless it decides or gives feedback itself
)

// Rules hold what differs between the agents that hooks are written for.
// Keys are paths in lower case with no underscores, where "hso." stands for
// hookSpecificOutput.
type Rules struct {
	Approvals  []string          // the keys that may approve; under others "allow" is no objection
	Args       []string          // the keys that rewrite the arguments
	Result     []string          // the keys that replace the result
	Synonyms   map[string]string // an agent's own key → the usual key that means the same
	Holds      string            // a key whose text, unless it is empty, is a deny with that reason
	DenyFrom   int               // if not 0, the least exit code that is a deny
	HaltExit   int               // if not 0, the exit code that denies and halts
	StderrJSON bool              // an object on stderr counts when stdout is empty
	NullIsPass bool              // a decision may be null
	ErrorFails bool              // an object that reports an error is no verdict
	Context    Context
	Shape      Shape
}

// An Answer is what a hook decided, unless Err is set.
type Answer struct {
	Verdict           verdict.Verdict
	Reason            string
	Halt              bool
	Args, Result, Set string // JSON; empty for no change
	Feedback          []string
	Explicit          bool   // it decided or rewrote, where silence would have passed too
	Output            string // stdout without its JSON objects
	Err               error  // why there is no verdict; only Output is set beside it
}

// Read judges what a hook did. A deny counts whatever else went wrong; after
// that, any doubt means no verdict.
func Read(raw Raw, rules Rules) Answer {
	stdout, stderr := decode(raw.Stdout), strings.TrimSpace(withoutNUL(decode(raw.Stderr)))
	if rules.StderrJSON && strings.TrimSpace(stdout) == "" && strings.HasPrefix(stderr, "{") {
		stdout, stderr = stderr, ""
	}
	r := reading{rules: rules}
	r.scan(stdout)
	if strings.Contains(stdout, "\x00") {
		r.Err = fmt.Errorf("stdout cannot be read: %w", text.ErrNUL)
		r.Output = withoutNUL(r.Output)
	}
	v := r.Answer
	v.Explicit = v.Explicit || v.Args != "" || v.Result != ""

	exitHalts := rules.HaltExit != 0 && raw.Exit == rules.HaltExit
	v.Halt = v.Halt || exitHalts
	exitDenies := raw.Exit == 2 || exitHalts || rules.DenyFrom > 0 && raw.Exit >= rules.DenyFrom
	if v.Verdict == verdict.Deny || exitDenies {
		if v.Verdict != verdict.Deny {
			v.Reason = cmp.Or(r.reasons[verdict.Pass], r.reasons[verdict.Ask])
		}
		v.Verdict, v.Reason = verdict.Deny, cmp.Or(v.Reason, r.reasons[verdict.Pass], stderr,
			strings.TrimSpace(v.Output))
		v.Args = ""
		v.Set = ""
		v.Err = nil
		v.Explicit = true
		if r.doubt() != nil {
			v.Result = ""
		}
		return v
	}

	err := raw.Err
	if err == nil && raw.Exit != 0 {
		err = fmt.Errorf("exit status %d", raw.Exit)
	}
	if err == nil {
		err = r.doubt()
	}
	if err != nil {
		return Answer{Output: v.Output, Err: &Failure{Cause: err, Stderr: stderr}}
	}

	if v.Verdict == verdict.Allow && r.surrounded() {
		v.Verdict = verdict.Pass
	}
	if rules.Context == PlainContext && r.surrounded() ||
		rules.Context == AllContext && v.Verdict == verdict.Pass && v.Feedback == nil &&
			strings.TrimSpace(stdout) != "" {
		v.Feedback = []string{strings.TrimSpace(stdout)}
	}
	return v
}

// CheckAnswer fails unless line is a worker's answer to the call with that id,
// rather than something else that it printed. With strict, so does an object
// that decides nothing and has a key that no answer has: a log line or an echo
// of the request has the id too.
func CheckAnswer(line, id string, rules Rules, strict bool) error {
	line = strings.TrimPrefix(line, "\uFEFF")
	if strings.Contains(line, "\x00") {
		return fmt.Errorf("the worker's line cannot be read: %w", text.ErrNUL)
	}
	if !rawjson.IsObject(line) || rawjson.Valid(line) != nil {
		return errors.New("the worker printed a line that is not one JSON object: print other text to stderr")
	}
	if rawjson.Text(rawjson.Field(line, "id")) != id {
		return errors.New(`the worker's answer does not have the "id" of the call: copy it from the request`)
	}
	r := reading{rules: rules}
	r.object(line)
	if strict && !r.Explicit && r.unknown != "" {
		return cmp.Or(r.Err, fmt.Errorf(`the worker printed an object with the key %.40q and no "decision": `+
			`answer with one, and print other text to stderr`, r.unknown))
	}
	return nil
}

// A Failure is the reason why a hook delivered no verdict.
type Failure struct {
	Cause  error
	Stderr string // apart from the cause, so that it can be cut from the front
}

func (f *Failure) Error() string { return f.Cause.Error() }
func (f *Failure) Unwrap() error { return f.Cause }

func decode(s string) string {
	if s == "" || s[0] < 0xef {
		return s // the usual case, which needs no copy
	}
	b, _ := text.Decode([]byte(s))
	return string(b)
}

// withoutNUL is for text that will be shown: a secret with NUL bytes between its letters would not be masked.
func withoutNUL(s string) string { return strings.ReplaceAll(s, "\x00", "") }

// doubt returns what keeps stdout from being a verdict, if anything does.
func (r *reading) doubt() error {
	rewrites := r.Args != "" || r.Result != "" || r.Set != ""
	switch {
	case r.Err != nil:
		return r.Err
	case r.rules.Shape == Decisive && (r.objects != 1 || r.surrounded() || !r.decided):
		return errors.New(`the answer must be one JSON object with a "decision" ("pass" for no objection)`)
	case r.rules.Shape == ObjectOrEmpty && (r.objects > 1 || r.surrounded()):
		return errors.New("the answer must be empty or one JSON object")
	case rewrites && (r.objects > 1 || r.surrounded()):
		// That text may be the tool's own arguments, echoed.
		return errors.New("a rewrite must be all that stdout holds: print other text to stderr")
	}
	if key := strayKey(r.Output); key != "" {
		return fmt.Errorf("stdout has %s outside a JSON object that starts a line: print the object alone", key)
	}
	return nil
}

package hookstest

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/hooks/hooks"
)

// A Behavior is a ready hook, which [Handle] runs in-process and [Register] as
// a subprocess.
type Behavior struct{ name, text string }

// Pass has no objection.
func Pass() Behavior { return Behavior{name: "pass"} }

// Allow approves.
func Allow() Behavior { return Behavior{name: "allow"} }

// Deny denies.
func Deny(reason string) Behavior { return Behavior{"deny", reason} }

// Ask asks for approval.
func Ask(reason string) Behavior { return Behavior{"ask", reason} }

// Rewrite replaces the tool's arguments with the JSON object args.
func Rewrite(args string) Behavior { return Behavior{"rewrite", args} }

// Crash panics, or exits with status 1.
func Crash() Behavior { return Behavior{name: "crash"} }

// Hang never answers. Unless its hook has a timeout, it gets 100 milliseconds.
func Hang() Behavior { return Behavior{name: "hang"} }

// Garbage returns an error, or prints half an answer.
func Garbage() Behavior { return Behavior{name: "garbage"} }

// Run is the behavior as a [hooks.Runner].
func (b Behavior) Run(ctx context.Context, c *hooks.Context) error {
	switch b.name {
	case "allow":
		c.Approve()
	case "deny":
		c.Block(b.text)
	case "ask":
		c.Ask(b.text)
	case "rewrite":
		return c.SetArgs(b.text)
	case "crash":
		panic("hookstest: crash")
	case "hang":
		<-ctx.Done()
		return ctx.Err()
	case "garbage":
		return errors.New("hookstest: garbage")
	}
	return nil
}

// Handle adds b to r as an in-process hook, and returns its id. Whatever h
// leaves out has a default: a name, the kind pre_tool, and an order after the
// hooks that are there.
func Handle(t testing.TB, r *hooks.Registry, h hooks.Hook, b Behavior) string {
	t.Helper()
	h, err := r.Handle(b.complete(r, h), b.Run)
	if err != nil {
		t.Fatalf("hookstest: %v", err)
	}
	return h.ID
}

// Register is like [Handle], but saves b as a command hook. The command is the
// test binary itself, so it needs no shell and no other program.
func Register(t testing.TB, r *hooks.Registry, h hooks.Hook, b Behavior) string {
	t.Helper()
	self, err := os.Executable()
	if err == nil {
		h.Command = self
		h.Args = []string{}
		h.Env = maps.Clone(h.Env)
		if h.Env == nil {
			h.Env = map[string]string{}
		}
		// In hex, so that braces in the text are not taken for placeholders.
		h.Env[nameVariable], h.Env[textVariable] = cmp.Or(b.name, "pass"), hex.EncodeToString([]byte(b.text))
		h.Env["GORACE"] = "atexit_sleep_ms=0"
		h, err = r.Register(b.complete(r, h))
	}
	if err != nil {
		t.Fatalf("hookstest: %v", err)
	}
	return h.ID
}

func (b Behavior) complete(r *hooks.Registry, h hooks.Hook) hooks.Hook {
	h.Name, h.Kind = cmp.Or(h.Name, b.name, "pass"), cmp.Or(h.Kind, hooks.KindPreTool)
	if h.Order == 0 {
		h.Order = 100
		for _, other := range r.List(h.Kind) {
			h.Order = max(h.Order, other.Order+10)
		}
	}
	if b.name == "hang" {
		h.Timeout = cmp.Or(h.Timeout, 100*time.Millisecond)
	}
	return h
}

const (
	nameVariable = "HOOKSTEST_BEHAVIOR"
	textVariable = "HOOKSTEST_TEXT"
)

// A test binary that Register's hook has started turns into that hook here,
// before any test runs, so that users need no TestMain.
func init() {
	if name := os.Getenv(nameVariable); name != "" {
		text, _ := hex.DecodeString(os.Getenv(textVariable))
		os.Exit(Behavior{name, string(text)}.serve(os.Stdin, os.Stdout))
	}
}

// serve answers each event on in, and so works in every mode.
func (b Behavior) serve(in io.Reader, out io.Writer) (exit int) {
	for events := json.NewDecoder(in); ; {
		var event struct{ ID json.RawMessage }
		if events.Decode(&event) != nil {
			return 0
		}
		answer := struct {
			ID       json.RawMessage `json:"id,omitempty"`
			Decision string          `json:"decision"`
			Reason   string          `json:"reason,omitempty"`
			Args     json.RawMessage `json:"updated_args,omitempty"`
		}{ID: event.ID, Decision: b.name, Reason: b.text}
		switch b.name {
		case "rewrite":
			answer.Decision = "pass"
			answer.Reason = ""
			answer.Args = json.RawMessage(b.text)
		case "crash":
			fmt.Fprintln(os.Stderr, "hookstest: crash")
			return 1
		case "hang":
			time.Sleep(time.Hour)
		case "garbage":
			fmt.Fprintln(out, `{"decision":"al`)
			continue
		}
		enc := json.NewEncoder(out)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(answer); err != nil {
			fmt.Fprintln(os.Stderr, "hookstest:", err)
			return 1
		}
	}
}

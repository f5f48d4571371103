package hooks_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hooks/hooks"
)

func ExampleDispatchTool() {
	reg, _ := hooks.New() // on an error the registry is closed, and blocks every call
	defer reg.Close()
	_, err := reg.Handle(hooks.Hook{Name: "No pushes", Kind: hooks.KindPreTool, If: "shell(git push *)"},
		func(_ context.Context, c *hooks.Context) error {
			c.Block("open a pull request instead")
			return nil
		})
	if err != nil {
		panic(err)
	}

	shell := func(_ context.Context, call hooks.ToolCall) (string, error) {
		var in struct {
			Command string `json:"command"`
		}
		if err := call.Decode(&in); err != nil {
			return "", err
		}
		return "would run " + in.Command, nil
	}
	for _, args := range []string{`{"command":"git status"}`, `{"command":"make && git push"}`} {
		res, err := hooks.DispatchTool(context.Background(), reg, hooks.ToolCall{Name: "shell", Args: json.RawMessage(args)}, shell)
		if errors.Is(err, hooks.ErrBlocked) {
			fmt.Println(err) // for the model, as the tool's result
			continue
		}
		fmt.Println(res.Value)
	}
	// Output:
	// would run git status
	// blocked by host:no-pushes: open a pull request instead
}

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "hooks.json")
	_ = os.WriteFile(path, []byte(`{"custom": [{"name": "Guard", "kind": "pre_tool", "command": "./not-installed"}]}`), 0o600)

	reg, err := hooks.Open(path, hooks.WithRequiredFile())
	if err != nil {
		panic(err)
	}
	defer reg.Close()

	// A gate that cannot start has no verdict, so the call is blocked.
	_, _, err = hooks.BeforeTool(context.Background(), reg, hooks.ToolCall{Name: "shell"})
	fmt.Println(errors.Is(err, hooks.ErrBlocked), errors.Is(err, hooks.ErrNoVerdict))
	// Output: true true
}

func ExampleBeforeTool() {
	reg, _ := hooks.New()
	defer reg.Close()
	_, _ = reg.Handle(hooks.Hook{Name: "Dry run", Kind: hooks.KindPreTool, Match: "deploy"},
		func(_ context.Context, c *hooks.Context) error {
			return c.SetArgs(map[string]any{"target": c.Arg("target"), "dry_run": true})
		})

	call := hooks.ToolCall{Name: "deploy", Args: json.RawMessage(`{"target":"prod"}`)}
	call, _, err := hooks.BeforeTool(context.Background(), reg, call)
	fmt.Println(string(call.Args), err)
	// Output: {"dry_run":true,"target":"prod"} <nil>
}

func ExampleAfterTool() {
	reg, _ := hooks.New()
	defer reg.Close()
	_, _ = reg.Handle(hooks.Hook{Name: "Lint", Kind: hooks.KindPostTool, Match: "write"},
		func(_ context.Context, c *hooks.Context) error {
			c.Tell(c.Arg("path") + " is not formatted")
			return nil
		})

	call := hooks.ToolCall{Name: "write", Args: json.RawMessage(`{"path":"main.go"}`)}
	res, err := hooks.AfterTool(context.Background(), reg, call, "written", nil)
	fmt.Println(res.Value, res.Outcome.Feedback, err)
	// Output: written [main.go is not formatted] <nil>
}

func ExampleRegistry_Dispatch() {
	reg, _ := hooks.New()
	defer reg.Close()
	_, _ = reg.Handle(hooks.Hook{Name: "Trim", Kind: hooks.KindUserPrompt}, func(_ context.Context, c *hooks.Context) error {
		prompt, _ := c.Payload["prompt"].(string)
		c.Set("prompt", strings.TrimSpace(prompt))
		return nil
	})

	event := &hooks.Context{Kind: hooks.KindUserPrompt, Payload: map[string]any{"prompt": "  fix the build\n"}}
	_, err := reg.Dispatch(context.Background(), event)
	fmt.Printf("%q %v\n", event.Payload["prompt"], err)
	// Output: "fix the build" <nil>
}

func ExampleRegistry_Register() {
	reg, _ := hooks.New()
	defer reg.Close()
	for range 2 {
		h, err := reg.Register(hooks.Hook{Name: "Format", Kind: hooks.KindPostTool, Match: "write|edit", Command: "gofmt -w ."})
		fmt.Println(h.ID, h.Order, err)
	}
	// Output:
	// user:format 100 <nil>
	// user:format-2 100 <nil>
}

func ExampleRegistry_Handle() {
	reg, _ := hooks.New()
	defer reg.Close()
	h, _ := reg.Handle(hooks.Hook{Name: "Budget", Kind: hooks.KindPreModel, Required: true},
		func(context.Context, *hooks.Context) error { return errors.New("the ledger is down") })

	_, err := reg.Dispatch(context.Background(), &hooks.Context{Kind: hooks.KindPreModel})
	fmt.Println(errors.Is(err, hooks.ErrNoVerdict))
	fmt.Println(reg.SetEnabled(h.ID, false))
	// Output:
	// true
	// host:budget is required by the host, and can be neither disabled nor moved
}

func ExampleRegistry_Bind() {
	reg, _ := hooks.New()
	defer reg.Close()
	h, _ := reg.Register(hooks.Hook{Name: "Scan", Kind: hooks.KindPreUpload, Type: hooks.TypeRunner})

	out, _ := reg.Dispatch(context.Background(), &hooks.Context{Kind: hooks.KindPreUpload})
	fmt.Println("blocked while unbound:", out.Blocked)
	_ = reg.Bind(h.ID, func(context.Context, *hooks.Context) error { return nil })
	out, _ = reg.Dispatch(context.Background(), &hooks.Context{Kind: hooks.KindPreUpload})
	fmt.Println("blocked once bound:", out.Blocked)
	// Output:
	// blocked while unbound: true
	// blocked once bound: false
}

func ExampleRegistry_RunHook() {
	reg, _ := hooks.New(hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"read(.env)"}}))
	defer reg.Close()

	event := hooks.NewToolContext(hooks.KindPreTool, hooks.ToolCall{Name: "read", Args: json.RawMessage(`{"path":"src/../.env"}`)})
	res, _ := reg.RunHook(context.Background(), hooks.BuiltinPermissions, event)
	fmt.Println(res.Status, res.Verdict)
	// Output: blocked deny
}

func ExampleRegistry_Runs() {
	reg, _ := hooks.New(hooks.WithBuiltins(hooks.PermissionConfig{Deny: []string{"deploy"}}))
	defer reg.Close()
	for _, tool := range []string{"read", "deploy"} {
		_, _, _ = hooks.BeforeTool(context.Background(), reg, hooks.ToolCall{Name: tool})
	}
	for _, res := range reg.Runs(hooks.RunFilter{}) {
		fmt.Println(res.Event, res.HookID, res.Status)
	}
	// Output:
	// tool.deploy builtin:tool-permission-gate blocked
	// tool.read builtin:tool-permission-gate ok
}

func ExampleWithApprover() {
	reg, _ := hooks.New(
		hooks.WithBuiltins(hooks.PermissionConfig{Ask: []string{"deploy"}}),
		hooks.WithApprover(func(_ context.Context, q hooks.Approval) (bool, error) {
			fmt.Printf("May %s run with %s?\n", q.Call.Name, q.Call.Args)
			return true, nil
		}))
	defer reg.Close()

	call, _, err := hooks.BeforeTool(context.Background(), reg, hooks.ToolCall{Name: "deploy", Args: json.RawMessage(`{"target":"prod"}`)})
	fmt.Println(call.PreApproved, err)
	// Output:
	// May deploy run with {"target":"prod"}?
	// true <nil>
}

func ExampleRedactResults() {
	reg, _ := hooks.New()
	defer reg.Close()
	_, _ = reg.Handle(hooks.RedactResults())

	res, _ := hooks.DispatchTool(context.Background(), reg, hooks.ToolCall{Name: "read"},
		func(context.Context, hooks.ToolCall) (string, error) { return "PORT=80 DB_PASSWORD=hunter2", nil })
	fmt.Println(res.Value)
	// Output: PORT=80 DB_PASSWORD=[REDACTED]
}

func ExampleToolCall_Decode() {
	var in struct {
		Command string `json:"command"`
	}
	// A guard that looks for "command" would not have seen this one.
	fmt.Println(hooks.ToolCall{Args: json.RawMessage(`{"Command":"ls"}`)}.Decode(&in))
	// Output: the argument "Command" must be spelled "command"
}

func ExampleOutcome_Reply() {
	reg, _ := hooks.New()
	defer reg.Close()
	_, _ = reg.Handle(hooks.Hook{Name: "Freeze", Kind: hooks.KindPreTool}, func(_ context.Context, c *hooks.Context) error {
		c.Block("no deploys today")
		c.Tell("Open a pull request instead.")
		return nil
	})

	res, err := hooks.DispatchTool(context.Background(), reg, hooks.ToolCall{Name: "deploy"},
		func(context.Context, hooks.ToolCall) (string, error) { return "deployed", nil })
	fmt.Println(res.Outcome.Reply(res.Value, err))
	// Output:
	// blocked by host:freeze: no deploys today
	//
	// Open a pull request instead.
}

func ExampleRegistry_ExplainCall() {
	reg, err := hooks.New(hooks.WithBuiltins(hooks.PermissionConfig{
		Packs: []string{"default"},
		Rules: []hooks.Rule{{
			ID: "generated", Action: hooks.VerdictDeny, If: "@write(gen/**)", Except: []string{"@run(protoc)"},
			Reason: "Edit the .proto file instead.",
		}},
	}))
	if err != nil {
		panic(err)
	}
	defer reg.Close()

	x, err := reg.ExplainCall(hooks.ToolCall{
		Name: "shell", Args: json.RawMessage(`{"command": "cd gen && sed -i s/a/b/ api.go"}`),
		Scope: hooks.Scope{Dir: "/project"},
	})
	if err != nil {
		panic(err)
	}
	for _, effect := range x.Effects {
		drive := filepath.VolumeName(effect.Target) // on Windows
		fmt.Println(effect.Kind, effect.Target[len(drive):])
	}
	fmt.Println(x.Verdict, x.Rule, x.Advice)
	// Output:
	// run cd gen
	// run sed -i s/a/b/ api.go
	// write /project/gen/api.go
	// deny generated Edit the .proto file instead.
}

package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/respondline"
)

// respondCmd describes the command for --help. Package respondline reads it.
type respondCmd struct {
	Event    string        `arg:"" optional:"" help:"The agent's name for the event; by default the payload's."`
	Agent    string        `required:"" placeholder:"NAME" complete:"agents" help:"One of ${agents}."`
	Portable bool          `help:"Find the hooks file from the root of the agent's project."`
	Discover bool          `help:"Add the hooks.json of the call's project below the file."`
	Shared   bool          `help:"The file is meant to lie outside the project; install leaves it so."`
	Deadline time.Duration `help:"How long the hooks get; 25s by default. Keep it below the agent's timeout."`
	FailOpen bool          `help:"Let the tool run when the hooks cannot be asked."`
}

func (respondCmd) Help() string {
	return `Reads the agent's payload on stdin, and always answers. With HOOKS_RECORD=DIR it saves each call as
a fixture.

Example:

	echo '{"tool_name":"Bash","tool_input":{"command":"git push --force"}}' | hooks respond --agent claude PreToolUse`
}

func respond(ctx context.Context, line respondline.Line, wrong error) int {
	dir, _ := os.Getwd() // the payload names one too
	a := newApp(ctx, line.File)
	if line.Discover {
		a.takeUserFile()
	} else if !line.Portable {
		a.findRoot()
	}
	responder := agents.Responder{
		Path:     a.path,
		Portable: line.Portable,
		Discover: line.Discover,
		Deadline: line.Deadline,
		FailOpen: line.FailOpen,
	}
	reply := responder.Respond(ctx, agents.Request{
		Agent: agents.Agent(line.Agent), Event: line.Event, Stdin: os.Stdin, Env: os.Environ(), Dir: dir, Err: wrong,
	})
	fmt.Fprint(os.Stdout, reply.Stdout)
	fmt.Fprint(os.Stderr, reply.Stderr)
	return reply.Exit
}

// Pipeline shows what can follow a run: commands, a detached notifier, a chain
// of jobs, and the limit that ends a chain which would go on for ever.
//
//	go run ./examples/pipeline
//
// It works in a temporary directory. Its commands are this program again, so it
// needs nothing but Go.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hooks/hooks"
)

func main() {
	var err error
	if len(os.Args) == 3 {
		err = command(os.Args[1], os.Args[2])
	} else {
		err = run(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pipeline-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{"fetch", "build", "publish", "again"} {
		if err := os.WriteFile(filepath.Join(dir, name+".job"), nil, 0o600); err != nil {
			return err
		}
	}

	reg, err := hooks.New(hooks.WithDir(dir), hooks.WithAbortOnFailure(), hooks.WithChainLimit(3))
	if err != nil {
		return err
	}
	defer reg.Close()
	// The event of a run is the name of its job, so Match picks jobs.
	for i, h := range []hooks.Hook{
		{
			Name:    "record",
			Match:   "fetch|build|publish",
			Command: self,
			Args:    []string{"record", "{job_id}"},
			Dir:     "{workspace}",
		},
		{Name: "after fetch", Match: "fetch", Job: &hooks.Job{Path: "build.job"}},
		{Name: "after build", Match: "build", Job: &hooks.Job{Path: "publish.job"}},
		{Name: "notify", Match: "publish", Command: self, Args: []string{"notify", "{job_id}"}, Detach: true},
		{Name: "repeat", Match: "again", Job: &hooks.Job{Path: "{job_id}.job"}},
	} {
		h.Kind = hooks.KindPostRun
		h.On = hooks.WhenSuccess
		h.Order = 10 * (i + 1)
		if _, err := reg.Register(h); err != nil {
			return err
		}
	}

	for _, first := range []string{"fetch.job", "again.job"} {
		if err := runChain(ctx, reg, hooks.Job{Path: first, Workspace: dir}); err != nil {
			return err
		}
	}
	return nil
}

// runChain runs a job, and then each job that the hooks hand back.
func runChain(ctx context.Context, reg *hooks.Registry, job hooks.Job) error {
	for {
		name := strings.TrimSuffix(filepath.Base(job.Path), ".job")
		fmt.Println("job", name) // a real host does the job's work here

		out, err := reg.Dispatch(ctx, &hooks.Context{
			Kind: hooks.KindPostRun, Event: name, Scope: hooks.Scope{Dir: job.Workspace},
			Payload: map[string]any{"status": "ok"}, Vars: map[string]string{"job_id": name},
		})
		for _, res := range out.Results {
			err = errors.Join(err, report(res))
		}
		if err != nil || out.Job == nil {
			return err
		}
		// The context carries the chain's depth to the next dispatch.
		ctx, job = out.Job.Chain.Context(ctx), out.Job.Job
	}
}

func report(res hooks.Result) (err error) {
	said := cmp.Or(res.Detail, res.Output)
	if res.Process != nil && res.Process.LogPath != "" {
		said, err = awaitLine(res.Process.LogPath)
		said = fmt.Sprintf("detached as process %d, whose log says: %s", res.Process.PID, said)
	}
	fmt.Printf("  %s: %s: %s\n", res.Name, res.Status, strings.TrimSpace(said))
	return err
}

// awaitLine waits for a detached command only so that there is something to show.
func awaitLine(path string) (string, error) {
	for range 1000 {
		if data, err := os.ReadFile(path); err != nil || strings.HasSuffix(string(data), "\n") {
			return string(data), err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "", fmt.Errorf("nothing was written to %s", path)
}

// command is this program as the command of a hook.
func command(name, job string) error {
	switch name {
	case "record":
		f, err := os.OpenFile("done.txt", os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		earlier, readErr := io.ReadAll(f)
		_, err = fmt.Fprint(f, " ", job)
		fmt.Printf("done so far:%s %s\n", earlier, job)
		return errors.Join(readErr, err, f.Close())
	case "notify":
		var event struct{ Payload struct{ Status string } }
		if err := json.NewDecoder(os.Stdin).Decode(&event); err != nil {
			return err
		}
		fmt.Printf("%s ended with status %s\n", job, event.Payload.Status)
		return nil
	}
	return fmt.Errorf("unknown command %q: run it with no arguments", name)
}

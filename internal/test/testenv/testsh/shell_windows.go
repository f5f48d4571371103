package testsh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// A shell is mvdan's interpreter, changed where the tests watch processes: "&"
// starts a real one, which may outlive the shell, and ">&-" closes a real pipe.
type shell struct {
	jobs []*exec.Cmd
}

// runShell takes "FILE ARG..." or "-c SCRIPT [NAME ARG...]", and returns the exit code.
func runShell(args []string) int {
	err := new(shell).run(args)
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		return int(status)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "sh:", err)
		return 2
	}
	return 0
}

func (sh *shell) run(args []string) error {
	var script string
	switch {
	case len(args) >= 2 && args[0] == "-c":
		script, args = args[1], args[2:]
		if len(args) == 0 {
			args = []string{"sh"}
		}
	case len(args) > 0:
		data, err := os.ReadFile(args[0])
		if err != nil {
			return err
		}
		script = string(data)
	default:
		return errors.New("give a script")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), args[0])
	if err != nil {
		return err
	}
	syntax.Walk(file, rewrite)
	runner, err := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr),
		interp.Params(append([]string{"--"}, args[1:]...)...),
		interp.CallHandler(sh.call), interp.ExecHandlers(runUtility))
	if err != nil {
		return err
	}
	// The runner keeps its own directory, and Windows could not remove that of a process.
	if err := os.Chdir(os.TempDir()); err != nil {
		return err
	}
	return runner.Run(context.Background(), file)
}

func command(words ...string) *syntax.CallExpr {
	call := &syntax.CallExpr{}
	for _, word := range words {
		call.Args = append(call.Args, &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: word}}})
	}
	return call
}

func text(node syntax.Node) string {
	var b strings.Builder
	_ = syntax.NewPrinter().Print(&b, node) // a Builder cannot fail
	return b.String()
}

// rewrite turns what the interpreter only pretends to do into commands for [shell.call].
func rewrite(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.ParamExp:
		if n.Param != nil && n.Param.Value == "!" {
			n.Param.Value = "LAST_JOB"
		}
	case *syntax.Stmt:
		if n.Background {
			*n = syntax.Stmt{Cmd: command("@start", text(n.Cmd)), Redirs: n.Redirs}
		} else if n.Redirs != nil && text(n) == "exec >&-" {
			*n = syntax.Stmt{Cmd: command("@close")}
		}
	}
	return true
}

func (sh *shell) call(ctx context.Context, args []string) ([]string, error) {
	done := []string{":"}
	switch args[0] {
	case "@start":
		hc := interp.HandlerCtx(ctx)
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		job := exec.Command(self, "-c", args[1])
		job.Dir = hc.Dir
		job.Env = environ(hc.Env)
		job.Stdout = hc.Stdout
		job.Stderr = hc.Stderr
		if err := job.Start(); err != nil {
			return nil, err
		}
		sh.jobs = append(sh.jobs, job)
		return []string{"eval", "LAST_JOB=" + strconv.Itoa(job.Process.Pid)}, nil
	case "@close":
		return done, os.Stdout.Close()
	case "wait":
		for _, job := range sh.jobs {
			_ = job.Wait() // as in sh, its status is lost
		}
		return done, nil
	case "trap":
		if !slices.Contains(args, "EXIT") {
			return done, nil // there are no signals
		}
	case "kill":
		os.Exit(1) // the tests kill only $$, and this is how a killed process ends here
	}
	return args, nil
}

func runUtility(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		hc := interp.HandlerCtx(ctx)
		run := utilities[args[0]]
		if run == nil {
			return next(ctx, args)
		}
		err := run(hc, args[1:])
		if _, isStatus := errors.AsType[interp.ExitStatus](err); err != nil && !isStatus {
			fmt.Fprintf(hc.Stderr, "%s: %v\n", args[0], err)
			return interp.ExitStatus(1)
		}
		return err
	}
}

func environ(vars expand.Environ) (pairs []string) {
	for name, v := range vars.Each {
		if v.Exported {
			pairs = append(pairs, name+"="+v.String())
		}
	}
	return pairs
}

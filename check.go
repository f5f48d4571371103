package hooks

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/internal/dialect"
	"github.com/hooks/hooks/internal/proc"
	"github.com/hooks/hooks/internal/shell"
)

// A Problem is something that [Registry.Check] found.
type Problem struct {
	HookID  string `json:"hook_id,omitempty"` // empty if it is about the file
	Message string `json:"message"`           // with the mend

	// Blocks is set if the hook will block whatever it is asked about.
	Blocks bool `json:"blocks"`
	// NeedsHost is set if the entry is sound, and wants a runner or a model
	// that this process has not supplied.
	NeedsHost bool `json:"needs_host"`
}

// Check looks for what would keep an enabled hook from giving a verdict, for
// rules and settings that do not do what they seem to, and for files that other
// users could change. It runs no hook. A registry that
// is closed, or failed to open, has that as a problem.
func (r *Registry) Check() []Problem {
	var problems []Problem
	if r.path != "" {
		for _, path := range []string{r.path, filepath.Dir(r.path)} {
			if err := checkWriters(path); err != nil {
				problems = append(problems, Problem{Message: err.Error()})
			}
		}
	}
	s := r.load()
	if s.closed != nil {
		return append(problems, Problem{Message: s.closed.Error(), Blocks: true})
	}
	for _, e := range s.entries {
		if e.Disabled {
			continue
		}
		fault, risks := e.problem, []error(nil)
		if x, ok := e.exec.(checker); ok {
			risks, fault = x.check()
		}
		if fault != nil {
			problems = append(problems, Problem{
				HookID: e.ID, Message: s.redactor.String(fault.Error()),
				Blocks: e.failureBlocks && !e.async, NeedsHost: errors.As(fault, new(unmet)),
			})
		}
		for _, risk := range slices.Concat(e.warnings, risks) {
			problems = append(problems, Problem{HookID: e.ID, Message: s.redactor.String(risk.Error())})
		}
	}
	return problems
}

// A checker is an executor that depends on more than its entry.
type checker interface {
	// check returns what should be mended, and why the hook cannot run at all.
	check() (risks []error, fault error)
}

var _, _, _ checker = (*command)(nil), (*endpoint)(nil), (*jobHook)(nil)

func checkWriters(path string) error {
	if info, err := os.Stat(path); err == nil && proc.OthersCanWrite(info) {
		return fmt.Errorf("other users can write %s, and so run commands as you: chmod go-w it", path)
	}
	return nil
}

func (x *command) check() (risks []error, fault error) {
	spec := x.line.base()
	spec.Env = append(x.e.dialect.Env(&dialect.Call{Cwd: x.dir, Project: x.dir}, x.e.event), spec.Env...)
	if x.line.vars != nil {
		// What has a placeholder is known only when an event comes.
		if shell.HasPlaceholder(x.e.Dir) {
			return nil, nil
		}
		if all := x.line.commands(spec); len(all) > 0 {
			switch i := slices.IndexFunc(all[0], shell.HasPlaceholder); {
			case i == 0 || i > 0 && x.e.Shell && i < 3: // it may be the program or its script
				return nil, nil
			case i > 0 && !x.e.Shell:
				spec.Argv = spec.Argv[:i]
			}
		}
	}
	for _, path := range slices.Compact(x.line.scripts(spec)) {
		if err := checkWriters(path); err != nil {
			risks = append(risks, err)
		}
	}
	return risks, x.line.diagnose(spec)
}

func (x *endpoint) check() ([]error, error) { //nolint:unparam // as checker has it
	var risks []error
	for _, name := range slices.Sorted(maps.Keys(x.e.Headers)) {
		os.Expand(x.e.Headers[name], func(variable string) string {
			if !proc.Listed(x.e.PassEnv, variable) {
				risks = append(risks, fmt.Errorf(`$%s in the header %s is sent as nothing: list it in "pass_env"`, variable, name))
			}
			return ""
		})
	}
	return risks, nil
}

func (x *jobHook) check() ([]error, error) { //nolint:unparam // as checker has it
	path := resolve(resolve(x.r.dir, x.e.Dir), x.e.Job.Path)
	if _, err := os.Stat(path); err != nil && !shell.HasPlaceholder(x.e.Dir+" "+x.e.Job.Path) {
		return nil, fmt.Errorf(`the job %s does not exist: correct its "path"`, path)
	}
	return nil, nil
}

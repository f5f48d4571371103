package policy

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/state/store"
	"github.com/hooks/hooks/internal/verdict"
)

// StateSpecs returns the rules that keep an agent from deciding what is a
// person's to decide: by the hooks command, or by way of the files that hold
// the decisions.
func StateSpecs() []Spec {
	const verbs = "{approve,reject,revoke,trust,ui}"
	const clearing = " session --clear)"
	command := Spec{
		ID: "state/command", Action: verdict.Deny, Lenient: true, If: "@run({hooks,hooks.exe} " + verbs + ")",
		Or: []string{
			"@run(go {run,tool} {hooks,*/hooks,*/hooks@*,*/hooks/} " + verbs + ")", "@run({hooks,hooks.exe}" + clearing,
		},
		Reason: "Only a person can do this. Tell the user what you need, and wait.",
	}
	// The command may go by another name.
	if self, err := os.Executable(); err == nil && !strings.ContainsAny(filepath.Base(self), ` ()[]{}*?,'"\$`) {
		command.Or = append(command.Or, "@run("+filepath.Base(self)+" "+verbs+")", "@run("+filepath.Base(self)+clearing)
	}
	return []Spec{command, {
		ID: "state/files", Action: verdict.Deny, Lenient: true,
		If: "@write(**/" + store.StateDir + ")", Or: []string{"@read(**/" + store.StateDir + ")"},
		Reason: "This is where people's decisions are kept. Tell the user what you need, and wait.",
	}}
}

// StateGuard returns the policy of [StateSpecs].
var StateGuard = sync.OnceValue(func() *Policy {
	p, err := NewPolicy(Config{Rules: StateSpecs()})
	if err != nil {
		panic(err) // a test would have seen it
	}
	return p
})

package hooks

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/exposure"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/secret/redact"
)

// An Exposure says what a caller gives the model of a tool call whatever the hooks
// after the tool say. [BuiltinRedact] cannot mask that, so it asks before a call that
// would show a secret there. The zero value is for a caller that can hide it all.
type Exposure struct {
	// Result is set if the tool's result cannot be replaced.
	Result bool
	// Progress is set if the model is given what a slow command prints before it ends.
	Progress bool
	// NoEnd is set if the caller dispatches nothing after the tool. The marks that the call would set
	// however it ended, such as untrusted, are then set as it starts.
	NoEnd bool
	// Watches reports whether the model is given the text of a file once the call has
	// changed it. The path is absolute. It may be nil.
	Watches func(path string) bool
}

type exposureKey struct{}

// ContextWithExposure returns a context for the dispatch before a tool whose output
// the caller cannot hide in full.
func ContextWithExposure(parent context.Context, e Exposure) context.Context {
	return context.WithValue(parent, exposureKey{}, e)
}

func exposureOf(ctx context.Context) Exposure {
	e, _ := ctx.Value(exposureKey{}).(Exposure) // the zero value stands for none
	return e
}

func (e Exposure) isZero() bool { return !e.Result && !e.Progress && e.Watches == nil }

// askIfExposed asks about a call that would show a secret where it cannot be masked.
func askIfExposed(ctx context.Context, c *Context, v *view) error {
	exposed := exposureOf(ctx)
	judged := c.ruleCall(ctx, v.tools)
	call := exposure.Call{Reading: policy.Effects(judged), Tool: judged.Widest(), Args: c.tool.args}
	if path := exposed.watchedFile(call.Effects); path != "" {
		c.Ask(fmt.Sprintf("%s holds a secret, and this agent would show the model the changed file unmasked. "+
			"Read the file with the tool for reading first, which prevents that, or use the tool for editing.", path))
		return nil
	}
	if !exposed.Result && (!exposed.Progress || !call.MayLinger()) {
		return nil
	}

	redactor := v.forModel(c.Scope, rootsOf(ctx)...).Under(redact.NewWatch(ctx))
	secrets := exposure.Secrets{Mask: redactor.String, Environ: slices.Concat(v.known.givenEnviron, os.Environ())}
	secret, found, err := secrets.Find(ctx, call)
	if !found {
		return err
	}
	why, advice := "this agent cannot mask it", "Read or search so that this line is left out, or only count matches."
	switch {
	case !exposed.Result:
		why = "this agent cannot mask what a command prints while it is still running"
		advice = "Read it in a command of its own, which ends at once."
	case secret.Variable != "":
		advice = "Print only the variables that you need, or only their names, as with env | cut -d= -f1."
	}
	c.Ask(fmt.Sprintf("this would show the model the secret in %s, and %s. %s", secret, why, advice))
	return nil
}

// watchedFile returns a file that the effects change and the caller watches, or "".
func (e Exposure) watchedFile(effects []effect.Effect) string {
	for _, change := range effects {
		path := shell.Clean(change.Target)
		if e.Watches != nil && change.Kind == effect.Write && !change.Moved && shell.Known(path) && e.Watches(path) {
			return path
		}
	}
	return ""
}

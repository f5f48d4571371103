package hooks

import (
	"context"
	"fmt"
	"sync"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/loss"
	"github.com/hooks/hooks/internal/secret/redact"
)

func lossCall(ctx context.Context, c *Context, v *view) loss.Call {
	call := c.ruleCall(ctx, v.tools)
	return loss.Call{Reading: policy.Effects(call), Tool: call.Widest(), Args: call.Args}
}

// keepSecrets stops a call that would cost the user a secret. It denies one that can
// only be a mistake, and asks about one that the user may want.
func keepSecrets(ctx context.Context, c *Context, v *view) error {
	watch := redact.NewWatch(ctx)
	redactor := sync.OnceValue(func() *redact.Redactor { return v.forModel(c.Scope, rootsOf(ctx)...).Under(watch) })
	const advice = "Edit only the lines around the secret, and leave its own line as it is."
	switch found := loss.Find(lossCall(ctx, c, v), redactor); found.Kind {
	case loss.Overwritten:
		origin := "has that mask in it"
		if found.From != "" {
			origin = "takes that mask from " + found.From
		}
		c.Block(fmt.Sprintf("%s holds a secret, which you were shown as %s, "+
			"and this call %s and writes to the file. %s", found.Path, redact.Mask, origin, advice))
	case loss.Unmatched:
		c.Block(fmt.Sprintf("%s holds a secret where you were shown %s, so the old text of this edit would not match. "+
			"To remove the secret, replace its line by number, as in sed -i '12s|.*|NEW LINE|'. "+
			"To keep it, edit only the lines around it.", found.Path, redact.Mask))
	case loss.Replaced:
		c.Ask(fmt.Sprintf("this would replace %s, which may be the only copy of its secrets and settings. "+
			"Append to the file or edit single lines, or use cp -n to create it only if it is missing.", found.Path))
	case loss.Sent:
		c.Ask(fmt.Sprintf("this gives %s as the value of a secret. That is only the mask that you were shown, and it "+
			"may take the real value's place. Leave that setting out, or pass the value by a variable or a file.",
			redact.Mask))
	case loss.None:
	}
	return watch.Err()
}

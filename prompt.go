package hooks

import (
	"context"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/verdict"
)

const replyFormat = `Reply with one JSON object and nothing else: {"ok": true} to let this go ahead, or {"ok": false, "reason": "why not"}.`

// A promptHook is a hook that is a question to a model.
type promptHook struct{ external }

func (r *Registry) newPrompt(e *entry) (executor, error) {
	if r.evaluator == nil {
		return nil, unmet("it is a prompt, and there is no model to put it to: the host must pass WithPromptEvaluator")
	}
	return &promptHook{r.newExternal(e)}, nil
}

func (x *promptHook) execute(ctx context.Context, c *Context) error {
	return x.exchange(ctx, c, "", func(ctx context.Context, req *request) verdict.Raw {
		prompt := x.e.Prompt
		if !strings.Contains(prompt, "$ARGUMENTS") {
			prompt += "\n\n$ARGUMENTS"
		}
		prompt = strings.ReplaceAll(prompt, "$ARGUMENTS", strings.TrimSpace(string(req.input))) + "\n\n" + replyFormat

		ctx, stop := x.r.untilClosed(ctx)
		defer stop()
		var reply string
		if _, err := abandonable(ctx, func() (err error) {
			reply, err = x.r.evaluator(ctx, x.e.Model, prompt)
			return err
		}); err != nil {
			return verdict.Raw{Err: fmt.Errorf("the model gave no reply: %w", err)}
		}
		return verdict.FromModel(reply)
	})
}

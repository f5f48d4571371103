package fantasyhooks

import (
	"context"

	"charm.land/fantasy"

	"github.com/hooks/hooks"
)

// Evaluator returns an option that puts every prompt hook to model, whichever
// model the hook names.
func Evaluator(model fantasy.LanguageModel) hooks.Option {
	return hooks.WithPromptEvaluator(func(ctx context.Context, _, prompt string) (string, error) {
		resp, err := model.Generate(ctx, fantasy.Call{Prompt: fantasy.Prompt{fantasy.NewUserMessage(prompt)}})
		if err != nil {
			return "", err
		}
		return resp.Content.Text(), nil
	})
}

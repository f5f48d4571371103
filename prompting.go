package hooks

import (
	"context"
)

// Prompting says whether a caller has a prompt of its own, as a coding agent does:
// it puts an unanswered ask to a person, and on a yes runs the call without
// dispatching it again.
type Prompting uint8

// What a caller does with an ask that blocks.
const (
	PromptsNever  Prompting = iota // the call does not run
	PromptsMaybe                   // it prompts if a person is there; the ask is kept as well
	PromptsAlways                  // the ask need not be kept
)

type promptingKey struct{}

// ContextWithPrompting returns a context for the dispatches of a caller that may
// prompt. The function is called only if it comes to an ask that nobody answers.
// The caller may then prompt if [BlockedError.HandedOver] is set.
func ContextWithPrompting(parent context.Context, prompting func() Prompting) context.Context {
	return context.WithValue(parent, promptingKey{}, prompting)
}

func promptingOf(ctx context.Context) Prompting {
	if prompting, ok := ctx.Value(promptingKey{}).(func() Prompting); ok {
		return prompting()
	}
	return PromptsNever
}

package external

import (
	"context"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/runner/reply"
)

const replyFormat = `Reply with one JSON object and nothing else: {"ok": true} to let this go ahead, or {"ok": ` +
	`false, "reason": "why not"}.`

// A prompt is a question to the host's model.
type prompt struct{ *Hook }

func (p prompt) send(ctx context.Context, req *request) reply.Raw {
	question := p.Prompt
	if !strings.Contains(question, "$ARGUMENTS") {
		question += "\n\n$ARGUMENTS"
	}
	question = strings.ReplaceAll(question, "$ARGUMENTS", strings.TrimSpace(string(req.input))) + "\n\n" + replyFormat

	ctx, stop := hostcode.Until(ctx, p.host.Life)
	defer stop()
	var said string
	if _, err := hostcode.Wait(ctx, func() (err error) {
		said, err = p.host.Evaluate(ctx, p.Model, question)
		return err
	}); err != nil {
		return reply.Raw{Err: fmt.Errorf("the model gave no reply: %w", err)}
	}
	return reply.FromModel(said)
}

func (prompt) check() ([]error, error) { return nil, nil }
func (prompt) retire()                 {}

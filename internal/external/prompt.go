package external

import (
	"context"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/hostcode"
	"github.com/hooks/hooks/internal/verdict"
)

const replyFormat = `Reply with one JSON object and nothing else: {"ok": true} to let this go ahead, or {"ok": false, "reason": "why not"}.`

// A prompt is a question to the host's model.
type prompt struct{ *Hook }

func (p prompt) send(ctx context.Context, req *request) verdict.Raw {
	question := p.Prompt
	if !strings.Contains(question, "$ARGUMENTS") {
		question += "\n\n$ARGUMENTS"
	}
	question = strings.ReplaceAll(question, "$ARGUMENTS", strings.TrimSpace(string(req.input))) + "\n\n" + replyFormat

	ctx, stop := hostcode.Until(ctx, p.host.Life)
	defer stop()
	var reply string
	if _, err := hostcode.Wait(ctx, func() (err error) {
		reply, err = p.host.Evaluate(ctx, p.Model, question)
		return err
	}); err != nil {
		return verdict.Raw{Err: fmt.Errorf("the model gave no reply: %w", err)}
	}
	return verdict.FromModel(reply)
}

func (prompt) check() ([]error, error) { return nil, nil }
func (prompt) retire()                 {}

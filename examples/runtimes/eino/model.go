package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"
)

// A scripted model stands in for a provider's. It calls one tool with each of
// its arguments, and then says what it was shown, a result on each line.
type scripted struct {
	tool string
	args []string
}

func (m scripted) Generate(_ context.Context, history []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	var shown []string
	for _, msg := range history {
		if msg.Role == schema.Tool {
			shown = append(shown, msg.Content)
		}
	}
	if shown != nil {
		return schema.AssistantMessage(strings.Join(shown, "\n"), nil), nil
	}

	var calls []schema.ToolCall
	for i, args := range m.args {
		calls = append(calls, schema.ToolCall{
			ID: strconv.Itoa(i), Function: schema.FunctionCall{Name: m.tool, Arguments: args},
		})
	}
	return schema.AssistantMessage("", calls), nil
}

func (m scripted) Stream(
	ctx context.Context, history []*schema.Message, _ ...model.Option,
) (*schema.StreamReader[*schema.Message], error) {
	msg, err := m.Generate(ctx, history)
	return schema.StreamReaderFromArray([]*schema.Message{msg}), err
}

func (m scripted) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return m, nil }

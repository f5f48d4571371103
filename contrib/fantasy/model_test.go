package fantasyhooks_test

import (
	"context"
	"slices"

	"charm.land/fantasy"
)

// A caller is a model that calls "probe" with its arguments, and then says what
// it was shown.
type caller struct {
	fantasy.LanguageModel // the methods that an agent does not need
	args                  string
}

func (m caller) Generate(_ context.Context, call fantasy.Call) (*fantasy.Response, error) {
	last, _ := call.Prompt[len(call.Prompt)-1].Content[0].(fantasy.ToolResultPart)
	switch shown := last.Output.(type) {
	case fantasy.ToolResultOutputContentText:
		return say(shown.Text), nil
	case fantasy.ToolResultOutputContentError:
		return say(shown.Error.Error()), nil
	}
	request := fantasy.ToolCallContent{ToolCallID: "1", ToolName: "probe", Input: m.args}
	return &fantasy.Response{Content: fantasy.ResponseContent{request}, FinishReason: fantasy.FinishReasonToolCalls}, nil
}

func (m caller) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	resp, err := m.Generate(ctx, call)
	if err != nil {
		return nil, err
	}
	var parts []fantasy.StreamPart
	for _, c := range resp.Content.ToolCalls() {
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolCall, ID: c.ToolCallID, ToolCallName: c.ToolName, ToolCallInput: c.Input})
	}
	if parts == nil {
		parts = []fantasy.StreamPart{
			{Type: fantasy.StreamPartTypeTextStart},
			{Type: fantasy.StreamPartTypeTextDelta, Delta: resp.Content.Text()},
			{Type: fantasy.StreamPartTypeTextEnd},
		}
	}
	return slices.Values(append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: resp.FinishReason})), nil
}

func say(text string) *fantasy.Response {
	return &fantasy.Response{Content: fantasy.ResponseContent{fantasy.TextContent{Text: text}}, FinishReason: fantasy.FinishReasonStop}
}

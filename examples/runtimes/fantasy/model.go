package main

import (
	"context"
	"strconv"
	"strings"

	"charm.land/fantasy"
)

// A scripted model stands in for a provider's. It calls one tool with each of
// its arguments, and then says what it was shown, a result on each line.
type scripted struct {
	fantasy.LanguageModel // the methods that an agent does not need
	tool                  string
	args                  []string
}

func (m scripted) Generate(_ context.Context, call fantasy.Call) (*fantasy.Response, error) {
	var shown []string
	for _, part := range call.Prompt[len(call.Prompt)-1].Content {
		if result, ok := part.(fantasy.ToolResultPart); ok {
			switch out := result.Output.(type) {
			case fantasy.ToolResultOutputContentText:
				shown = append(shown, out.Text)
			case fantasy.ToolResultOutputContentError:
				shown = append(shown, out.Error.Error())
			}
		}
	}
	if shown != nil {
		return say(strings.Join(shown, "\n")), nil
	}

	resp := &fantasy.Response{FinishReason: fantasy.FinishReasonToolCalls}
	for i, args := range m.args {
		resp.Content = append(resp.Content, fantasy.ToolCallContent{
			ToolCallID: strconv.Itoa(i), ToolName: m.tool, Input: args,
		})
	}
	return resp, nil
}

func say(text string) *fantasy.Response {
	return &fantasy.Response{
		Content: fantasy.ResponseContent{fantasy.TextContent{Text: text}}, FinishReason: fantasy.FinishReasonStop,
	}
}

package main

import (
	"slices"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/hooks/hooks"
)

// parts are what the hooks see of the result of an "enhanced" tool.
type parts = []schema.ToolOutputPart

func readParts(out *compose.EnhancedInvokableToolOutput) (parts, error) {
	if out.Result == nil {
		return nil, nil
	}
	return out.Result.Parts, nil
}

func writeParts(res hooks.ToolResult[parts], err error) *compose.EnhancedInvokableToolOutput {
	if text := res.Outcome.Reply("", err); text != "" {
		res.Value = append(slices.Clip(res.Value), schema.ToolOutputPart{Type: schema.ToolPartTypeText, Text: text})
	}
	return &compose.EnhancedInvokableToolOutput{Result: &schema.ToolResult{Parts: res.Value}}
}

func readPartStream(out *compose.EnhancedStreamableToolOutput) (parts, error) {
	chunks, err := drain(out.Result)
	if err != nil {
		return nil, err
	}
	whole, err := schema.ConcatToolResults(chunks)
	if err != nil {
		return nil, err
	}
	return whole.Parts, nil
}

func writePartStream(res hooks.ToolResult[parts], err error) *compose.EnhancedStreamableToolOutput {
	return &compose.EnhancedStreamableToolOutput{Result: schema.StreamReaderFromArray([]*schema.ToolResult{writeParts(res, err).Result})}
}

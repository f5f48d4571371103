package mcpproxy

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

// To hooks, resources/read is a call of the tool that agents have for it.

const keyContents = "contents"

// parseRead is [parseCall] for the read of a resource.
func parseRead(params string) (name, args string, err error) {
	values, err := fields(params, "uri")
	if err != nil {
		return "", "", err
	}
	uri, ok := rawjson.String(values[0])
	if !ok {
		return "", "", errors.New(`"params" must have the resource's "uri", as a string`)
	}
	return mcpwire.ReadTool, mcpwire.ReadArgs(uri), nil
}

// readResponse is [ending.response] for the read of a resource. Its result cannot tell of
// a failure, so a block is an error.
func (e *ending) readResponse(id, uri string, res hooks.ToolResult[json.RawMessage], err error) string {
	result, feedback := orAbsent(string(res.Value)), res.Outcome.Reply("", nil)
	switch {
	case res.Outcome.Blocked:
		return errorResponse(id, codeInternal, errors.New(res.Outcome.Reply("", err)))
	case result == e.shown && feedback == "":
		return e.answer.text
	case e.answer.failure != "" && result == "":
		return e.errorWithFeedback(id, res.Outcome)
	case e.answer.failure != "":
		return errorResponse(id, codeInternal, errors.New(res.Outcome.Reply(rawjson.Text(result), nil)))
	case result != e.shown && !strings.HasPrefix(rawjson.Field(result, keyContents), "["):
		result = with("{}", keyContents, list([]string{textContents(uri, rawjson.Text(result))}))
	}
	if feedback != "" {
		contents := slices.Collect(rawjson.Elements(rawjson.Field(result, keyContents)))
		result = with(result, keyContents, list(append(contents, textContents(mcpwire.FeedbackURI, feedback))))
	}
	return response(id, "result", mcpwire.Restore(e.shown, result))
}

func textContents(uri, text string) string {
	return `{"uri":` + rawjson.Quote(uri) + `,"mimeType":"text/plain","text":` + rawjson.Quote(text) + "}"
}

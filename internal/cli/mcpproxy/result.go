package mcpproxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

const (
	keyContent    = "content"
	keyStructured = "structuredContent"
)

// errFailed tells the hooks of a result with isError.
var errFailed = errors.New("the tool reported an error")

// An ending is the server's answer to a call, on its way through the post_tool
// hooks. They see the whole result, as MCP spells it.
type ending struct {
	answer   message
	shown    string // the result, before the hooks
	agreeing string // the result, when its two copies were last known to agree
}

// read returns an answer as the tool's value and error.
func (e *ending) read(answer message) (json.RawMessage, error) {
	result := strings.ToValidUTF8(answer.result, "\uFFFD")
	if answer.failure == "" {
		// The client must not read in it what the hooks could not.
		if err := rawjson.Check(cmp.Or(result, "null")); err != nil {
			answer, result = failed(answer.id, fmt.Errorf("refused the tool's result: %w", err)), ""
		}
	}
	e.answer = answer
	e.shown = result
	e.agreeing = result
	switch {
	case answer.failure != "":
		return nil, errors.New(describe(answer.failure))
	case result == "":
		return nil, nil
	case rawjson.Field(result, "isError") == "true":
		return json.RawMessage(result), errFailed
	}
	return json.RawMessage(result), nil
}

// describe returns all that a JSON-RPC error says. A link to sign in at is for the user alone.
func describe(failure string) string {
	var parts []string
	for key, value := range rawjson.Members(failure) {
		if key != "code" && (key != "data" || !mcpwire.AsksToSignIn(failure)) {
			parts = append(parts, rawjson.Text(value))
		}
	}
	return cmp.Or(strings.Join(parts, ": "), failure)
}

// response returns what the client is told of a dispatch. If the hooks changed
// nothing and said nothing, that is the server's own line.
func (e *ending) response(id string, res hooks.ToolResult[json.RawMessage], err error) string {
	result, feedback := orAbsent(string(res.Value)), res.Outcome.Reply("", nil)
	switch {
	case res.Outcome.Blocked:
		return response(id, "result", errorResult(res.Outcome.Reply("", err)))
	case result == e.shown && feedback == "":
		return e.answer.text
	case result == "" && e.answer.failure != "":
		return e.errorWithFeedback(id, res.Outcome)
	}
	if result != e.shown {
		result = mcpwire.Restore(e.shown, reconcile(e.agreeing, e.complete(result)))
		if e.inDoubt(result, res.Outcome) {
			return response(id, "result",
				errorResult(fmt.Sprintf("%v: after several hooks, its %s and %s no longer agree: "+
					"have each hook edit both",
					hooks.ErrWithheld, keyContent, keyStructured)))
		}
	}
	if feedback != "" {
		result = with(result, keyContent, list(append(mcpwire.Blocks(result), textBlock(feedback))))
	}
	return response(id, "result", result)
}

// errorWithFeedback returns the server's error with the hooks' feedback after its message.
func (e *ending) errorWithFeedback(id string, out hooks.Outcome) string {
	message := rawjson.Text(rawjson.Field(e.answer.failure, "message"))
	return response(id, "error", with(e.answer.failure, "message", rawjson.Quote(out.Reply(message, nil))))
}

// complete makes a result of whatever a hook gave in place of one.
func (e *ending) complete(replacement string) string {
	isResult := false
	for key := range rawjson.Members(replacement) {
		isResult = isResult || key == "resultType" || key == "task" || key == "taskId" || key == keyStructured
	}
	if isResult || strings.HasPrefix(rawjson.Field(replacement, keyContent), "[") {
		if e.answer.failure != "" {
			return with(replacement, "isError", "true")
		}
		return replacement
	}
	if e.answer.failure != "" || rawjson.Field(e.shown, "isError") == "true" {
		return errorResult(rawjson.Text(replacement))
	}
	return textResult(rawjson.Text(replacement))
}

// reconcile finishes an edit of a result. Most hold their data twice, and what
// a hook took out of one copy must not survive in the other.
func reconcile(before, after string) string {
	structured := rawjson.Field(after, keyStructured)
	if structured == "" {
		return after
	}
	if isCopy := mcpwire.MirrorOf(before)(before) != ""; !isCopy {
		if spread, onlyMasks := redact.Spread(before, after); onlyMasks {
			return spread
		}
	}
	switch sameContent, sameStructured := kept(before, after, keyContent), kept(before, after, keyStructured); {
	case sameStructured && !sameContent:
		// With no mirror the copy is dropped: the last resort, since a client may insist on one.
		return with(after, keyStructured, mcpwire.MirrorOf(before)(after))
	case sameContent && !sameStructured:
		media := slices.DeleteFunc(mcpwire.Blocks(after), func(block string) bool {
			kind := rawjson.Text(rawjson.Field(block, "type"))
			return kind != "image" && kind != "audio" ||
				strings.Contains(rawjson.Field(before, keyStructured), rawjson.Field(block, "data"))
		})
		return with(after, keyContent, list(append([]string{textBlock(structured)}, media...)))
	}
	return after
}

// inDoubt reports whether one hook may have edited both copies, and another
// only one of them.
func (e *ending) inDoubt(result string, out hooks.Outcome) bool {
	editors := 0
	for _, res := range out.Results {
		if res.Kind == hooks.KindPostTool && !isMasking(res.HookID) {
			editors++
		}
	}
	mirror := mcpwire.MirrorOf(e.agreeing)
	structured := rawjson.Field(result, keyStructured)
	return editors > 1 && structured != "" && mirror(e.agreeing) != "" &&
		!rawjson.Equal(mirror(result), structured) && !rawjson.Equal(mcpwire.OnlyText(result), structured)
}

func kept(before, after, key string) bool {
	return rawjson.Equal(rawjson.Field(before, key), rawjson.Field(after, key))
}

func textBlock(text string) string { return `{"type":"text","text":` + rawjson.Quote(text) + "}" }

// textResult has the resultType that newer clients need, and older ones ignore.
func textResult(text string) string {
	return `{"resultType":"complete","content":[` + textBlock(text) + "]}"
}

func errorResult(text string) string { return with(textResult(text), "isError", "true") }

// Package mcpwire knows which parts of an MCP message are the protocol's own, and which are
// what a server says. The proxy and the adapters both go by it. It works on JSON as text,
// and follows the revisions 2025-11-25 and 2026-07-28, with the extension for tasks.
package mcpwire

import (
	"cmp"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// The methods that hooks judge.
const (
	MethodCall = "tools/call"
	MethodRead = "resources/read"
)

// ReadTool is the tool that a resources/read is to hooks. Agents call their own tool for it so.
const ReadTool = "read_mcp_resource"

// FeedbackURI is that of the entry which holds the hooks' feedback in a resource's contents.
const FeedbackURI = "hooks:feedback"

// ReadArgs returns the arguments of [ReadTool].
func ReadArgs(uri string) string { return `{"uri":` + rawjson.Quote(uri) + "}" }

// URI returns the resource that the arguments of [ReadTool] name, or "".
func URI(args string) string {
	uri, _ := rawjson.String(rawjson.Field(args, "uri"))
	return uri
}

// PauseToken returns what ties a result that asks for input to the retry. The result's
// requestState may be empty.
func PauseToken(requestState string) string { return "requestState:" + requestState }

// RetryToken returns the [PauseToken] that a request answers to, or "" if it is no retry.
func RetryToken(requestState string, hasInputResponses bool) string {
	if requestState == "" && !hasInputResponses {
		return ""
	}
	return PauseToken(requestState)
}

// NeedsInput reports whether a result asks the client to make the request again, and
// returns the state for that.
func NeedsInput(result string) (requestState string, ok bool) {
	if !strings.Contains(result, "input_required") { // far quicker than reading it
		return "", false
	}
	if rawjson.Text(rawjson.Field(result, "resultType")) != "input_required" {
		return "", false
	}
	return rawjson.Text(rawjson.Field(result, "requestState")), true
}

// TaskID returns the id of the task that a result or the params of a request name, or "".
func TaskID(object string) string {
	if !strings.Contains(object, "taskId") {
		return ""
	}
	return rawjson.Text(rawjson.Field(cmp.Or(rawjson.Field(object, "task"), object), "taskId"))
}

// With returns the object with a key set, or left out if the value is "".
func With(object, key, value string) string {
	var o rawjson.Object
	o.Grow(len(object) + len(value))
	for k, v := range rawjson.Members(object) {
		if strings.EqualFold(k, key) {
			v, value = value, ""
		}
		if v != "" {
			o.Raw(k, v)
		}
	}
	if value != "" {
		o.Raw(key, value)
	}
	return string(o.Bytes())
}

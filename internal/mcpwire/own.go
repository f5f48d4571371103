package mcpwire

import (
	"cmp"
	"slices"

	"github.com/hooks/hooks/internal/rawjson"
)

// The protocol's own members: of any result, of an interim one, and of a "_meta".
var (
	ownInResult  = []string{"ttlMs", "cacheScope"}
	ownInInterim = []string{
		"resultType", "requestState", "inputRequests",
		"task", "taskId", "status", "statusMessage", "createdAt", "lastUpdatedAt",
		"ttl", "ttlMs", "pollInterval", "pollIntervalMs", "cacheScope",
	}
	ownInMeta = []string{
		"io.modelcontextprotocol/related-task", "io.modelcontextprotocol/subscriptionId",
		"io.modelcontextprotocol/serverInfo",
	}
)

// forModel is the member of a task's "_meta" that a client gives the model in place of a result.
const forModel = "io.modelcontextprotocol/model-immediate-response"

// IsInterim reports whether a result leaves its call open: it asks for input, or is a task's handle.
func IsInterim(result string) bool {
	_, needsInput := NeedsInput(result)
	return needsInput || TaskID(result) != ""
}

// HasOutput reports whether an interim result has anything beside the protocol's own
// members, which the hooks after a tool must then see.
func HasOutput(interim string) bool {
	for key, value := range rawjson.Members(interim) {
		switch {
		case key == "_meta":
			if rawjson.Field(value, forModel) != "" {
				return true
			}
		case !slices.Contains(ownInInterim, key) && !isEmpty(value):
			return true
		}
	}
	return false
}

func isEmpty(value string) bool {
	return value == "null" || value == "false" || value[0] == '[' && rawjson.Equal(value, "[]")
}

// Restore returns the edited result with the protocol's own members as they are in the original.
func Restore(original, edited string) string {
	own := ownInResult
	if IsInterim(original) {
		own = ownInInterim
	} else if resultType := rawjson.Field(original, "resultType"); resultType != "" {
		edited = With(edited, "resultType", resultType)
	}
	edited = restoreMembers(original, edited, own)

	meta := cmp.Or(rawjson.Field(edited, "_meta"), "{}")
	if restored := restoreMembers(rawjson.Field(original, "_meta"), meta, ownInMeta); restored != meta {
		edited = With(edited, "_meta", restored)
	}
	return edited
}

func restoreMembers(original, edited string, keys []string) string {
	for _, key := range keys {
		if value := rawjson.Field(original, key); value != rawjson.Field(edited, key) {
			edited = With(edited, key, value)
		}
	}
	return edited
}

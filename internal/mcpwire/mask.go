package mcpwire

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// These are the paths of what a server says to a person or a model. A * is any key, and each
// element of a list counts. All else is left alone: an id, a cursor, a state, a choice in a
// form or a link to sign in at must come back as it was.
var (
	proseInParams = []string{
		"message", "data", "messages", "systemPrompt", "statusMessage",
		"inputRequests.*.params.message", "inputRequests.*.params.messages", "inputRequests.*.params.systemPrompt",
	}
	proseInResult = []string{
		"contents", "messages", "description", "instructions",
		"tools.title", "tools.description", "prompts.title", "prompts.description",
		"resources.title", "resources.description", "resourceTemplates.title", "resourceTemplates.description",
		"statusMessage", "task.statusMessage", "tasks.statusMessage",
		"inputRequests.*.params.message", "inputRequests.*.params.messages", "inputRequests.*.params.systemPrompt",
	}
	proseInError       = []string{"message", "data"}
	proseInSignInError = []string{"message", "data.elicitations.message"}
)

// A Masker masks the secrets in a JSON object. Its methods apply it to the parts of a
// server's message that pass no hook, and return what has no secret as it is.
type Masker func(object string) string

// Params masks the params of a request or a notification.
func (mask Masker) Params(params string) string { return mask.at(params, proseInParams) }

// Result masks a result.
func (mask Masker) Result(result string) string {
	masked := mask.at(result, proseInResult)
	if !IsInterim(result) {
		return masked
	}
	if withMeta := mask.at(masked, []string{"_meta"}); withMeta != masked {
		return Restore(masked, withMeta)
	}
	return masked
}

// Error masks the error of a response.
func (mask Masker) Error(failure string) string {
	if AsksToSignIn(failure) {
		return mask.at(failure, proseInSignInError)
	}
	return mask.at(failure, proseInError)
}

// Message masks a whole message of JSON-RPC.
func (mask Masker) Message(message string) string {
	return editMembers(message, func(key, value string) string {
		switch key {
		case "params":
			return mask.Params(value)
		case "result":
			return mask.Result(value)
		case "error":
			return mask.Error(value)
		}
		return value
	})
}

// AsksToSignIn reports whether the data of an error is only the links that a user is to open first.
func AsksToSignIn(failure string) bool {
	for key := range rawjson.Members(rawjson.Field(failure, "data")) {
		if key != "elicitations" {
			return false
		}
	}
	return rawjson.Field(failure, "code") == "-32042" && rawjson.IsObject(rawjson.Field(failure, "data"))
}

// at masks what a value has at the paths. The empty path is the value itself.
func (mask Masker) at(value string, paths []string) string {
	if slices.Contains(paths, "") {
		holder := `{"value":` + value + "}"
		if masked := mask(holder); masked != holder {
			return rawjson.Field(masked, "value")
		}
		return value
	}
	if strings.HasPrefix(value, "[") {
		return editElements(value, func(element string) string { return mask.at(element, paths) })
	}
	return editMembers(value, func(key, member string) string {
		var below []string
		for _, path := range paths {
			if first, rest, _ := strings.Cut(path, "."); first == "*" || strings.EqualFold(first, key) {
				below = append(below, rest)
			}
		}
		if below == nil {
			return member
		}
		return mask.at(member, below)
	})
}

// editMembers returns the object as it is, unless edit changes a value.
func editMembers(object string, edit func(key, value string) string) string {
	var members [][2]string
	changed := false
	for key, value := range rawjson.Members(object) {
		edited := edit(key, value)
		changed = changed || edited != value
		members = append(members, [2]string{key, edited})
	}
	if !changed {
		return object
	}
	var o rawjson.Object
	for _, member := range members {
		o.Raw(member[0], member[1])
	}
	return string(o.Bytes())
}

// editElements is [editMembers] for a list.
func editElements(list string, edit func(element string) string) string {
	var elements []string
	changed := false
	for element := range rawjson.Elements(list) {
		edited := edit(element)
		changed = changed || edited != element
		elements = append(elements, edited)
	}
	if !changed {
		return list
	}
	return "[" + strings.Join(elements, ",") + "]"
}

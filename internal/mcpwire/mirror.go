package mcpwire

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// MirrorOf returns how the structured copy of a tool's result follows from its content, as
// a function of an edited result. That returns "" if it does not follow.
func MirrorOf(original string) func(result string) string {
	structured := rawjson.Field(original, "structuredContent")
	mirrors := []func(string) string{
		func(result string) string { return textAsJSON(result, structured) },
		func(result string) string { return rawjson.Field(result, "content") },
		quotedText,
	}
	// Where it had to be an object, SDKs put any other value under one key.
	for key, value := range rawjson.Members(structured) {
		under := func(value string) string {
			if value == "" {
				return ""
			}
			return With("{}", key, value)
		}
		mirrors = append(mirrors,
			func(result string) string { return under(rawjson.Field(result, "content")) },
			func(result string) string { return under(rawjson.Quote(OnlyText(result))) },
			func(result string) string { return under(textAsJSON(result, value)) })
		break
	}
	for _, mirror := range mirrors {
		if structured != "" && rawjson.Equal(mirror(original), structured) {
			return mirror
		}
	}
	return func(string) string { return "" }
}

// textAsJSON returns the text of a result if that is JSON of the same type as the model, or else "".
func textAsJSON(result, model string) string {
	text := strings.TrimSpace(OnlyText(result))
	if text == "" || model == "" || typeOf(text) != typeOf(model) || rawjson.Check(text) != nil {
		return ""
	}
	return text
}

// typeOf returns a byte that is the same for the JSON values of one type.
func typeOf(value string) byte {
	switch first := value[0]; first {
	case '{', '[', '"', 'n':
		return first
	case 't', 'f':
		return 't'
	}
	return '0'
}

func quotedText(result string) string { return rawjson.Quote(OnlyText(result)) }

// Blocks returns the content of a tool's result.
func Blocks(result string) []string {
	return slices.Collect(rawjson.Elements(rawjson.Field(result, "content")))
}

// OnlyText returns the text of a tool's result that has one block, or else "".
func OnlyText(result string) string {
	if content := Blocks(result); len(content) == 1 {
		return rawjson.Text(rawjson.Field(content[0], "text"))
	}
	return ""
}

package agents

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/dialect"
)

// Claude Code checks a new result against the tool's schema. If it does not
// fit, the model is sent the original, and nobody is warned.

// A claudeShape is the least result of a tool that says a text and no more.
type claudeShape struct {
	format string // with %s for the text, in JSON
	key    string // under which a hook would give that text
}

func claudeShapeOf(tool string) (shape claudeShape, ok bool) {
	switch tool {
	case "Bash", "PowerShell":
		return claudeShape{`{"stdout":%s,"stderr":"","interrupted":false}`, "stdout"}, true
	case "Read":
		return claudeShape{
			`{"type":"text","file":{"filePath":"","content":%s,"numLines":1,"startLine":1,"totalLines":1}}`, "content",
		}, true
	case "Grep":
		return claudeShape{`{"mode":"content","numFiles":0,"filenames":[],"content":%s}`, "content"}, true
	case "Glob":
		return claudeShape{`{"durationMs":0,"numFiles":1,"filenames":[%s],"truncated":false}`, "filenames"}, true
	case "WebFetch":
		return claudeShape{`{"bytes":0,"code":200,"codeText":"","result":%s,"durationMs":0,"url":""}`, "result"}, true
	case "WebSearch":
		return claudeShape{`{"query":"","results":[%s],"durationSeconds":0}`, "results"}, true
	}
	return claudeShape{}, false
}

// A fitted is a replacement in the shape of the tool's own result.
type fitted struct {
	result string // JSON
	beside string // the text, if the result has no place for it
	unsure bool   // the tool's schema is unknown, and may refuse it
}

// fitResult takes "" for an original that cannot be read.
func fitResult(tool, original, replacement string) fitted {
	if strings.HasPrefix(tool, "mcp__") || original != "" && sameShape("", original, replacement) {
		return fitted{result: replacement}
	}
	if shape, ok := claudeShapeOf(tool); ok {
		text := rawjson.Text(cmp.Or(rawjson.Field(replacement, shape.key), replacement))
		return fitted{result: fmt.Sprintf(shape.format, rawjson.Quote(text))}
	}
	text := rawjson.Text(replacement)
	if strings.HasPrefix(original, `"`) {
		return fitted{result: rawjson.Quote(text)}
	}
	result, err := blank(original)
	known := slices.Contains([]string{"Write", "Edit", "NotebookEdit", "Agent", "Task"}, tool)
	return fitted{result: cmp.Or(result, "null"), beside: text, unsure: err != nil || !known || original == ""}
}

// sameShape reports whether a schema that takes the JSON value a, under key,
// must take b too.
func sameShape(key, a, b string) bool {
	switch {
	case a == b:
		return true
	case a[0] == '{' && b[0] == '{':
		as, bs := maps.Collect(rawjson.Members(a)), maps.Collect(rawjson.Members(b))
		for key, value := range as {
			if bs[key] == "" || !sameShape(key, value, bs[key]) {
				return false
			}
		}
		return len(as) == len(bs)
	case a[0] == '[' && b[0] == '[':
		as := slices.Collect(rawjson.Elements(a))
		for i, element := range slices.Collect(rawjson.Elements(b)) {
			if len(as) == 0 || !sameShape(key, as[min(i, len(as)-1)], element) {
				return false
			}
		}
		return true
	case a[0] == '"' && b[0] == '"':
		return !isKeyword(key, rawjson.Text(a)) || rawjson.Text(a) == rawjson.Text(b)
	}
	return rawjson.Equal(a, b)
}

// blank returns a result with no text and no number in it, but for its keywords.
func blank(result string) (string, error) {
	return rawjson.Rewrite(result, nil, func(leaf rawjson.Leaf) string {
		switch {
		case leaf.IsKey || isKeyword(leaf.Under, leaf.Text):
			return leaf.Text
		case leaf.IsNumber:
			return "0"
		}
		return ""
	})
}

// isKeyword reports whether a schema would list the texts that the key may have.
func isKeyword(key, text string) bool {
	key = strings.ToLower(key)
	return len(text) <= 20 && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz_-/") == "" &&
		slices.ContainsFunc([]string{"type", "mode", "status", "kind", "action"}, func(end string) bool {
			return strings.HasSuffix(key, end)
		})
}

// claudeHolds answers for the calls whose results are about to go to the model.
// Claude Code takes no replacement for a failure, but can be stopped here.
func claudeHolds(s stateDir, e *dialect.Event, stdin string) (a answer, answered bool) {
	if e != &claudeBatch {
		return a, false
	}
	a = answer{Verdict: hooks.VerdictPass}
	session := salvage(stdin, "session_id")
	if _, hasNoID := s.takeHidden(s.hiddenFile(session, "")); hasNoID || s.mayHaveMissedNote(session, stdin) {
		a = answer{Verdict: hooks.VerdictDeny, Reason: stoppedToHide("a tool")}
	}
	for c := range rawjson.Elements(rawjson.Field(stdin, "tool_calls")) {
		field := func(raw, key string) string { return rawjson.Text(rawjson.Field(raw, key)) }
		_, err := os.Stat(s.hiddenFile(session, field(c, "tool_use_id")))
		if s != "" && err == nil {
			a = answer{Verdict: hooks.VerdictDeny, Reason: stoppedToHide(field(c, "tool_name"))}
		}
	}
	return a, true
}

func stoppedToHide(tool string) string {
	return "stopped, because a hook hid a result of " + tool +
		" that Claude Code may send to the model all the same. " +
		"It is still in this conversation: use /rewind or /clear before you go on"
}

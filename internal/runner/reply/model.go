package reply

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/verdict"
)

// FromModel restates a model's reply, {"ok": bool, "reason": ...} with or
// without a code fence, as what a command would have done.
func FromModel(reply string) Raw {
	reply = strings.TrimSpace(reply)
	if body, ok := strings.CutPrefix(reply, "```"); ok {
		reply = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(body, "json"), "JSON"), "```")
	}
	if rawjson.Check(reply) == nil {
		switch rawjson.Field(reply, "ok") {
		case "true":
			// Only a deny, in any spelling, or an error counts beside it.
			if v := Read(Raw{Stdout: reply}, Rules{}); v.Verdict == verdict.Deny {
				return Raw{Exit: 2, Stderr: v.Reason}
			}
			for key, value := range rawjson.Members(reply) {
				if isError(normalize(key), value) {
					return Raw{Err: fmt.Errorf("the model reported an error: %.500s", rawjson.Text(value))}
				}
			}
			return Raw{}
		case "false":
			return Raw{Exit: 2, Stderr: rawjson.Text(rawjson.Field(reply, "reason"))}
		}
	}
	return Raw{Err: errors.New(`the model's reply is not {"ok": true} or {"ok": false, "reason": "..."}`)}
}

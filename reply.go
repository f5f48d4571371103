package hooks

import "strings"

// Reply returns the text to give the model at the end of a tool call: the
// result, the text of err, and each piece of feedback, as
// paragraphs. Pass it the error of [DispatchTool].
//
//	res, err := hooks.DispatchTool(ctx, reg, call, run)
//	text := res.Outcome.Reply(res.Value, err)
//
// For a result that is not text, pass "" and add the reply beside it, unless
// that is empty too.
func (o Outcome) Reply(result string, err error) string {
	var parts []string
	if result != "" {
		parts = append(parts, result)
	}
	if err != nil {
		parts = append(parts, err.Error())
	}
	return strings.Join(append(parts, o.Feedback...), "\n\n")
}

package hooks

import "strings"

// Reply returns the text to give the model at the end of a tool call: the
// result or, in its place, the text of err; then each piece of feedback as a
// paragraph. Pass it the error of [DispatchTool].
//
//	res, err := hooks.DispatchTool(ctx, reg, call, run)
//	text := res.Outcome.Reply(res.Value, err)
//
// For a result that is not text, pass "" and add the reply beside it, unless
// that is empty too.
func (o Outcome) Reply(result string, err error) string {
	if err != nil {
		result = err.Error()
	}
	if result == "" {
		return strings.Join(o.Feedback, "\n\n")
	}
	return strings.Join(append([]string{result}, o.Feedback...), "\n\n")
}

// Package adapter is what the adapters under contrib share. It knows no SDK and
// belongs to the root module, so it costs an importer nothing. An adapter may be
// built with a newer root than its own, so changes here must only add.
package adapter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hooks/hooks"
)

// A Format says how the results of one SDK, of type R, pass through hooks.
type Format[R any] struct {
	// Show returns what hooks are to see: a string, a []byte, or a value that
	// they get as its JSON, decoded.
	Show func(R) any
	// Binary lists the paths in that JSON, such as "content.data", of strings
	// in base64. Hooks get those as []byte, since base64 would hide a secret.
	Binary []string
	// Mirror, if set, carries an edit of that JSON over to the parts of after
	// which say the same in other words.
	Mirror func(before, after map[string]any)

	// These return the result for a hook's replacement. Only WithText is needed:
	// a replacement of a kind that has no function withholds the result.
	WithText  func(old R, text string) R
	WithBytes func(data []byte) R
	WithJSON  func(old R, data []byte) (R, error)

	// Append adds the hooks' feedback to a result, without changing the original.
	Append func(result R, feedback string) R
	// Error returns a result that tells the model why it gets no other. If no result
	// can, it is nil, and the text becomes an error.
	Error func(text string) R

	// Failed, if set, reports whether a result stands for a failure.
	Failed func(R) bool
	// Paused, if set, reports whether an error only interrupts the agent, which
	// will make the call again.
	Paused func(error) bool

	// These are for [Format.DispatchMCP]. NeedsInput reports whether a result asks the
	// client to make the request again, with that state. Decode reads a whole result.
	NeedsInput func(R) (requestState string, ok bool)
	Decode     func(data []byte) (R, error)
}

// A Tool runs on the arguments that the gates judged.
type Tool[R any] func(ctx context.Context, args json.RawMessage) (R, error)

// Refuse marks err as the model's to fix. A [Tool] that returns it has failed,
// but the model is told and the agent goes on.
func Refuse(err error) error { return refusal{err} }

type refusal struct{ error }

var (
	errFailed = errors.New("the tool reported an error")
	errMisfit = fmt.Errorf("%w: a hook replaced it with something that this tool cannot return", hooks.ErrWithheld)
)

// Dispatch takes a call through the hooks, in the scope that ctx carries. The
// call's own SessionID is used if that has none.
//
// Whatever the hooks decide comes back as a result for the model. An error is
// the tool's own, or a pause. A result that no hook changed is the tool's own.
func (f Format[R]) Dispatch(
	ctx context.Context, reg *hooks.Registry, call hooks.ToolCall, tool Tool[R],
) (result R, _ hooks.Outcome, _ error) {
	scope := hooks.ScopeFromContext(ctx)
	if scope.SessionID == "" {
		scope.SessionID = call.SessionID
	}
	call.Scope = scope

	var original R
	res, err := f.dispatchTool(ctx, reg, call, func(ctx context.Context, call hooks.ToolCall) (_ any, err error) {
		if original, err = tool(ctx, call.Args); err != nil {
			return nil, err
		}
		return f.shown(original)
	})
	result, err = f.conclude(original, res, err)
	return result, res.Outcome, err
}

// shown returns a result as the value and the error that hooks see.
func (f Format[R]) shown(result R) (any, error) {
	shown, err := f.view(f.Show(result))
	if err != nil {
		return nil, fmt.Errorf("showing the tool's result to hooks: %w", err)
	}
	if f.Failed != nil && f.Failed(result) {
		return shown, errFailed
	}
	return shown, nil
}

// conclude returns what comes of the tool's own result, once the hooks have ended with res and err.
func (f Format[R]) conclude(original R, res hooks.ToolResult[any], err error) (none R, _ error) {
	out := res.Outcome
	feedback := out.Reply("", nil)
	switch _, refused := errors.AsType[refusal](err); {
	case f.paused(err):
		return none, err
	case out.Blocked || refused:
		return f.failure(out.Reply("", err))
	case err != nil && !errors.Is(err, errFailed):
		if feedback != "" {
			err = fmt.Errorf("%w\n\n%s", err, feedback)
		}
		return none, err
	}

	result := original
	if slices.ContainsFunc(out.Results, func(r hooks.Result) bool { return r.Kind == hooks.KindPostTool }) {
		if result, err = f.update(original, res.Value); err != nil {
			return f.failure(errMisfit.Error()) // err may quote what was to be hidden
		}
	}
	if feedback != "" {
		result = f.Append(result, feedback)
	}
	return result, nil
}

func (f Format[R]) failure(text string) (none R, _ error) {
	if f.Error == nil {
		return none, errors.New(text)
	}
	return f.Error(text), nil
}

func (f Format[R]) paused(err error) bool { return err != nil && f.Paused != nil && f.Paused(err) }

// dispatchTool is [hooks.DispatchTool], but a call that pauses has neither
// succeeded nor failed, and so is kept from the post_tool hooks.
func (f Format[R]) dispatchTool(ctx context.Context, reg *hooks.Registry, call hooks.ToolCall,
	run func(context.Context, hooks.ToolCall) (any, error),
) (hooks.ToolResult[any], error) {
	if f.Paused == nil {
		return hooks.DispatchTool(ctx, reg, call, run)
	}
	call, before, err := hooks.BeforeTool(ctx, reg, call)
	if err != nil {
		return hooks.ToolResult[any]{Outcome: before}, err
	}

	returned := false
	defer func() {
		if !returned {
			_, _ = hooks.AfterTool[any](ctx, reg, call, nil, errors.New("the tool panicked"))
		}
	}()
	value, err := run(ctx, call)
	returned = true
	if f.paused(err) {
		return hooks.ToolResult[any]{Ran: true, Outcome: before}, err
	}
	res, err := hooks.AfterTool(ctx, reg, call, value, err)
	res.Outcome.Feedback = slices.Concat(before.Feedback, res.Outcome.Feedback)
	return res, err
}

// update returns the result that stands for what the hooks left of original.
func (f Format[R]) update(original R, left any) (none R, _ error) {
	// Viewed again, since a hook may have edited the first view in place.
	before, err1 := f.view(f.Show(original))
	after, err2 := f.view(left)
	if err := errors.Join(err1, err2); err != nil {
		return none, err
	}
	if reflect.DeepEqual(before, after) {
		return original, nil
	}
	switch after := after.(type) {
	case nil:
		return f.WithText(original, ""), nil
	case string:
		return f.WithText(original, after), nil
	case []byte:
		if f.WithBytes == nil {
			return none, errMisfit
		}
		return f.WithBytes(after), nil
	}
	if f.WithJSON == nil {
		return none, errMisfit
	}
	data, err := f.finish(before, after)
	if err != nil {
		return none, err
	}
	return f.WithJSON(original, data)
}

// Text is the format of a result that is only text.
func Text() Format[string] {
	return Format[string]{
		Show:     func(text string) any { return text },
		WithText: func(_, text string) string { return text },
		Append:   Paragraphs,
		Error:    func(text string) string { return text },
	}
}

// Paragraphs joins a text and its feedback as [hooks.Outcome.Reply] does.
func Paragraphs(text, feedback string) string {
	return hooks.Outcome{Feedback: []string{feedback}}.Reply(text, nil)
}

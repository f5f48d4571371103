package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/approval"
	"github.com/hooks/hooks/internal/text"
)

// This file has what is said of a kept ask: to people, and to the model.

// NotificationApproval is the name and the "notification_type" of the [KindNotification]
// event that follows each new [KeptAsk]. Its payload also has the "key", a "message" for
// people, and the masked call as "tool" and "args".
const NotificationApproval = "approval"

// WithKeptAskMessage lets the host word what the model is told when a call is blocked
// and its ask is kept. The text becomes [BlockedError.Reason]. An empty one leaves the default.
func WithKeptAskMessage(word func(KeptAsk) string) Option {
	return func(s *settings) { s.keptAskMessage = word }
}

// maxShownCall bounds what the message of a notification repeats of a call.
const maxShownCall = 1000

// notify tells people of an ask that is in the store. What goes wrong is noted in the ask.
func (r *Registry) notify(ctx context.Context, row *approval.Row[KeptAsk], scope Scope) {
	k := row.Value
	ctx, cancel := spareTime(ctx)
	defer cancel()
	ctx = withAsyncResults(ctx, func(ctx context.Context, results []Result) {
		if failure := failureOf(results, nil); failure != "" {
			r.noteNotifyError(ctx, k.Key, failure)
		}
	})
	event := &Context{Kind: KindNotification, Event: NotificationApproval, Scope: scope, Payload: k.notification()}
	out, err := r.Dispatch(ctx, event)
	failure := failureOf(out.Results, err)
	if failure == "" {
		return
	}
	if noted := r.noteNotifyError(ctx, k.Key, failure); noted != nil {
		*row = *noted
	}
	row.Value.NotifyError = failure
}

// noteNotifyError returns the ask with the failure in it, or nil. It goes on although the call has
// given up, or people have voted meanwhile: only the note makes the next equal call notify them.
func (r *Registry) noteNotifyError(ctx context.Context, key, failure string) *approval.Row[KeptAsk] {
	r.warn("the ask "+key+" is kept, but people may not know of it", errors.New(failure))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	for range maxVotes {
		row, _ := r.asks().Get(ctx, key) // the log has the failure, in any case
		if row == nil || row.Value.Answer != nil {
			return nil
		}
		k := row.Value
		k.NotifyError = failure
		switch changed, err := row.Change(ctx, k); {
		case err != nil:
			return nil
		case changed:
			return row
		}
	}
	return nil
}

// failureOf returns what has gone wrong in a dispatch, or "".
func failureOf(results []Result, err error) string {
	var failures []string
	if err != nil {
		failures = append(failures, err.Error())
	}
	for _, res := range results {
		if res.failed() && !res.Shadow {
			failures = append(failures, res.HookID+": "+res.Detail)
		}
	}
	return text.Head(strings.Join(failures, "; "), maxDetail)
}

func (k KeptAsk) notification() map[string]any {
	compact := string(rawjson.AppendCompact(nil, string(k.Args)))
	call := cmp.Or(k.Tool, k.Event) + " " + rawjson.Shrink(compact, maxShownCall)
	var reasons []string
	for _, a := range k.Asks {
		reasons = append(reasons, a.Reason)
	}
	reason := policy.JoinReasons(reasons)
	message := fmt.Sprintf("%s needs approval under the key %s: %s", call, k.Key, reason)
	if needs := k.Needs(); needs != nil {
		message += " (it takes " + whoIsNeeded(needs) + ")"
	}

	var args any
	_ = rawjson.Unmarshal(string(k.Args), &args) // they have been read before
	payload := map[string]any{
		"notification_type": NotificationApproval,
		"key":               k.Key,
		"message":           text.Printable(message),
		"tool":              k.Tool,
		"source":            k.Source,
		"args":              args,
		"call_id":           k.CallID,
		"asked_by":          k.Asks[0].HookID,
		"ask_reason":        reason,
		"expires":           k.Expires.Format(time.RFC3339),
	}
	if !k.WaitsUntil.IsZero() {
		payload["waits_until"] = k.WaitsUntil.Format(time.RFC3339)
	}
	return payload
}

// keptReason returns what the model is told of a call whose ask is kept. Why is what asks.
func (r *Registry) keptReason(k KeptAsk, why string) (reason string) {
	if word := r.keptAskMessage; word != nil {
		r.watch("the host's message for a kept ask failed", func() { reason = text.Head(word(k), maxReason) })
	}
	if reason != "" {
		return reason
	}
	whom := "a person"
	if needs := k.Needs(); needs != nil {
		whom = whoIsNeeded(needs)
	}
	if strings.Contains(whom, ",") {
		whom += ","
	}
	action := "run `hooks approve " + k.Key + "`"
	if r.path == "" { // the command reaches only files
		action = "approve the request " + k.Key
	}
	reason = "approval is needed: ask " + whom + " to " + action + ", then make exactly this call again: " + why
	if k.NotifyError != "" {
		reason += " (a hook failed to notify people of it, so tell the user)"
	}
	return reason
}

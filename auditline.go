package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/text"
)

const maxAuditArgs = 64 << 10

// audit writes the line of a tool call that came with these arguments, of its end, or
// of another event that was blocked. A call whose line cannot be written is blocked.
func (d *dispatch) audit(given string) {
	// A permission_request that settles an ask is told by the line of what was asked about.
	if d.trial || !d.kind.NeedsTool && (d.block == nil || d.askers != nil) {
		return
	}
	defer d.clock.Skip()
	s := auditWriter{d, d.snap.auditor.lazyMasker(d.scope, given, d.args)}
	switch d.kind {
	case kind.PreTool:
		if err := d.r.appendAudit(d.ctx, d.snap, s.callLine(given)); err != nil {
			d.blockUnrecorded(err)
		}
	case kind.PostTool:
		if err := d.r.appendAudit(d.ctx, d.snap, s.endLine()); err != nil {
			d.r.warn("the end of a call cannot be written to the audit trail", err)
		}
	default:
		d.r.auditDone(d.ctx, d.snap, s.blockLine())
	}
}

// blockUnrecorded stops a call whose line could not be written.
func (d *dispatch) blockUnrecorded(err error) {
	const what = "the call cannot be written to the audit trail: "
	reason := what + err.Error()
	d.r.warn(reason, nil)
	if d.block != nil && !d.block.HandedOver {
		return
	}
	if _, inFiles := d.r.sink.(auditFiles); !inFiles && d.r.sink != nil {
		reason = what + "the operator's log says why" // the error may name servers and accounts
	}
	d.undoCommit()
	d.reopen()
	d.block = &BlockedError{HookID: "audit", Reason: reason, why: ErrNoVerdict, cause: err}
}

// An auditWriter writes what a call has come to, for the audit trail.
type auditWriter struct {
	*dispatch
	mask func() *redact.Redactor
}

// label masks a text and bounds it. Ids do not go through it, as they are looked up
// by one who does not know the call's secrets.
func (s auditWriter) label(unmasked string) string {
	if unmasked == "" {
		return ""
	}
	return text.Ends(s.mask().String(unmasked), maxOutput)
}

func (s auditWriter) id(id string) string {
	return text.Ends(cmp.Or(s.snap.auditor, s.snap.ownView()).recordRedactor.String(id), maxOutput)
}

// callID returns what ties a call's end to its line. Where an agent gives no id, that
// is the call itself: an end belongs to the latest equal call of the session.
func (s auditWriter) callID() string {
	if id := s.c.tool.id; id != "" {
		return s.id(id)
	}
	return digest.Of(s.c.tool.name, digest.Canonical(s.mask().JSON(s.args)))[:16]
}

// keepArgs returns arguments as e may hold them, and notes in e what they have lost.
func (s auditWriter) keepArgs(e *AuditEntry, args string) json.RawMessage {
	var masked string
	if s.argsErr == nil {
		args = string(rawjson.AppendCompact(nil, args))
		masked = s.mask().JSON(args)
	} else {
		// Half a secret is not recognised, so the first cut lies in what the second takes out.
		masked = rawjson.Quote(s.mask().String(text.Ends(args, 2*maxAuditArgs)))
	}
	kept := rawjson.Shrink(masked, maxAuditArgs)
	e.Cut = e.Cut || kept != masked
	e.Inexact = e.Inexact || kept != args
	return json.RawMessage(kept)
}

func (s auditWriter) callLine(given string) AuditEntry {
	d, t := s.dispatch, &s.c.tool
	e := AuditEntry{
		Caller:  d.scope.stored(d.snap.auditor.recordRedactor),
		Hooks:   s.steps(),
		CallID:  s.callID(),
		Tool:    s.id(t.name),
		Source:  s.id(t.source),
		Verdict: VerdictPass,
		Key:     d.key,
		Answer:  d.answered,
	}
	e.Destructive = t.destructive
	e.NoEnd = exposureOf(d.ctx).NoEnd
	if d.copy.record != nil {
		e.Copy = d.copy.record.ID
	}
	e.Args = s.keepArgs(&e, given)
	if d.args != given {
		e.Rewritten = s.keepArgs(&e, d.args)
	}
	if d.out.Edited && d.answered != nil { // or the rewrite would pass for a hook's
		e.Answer = new(*d.answered)
		e.Answer.Args = e.Rewritten
	}

	by := -1 // the result that decided
	switch results := d.out.Results; {
	case d.block != nil:
		e.Verdict = VerdictNone
		e.HookID = d.block.HookID
		e.HandedOver = d.block.HandedOver
		e.Reason = s.label(d.block.Reason)
		by = slices.IndexFunc(results, func(res Result) bool { return res.Status == StatusBlocked })
		if d.answered != nil {
			e.Verdict = VerdictDeny
		} else if by >= 0 {
			e.Verdict = results[by].Verdict
		}
	case d.out.Approved:
		for i, res := range results {
			if res.Verdict == VerdictAllow && !res.Shadow {
				by = i
			}
		}
		if d.answered != nil {
			by = d.asks[0].result
		}
		e.Verdict = VerdictAllow
		e.HookID = results[by].HookID
		e.Reason = s.label(results[by].Detail)
	}
	e.Rule = s.label(d.rules[by])
	return e
}

func (s auditWriter) endLine() AuditEntry {
	d, t := s.dispatch, &s.c.tool
	end := AuditEnd{
		Time:         d.r.now().UTC(),
		Duration:     t.duration,
		Failed:       t.err != nil,
		Withheld:     d.block != nil,
		Unsuccessful: d.arrival.unsuccessful,
		Hooks:        s.steps(),
	}
	if end.Failed && !end.Withheld {
		end.Error = text.Ends(s.label(fmt.Sprint(t.err)), maxDetail)
	}
	return AuditEntry{
		Type:   AuditCallEnd,
		Caller: Caller{SessionID: s.id(d.scope.SessionID)},
		CallID: s.callID(),
		End:    &end,
	}
}

// blockLine leaves out the payload, which may be a whole conversation.
func (s auditWriter) blockLine() AuditEntry {
	d := s.dispatch
	by := slices.IndexFunc(d.out.Results, func(res Result) bool { return res.Status == StatusBlocked })
	return AuditEntry{
		Type:   AuditBlock,
		Caller: d.scope.stored(d.snap.auditor.recordRedactor),
		Kind:   Kind(d.kind.Name),
		Event:  s.label(d.event),
		CallID: s.id(d.c.tool.id),
		Tool:   s.id(d.c.tool.name),
		HookID: d.block.HookID,
		Rule:   s.label(d.rules[by]),
		Reason: s.label(d.block.Reason),
		Key:    d.key,
		Answer: d.answered,
		Hooks:  s.steps(),
	}
}

func (s auditWriter) steps() (steps []AuditStep) {
	for i, res := range s.out.Results {
		steps = append(steps, AuditStep{
			HookID:   res.HookID,
			Verdict:  res.Verdict,
			Rule:     s.label(s.rules[i]),
			Detail:   s.label(res.Detail),
			Duration: res.Duration,
			Recheck:  res.Recheck,
			Rewrote:  res.Rewrote,
			Shadow:   res.Shadow,
		})
	}
	return steps
}

// noteRules keeps what the rules had to say in the result at n. Each shadow rule
// gets a result of its own.
func (d *dispatch) noteRules(e *entry, n int, a *answer) {
	note := func(n int, rule string) {
		if rule != "" && d.snap.audit != nil {
			if d.rules == nil {
				d.rules = map[int]string{}
			}
			d.rules[n] = rule
		}
	}
	note(n, a.rule)
	for _, would := range a.shadows {
		res := d.out.Results[n]
		res.Status = StatusOK
		res.Verdict = would.Verdict
		res.Shadow = true
		res.Duration = 0
		res.Detail = text.Head(e.view(d.snap).masker(d.scope, d.args).String(would.Reason), maxDetail)
		if res.Verdict == VerdictDeny {
			res.Status = StatusError
		}
		note(len(d.out.Results), would.Rule)
		d.out.Results = append(d.out.Results, res)
	}
}

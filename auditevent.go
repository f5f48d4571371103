package hooks

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/audittrail"
)

// This file hands lines to the sink, and makes those that come from no dispatch.

const auditVersion = 1

var errNoAuditSink = errors.New(`"audit" is on, and the policy is in no file: ` +
	`the host must use OpenStore with WithDir or WithAuditSink, or take "audit" out`)

// hasTrail reports whether what a person does is to be recorded. It is also where only
// another process has switched the files on, as a host does for which a command answers.
func (r *Registry) hasTrail(s *snapshot) bool {
	files, inFiles := r.sink.(auditFiles)
	return s.audit != nil || inFiles && files.trail.Exists()
}

// appendAudit completes a line and writes it.
func (r *Registry) appendAudit(ctx context.Context, s *snapshot, e AuditEntry) error {
	sink := r.sink
	if sink == nil {
		return errNoAuditSink
	}
	if files, ok := sink.(auditFiles); ok {
		files.limits = *cmp.Or(s.audit, &audittrail.Limits{RotateBytes: math.MaxInt}) // not ours to cut short
		sink = files
	}
	e.Version = auditVersion
	e.Time = r.now().UTC()
	if e.Revision == "" {
		e.Revision = s.revision
	}
	if store, ok := r.store.(TenantStore); ok {
		e.Tenant = store.Tenant()
	}
	if ctx.Err() != nil { // that the caller has given up is worth recording too
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	return hostcode.Call(func() error { return sink.Append(ctx, e) })
}

// auditDone writes the line of something that has happened, and stands whether or not
// the line does. So a trail that is out of order cannot keep anybody from mending the
// policy, or from taking a grant back.
func (r *Registry) auditDone(ctx context.Context, s *snapshot, e AuditEntry) {
	if err := r.appendAudit(ctx, s, e); err != nil {
		r.warn("a line of the type "+e.Type.String()+" cannot be written to the audit trail", err)
	}
}

// auditAnswer records that an answer to an ask was saved, or revoked. Both are as they are stored.
func (r *Registry) auditAnswer(ctx context.Context, what AuditType, k *KeptAsk, a *Answer) {
	s := r.load()
	if !r.hasTrail(s) {
		return
	}
	args := string(rawjson.AppendCompact(nil, string(k.Args)))
	kept := rawjson.Shrink(args, maxAuditArgs)
	e := AuditEntry{
		Type:    what,
		Caller:  k.Caller,
		CallID:  k.CallID,
		Tool:    k.Tool,
		Source:  k.Source,
		Args:    []byte(kept),
		Inexact: kept != args,
		Cut:     kept != args,
		Key:     k.Key,
		Answer:  a,
		Kind:    k.Kind,
		Event:   k.Event,
		By:      s.label(ScopeFromContext(ctx).UserEmail),
	}
	if a != nil && len(a.Args) > maxAuditArgs {
		e.Answer = new(*a)
		e.Answer.Args = []byte(rawjson.Shrink(string(a.Args), maxAuditArgs))
		e.Inexact, e.Cut = true, true
	}
	if what == AuditAnswer {
		e.By = a.By
	}
	if len(k.Asks) > 0 {
		e.HookID = k.Asks[0].HookID
		e.Rule = k.Asks[0].Rule
	}
	r.auditDone(ctx, s, e)
}

// auditChange records a change of the policy, also one that switches the trail on or off.
func (r *Registry) auditChange(ctx context.Context, before, after *snapshot) {
	if before.revision == after.revision || before.audit == nil && !r.hasTrail(after) {
		return
	}
	e := AuditEntry{
		Type:     AuditPolicy,
		Revision: after.revision,
		Previous: before.revision,
		By:       after.label(ScopeFromContext(ctx).UserEmail),
	}
	for _, hook := range slices.Concat(before.entries, after.entries) {
		if before.byID[hook.ID] != after.byID[hook.ID] {
			e.Changed = append(e.Changed, hook.ID)
		}
	}
	slices.Sort(e.Changed)
	e.Changed = slices.Compact(e.Changed)
	if before.audit != nil && after.audit == nil {
		e.Reason = "the audit trail was switched off"
		r.auditDone(ctx, before, e)
		return
	}
	r.auditDone(ctx, after, e)
}

package hooks

import (
	"context"
	"iter"
	"time"
)

// An AuditSink keeps the audit trail of one tenant. [FileAuditSink] is the default. One
// for PostgreSQL is in contrib/postgres, and hookstest.CheckAuditSink tests any other.
//
// It must be safe for concurrent use. It may also be an [AuditCounter] or an [AuditChain].
type AuditSink interface {
	// Append adds a line, which must last once Append has returned. An error
	// blocks the call that the line is about.
	Append(ctx context.Context, e AuditEntry) error

	// Entries yields the page of entries that f selects, newest first, each with a
	// Cursor. An error ends it.
	//
	// An [AuditCallEnd] is never yielded. It belongs to the latest call before it with
	// the same SessionID and CallID, unless that has an end already. Give it to that
	// call's [AuditEntry.SetEnd] before [AuditFilter.Match] is asked.
	Entries(ctx context.Context, f AuditFilter) iter.Seq2[AuditEntry, error]
}

// An AuditCounter is an [AuditSink] that counts calls without reading each.
type AuditCounter interface {
	AuditSink

	// Count does what [Registry.CountAudit] describes.
	Count(ctx context.Context, f AuditFilter, divide func(first, last time.Time) []time.Time) ([]AuditPeriod, error)

	// Sessions returns the ID, Calls and Time of each session that has calls, in any order.
	Sessions(ctx context.Context) ([]SessionSummary, error)
}

// An AuditChain is an [AuditSink] in which each line holds a hash of the one before.
type AuditChain interface {
	AuditSink

	// Verify does what [Registry.VerifyAudit] describes.
	Verify(ctx context.Context) (AuditReport, error)

	// Start does what [Registry.AuditStart] describes.
	Start(ctx context.Context) (time.Time, error)
}

// An AuditStore is a [Store] that has a place for the audit trail.
type AuditStore interface {
	Store

	// AuditSink returns the sink for a registry on this store that has no directory,
	// or nil if there is none.
	AuditSink() AuditSink
}

// A TenantStore is a [Store] that belongs to one tenant among many.
type TenantStore interface {
	Store

	// Tenant returns the name that the lines of the audit trail are to carry.
	Tenant() string
}

// WithAuditSink sets where the audit trail goes, if the policy has "audit" or
// [WithBuiltins] switches it on. The default is the files beside hooks.json, or those
// in the directory of [WithDir], or else the sink of an [AuditStore].
func WithAuditSink(sink AuditSink) Option {
	return func(s *settings) {
		s.require(sink != nil, "WithAuditSink: the sink is nil")
		s.sink = sink
	}
}

// defaultSink returns nil if the registry has no place for a trail.
func (r *Registry) defaultSink() AuditSink {
	if r.logDir != "" {
		return FileAuditSink(r.logDir)
	}
	if s, ok := r.store.(AuditStore); ok {
		return s.AuditSink()
	}
	return nil
}

// checkAudit finds a trail that has no place, and limits that its sink does not follow.
func (r *Registry) checkAudit(s *snapshot) []Problem {
	_, inFiles := r.sink.(auditFiles)
	switch {
	case s.audit == nil || inFiles:
	case r.sink == nil:
		return []Problem{{Message: errNoAuditSink.Error(), Blocks: true}}
	case s.audit.RotateBytes != 0 || s.audit.Keep != 0:
		return []Problem{{
			Message: `"rotate_bytes" and "keep" under "audit" have no effect, as the trail is not in files: ` +
				`take them out, and set the retention of the host's sink`,
		}}
	}
	return nil
}

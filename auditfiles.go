package hooks

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/state/audittrail"
)

// FileAuditSink returns the [AuditChain] of hooks_calls.jsonl in dir, and of the files that
// it is rotated to. Processes may share it. In a registry, the policy says when it rotates.
func FileAuditSink(dir string) AuditSink { return auditFiles{trail: &audittrail.Trail{Dir: dir}} }

type auditFiles struct {
	trail  *audittrail.Trail
	limits audittrail.Limits
}

func (s auditFiles) Append(ctx context.Context, e AuditEntry) error {
	line, err := e.Line()
	if err != nil {
		return err
	}
	return s.trail.Append(ctx, line, s.limits)
}

func (s auditFiles) Entries(ctx context.Context, f AuditFilter) iter.Seq2[AuditEntry, error] {
	query := audittrail.Query{
		Version:   auditVersion,
		SessionID: f.SessionID,
		CallID:    f.CallID,
		HookID:    f.HookID,
		After:     f.After,
	}
	return func(yield func(AuditEntry, error) bool) {
		n := 0
		for call, err := range s.trail.Calls(query) {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(AuditEntry{}, err)
				return
			}
			e, selected := f.read(&call)
			if !selected {
				continue
			}
			n++
			if !yield(e, nil) || n == f.Limit {
				return
			}
		}
	}
}

// read decodes a line of the files, if f selects it.
func (f *AuditFilter) read(call *audittrail.Call) (AuditEntry, bool) {
	e := AuditEntry{
		Version: call.Version,
		Type:    AuditType(call.Type),
		Time:    call.Time,
		Caller:  Caller{SessionID: call.SessionID},
		CallID:  call.ID,
		Tool:    call.Tool,
	}
	if e.Type == AuditCall && e.Verdict.UnmarshalText([]byte(call.Verdict)) != nil {
		return e, false
	}
	if call.HandedOver && call.End != "" {
		e.Verdict = VerdictAllow
	}
	if !f.matchBrief(&e) {
		return e, false
	}
	if f.Brief { // the clones let go of the block that the line was read in
		e.Type = AuditType(strings.Clone(call.Type))
		e.SessionID = strings.Clone(e.SessionID)
		e.CallID = strings.Clone(e.CallID)
		e.Tool = strings.Clone(e.Tool)
		return e, true
	}
	var full, ending AuditEntry
	if json.Unmarshal([]byte(call.Line), &full) != nil {
		return e, false
	}
	if call.End != "" && json.Unmarshal([]byte(call.End), &ending) == nil && ending.End != nil {
		full.SetEnd(*ending.End)
	}
	full.Cursor = call.Cursor()
	return full, true
}

func (s auditFiles) Verify(context.Context) (AuditReport, error) {
	report, err := s.trail.Verify()
	return AuditReport(report), err
}

func (s auditFiles) Start(context.Context) (time.Time, error) { return s.trail.Start() }

package hooks

import (
	"slices"
	"strings"
	"time"
)

// An AuditFilter selects entries of the audit trail. The zero value selects all calls.
type AuditFilter struct {
	Types []AuditType // any of them; only calls if it is empty

	SessionID, CallID string
	SessionPrefix     string    // the start of the session's id
	Tool              string    // in any case
	HookID            string    // of any hook that ran before the tool
	Verdicts          []Verdict // any of them, which only calls have
	Since, Until      time.Time // Until is not included

	// After and Limit select a page. After is the [AuditEntry.Cursor] of the last entry
	// of the page before. Any other text is an error that matches [io/fs.ErrInvalid].
	After string
	Limit int // 0 for none

	// Brief allows the sink to fill in only Version, Type, Time, SessionID, CallID, Tool
	// and Verdict. That is enough to count calls, and in files many times quicker.
	Brief bool
}

// Match reports whether the filter selects the entry, whatever After and Limit say.
func (f *AuditFilter) Match(e *AuditEntry) bool { return f.matchBrief(e) && e.saw(f.HookID) }

// matchBrief applies all but HookID, for which a brief entry is too little.
func (f *AuditFilter) matchBrief(e *AuditEntry) bool {
	return (len(f.Types) == 0 && e.Type == AuditCall || slices.Contains(f.Types, e.Type)) &&
		(f.SessionID == "" || e.SessionID == f.SessionID) &&
		strings.HasPrefix(e.SessionID, f.SessionPrefix) &&
		(f.CallID == "" || e.CallID == f.CallID) &&
		(f.Tool == "" || strings.EqualFold(e.Tool, f.Tool)) &&
		(len(f.Verdicts) == 0 || e.Type == AuditCall && slices.Contains(f.Verdicts, e.Verdict)) &&
		!e.Time.Before(f.Since) &&
		(f.Until.IsZero() || e.Time.Before(f.Until))
}

// saw reports whether the hook had a part in the call. An empty id is that of any.
func (e *AuditEntry) saw(id string) bool {
	return id == "" || e.HookID == id || slices.ContainsFunc(e.Hooks, func(s AuditStep) bool { return s.HookID == id })
}

// asStored returns the filter with its ids as lines have them: masked, and with
// U+FFFD for each byte that is not UTF-8.
func (r *Registry) asStored(f AuditFilter) AuditFilter {
	for _, id := range []*string{&f.SessionID, &f.SessionPrefix, &f.CallID} {
		*id = string([]rune(r.Redact(*id)))
	}
	f.Tool = string([]rune(f.Tool))
	return f
}

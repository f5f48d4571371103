package admin

import (
	"context"
	"fmt"
	"hash/fnv"
	"iter"
	"time"

	"github.com/hooks/hooks"
)

const (
	usualPage = 50
	maxPage   = 200
)

type callPage struct {
	Calls []call `json:"calls"`
	Next  string `json:"next,omitempty"` // the "after" of the next page, if there is one
}

type call struct {
	hooks.AuditEntry
	Cursor          string  `json:"cursor"`
	Fields          []field `json:"fields"`
	RewrittenFields []field `json:"rewritten_fields,omitzero"`
}

// cursorOf names a call. A count from the top would shift as calls come in, and
// the time alone is shared by some.
func cursorOf(e *hooks.AuditEntry) string {
	sum := fnv.New64a()
	_, _ = fmt.Fprintf(sum, "%q%q%q%d", e.SessionID, e.CallID, e.Tool, e.Verdict) // a hash takes all
	return fmt.Sprintf("%d-%x", e.Time.UnixNano(), sum.Sum64())
}

// A cursor finds the call that it names, at little cost for each of the others.
type cursor struct {
	text  string
	nanos int64
}

func (c cursor) names(e *hooks.AuditEntry) bool {
	return e.Time.UnixNano() == c.nanos && cursorOf(e) == c.text
}

func (h *handler) listCalls(r *request) (callPage, error) {
	f, query, err := filterOf(r, "limit", "after")
	if err != nil {
		return callPage{}, err
	}
	limit, err := number(query, "limit", usualPage, 1, maxPage)
	if err != nil {
		return callPage{}, err
	}
	after := cursor{text: query.Get("after")}
	if after.text != "" {
		if _, err := fmt.Sscanf(after.text, "%d-%x", &after.nanos, new(uint64)); err != nil {
			return callPage{}, badRequest(`after must be the "next" of an earlier page`)
		}
		if f.Until, err = h.endOfPage(r.Context(), f, after, limit+1); err != nil {
			return callPage{}, err
		}
	}
	page := callPage{Calls: []call{}}
	for e, err := range h.calls(r.Context(), f, after) {
		if err != nil {
			return callPage{}, err
		}
		if len(page.Calls) == limit {
			page.Next = page.Calls[limit-1].Cursor
			break
		}
		c := call{AuditEntry: e, Cursor: cursorOf(&e), Fields: fieldsOf(e.Args)}
		if e.Rewritten != nil {
			c.RewrittenFields = fieldsOf(e.Rewritten)
		}
		page.Calls = append(page.Calls, c)
	}
	return page, nil
}

// endOfPage returns a time past the cursor's and that of the n calls after it, so
// that the pages before need not be decoded. Processes that share the trail write
// their lines a little out of order, so the cursor's own time would lose some.
func (h *handler) endOfPage(ctx context.Context, f hooks.AuditFilter, after cursor, n int) (time.Time, error) {
	newest := time.Unix(0, after.nanos)
	f.Brief = true
	for e, err := range h.calls(ctx, f, after) {
		if err != nil {
			return newest, err
		}
		if e.Time.After(newest) {
			newest = e.Time
		}
		n--
		if n == 0 {
			break
		}
	}
	return newest.Add(time.Nanosecond), nil
}

// calls is [hooks.Registry.Audit] from after the cursor, if there is one. It ends
// when the client has left.
func (h *handler) calls(ctx context.Context, f hooks.AuditFilter, after cursor) iter.Seq2[hooks.AuditEntry, error] {
	return func(yield func(hooks.AuditEntry, error) bool) {
		reached := after.text == ""
		for e, err := range h.registry.Audit(f) {
			if err == nil {
				err = ctx.Err()
			}
			if !reached && err == nil {
				reached = after.names(&e)
			} else if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

package admin

import (
	"errors"
	"io/fs"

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

func callOf(e hooks.AuditEntry) call {
	c := call{AuditEntry: e, Cursor: e.Cursor, Fields: []field{}}
	if e.Args != nil {
		c.Fields = fieldsOf(e.Args)
	}
	if e.Rewritten != nil {
		c.RewrittenFields = fieldsOf(e.Rewritten)
	}
	if e.Type != hooks.AuditCall && e.Answer != nil && e.Answer.Args != nil { // it is the edit that was approved
		c.RewrittenFields = fieldsOf(e.Answer.Args)
	}
	return c
}

func (h *handler) listCalls(r *request) (callPage, error) {
	f, query, err := filterOf(r, "limit", "after", "type")
	if err != nil {
		return callPage{}, err
	}
	limit, err := number(query, "limit", usualPage, 1, maxPage)
	if err != nil {
		return callPage{}, err
	}
	if f.Types, err = typesIn(query); err != nil {
		return callPage{}, err
	}
	f.After = query.Get("after")
	f.Limit = limit + 1 // which tells whether there is a next page
	page := callPage{Calls: []call{}}
	for e, err := range h.registry.AuditContext(r.Context(), f) {
		if errors.Is(err, fs.ErrInvalid) && f.After != "" {
			return callPage{}, badRequest(`after must be the "next" of an earlier page`)
		} else if err != nil {
			return callPage{}, err
		}
		if len(page.Calls) == limit {
			page.Next = page.Calls[limit-1].Cursor
			break
		}
		page.Calls = append(page.Calls, callOf(e))
	}
	return page, nil
}

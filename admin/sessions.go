package admin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks"
)

// maxFiles is the most that a session lists of the files that it has changed.
const maxFiles = 500

type sessionList struct {
	Sessions []hooks.SessionSummary `json:"sessions"`
	More     int                    `json:"more"`            // older ones that match too
	Error    string                 `json:"error,omitempty"` // about those that cannot be read
}

func (h *handler) listSessions(r *request) (sessionList, error) {
	query, err := queryOf(r, "session_prefix")
	if err != nil {
		return sessionList{}, err
	}
	all, unread := h.registry.Sessions(r.Context())
	if errors.Is(unread, hooks.ErrClosed) {
		return sessionList{}, unread
	}
	prefix := query.Get("session_prefix")
	all = slices.DeleteFunc(all, func(s hooks.SessionSummary) bool { return !strings.HasPrefix(s.ID, prefix) })
	shown := all[:min(len(all), maxPage)]
	return sessionList{Sessions: orEmpty(shown), More: len(all) - len(shown), Error: h.describe(unread)}, nil
}

type session struct {
	ID        string              `json:"id"`
	Marks     []hooks.SessionMark `json:"marks"`
	Sums      []hooks.SessionSum  `json:"sums"`
	Files     []string            `json:"files"`
	MoreFiles int                 `json:"more_files"`
	Timeline  []call              `json:"timeline"` // oldest first, with the lines that are no calls
	Earlier   int                 `json:"earlier"`  // lines before those
	Copies    []keptCopy          `json:"copies"`   // of the timeline
	Error     string              `json:"error,omitempty"`
}

func (h *handler) session(r *request) (session, error) {
	query, err := queryOf(r, "id", "limit")
	if err != nil {
		return session{}, err
	}
	limit, err := number(query, "limit", maxPage, 1, 50*maxPage)
	if err != nil {
		return session{}, err
	}
	s, err := h.registry.Session(r.Context(), query.Get("id"))
	if err != nil {
		return session{}, err
	}
	lines := slices.Concat(s.Calls, s.Events)
	slices.SortStableFunc(lines, func(a, b hooks.AuditEntry) int { return a.Time.Compare(b.Time) })
	shown := session{
		ID:        s.ID,
		Marks:     orEmpty(s.Marks),
		Sums:      orEmpty(s.Sums),
		Files:     orEmpty(s.Files[:min(len(s.Files), maxFiles)]),
		MoreFiles: max(len(s.Files)-maxFiles, 0),
		Timeline:  []call{},
		Earlier:   max(len(lines)-limit, 0),
	}
	lines = lines[shown.Earlier:]
	for _, line := range lines {
		shown.Timeline = append(shown.Timeline, callOf(line))
	}
	shown.Copies, err = h.copiesOf(lines)
	shown.Error = h.describe(err)
	return shown, nil
}

type clearRequest struct {
	Session string    `json:"session"`
	Mark    string    `json:"mark"`
	Time    time.Time `json:"time"` // tells the mark from one that a later call has set
}

func (h *handler) clearMark(r *request) (hooks.SessionMark, error) {
	body, err := decode[clearRequest](r)
	if err != nil {
		return hooks.SessionMark{}, err
	}
	if body.Mark == "" || body.Time.IsZero() {
		return hooks.SessionMark{}, badRequest(`give the "session", and the "mark" with its "time"`)
	}
	s, err := h.registry.Session(r.Context(), body.Session)
	if err != nil {
		return hooks.SessionMark{}, err
	}
	isSeen := func(m hooks.SessionMark) bool { return m.Name == body.Mark && m.Time.Equal(body.Time) }
	i := slices.IndexFunc(s.Marks, isSeen)
	if i < 0 {
		return hooks.SessionMark{}, fmt.Errorf("the mark has been cleared or set again meanwhile (%w)", hooks.ErrNoMark)
	}
	return s.Marks[i], h.registry.ClearMark(r.Context(), body.Session, body.Mark, r.user.Name)
}

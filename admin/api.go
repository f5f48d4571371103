package admin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hooks/hooks"
)

// maxBody is the size of the largest request.
const maxBody = 256 << 10

// A request is one whose user is known.
type request struct {
	*http.Request
	user User
}

// decode reads the body, which must be one JSON object with no unknown field.
func decode[T any](r *request) (body T, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return body, refuse(http.StatusUnsupportedMediaType, "send the body with Content-Type: application/json")
	}
	var data []byte
	if r.ContentLength <= maxBody && r.Body != nil {
		data, err = io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	}
	switch {
	case r.ContentLength > maxBody || len(data) > maxBody:
		return body, refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d KiB", maxBody>>10)
	case err != nil:
		return body, badRequest("the body cannot be read: %v", err)
	case !utf8.Valid(data) || !json.Valid(data) || bytes.TrimSpace(data)[0] != '{':
		return body, badRequest("the body must be one JSON object, in UTF-8")
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err = dec.Decode(&body)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return body, badRequest("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return body, badRequest("%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return body, nil
}

// A refusal is an error that has a status other than 500.
type refusal struct {
	status  int
	message string
}

func (e *refusal) Error() string { return e.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, format, args...)
}

func statusOf(err error) int {
	switch e, refused := errors.AsType[*refusal](err); {
	case refused:
		return e.status
	case errors.Is(err, hooks.ErrStale), errors.Is(err, hooks.ErrNoAsk), errors.Is(err, hooks.ErrNoMark),
		errors.Is(err, hooks.ErrFilesChanged):
		return http.StatusConflict
	case errors.Is(err, hooks.ErrNotFound), errors.Is(err, hooks.ErrNoSession), errors.Is(err, hooks.ErrNoCopy):
		return http.StatusNotFound
	case errors.Is(err, hooks.ErrBadAnswer):
		return http.StatusBadRequest
	case errors.Is(err, hooks.ErrCannotApprove):
		return http.StatusForbidden
	case errors.Is(err, hooks.ErrClosed):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func (h *handler) replyError(w http.ResponseWriter, err error) {
	_ = reply(w, statusOf(err), map[string]string{"error": h.describe(err)}) // a string can always be encoded
}

// describe returns the text of an error that may be nil, fit to be shown.
func (h *handler) describe(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("%.2000s", h.registry.Redact(err.Error()))
}

// reply fails only if it has written nothing.
func reply[T any](w http.ResponseWriter, status int, body T) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(escapeHidden(data), '\n')) // the client has left
	return nil
}

// escapeHidden spells out the characters that JSON allows as they are, and that a
// terminal would obey or hide. The value stays the same.
func escapeHidden(data []byte) []byte {
	safe := make([]byte, 0, len(data)+1)
	for _, r := range string(data) {
		if unicode.IsGraphic(r) {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe
}

// orEmpty keeps an empty list from being written as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

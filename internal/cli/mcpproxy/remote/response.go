package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/hooks/hooks/internal/rawjson"
)

// maxMessage is the size of the largest message, as over stdio.
const maxMessage = 32 << 20

var errUnreadable = errors.New("the server's answer cannot be read")

// A statusError is a response that is no success.
type statusError struct {
	status  int
	detail  string
	failure string // the error of JSON-RPC in it, if the client is to have that as it is
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s%s", e.status, http.StatusText(e.status), e.detail)
}

// refusal returns the error for a response that is no success.
func (x *exchange) refusal(resp *http.Response) error {
	e := &statusError{status: resp.StatusCode}
	body := shortBody(resp)
	failure := failureIn(body)
	if said := rawjson.Text(member(failure, "message")); said != "" {
		e.detail = " (" + x.conn.quote(said) + ")"
	}
	session := x.header.Get(headerSession)
	switch status := resp.StatusCode; {
	case status/100 == 3:
		e.detail += ", and a redirect is not followed: correct --url"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.detail += ": give it a valid credential with --header, since the proxy cannot sign in with OAuth"
	case session != "" && resp.Request.Method == http.MethodPost && endsSession(status, body):
		e.detail += ": the session has ended, and the next request starts a new one"
		x.conn.expireSession(session)
	case failure != "" && x.version != "" && (status == http.StatusBadRequest || status == http.StatusNotFound):
		e.failure = failure // by its code the client chooses a version of the protocol
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		e.detail += ": correct --url, which must be that of a server for Streamable HTTP"
	}
	return e
}

// endsSession reports whether a server says that it does not know the session. The protocol has 404
// for that, but many answer as the examples of its SDKs do: 400, and "No valid session ID provided".
func endsSession(status int, body string) bool {
	body = strings.ToLower(body)
	isAboutSession := strings.Contains(body, "session id") || strings.Contains(body, "not initialized")
	return status == http.StatusNotFound || status == http.StatusBadRequest && isAboutSession
}

// shortBody returns as much of a response that is no success as is worth reading.
func shortBody(resp *http.Response) string {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // a part of it is not valid
	return string(body)
}

// failureIn returns the error object in the body of a response, or "".
func failureIn(body string) string {
	text, err := oneLine(body)
	if failure := member(text, "error"); err == nil && member(failure, "code") != "" {
		return failure
	}
	return ""
}

// read passes on the messages in a response.
func (x *exchange) read(resp *http.Response) error {
	body := &lineReader{r: resp.Body, touch: x.touch}
	switch kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind {
	case "text/event-stream":
		return x.readEvents(io.TeeReader(body, &retryWatcher{retry: &x.retry}))
	case "text/html":
		return fmt.Errorf("%w, as it is an HTML page: correct --url", errUnreadable)
	}
	data, err := io.ReadAll(io.LimitReader(body, maxMessage+1))
	switch {
	case err != nil:
		return x.broken(err)
	case len(data) > maxMessage:
		return fmt.Errorf("%w, as it is longer than 32 MiB", errUnreadable)
	}
	return x.deliver(string(data))
}

func (x *exchange) readEvents(body io.Reader) error {
	var unreadable error
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxMessage}) {
		if err != nil {
			return x.broken(err)
		}
		if event.LastEventID != "" {
			x.lastEventID = event.LastEventID
		}
		if event.Type != "" && event.Type != "message" {
			continue
		}
		if err := x.deliver(event.Data); err != nil {
			x.conn.warn(err)
			unreadable = err // it may have been the answer
		}
	}
	return unreadable
}

// broken returns the error for a body that could not be read to its end.
func (x *exchange) broken(err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%w, as it is longer than 32 MiB", errUnreadable)
	}
	return fmt.Errorf("the stream broke before the answer (%s)", x.conn.quote(err.Error()))
}

// deliver passes on the messages in a body or an event, which may be empty.
func (x *exchange) deliver(data string) error {
	if strings.TrimSpace(data) == "" {
		return nil
	}
	text, err := oneLine(data)
	if err != nil {
		return fmt.Errorf("%w, as it is not JSON", errUnreadable)
	}
	for _, m := range split(text) {
		if failure := member(m.text, "error"); m.id == "" && failure != "" && x.isRequest() {
			m = parse(failureResponse(x.id, failure)) // the stream says whose it is
		}
		x.heard++
		x.conn.receive(m)
	}
	return nil
}

// oneLine returns valid JSON on one line. Its strings cannot hold a line break as it is.
func oneLine(data string) (string, error) {
	data = strings.Trim(strings.TrimPrefix(data, "\uFEFF"), " \t\r\n")
	if err := rawjson.Valid(data); err != nil {
		return "", err
	}
	return strings.ReplaceAll(strings.ReplaceAll(data, "\r", " "), "\n", " "), nil
}

// A lineReader reports each sign of life, and reads on until a line ends. The parser of events
// starts anew after each read, so it would take a long message in quadratic time.
type lineReader struct {
	r     io.Reader
	touch func()
}

func (r *lineReader) Read(p []byte) (int, error) {
	for filled := 0; ; {
		n, err := r.r.Read(p[filled:])
		if n > 0 {
			r.touch()
		}
		endsLine := bytes.ContainsAny(p[filled:filled+n], "\r\n")
		filled += n
		if err != nil || endsLine || filled == len(p) {
			return filled, err
		}
	}
}

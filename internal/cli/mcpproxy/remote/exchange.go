package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks/internal/runner/web"
)

const (
	// briefTimeout is the longest wait for what takes a server no work, such as the handshake.
	briefTimeout = 30 * time.Second
	// linger is how long a stream may go on after its answer. One that ends by itself
	// leaves its connection for the next request.
	linger = time.Second
	// maxResumptions is how often in a row a stream is resumed in vain.
	maxResumptions = 3
)

var (
	errAnswered = errors.New("the request has its answer")
	errNoAnswer = errors.New("the server closed the stream without an answer")
)

// A silenceError says for how long a server has said nothing.
type silenceError time.Duration

func (e silenceError) Error() string {
	return fmt.Sprintf("the server has said nothing for %v", time.Duration(e))
}

// An event is something that happens once.
type event struct {
	context.Context
	happen context.CancelFunc
}

func newEvent(parent context.Context) event {
	ctx, cancel := context.WithCancel(parent)
	return event{Context: ctx, happen: cancel}
}

// An exchange is one message for the server, and the stream that comes back.
type exchange struct {
	message
	conn    *Conn
	version string // if it is sessionless

	ctx               context.Context
	cancel            context.CancelCauseFunc
	written, accepted event        // each also happens when ctx ends
	connected         atomic.Bool  // so the server may have the message
	answered          atomic.Bool  // perhaps on another stream
	lastSign          atomic.Int64 // of the server, as the time since started
	started           time.Time

	// These belong to its goroutine.
	header      http.Header
	offered     string // the session id in the response
	lastEventID string
	retry       time.Duration // that the server wants before a stream is resumed; 0 if it has not said
	heard       int           // messages
}

func (c *Conn) newExchange(m message) *exchange {
	x := &exchange{message: m, conn: c, version: Version(m.params), started: time.Now()}
	x.ctx, x.cancel = context.WithCancelCause(c.life)
	x.written = newEvent(x.ctx)
	x.accepted = newEvent(x.ctx)
	return x
}

// finish is called once the request has its answer.
func (x *exchange) finish() {
	x.answered.Store(true)
	if x.method == methodInitialize { // other messages wait for its end
		x.cancel(errAnswered)
		return
	}
	timer := time.AfterFunc(linger, func() { x.cancel(errAnswered) })
	context.AfterFunc(x.ctx, func() { timer.Stop() })
}

// run posts the message, and sees to it that a request is answered.
func (x *exchange) run() {
	defer x.cancel(nil)
	x.touch()
	x.watch()
	err := x.post()
	if x.isRequest() && x.version == "" {
		err = x.resume(err)
	}
	switch cause := context.Cause(x.ctx); {
	case x.answered.Load(), errors.Is(cause, errCancelled), errors.Is(cause, errStopped):
	case x.isRequest():
		x.fail(cmp.Or(cause, err, errNoAnswer))
	case err != nil:
		what := cmp.Or(x.method, "an answer of the client's")
		x.conn.warn(fmt.Errorf("%s did not reach the server: %w", what, cmp.Or(cause, err)))
	case x.method == methodInitialized:
		x.conn.listen()
	}
}

// fail answers the request in the server's place.
func (x *exchange) fail(err error) {
	refusal, isRefusal := errors.AsType[*statusError](err)
	if isRefusal && refusal.failure != "" {
		x.conn.receive(parse(failureResponse(x.id, refusal.failure)))
		return
	}
	outcome := "The request is not sent again"
	switch {
	case !x.connected.Load():
		outcome = "The request was not sent"
	case x.method == "tools/call" && (!isRefusal || refusal.status/100 == 5):
		outcome = "The tool may have run, so the call is not sent again"
	}
	report := fmt.Errorf("%s at %s failed: %w. %s", x.method, x.conn.Host(), err, outcome)
	x.conn.warn(report)
	x.conn.receive(parse(errorResponse(x.id, report)))

	if _, isSilent := errors.AsType[silenceError](err); isSilent && x.version == "" && x.method != methodInitialize {
		x.conn.newExchange(parse(cancellation(x.id))).run()
	}
}

// patience returns how long the server may be silent.
func (x *exchange) patience() time.Duration {
	isBrief := !x.isRequest() || strings.HasSuffix(x.method, "/list") ||
		x.method == methodInitialize || x.method == "server/discover" || x.method == "ping"
	if isBrief {
		return min(x.conn.timeout, briefTimeout)
	}
	return x.conn.timeout
}

// touch notes a sign of life.
func (x *exchange) touch() { x.lastSign.Store(int64(time.Since(x.started))) }

// watch ends the exchange once the server has been silent for too long. The time in
// which it waits for the client, as for a person to fill in a form, does not count.
func (x *exchange) watch() {
	patience := x.patience()
	x.conn.streams.Go(func() {
		for left := patience; left > 0; {
			if !sleep(x.ctx, left) || x.method == methodListen && x.accepted.Err() != nil {
				return
			}
			if x.isRequest() && x.conn.awaitsClient() {
				x.touch()
			}
			left = patience - (time.Since(x.started) - time.Duration(x.lastSign.Load()))
		}
		x.cancel(silenceError(patience))
	})
}

func (x *exchange) post() error {
	switch {
	case x.version != "":
		x.header = x.conn.mirrors.header(x.version, x.message)
	case x.method == methodInitialize:
		x.header = http.Header{}
	default:
		x.header = x.conn.sessionHeader()
	}
	ctx := httptrace.WithClientTrace(x.ctx, &httptrace.ClientTrace{
		GotConn:      func(httptrace.GotConnInfo) { x.connected.Store(true) },
		WroteRequest: func(httptrace.WroteRequestInfo) { x.written.happen() },
	})
	return x.do(ctx, http.MethodPost, x.header, x.text)
}

// resume asks for the rest of a stream that has ended with err, if the server has numbered
// its events. That sends no request again. A server that has named a time to come back
// after is polled, for as long as it ends each stream in good order.
func (x *exchange) resume(err error) error {
	for vain := 0; vain < maxResumptions && x.lastEventID != "" && !x.answered.Load(); vain++ {
		if errors.Is(err, errUnreadable) || !sleep(x.ctx, cmp.Or(x.retry, firstPause)) {
			break
		}
		last := x.lastEventID
		again := x.get()
		if _, isRefusal := errors.AsType[*statusError](again); isRefusal {
			break
		}
		if x.lastEventID != last || x.retry > 0 && again == nil {
			vain = -1
		}
	}
	return err
}

// get opens a stream, or goes on with it after the last event.
func (x *exchange) get() error {
	header := x.header.Clone()
	if x.method == methodInitialize && x.offered != "" {
		header.Set(headerSession, x.offered)
	}
	if x.lastEventID != "" {
		header.Set("Last-Event-Id", x.lastEventID)
	}
	return x.do(x.ctx, http.MethodGet, header, "")
}

func (x *exchange) do(ctx context.Context, method string, header http.Header, body string) error {
	req, err := x.conn.request(ctx, method, header, body)
	if err != nil {
		return err
	}
	resp, err := x.conn.client.Do(req)
	if err != nil {
		return errors.New(x.conn.quote(web.WithoutURL(err).Error()))
	}
	defer resp.Body.Close()
	x.accepted.happen()
	if resp.StatusCode/100 != 2 {
		return x.refusal(resp)
	}
	if method == http.MethodPost && !x.isRequest() {
		return nil
	}
	if method == http.MethodPost {
		x.conn.noteOffer(x, resp.Header.Get(headerSession))
	}
	return x.read(resp)
}

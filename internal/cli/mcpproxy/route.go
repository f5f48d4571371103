package mcpproxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// This file decides what becomes of each line: it is relayed, handed to a
// goroutine that takes it through the hooks, or refused.

const byteOrderMark = "\uFEFF"

var errCancelled = errors.New("the client cancelled the call")

// guarded reports whether a message of the client's has to do with hooks.
func guarded(m message) bool {
	return isCall(m) || m.method == methodTaskResult || m.method == methodTaskGet
}

func isCall(m message) bool { return m.method == methodCall || m.method == methodRead }

func (p *proxy) fromClient(line string, err error) {
	line = strings.TrimPrefix(line, byteOrderMark)
	var messages []message
	var batch bool
	if err == nil {
		messages, batch, err = parseLine(line)
	}
	for _, m := range messages {
		p.noteRoots(m)
	}
	switch {
	case err != nil:
	case !utf8.ValidString(line):
		err = syntaxError{errors.New("it is not UTF-8")}
	case slices.ContainsFunc(messages, p.isWatchedList):
		err = p.startList(messages[0], batch)
	case !slices.ContainsFunc(messages, guarded):
		err = p.relay(line, messages, batch)
	case batch:
		err = errors.New("a batch cannot hold a call, a read or a request for a task: send each on a line of its own")
	case messages[0].id == "":
		err = fmt.Errorf(`%s needs an "id"`, messages[0].method)
	case isCall(messages[0]):
		err = p.startCall(messages[0])
	default:
		err = p.start(messages[0], p.fetchTask)
	}
	if err != nil {
		p.refuseClient(line, err)
	}
}

// relay sends the server a line that holds nothing for the hooks.
func (p *proxy) relay(line string, messages []message, batch bool) error {
	var added []*request
	var texts []string
	for _, m := range messages {
		text := m.text
		switch {
		case m.method == methodCancelled:
			text = p.cancel(m)
		case m.isRequest():
			req := &request{id: m.id, awaits: theServer}
			if err := p.waiting.add(req, nil); err != nil {
				for _, req := range added {
					p.waiting.settle(req, theServer)
				}
				return err
			}
			added = append(added, req)
			text = req.forServer(text)
		}
		texts = append(texts, text)
	}
	p.server.send(lineOf(line, messages, texts, batch))
	return nil
}

// cancel ends the hooks of the request that a cancellation names, and returns that for the server.
func (p *proxy) cancel(m message) string {
	req := p.waiting.cancel(rawjson.Field(m.params, "requestId"))
	if req != nil && req.cancel != nil {
		req.cancel(errCancelled)
	}
	if req != nil && req.standIn {
		return with(m.text, "params", with(m.params, "requestId", req.serverID()))
	}
	return m.text
}

// lineOf returns the line for what has become of the messages of another: that one, if they are all as they were.
func lineOf(line string, messages []message, texts []string, batch bool) string {
	switch {
	case slices.EqualFunc(messages, texts, func(m message, text string) bool { return m.text == text }):
		return line
	case batch:
		return list(texts)
	}
	return texts[0]
}

// start has handle answer a request, on a goroutine of its own.
func (p *proxy) start(m message, handle func(context.Context, *request, message) string) error {
	ctx, cancel := context.WithCancelCause(p.life)
	req := &request{id: m.id, awaits: theServer | itsHandler, answer: make(chan message, 1), cancel: cancel}
	if err := p.waiting.add(req, func() { p.handlers.Add(1) }); err != nil {
		cancel(nil)
		return err
	}
	p.crew.run(p.serving, func() {
		defer p.handlers.Done()
		defer cancel(nil)
		reply := handle(ctx, req, m)
		p.waiting.settle(req, itsHandler)
		// A hook that was cut short may have left in what it was to take out.
		switch cause := context.Cause(ctx); {
		case cause == nil:
			p.client.send(reply)
		case !errors.Is(cause, errCancelled):
			p.client.send(errorResponse(m.id, codeInternal, cause))
		}
	})
	// The reader's next read blocks its thread. Give the handler this one now,
	// so that it need not wait for another to wake up.
	runtime.Gosched()
	return nil
}

// exchange sends the server a request, and waits for its answer.
func (p *proxy) exchange(ctx context.Context, req *request, line string, sent func()) (message, error) {
	if !p.server.sendWhile(ctx, req.forServer(line)) {
		p.waiting.settle(req, theServer)
	}
	sent()
	select {
	case answer := <-req.answer:
		return answer, nil
	case <-ctx.Done():
		return message{}, context.Cause(ctx)
	case <-p.serving.Done():
		if len(req.answer) > 0 {
			return <-req.answer, nil
		}
		return message{}, context.Cause(p.serving)
	}
}

func (p *proxy) fromServer(line string, err error) {
	line = strings.TrimPrefix(line, byteOrderMark)
	var messages []message
	var batch bool
	if err == nil {
		messages, batch, err = parseLine(line)
	}
	if err != nil {
		p.refuseServer(line, err)
		return
	}
	var rest []string
	for _, m := range messages {
		if m, taken := p.intercept(m); !taken {
			rest = append(rest, p.revealInstructions(p.maskAside(m)))
		}
	}
	if rest != nil || messages == nil {
		p.client.send(lineOf(line, messages, rest, batch))
	}
}

// intercept returns a message of the server's as the client is to get it, or reports that it has taken it.
func (p *proxy) intercept(m message) (_ message, taken bool) {
	p.noteTools(m)
	if (m.method == methodTaskChanged || m.method == methodTaskStatus) && hasEnded(m.params) {
		p.handlers.Go(func() { p.announceTask(m) })
		return m, true
	}
	if m.method != "" || m.id == "" && m.result == "" {
		return m, false
	}
	req := p.waiting.find(m.id)
	switch {
	case req != nil && p.waiting.settle(req, theServer):
		m = req.forClient(m)
		if req.answer != nil {
			req.answer <- m
		}
		return m, req.answer != nil
	case m.isResponse() && (p.calls.Load() > 0 || p.Catalog.Watches()): // it may pass for a result or a list
		p.Warn(fmt.Errorf("dropped an answer of the server's to %.80s, which is no open request", cmp.Or(m.id, "null")))
		return m, true
	}
	return m, false
}

// refuseClient tells whoever waits for a line of the client's that it was not sent.
func (p *proxy) refuseClient(line string, why error) {
	code := codeRequest
	if _, ok := errors.AsType[syntaxError](why); ok {
		code = codeParse
	} else if _, ok := errors.AsType[paramsError](why); ok {
		code = codeParams
	}
	why = fmt.Errorf("refused a message of the client's: %w", why)
	p.Warn(why)

	var replies []string
	for element := range rawjson.Elements(line) {
		if m := salvage(element); m.isRequest() {
			replies = append(replies, errorResponse(m.id, code, why))
		}
	}
	switch m := salvage(line); {
	case replies != nil:
		p.client.send(list(replies))
	case m.method == "" && m.id != "" && m.isResponse():
		p.server.send(errorResponse(m.id, codeInternal, why))
	default:
		p.client.send(errorResponse(m.id, code, why))
	}
}

// refuseServer is the same for a line of the server's. One that nobody waits
// for is most often a log line, and is quoted in the warning.
func (p *proxy) refuseServer(line string, why error) {
	why = fmt.Errorf("refused a message of the server's: %w", why)
	switch m := salvage(line); {
	case m.id == "":
		p.rescueAnswer(line, why)
		why = fmt.Errorf("%w: %s", why, text.Head(p.Registry.Redact(strings.TrimSpace(line)), 200))
	case m.method != "" && !m.isResponse():
		// The server may not read again until its own output has been read.
		p.handlers.Go(func() { p.server.send(errorResponse(m.id, codeRequest, why)) })
	default:
		p.fromServer(errorResponse(m.id, codeInternal, why), nil)
	}
	p.Warn(why)
}

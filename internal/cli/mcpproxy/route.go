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

var errCancelled = errors.New("the client cancelled the call")

// guarded reports whether a message of the client's has to do with hooks.
func guarded(m message) bool {
	return m.method == methodCall || m.method == methodTaskResult || m.method == methodTaskGet
}

func (p *proxy) fromClient(line string, err error) {
	var messages []message
	var batch bool
	if err == nil {
		messages, batch, err = parseLine(line)
	}
	switch {
	case err != nil:
	case !utf8.ValidString(line):
		err = syntaxError{errors.New("it is not UTF-8")}
	case !slices.ContainsFunc(messages, guarded):
		err = p.relay(line, messages)
	case batch:
		err = errors.New("a batch cannot hold a tool call or a request for its result: send each on a line of its own")
	case messages[0].id == "":
		err = fmt.Errorf(`%s needs an "id"`, messages[0].method)
	case messages[0].method == methodCall:
		err = p.startCall(messages[0])
	default:
		err = p.start(messages[0], p.fetchTask)
	}
	if err != nil {
		p.refuseClient(line, err)
	}
}

// relay sends the server a line that holds nothing for the hooks.
func (p *proxy) relay(line string, messages []message) error {
	var added []*request
	for _, m := range messages {
		if m.method == methodCancelled {
			if req := p.waiting.find(rawjson.Field(m.params, "requestId")); req != nil && req.cancel != nil {
				req.cancel(errCancelled)
			}
		}
		if !m.isRequest() {
			continue
		}
		req := &request{id: m.id, awaits: theServer}
		if err := p.waiting.add(req, nil); err != nil {
			for _, req := range added {
				p.waiting.settle(req, theServer)
			}
			return err
		}
		added = append(added, req)
	}
	p.server.send(line)
	return nil
}

// start has handle answer a request, on a goroutine of its own.
func (p *proxy) start(m message, handle func(context.Context, *request, message) string) error {
	ctx, cancel := context.WithCancelCause(p.life)
	req := &request{id: m.id, awaits: theServer | itsHandler, answer: make(chan message, 1), cancel: cancel}
	if err := p.waiting.add(req, func() { p.handlers.Add(1) }); err != nil {
		cancel(nil)
		return err
	}
	go func() {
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
	}()
	// The reader's next read blocks its thread. Give the handler this one now,
	// so that it need not wait for another to wake up.
	runtime.Gosched()
	return nil
}

// exchange sends the server a request, and waits for its answer.
func (p *proxy) exchange(ctx context.Context, req *request, line string, sent func()) (message, error) {
	if !p.server.sendWhile(ctx, line) {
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
	changed := false
	for _, m := range messages {
		if p.intercept(m) {
			changed = true
			continue
		}
		masked := p.maskAside(m)
		changed = changed || masked != m.text
		rest = append(rest, masked)
	}
	switch {
	case !changed:
		p.client.send(line)
	case rest == nil:
	case batch:
		p.client.send(list(rest))
	default:
		p.client.send(rest[0])
	}
}

// intercept reports whether it keeps a message of the server's from being relayed.
func (p *proxy) intercept(m message) bool {
	if m.method == methodTaskChanged && hasEnded(m.params) {
		p.handlers.Go(func() { p.announceTask(m) })
		return true
	}
	if m.method != "" || m.id == "" && m.result == "" {
		return false
	}
	req := p.waiting.find(m.id)
	switch {
	case req != nil && p.waiting.settle(req, theServer):
		if req.answer != nil {
			req.answer <- m
		}
		return req.answer != nil
	case m.isResponse() && p.calls.Load() > 0: // it may be a second result of a call
		p.Warn(fmt.Errorf("dropped an answer of the server's to %.80s, which is no open request", cmp.Or(m.id, "null")))
		return true
	}
	return false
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
		why = fmt.Errorf("%w: %s", why, text.Head(p.Registry.Redact(strings.TrimSpace(line)), 200))
	case m.method != "" && !m.isResponse():
		// The server may not read again until its own output has been read.
		p.handlers.Go(func() { p.server.send(errorResponse(m.id, codeRequest, why)) })
	default:
		p.fromServer(errorResponse(m.id, codeInternal, why), nil)
	}
	p.Warn(why)
}

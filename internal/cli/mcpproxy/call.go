package mcpproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy/catalog"
	"github.com/hooks/hooks/internal/mcpwire"
	"github.com/hooks/hooks/internal/rawjson"
)

// A paramsError is about a request whose params name no one call.
type paramsError struct{ error }

// parseCall returns the tool and the arguments that params ask for. Whether
// every reader agrees on the arguments is for DispatchTool to say.
func parseCall(params string) (name, args string, err error) {
	values, err := fields(params, "name", "arguments")
	if err != nil {
		return "", "", err
	}
	name, _ = rawjson.String(values[0])
	switch args = values[1]; {
	case name == "":
		return "", "", errors.New(`"params" must have the tool's "name", as a string`)
	case name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "", "", errors.New("the tool's name has a control character, or space around it")
	case args != "" && !rawjson.IsObject(args):
		return "", "", errors.New(`"arguments" must be an object`)
	}
	return name, args, nil
}

// retryToken returns what ties a request to the round before it, or "" if it is the first.
func retryToken(params string) (string, error) {
	values, err := fields(params, "requestState", "inputResponses")
	if err != nil {
		return "", err
	}
	return mcpwire.RetryToken(rawjson.Text(values[0]), values[1] != ""), nil
}

// startCall starts a round of a tool call, or of the read of a resource.
func (p *proxy) startCall(m message) error {
	parse := parseCall
	if m.method == methodRead {
		parse = parseRead
	}
	name, args, err := parse(m.params)
	if err != nil {
		return paramsError{err}
	}
	token, err := retryToken(m.params)
	if err != nil {
		return paramsError{err}
	}
	call := hooks.ToolCall{
		ID:   p.ID + "-" + strconv.FormatInt(p.calls.Add(1), 10), // the client may use its own ids again
		Name: name, Source: p.Source, Args: json.RawMessage(args), Scope: p.Scope,
	}
	p.judging.Add(1)
	err = p.start(m, func(ctx context.Context, req *request, m message) string {
		return p.guard(ctx, req, m, call, token)
	})
	if err != nil {
		p.judging.Done()
	}
	return err
}

// guard takes a round of a call through the hooks and the server, and returns the response.
func (p *proxy) guard(ctx context.Context, req *request, m message, call hooks.ToolCall, token string) string {
	// Until the call is sent, there is no point in judging it for a dead server.
	unwatch := context.AfterFunc(p.serving, func() { req.cancel(context.Cause(p.serving)) })
	defer unwatch()
	ctx, err := p.prepareCall(ctx, m, &call)
	if err != nil {
		p.waiting.settle(req, theServer)
		p.judging.Done()
		return errorResponse(m.id, codeInternal, err)
	}
	p.turns <- struct{}{}
	defer func() { <-p.turns }()

	var end ending
	var sent hooks.ToolCall
	ctx = p.prepareMasking(p.withRoots(ctx), &end)
	ctx = hooks.ContextWithYield(ctx, func() (resume func()) { // calls that wait for a person hold up no others
		<-p.turns
		return func() { p.turns <- struct{}{} }
	})
	res, err := hooks.DispatchRound(ctx, p.Registry, call, token,
		func(ctx context.Context, judged hooks.ToolCall) (json.RawMessage, error) {
			unwatch()
			<-p.turns
			defer func() { p.turns <- struct{}{} }()

			sent = judged
			p.passCall(ctx, judged)
			answer, err := p.exchange(ctx, req, requestFor(m, call, judged), p.judging.Done)
			if err != nil {
				answer = failed(m.id, err)
			}
			return p.readRound(&end, answer)
		})
	if !res.Ran {
		err = p.withPolicyFile(catalog.ForModel(err))
		p.waiting.settle(req, theServer)
		p.judging.Done()
	}
	p.tasks.remember(end.shown, sent, res.Outcome.Feedback)
	if _, paused := errors.AsType[*hooks.Pause](err); paused {
		if !mcpwire.HasOutput(end.shown) {
			return end.answer.text
		}
		res, err = hooks.AfterTool(ctx, p.Registry, sent, res.Value, nil)
	}
	if m.method == methodRead {
		return end.readResponse(m.id, mcpwire.URI(string(sent.Args)), res, err)
	}
	return end.response(m.id, res, err)
}

// withPolicyFile adds to the error of a blocked call where its ask is kept, unless that is in the
// client's own directory. Nobody has the client's settings in mind when they come to approve.
func (p *proxy) withPolicyFile(blocked error) error {
	file := p.Registry.Path()
	if !strings.Contains(blocked.Error(), "`hooks approve ") || filepath.Dir(file) == p.Scope.Dir {
		return blocked
	}
	return fmt.Errorf("%w (the command needs -f and the file %s)", blocked, file)
}

// requestFor returns the line that asks the server for the judged call, where m asks for the given one.
func requestFor(m message, given, judged hooks.ToolCall) string {
	switch args := string(judged.Args); {
	case args == cmp.Or(string(given.Args), "{}") || args == string(given.Args):
		return m.text
	case m.method == methodRead:
		return with(m.text, "params", with(m.params, "uri", rawjson.Quote(mcpwire.URI(args))))
	default:
		return with(m.text, "params", with(m.params, "arguments", args))
	}
}

// readRound returns an answer as the tool's value and error. One that asks for input or
// starts a task is a pause, and is masked here, since the hooks wait for the call's end.
func (p *proxy) readRound(end *ending, answer message) (json.RawMessage, error) {
	isInterim := mcpwire.IsInterim(answer.result)
	if isInterim || mcpwire.AsksToSignIn(answer.failure) {
		answer, _ = parseMessage(p.maskAside(answer)) // it was parsed before
	}
	value, err := end.read(answer)
	if err != nil || !isInterim {
		return value, err
	}
	var pause hooks.Pause
	if state, ok := mcpwire.NeedsInput(answer.result); ok {
		pause.Token = mcpwire.PauseToken(state)
	}
	return value, &pause
}

// failed stands in for an answer that the server did not give.
func failed(id string, why error) message {
	m, _ := parseMessage(errorResponse(id, codeInternal, why))
	return m
}

package mcpproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
)

// A paramsError is about a tools/call whose params name no one call.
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

func (p *proxy) startCall(m message) error {
	name, args, err := parseCall(m.params)
	if err != nil {
		return paramsError{err}
	}
	call := hooks.ToolCall{
		ID:   p.Scope.SessionID + "-" + strconv.FormatInt(p.calls.Add(1), 10), // the client may use its own ids again
		Name: name, Source: p.Source, Args: json.RawMessage(args), Scope: p.Scope,
	}
	p.judging.Add(1)
	err = p.start(m, func(ctx context.Context, req *request, m message) string { return p.guard(ctx, req, m, call) })
	if err != nil {
		p.judging.Done()
	}
	return err
}

// guard takes a call through the hooks and the server, and returns the response.
func (p *proxy) guard(ctx context.Context, req *request, m message, call hooks.ToolCall) string {
	// Until the call is sent, there is no point in judging it for a dead server.
	unwatch := context.AfterFunc(p.serving, func() { req.cancel(context.Cause(p.serving)) })
	defer unwatch()
	p.turns <- struct{}{}
	defer func() { <-p.turns }()

	var end ending
	ctx = p.prepareMasking(ctx, &end)
	res, err := hooks.DispatchTool(ctx, p.Registry, call,
		func(ctx context.Context, judged hooks.ToolCall) (json.RawMessage, error) {
			unwatch()
			<-p.turns
			defer func() { p.turns <- struct{}{} }()

			line := m.text
			if args := string(judged.Args); args != cmp.Or(string(call.Args), "{}") && args != "" {
				line = with(line, "params", with(m.params, "arguments", args))
			}
			answer, err := p.exchange(ctx, req, line, p.judging.Done)
			if err != nil {
				answer = failed(m.id, err)
			}
			p.tasks.remember(answer.result, judged)
			return end.read(answer)
		})
	if !res.Ran {
		p.waiting.settle(req, theServer)
		p.judging.Done()
	}
	return end.response(m.id, res, err)
}

// failed stands in for an answer that the server did not give.
func failed(id string, why error) message {
	m, _ := parseMessage(errorResponse(id, codeInternal, why))
	return m
}

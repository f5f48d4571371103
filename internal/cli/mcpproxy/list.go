package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy/remote"
	"github.com/hooks/hooks/internal/rawjson"
)

// This file keeps the catalog up to date with the server's list of tools.

const (
	methodList        = "tools/list"
	methodListChanged = "notifications/tools/list_changed"

	codeNoMethod = "-32601"

	// firstOwnID is far above a client's ids, and fits a simple server that takes only an int32.
	firstOwnID = 2_000_000_000

	maxPages     = 1000
	listPatience = 30 * time.Second
)

// A lister has the state of the lists that the proxy asks for itself.
type lister struct {
	turn      chan struct{} // holds a token while one is under way
	started   atomic.Int64  // how many have been
	completed int64         // the number of the last that was; guarded by turn
	pages     int           // how many it has asked for; guarded by turn
	announces atomic.Bool   // the server has told the client that it announces changes
}

// isWatchedList reports whether a message of the client's asks for tools that the catalog must see.
func (p *proxy) isWatchedList(m message) bool {
	return m.method == methodList && m.id != "" && p.Catalog.Watches()
}

// noteTools takes from a message of the server's what it says of changes to its tools.
func (p *proxy) noteTools(m message) {
	switch {
	case p.Catalog == nil:
	case m.method == methodListChanged:
		p.Catalog.Outdate()
	case p.calls.Load() == 0 && rawjson.Field(m.result, "protocolVersion") != "": // it answers initialize
		tools := rawjson.Field(rawjson.Field(m.result, "capabilities"), "tools")
		p.lister.announces.Store(rawjson.Field(tools, "listChanged") == "true")
	}
}

// startList has a request for tools answered as the catalog would have it.
func (p *proxy) startList(m message, batch bool) error {
	if batch {
		return errors.New("a batch cannot hold a request for tools: send it on a line of its own")
	}
	p.judging.Add(1)
	err := p.start(m, func(ctx context.Context, req *request, m message) string {
		edition := p.Catalog.Edition()
		answer, err := p.exchange(ctx, req, m.text, p.judging.Done)
		page := answer.result
		if err == nil && page != "" {
			page, err = p.Catalog.List(ctx, edition, page)
		}
		switch {
		case err != nil:
			return errorResponse(m.id, codeInternal, err)
		case page == answer.result:
			return p.maskAside(answer)
		}
		return with(answer.text, "result", page)
	})
	if err != nil {
		p.judging.Done()
	}
	return err
}

// prepareCall gives a call what the catalog knows of its tool, and returns the context for its hooks.
// A client may call a tool that it has not listed, and so the proxy may have to.
func (p *proxy) prepareCall(ctx context.Context, m message, call *hooks.ToolCall) (context.Context, error) {
	if p.Catalog == nil || m.method != methodCall {
		return ctx, nil
	}
	// Without sessions, the list says which arguments a remote server wants in headers too.
	if !p.Catalog.Has(call.Name) && (p.Catalog.Watches() || p.Remote != nil && remote.Version(m.params) != "") {
		if err := p.listAll(ctx, m, call.Name); err != nil {
			return ctx, fmt.Errorf("the call was not sent, as the server's tools cannot be listed: %w", err)
		}
	}
	ctx, pinned, err := p.Catalog.Prepare(ctx, call)
	if pinned && err == nil {
		p.announceTools()
	}
	return ctx, err
}

// passCall is called once a call has passed its hooks.
func (p *proxy) passCall(ctx context.Context, judged hooks.ToolCall) {
	if p.Catalog != nil && p.Catalog.Passed(ctx, judged) {
		p.announceTools()
	}
}

// announceTools has the client list the tools again, if it expects to be told to.
func (p *proxy) announceTools() {
	if p.lister.announces.Load() {
		p.client.send(`{"jsonrpc":"2.0","method":"` + methodListChanged + `"}`)
	}
}

// listAll shows the catalog every page of tools, for the sake of a call of one of them.
func (p *proxy) listAll(ctx context.Context, call message, name string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, listPatience, fmt.Errorf("there was no answer in %v", listPatience))
	defer cancel()
	l := &p.lister
	before := l.started.Load()
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if l.completed > before || p.Catalog.Has(name) {
		return nil // another call has seen to it meanwhile
	}

	number, edition := l.started.Add(1), p.Catalog.Edition()
	params := listParams(call.params)
	for range maxPages {
		page, err := p.fetchPage(ctx, params)
		if err == nil {
			_, err = p.Catalog.List(ctx, edition, page)
		}
		if err != nil {
			return err
		}
		cursor := rawjson.Field(page, "nextCursor")
		if rawjson.Text(cursor) == "" {
			l.completed = number
			return nil
		}
		params = with(params, "cursor", cursor)
	}
	return errors.New("they fill more than " + strconv.Itoa(maxPages) + " pages")
}

// listParams returns the params of a list, with what those of a call say of the client and its protocol.
func listParams(callParams string) string {
	if remote.Version(callParams) == "" {
		return "{}"
	}
	var meta rawjson.Object
	for key, value := range rawjson.Members(rawjson.Field(callParams, "_meta")) {
		if strings.HasPrefix(key, "io.modelcontextprotocol/") {
			meta.Raw(key, value)
		}
	}
	return with("{}", "_meta", string(meta.Bytes()))
}

// fetchPage asks the server for tools in the proxy's own name. One that has no list gives an empty page.
func (p *proxy) fetchPage(ctx context.Context, params string) (string, error) {
	p.lister.pages++
	req := &request{id: strconv.Itoa(firstOwnID + p.lister.pages), awaits: theServer, answer: make(chan message, 1)}
	if err := p.waiting.add(req, nil); err != nil {
		return "", err
	}
	defer p.waiting.settle(req, theServer)
	line := `{"jsonrpc":"2.0","id":` + req.id + `,"method":"` + methodList + `","params":` + params + "}"
	answer, err := p.exchange(ctx, req, line, func() {})
	switch {
	case err != nil:
		return "", err
	case answer.result != "":
		return answer.result, nil
	case answer.failure == "" || rawjson.Field(answer.failure, "code") == codeNoMethod:
		return "{}", nil
	}
	said := rawjson.Text(rawjson.Field(rawjson.Field(p.maskAside(answer), "error"), "message"))
	return "", errors.New(strings.TrimPrefix(said, "hooks: "))
}

package mcphooks

import (
	"context"
	"encoding/json"
	"runtime"
	"sync"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hooks/hooks/contrib/internal/adapter"
)

// schema returns the input schema of the tool that req calls, or nil if the
// server does not list it.
func (g *guard) schema(ctx context.Context, req mcp.Request, name string, args json.RawMessage) (any, error) {
	if session, ok := req.GetSession().(*mcp.ClientSession); ok {
		if schema, ok := g.listed.lookup(session, name); ok && adapter.Fits(args, schema) {
			return schema, nil
		}
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				return nil, err
			}
			if tool.Name == name {
				return tool.InputSchema, nil
			}
		}
		return nil, nil
	}

	// A server shows its tools to nobody but a handler of tools/list.
	list := &mcp.ListToolsRequest{
		Session: req.GetSession().(*mcp.ServerSession), Extra: req.GetExtra(), Params: &mcp.ListToolsParams{},
	}
	for {
		result, err := g.next(ctx, methodList, list)
		page, _ := result.(*mcp.ListToolsResult)
		if err != nil || page == nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if tool.Name == name {
				return tool.InputSchema, nil
			}
		}
		if page.NextCursor == "" {
			return nil, nil
		}
		list.Params = &mcp.ListToolsParams{Cursor: page.NextCursor}
	}
}

// A catalog holds the schemas that each session of a client was last shown, for
// as long as that session is in use.
type catalog struct {
	sessions sync.Map // from a weak.Pointer[mcp.ClientSession] to a *sync.Map of schemas by name
}

func (c *catalog) add(s mcp.Session, page *mcp.ListToolsResult) {
	session, ok := s.(*mcp.ClientSession)
	if !ok || page == nil {
		return
	}
	key := any(weak.Make(session))
	schemas, known := c.sessions.LoadOrStore(key, new(sync.Map))
	if !known {
		runtime.AddCleanup(session, c.sessions.Delete, key)
	}
	for _, tool := range page.Tools {
		if tool != nil {
			schemas.(*sync.Map).Store(tool.Name, tool.InputSchema)
		}
	}
}

func (c *catalog) forget(s mcp.Session) {
	if session, ok := s.(*mcp.ClientSession); ok {
		if schemas, ok := c.sessions.Load(weak.Make(session)); ok {
			schemas.(*sync.Map).Clear()
		}
	}
}

func (c *catalog) lookup(session *mcp.ClientSession, name string) (schema any, ok bool) {
	if schemas, ok := c.sessions.Load(weak.Make(session)); ok {
		return schemas.(*sync.Map).Load(name)
	}
	return nil, false
}

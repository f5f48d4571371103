package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/cli/mcpproxy"
	"github.com/hooks/hooks/internal/cli/mcpproxy/catalog"
	"github.com/hooks/hooks/internal/cli/mcpproxy/remote"
	"github.com/hooks/hooks/internal/runner/proc"
	"github.com/hooks/hooks/internal/state/digest"
)

type mcpCmd struct {
	Server []string `arg:"" optional:"" help:"After --, the server's program and its arguments."`
	Name   string   `help:"The source of its calls, for rules, hooks and pins; by default the name of the program or the host."`

	ClientSession bool `help:"Have one session with the proxies of the same client's other servers."`

	URL       string        `name:"url" help:"Instead of a program: the address of a server for Streamable HTTP."`
	Header    []string      `placeholder:"'NAME: VALUE'" sep:"none" help:"A header to send it. Variables in the value are filled in."`
	AllowHTTP bool          `name:"allow-http" help:"Permit plain http beyond this machine."`
	Timeout   time.Duration `help:"How long it may be silent about a call; 5m by default."`

	Was []string `hidden:"" sep:"none" help:"A note that install leaves for uninstall."`
}

func (mcpCmd) Help() string {
	return `Put it in a client's settings in place of the server's own command, as "hooks install --mcp FILE" does.
Every tool call goes through the hooks.

Examples:

	hooks -f /home/me/hooks.json mcp --name files -- mcp-server-filesystem /home/me/notes
	hooks -f /home/me/hooks.json mcp --name crm --url https://crm.example/mcp --header 'Authorization: Bearer ${TOKEN}'`
}

func (c mcpCmd) Run(a *app) error {
	endpoint, err := c.endpoint()
	if err != nil {
		return err
	}
	r, err := a.open(hooks.WithAutoReload(time.Second))
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// A write to a client that has left must fail, and not end the process
	// before the server is stopped and the run log saved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	source, pinnedAs := c.names(endpoint)
	id := "mcp-" + rand.Text()
	return mcpproxy.Run(a.ctx, mcpproxy.Config{
		Registry: r, Server: c.Server, Remote: endpoint, Source: source, ID: id,
		Catalog: catalog.New(r, hooks.FileStore(r.Path()), pinnedAs, complain),
		Scope:   hooks.Scope{SessionID: c.session(id), Dir: dir},
		Stdin:   os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Warn: complain, Grace: 2 * time.Second,
	})
}

// session returns that of the proxy with this id. One model reads from all the servers of a client, so
// a page that it got from one must count when it sends through another. The client is the parent process.
func (c mcpCmd) session(id string) string {
	if !c.ClientSession {
		return id
	}
	client, err := proc.Identity(os.Getppid())
	if err != nil {
		complain(fmt.Errorf("this server has a session of its own, since its client is not known: %w", err))
		return id
	}
	return "mcp-" + digest.Of(client)
}

// endpoint returns nil for a server that is a program.
func (c mcpCmd) endpoint() (*remote.Endpoint, error) {
	switch {
	case (c.URL == "") == (len(c.Server) == 0):
		return nil, errors.New("give either the server's command, after --, or its --url")
	case c.URL != "":
		return remote.NewEndpoint(remote.Flags{
			URL: c.URL, Headers: c.Header, AllowHTTP: c.AllowHTTP, Timeout: c.Timeout,
		})
	case c.Header != nil || c.AllowHTTP || c.Timeout != 0:
		return nil, errors.New("--header, --allow-http and --timeout are for a server with a --url")
	}
	return nil, nil
}

// names returns the source of the server's calls, and the name of its pins. Without --name
// the two differ, since many servers share a program such as npx, or a host.
func (c mcpCmd) names(endpoint *remote.Endpoint) (source, pinnedAs string) {
	var identity string
	if endpoint != nil {
		source, identity = endpoint.Host(), digest.Of(endpoint.Address())
	} else {
		source, identity = filepath.Base(c.Server[0]), digest.Of(c.Server...)
	}
	return cmp.Or(c.Name, source), cmp.Or(c.Name, source+" "+identity)
}

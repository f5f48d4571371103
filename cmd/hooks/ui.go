package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/trust"
	"github.com/hooks/hooks/internal/state/safefile"
)

type uiCmd struct {
	Addr string `default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"Where to listen, on loopback; by default a free port of 127.0.0.1."`

	Role []string `placeholder:"ROLE" sep:"none" help:"A role of whoever answers, for a rule that names roles."`
	viewFlags
}

func (uiCmd) Help() string {
	return `Prints a link, and serves until it is interrupted. Whoever has the link can approve calls and switch
hooks off, so keep it from the agent. Where an agent is installed with --discover and no file is
named, the page shows what that agent gets here.

Examples:

	hooks ui
	hooks ui --role finance
	hooks -f ~/.config/hooks/hooks.json ui --addr 127.0.0.1:7070`
}

func (c uiCmd) Run(a *app) error {
	addr, err := loopbackAddr(c.Addr)
	if err != nil {
		return err
	}
	view := c.chooseView(a)
	r, err := a.open()
	if err != nil {
		return err
	}
	user := admin.User{Name: cmp.Or(loginName(), "operator"), Rights: admin.AllRights(), Roles: c.Role}
	identify := func(*http.Request) (admin.User, error) { return user, nil } // the door has checked
	page, err := admin.NewWithOpener(view, r, identify)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w: choose another with --addr", err)
	}
	defer listener.Close()

	d := door{next: page, token: rand.Text()}
	link := "http://" + listener.Addr().String() + "/?token=" + d.token
	if err := a.report(struct {
		URL  string `json:"url"`
		File string `json:"file"`
	}{link, r.Path()}, func() {
		a.line("serving %s until Ctrl-C; keep this link to yourself:", r.Path())
		a.line("%s", link)
	}); err != nil {
		return err
	}
	return serve(a.ctx, listener, d)
}

// chooseView chooses the files that the agents here go by, and returns their view.
func (c uiCmd) chooseView(a *app) agentView {
	setups, _ := agents.Setups(a.setUpRoot()) // "hooks doctor" reports settings that cannot be read
	discovering := slices.IndexFunc(setups, func(s agents.Setup) bool { return s.Discover })
	discover := c.Discover
	switch {
	case a.named:
	case discovering >= 0:
		discover = true
		a.path = setups[discovering].Policy
	case discover || !exists(a.path) && exists(userFile()):
		a.path = userFile()
	}
	if discover {
		a.below = trust.Discover(a.path, ".")
	}
	for _, s := range setups {
		if !safefile.Same(s.Policy, a.path) {
			complain(fmt.Errorf("note: %s also asks %s: see its hooks, asks and calls with hooks -f %[2]s ui",
				s.Settings, s.Policy))
		}
	}
	return a.agentView(discover)
}

// loopbackAddr returns the address to listen on. It resolves no name.
func loopbackAddr(addr string) (string, error) {
	host, port, err := net.SplitHostPort(addr)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", fmt.Errorf("--addr: %q is not a host and a port, such as 127.0.0.1:7070", addr)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLoopback(host) {
		return "", fmt.Errorf("--addr: %s is not a loopback address: "+
			"to reach the page from elsewhere, forward the port with ssh -L", host)
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// serve returns once ctx has ended, and the requests under way with it.
func serve(ctx context.Context, listener net.Listener, h http.Handler) error {
	server := &http.Server{
		Handler:           h,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

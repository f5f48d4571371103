package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/internal/state/audittrail"
	"github.com/hooks/hooks/internal/state/store"
)

type uiCmd struct {
	Addr string `default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"Where to listen, on loopback; by default a free port of 127.0.0.1."`
}

func (uiCmd) Help() string {
	return `Prints a link, and serves until it is interrupted. Whoever has the link can approve calls and switch
hooks off, so keep it from the agent.

Examples:

	hooks ui
	hooks -f ~/.config/hooks/hooks.json ui --addr 127.0.0.1:7070`
}

func (c uiCmd) Run(a *app) error {
	addr, err := loopbackAddr(c.Addr)
	if err != nil {
		return err
	}
	a.chooseForUI()
	r, err := a.open()
	if err != nil {
		return err
	}
	user := admin.User{Name: cmp.Or(loginName(), "operator"), CanChange: true}
	page, err := admin.New(r, func(*http.Request) (admin.User, error) { return user, nil }) // the door has checked
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w: choose another with --addr", err)
	}
	defer listener.Close()

	d := newDoor(page, listener.Addr().(*net.TCPAddr).Port)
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

// chooseForUI falls back on the user's file where there is no other. Unlike
// openState it never passes a project's over, since the page is about its hooks too.
func (a *app) chooseForUI() {
	user := userFile()
	switch dir := filepath.Dir(user); {
	case a.named || !exists(user):
	case !exists(a.path):
		a.path = user
	case exists(filepath.Join(dir, store.StateDir, "asks")) || exists(filepath.Join(dir, audittrail.Name)):
		complain(fmt.Errorf("note: agents installed with --discover keep their asks and calls elsewhere: "+
			"see them with hooks -f %s ui", user))
	}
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

// A door lets through whoever has the link, or the cookie that it is exchanged for.
type door struct {
	next   http.Handler
	token  string
	cookie http.Cookie
}

func newDoor(next http.Handler, port int) *door {
	// A browser shares cookies among the ports of a host, so two pages need two names.
	cookie := http.Cookie{
		Name:     "hooks_ui_" + strconv.Itoa(port),
		Value:    rand.Text(),
		Path:     "/",
		HttpOnly: true,
		SameSite: http.SameSiteStrictMode,
	}
	return &door{next, rand.Text(), cookie}
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	switch {
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()): // another site's name, made to resolve to this machine
		http.Error(w, "this page is served under a loopback address only", http.StatusForbidden)
	case r.Method == http.MethodGet && r.URL.Path == "/" && same(r.URL.Query().Get("token"), d.token):
		http.SetCookie(w, &d.cookie)
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case d.knows(r):
		d.next.ServeHTTP(w, r)
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, `open the link that "hooks ui" printed; each start has a new one`, http.StatusUnauthorized)
	}
}

func (d *door) knows(r *http.Request) bool {
	for _, c := range r.CookiesNamed(d.cookie.Name) {
		if same(c.Value, d.cookie.Value) {
			return true
		}
	}
	return same(r.Header.Get("Authorization"), "Bearer "+d.token)
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

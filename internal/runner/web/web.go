// Package web holds the rules for talking to a user's HTTP server, which HTTP hooks and
// the MCP proxy share: no plain http beyond this machine, no redirects, and no secret of
// the address or the headers in what is reported.
package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
)

// MaxIdle is how many connections to one server are kept between calls.
const MaxIdle = 64

// MinSecret is the length of the shortest value that is hidden where a server echoes it.
const MinSecret = 8

// ParseURL reads an address. Its error does not quote that, and lacks a subject.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("must be a whole address, starting with https:// or http://")
	}
	return u, nil
}

// IsLoopback reports whether u is on this machine.
func IsLoopback(u *url.URL) bool {
	addr, err := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || err == nil && addr.IsLoopback()
}

// IsExposed reports whether u is plain http beyond this machine.
func IsExposed(u *url.URL) bool { return u.Scheme == "http" && !IsLoopback(u) }

// IsHeader reports whether the two are one name, with a value on one line.
func IsHeader(name, value string) bool {
	return name != "" && !strings.ContainsAny(name, " :\r\n\x00") && !strings.ContainsAny(value, "\r\n\x00")
}

// Expand fills in the variables of a header's value. The secrets are what a server must
// not be heard to repeat: the value of each variable, and the whole.
func Expand(value string, lookup func(variable string) string) (expanded string, secrets []string) {
	note := func(s string) string {
		if len(s) >= MinSecret {
			secrets = append(secrets, s)
		}
		return s
	}
	expanded = note(os.Expand(value, func(variable string) string { return note(lookup(variable)) }))
	return expanded, secrets
}

// NewRequest is like [http.NewRequestWithContext], for a request with this header.
func NewRequest(ctx context.Context, method, address string, h http.Header, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	if name := req.URL.Hostname(); strings.EqualFold(name, "localhost") {
		// In any other spelling net/http would send it through HTTP_PROXY.
		req.URL.Host = "localhost" + req.URL.Host[len(name):]
		req.Host = req.URL.Host
	}
	req.Header = h
	req.Host = cmp.Or(h.Get("Host"), req.Host) // the client ignores the header
	return req, nil
}

// NewTransport returns connections of the caller's own.
func NewTransport() *http.Transport {
	// A connection that is being set up outlives the call that wanted it, so a
	// server that stalls would otherwise cost a descriptor for every call.
	const setup = 30 * time.Second
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: MaxIdle,
		IdleConnTimeout:     time.Minute,
		DialContext:         (&net.Dialer{Timeout: setup}).DialContext,
		TLSHandshakeTimeout: setup,
		// All calls share one HTTP/2 connection, and their timeouts do not end it.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * time.Second, PingTimeout: 2 * time.Second},
	}
}

// WithoutRedirects returns a copy of c that hands a redirect to its caller.
func WithoutRedirects(c *http.Client) *http.Client {
	c = new(*c)
	c.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// WithoutURL returns the error of a request less its address, which may hold a secret.
func WithoutURL(err error) error {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		return outer.Err
	}
	return err
}

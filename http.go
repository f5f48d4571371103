package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hooks/hooks/internal/proc"
	"github.com/hooks/hooks/internal/verdict"
)

// An endpoint is a hook that is an HTTP service.
type endpoint struct{ external }

func (r *Registry) newEndpoint(e *entry) (executor, error) {
	u, err := url.Parse(e.URL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New(`"url" must be a whole address, starting with https:// or http://`)
	case u.Scheme == "http" && !e.AllowHTTP && !isLoopback(u.Hostname()):
		return nil, errors.New(`"url" is plain http beyond this machine: use https, or set "allow_http": true`)
	}
	for name, value := range e.Headers {
		if name == "" || strings.ContainsAny(name, " :\r\n\x00") || strings.ContainsAny(value, "\r\n\x00") {
			return nil, fmt.Errorf(`"headers": %q must be one name with a value on one line`, name)
		}
		if value == hidden {
			e.warnings = append(e.warnings, fmt.Errorf(`"headers": %q was hidden when the hook was printed: fill its value in`, name))
		}
	}
	x := &endpoint{r.newExternal(e)}
	if e.event != nil {
		x.rules.Shape = verdict.ObjectOrEmpty
	} else if kinds[e.kind].class == ClassGate {
		x.rules.Shape = verdict.Decisive // a wrong address that answers 200 is no policy
	}
	return x, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func (x *endpoint) execute(ctx context.Context, c *Context) error {
	return x.exchange(ctx, c, "", func(ctx context.Context, req *request) verdict.Raw {
		ctx, stop := x.r.untilClosed(ctx)
		defer stop()
		body, err := x.post(ctx, req)
		if inner, ok := errors.AsType[*url.Error](err); ok {
			err = inner.Err // the address may hold a secret
		}
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
		return verdict.Raw{Stdout: string(body), Err: err}
	})
}

func (x *endpoint) post(ctx context.Context, req *request) ([]byte, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, x.e.URL, bytes.NewReader(req.input))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Content-Type", "application/json")
	secret := func(s string) string {
		if len(s) >= 8 {
			req.always = append(req.always, s)
		}
		return s
	}
	for name, value := range x.e.Headers {
		out.Header.Set(name, secret(os.Expand(value, func(variable string) string {
			if !proc.Listed(x.e.PassEnv, variable) {
				return ""
			}
			return secret(os.Getenv(variable))
		})))
	}
	out.Host = cmp.Or(out.Header.Get("Host"), out.Host) // the client ignores the header

	client, err := x.r.web.get(x.r.client)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(out)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	// Read whatever the status, so that the connection can be used again.
	body, err := io.ReadAll(io.LimitReader(resp.Body, proc.MaxStdout+1))
	switch status := resp.StatusCode; {
	case status/100 == 3:
		return nil, fmt.Errorf(`the server answered %d, and a redirect is not followed: correct "url"`, status)
	case status/100 != 2:
		return nil, fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	case err != nil:
		return nil, err
	case len(body) > proc.MaxStdout:
		return nil, fmt.Errorf("the answer is %w", errTooLarge)
	case strings.HasPrefix(http.DetectContentType(body), "text/html"):
		return nil, errors.New(`the server answered with an HTML page: correct "url"`)
	}
	return body, nil
}

// A webClient holds the registry's connections, from first use to Close.
type webClient struct {
	mu     sync.Mutex
	client *http.Client
	own    *http.Transport // nil if the host gave a client
	closed bool
}

func (w *webClient) get(host *http.Client) (*http.Client, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, ErrClosed
	}
	if w.client == nil {
		if host == nil {
			w.own = newTransport()
			host = &http.Client{Transport: w.own}
		}
		w.client = new(*host)
		w.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return w.client, nil
}

func newTransport() *http.Transport {
	// A connection that is being set up outlives the call that wanted it, so a
	// server that stalls would otherwise cost a descriptor for every call.
	const setup = 30 * time.Second
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
		DialContext: (&net.Dialer{Timeout: setup}).DialContext, TLSHandshakeTimeout: setup,
	}
}

func (w *webClient) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = true; w.own != nil {
		w.own.CloseIdleConnections()
	}
}
